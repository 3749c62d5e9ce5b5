// A template: the known outer form of a formula, around functions that are to be found.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/formula/definitions.hpp"
#include "engine/formula/symbols.hpp"

namespace gpsr {

inline constexpr int kMaxUnknownFunctions = 8;
inline constexpr int kMaxNamedConstants = 16;
/// Written out, with each unknown function as one node beside its arguments.
inline constexpr int kMaxTemplateNodes = 80;

/// In its expressions, the variables after the data's stand for the values of the calls, and the named constants are
/// parameters.
struct Template {
  struct Function {
    std::string name;
    std::vector<std::string> arguments;  ///< What its formula calls them.
  };
  struct Call {
    int function;
    std::vector<Expression> arguments;  ///< They read only earlier calls.
  };

  int inputs = 0;
  std::vector<Function> functions;
  std::vector<std::string> constants;
  std::vector<Call> calls;
  Expression outer;

  /// The whole formula, with a part for each function, which may call definitions. None if it is longer than a tree.
  [[nodiscard]] std::optional<Expression> filled(std::span<const Expression> parts) const;

  /// The arguments of a function's first call, in the data's variables.
  [[nodiscard]] std::optional<std::vector<Expression>> arguments_of(int function,
                                                                    std::span<const Expression> parts) const;
};

/// Where a constant of this name first stands in a typed formula.
std::size_t find_name(std::string_view text, std::string_view name);

/// Throws InputError, pointing at the character, on a mistake, and on a template past the limits.
Template parse_template(std::string_view text, std::span<const Variable> variables, const Definitions& definitions);

}  // namespace gpsr
