// A formula in other languages. docs/export.md shows each.
#pragma once

#include <span>
#include <string>

#include "engine/formula/expression.hpp"
#include "engine/formula/print/text.hpp"

namespace gpsr {

/// A module with the function `predict`, which needs only NumPy.
std::string python_source(const Equation& equation);

/// The same in C99, which is also valid C++.
std::string c_source(const Equation& equation);

/// "target = formula" for math mode, with every digit. It is ASCII, and needs no package.
std::string latex_equation(const Equation& equation);

/// The formula as MathML, which browsers typeset with no script. Its numbers keep all their digits.
std::string mathml(const Expression& expression, std::span<const std::string> symbols);
/// Browsers never break a line within MathML. So this gives a long formula as a row of short ones, with spaces between.
std::string wrapping_mathml(const Expression& expression, std::span<const std::string> symbols);

}  // namespace gpsr
