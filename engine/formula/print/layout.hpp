// The two-dimensional layout of a formula, which LaTeX and MathML share: its brackets, fractions, powers and roots.
#pragma once

#include <span>
#include <string>

#include "engine/formula/expression.hpp"

namespace gpsr {

/// How a language spells each part of a layout, as format strings of fmt.
struct Markup {
  const char* number;
  const char* pi;
  const char* sum;
  const char* difference;
  const char* negative;
  const char* product;
  const char* dotted_product;  ///< Where the second factor starts with a digit or a fraction.
  const char* times;           ///< Before a power of ten.
  const char* fraction;
  const char* power;
  const char* square_root;
  const char* root;  ///< Its degree is {1}.
  const char* brackets;
  const char* bars;
  const char* floor;
  const char* comma;  ///< Between two arguments.
  std::string (*call)(std::string_view name, const std::string& bracketed_arguments);
  bool has_plain_calls = false;  ///< As in a formula's text: `log(x)^2`, and not `(ln(x))^2`.
};

/// "f (Hz)" is "f", or an exponent would seem to be the unit's.
std::string_view without_unit(std::string_view name);

/// `names` are the variables, in that markup. Numbers keep all their digits.
std::string lay_out(const Expression& expression, std::span<const std::string> names, const Markup& markup);

}  // namespace gpsr
