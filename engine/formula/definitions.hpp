// The user's own functions, such as bump(u) = exp(-u**2).
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/formula/parse.hpp"

namespace gpsr {

inline constexpr int kMaxArguments = 8;
/// Of one definition, once those that it calls are written out.
inline constexpr int kMaxDefinitionNodes = 64;

struct Definition {
  std::string head;  ///< "bump(u)", and
  std::string text;  ///< the formula, both as typed.
  std::string name;
  std::vector<std::string> arguments;
  Expression body;  ///< Written out. Its variables are the arguments, all of which it reads, and its numbers literals.
};

using Definitions = std::vector<Definition>;

/// From each one's head and formula. They may call each other, in any order, but not in a circle. Throws InputError,
/// pointing at the character, on a mistake or past a limit.
Definitions parse_definitions(std::span<const std::pair<std::string, std::string>> typed);

/// The nodes that stand for those of one or two arguments.
std::vector<Op> ops_of(const Definitions& definitions);

/// For a Dialect: the call as one node, or written out if it has more than two arguments. None for another name.
std::optional<Expression> call_definition(const Definitions& definitions, std::string_view name,
                                          std::vector<Expression> arguments);

/// As `parse_with_parameters`, with the definitions written out.
ParametricFormula parse_with_definitions(std::string_view text, std::span<const Variable> variables,
                                         const Definitions& definitions);

/// With each defined function's body in its place. None if that would have more than `most_nodes`.
std::optional<Expression> written_out(const Expression& expression, const Definitions& definitions,
                                      int most_nodes = kMaxNodes);

}  // namespace gpsr
