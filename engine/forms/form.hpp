// A form is a formula apart from the values of its constants: a sum of products of powers, with a constant wherever a
// change of units would need one. So `exp(x)` has the form a*exp(b*x), and `x + z` the form a*x + b*z.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/formula/expression.hpp"

namespace gpsr::forms {

struct Term;
using Sum = std::vector<Term>;

/// The `op` of a factor that is a sum in brackets.
inline constexpr Op kBracket = Op::kAdd;

/// A power of an input, of a bracket or of a call.
struct Factor {
  Op op = Op::kVariable;
  int input = 0;
  double origin = 0;  ///< It is subtracted from the input. Another constant makes up for it, so it is none itself.
  std::vector<Sum> arguments;
  double exponent = 1;
  bool has_free_exponent = false;
};

/// With no factors it is its sum's *offset*.
struct Term {
  double coefficient = 1;
  std::vector<Factor> factors;
  /// Otherwise the coefficient is 1 or -1. One term of a bracket is so, since the bracket's scale is outside it. Two
  /// without units may be, as in 1 - exp(-k*x), and the bracket is then *tied*.
  bool is_free = true;
};

/// What a form needs to know of an input's values.
struct InputAxis {
  Interval range;
  double step = 0;    ///< Their spacing, if they lie on a grid.
  double origin = 0;  ///< Nonzero if they are far from zero, as years are.
};

enum class Origins : std::uint8_t {
  kWherePossible,  ///< It keeps a fit well conditioned.
  kWhereNeeded,    ///< Only where an exponential's coefficient would be absurd without one.
};

/// With the values of `expression`. It is not yet normalized.
Sum form_of(const Expression& expression);
/// The same in brackets, where a tie can last.
inline Factor bracket_of(const Expression& expression) { return {.op = kBracket, .arguments = {form_of(expression)}}; }

/// Gives it the constants that it lacks, takes those that are redundant, and sorts it. A wave on a grid becomes its
/// slowest alias. The values on the rows stay the same.
void normalize(Sum& form, std::span<const InputAxis> axes, Origins origins = Origins::kWherePossible);

/// For inputs that are divided by `divisors`. Normalize it afterwards.
void rescale_inputs(Sum& form, std::span<const double> divisors);

/// Equal for normalized forms that differ only in their constants. If `is_anonymous`, all inputs count as one.
std::string key_of(const Sum& form);
std::string key_of(std::span<const Factor> factors, bool is_anonymous);

/// A constant of a written form, and where the form keeps it.
struct Slot {
  double* value;
  double sign;  ///< -1 for the coefficient of a term that is subtracted.
};

struct WrittenForm {
  Expression expression;    ///< Its constants are parameters,
  std::vector<Slot> slots;  ///< with these places. They point into the form.

  /// Gives the form the constants of `fitted`, which is `expression` with other values.
  void take_constants(const Expression& fitted) const;
};

WrittenForm write(Sum& form);
inline Expression expression_of(Sum form) { return write(form).expression; }

/// The form itself and every sum inside it, in a fixed order.
std::vector<Sum*> sums_in(Sum& form);

/// Whether it can be written with these functions, a scale and an offset.
bool uses_only(const Sum& form, OpSet functions);

inline bool is_offset(const Term& term) { return term.factors.empty(); }
bool has_offset(const Sum& sum);
bool is_tied(const Sum& sum);
/// Whether it has no unit: every factor is a function such as `exp`.
bool is_pure(const Term& term);
inline bool is_wave(Op op) { return op == Op::kSin || op == Op::kCos; }

inline constexpr int kSeveralInputs = -1;
/// The one input that it reads, or kSeveralInputs.
int only_input(const Factor& factor);

}  // namespace gpsr::forms
