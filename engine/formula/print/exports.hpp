// A formula in other languages. docs/export.md shows each.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/formula/expression.hpp"
#include "engine/formula/print/text.hpp"

namespace gpsr {

/// A module with the function `predict`, of the columns as a table has them. It needs only NumPy, and computes with the
/// array module that it is given.
std::string python_source(const Equation& equation);

/// A function of the inputs' numbers in C99, which is also valid C++.
std::string c_source(const Equation& equation);

/// The same as an elemental function in a module of Fortran 2008.
std::string fortran_source(const Equation& equation);

/// A function file for MATLAB and Octave, of the columns as a table has them.
std::string matlab_source(const Equation& equation);

struct CellFormula {
  std::string text;
  std::vector<std::string> legend;  ///< A sentence for each cell that it reads.
  std::string table;                ///< Lines for another sheet, if the groups' values do not fit in the text.
};

/// For row 2 of a sheet that has the columns of `sheet`, which include the equation's, from A on. Throws InputError if
/// the formula is too long or too deep for Excel.
CellFormula excel_formula(const Equation& equation, std::span<const Variable> sheet);

/// "target = formula" for math mode, with every digit. It needs no package, unless a name is in another script.
std::string latex_equation(const Equation& equation);

/// What MathML shows for each variable: its symbol, unless that would hide its column's script or its category.
std::vector<std::string> mathml_names(std::span<const Variable> variables);

/// The formula as MathML, which browsers typeset with no script. Its numbers keep all their digits.
std::string mathml(const Expression& expression, std::span<const std::string> symbols);
/// Browsers never break a line within MathML. So this gives a long formula as a row of short ones, with spaces between.
std::string wrapping_mathml(const Expression& expression, std::span<const std::string> symbols);

}  // namespace gpsr
