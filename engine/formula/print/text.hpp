#pragma once

#include <functional>
#include <span>
#include <string>

#include "engine/formula/expression.hpp"
#include "engine/formula/numbers.hpp"
#include "engine/formula/symbols.hpp"

namespace gpsr {

/// The text for Python and SymPy. Its parentheses keep the order of evaluation, so with all digits it gives the
/// same values. A parameter prints as its value.
std::string print(const Expression& expression, std::span<const std::string> symbols, int digits = kAllDigits);

/// Another language with infix operators. A power within a power is always bracketed, so it may group either way.
struct Language {
  const char* Notations::* functions;
  std::function<std::string(double)> number;  ///< Of one that is not negative.
  bool sign_binds_before_power = false;       ///< `-a^2` would be the square of `-a`.
  /// If set, it wraps each argument of a call that reads no variable.
  std::function<std::string(const std::string&)> constant_argument;
};

/// The pattern of a function in that language.
std::string_view pattern_of(Op op, const char* Notations::* functions);

/// The `symbols` must need no parentheses.
std::string print(const Expression& expression, std::span<const std::string> symbols, const Language& language);

/// A constant that each group has its own value of.
struct OwnConstant {
  std::string name;
  std::vector<double> values;
};

/// An expression with what an export calls its variables and its value.
struct Equation {
  Expression expression;
  std::vector<Variable> inputs;
  std::string target;
  std::vector<OwnConstant> own;  ///< They are the variables after the inputs.
  std::string group_column;
  std::vector<std::string> groups;
  std::vector<std::string> remarks;  ///< Sentences for an export's comments, each one line with no full stop.
};

}  // namespace gpsr
