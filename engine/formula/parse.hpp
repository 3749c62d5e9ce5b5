// Reads formulas in Python's and SymPy's syntax. `^` is a power too, and the function table's names are known.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formula/expression.hpp"
#include "engine/formula/symbols.hpp"

namespace gpsr {

struct ParametricFormula {
  Expression expression;
  std::vector<std::string> parameters;  ///< By place, which is the order of first appearance.
};

/// A mistake that the parser is to place at the call which it is about.
class BadCall : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a text may hold beyond numbers, its variables and the table's functions.
struct Dialect {
  std::string noun = "the formula";  ///< For messages.
  /// Any other name is added here as a parameter. If this is null, such a name is a mistake.
  std::vector<std::string>* parameters = nullptr;
  /// Gives the value of a call of an unknown name, or none if it has none either. It may throw BadCall.
  std::function<std::optional<Expression>(std::string_view name, std::vector<Expression> arguments)> call;
  /// gpsr printed it. `1/(1 + exp(-u))` is then `logistic`, which has a value where that `exp` overflows.
  bool is_stored = false;
};

/// Numbers become literals. Throws InputError, pointing at the character, on a mistake, on a name that is not in
/// `symbols`, and on absurd length or nesting.
Expression parse(std::string_view text, std::span<const std::string> symbols,
                 const Dialect& dialect = {.is_stored = true});

/// Throws the InputError that shows `text`, with a mark under the character at byte `position`.
[[noreturn]] void fail_at_character(std::string_view text, std::size_t position, std::string_view noun,
                                    std::string_view cause);

/// Whether a call of this name is one of the table's functions, or another that the parser knows.
bool is_function_name(std::string_view name);

// For formulas as users type them, in which an input goes by its symbol or by its column's name.
Expression parse_typed(std::string_view text, std::span<const Variable> variables, const Dialect& dialect = {});
/// Any other name is a parameter.
ParametricFormula parse_with_parameters(std::string_view text, std::span<const Variable> variables);

}  // namespace gpsr
