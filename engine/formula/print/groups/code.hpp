// What the exports add for constants that are each group's own: a table of their values, and a look-up by name.
#pragma once

#include <functional>
#include <optional>

#include "engine/formula/print/exports.hpp"
#include "engine/formula/print/source.hpp"

namespace gpsr {

/// Every name that the look-up defines starts with it.
inline constexpr std::string_view kGroupPrefix = "predict_group";

/// The inputs and then the own constants, which come from the groups' column as indicators come from a category's.
std::vector<Variable> inputs_and_own(const Equation& equation);

/// The symbols of those, and last one for the group.
std::vector<std::string> symbols_and_group(const Equation& equation);

/// A group's own constants.
std::vector<std::string> values_in_group(const Equation& equation, std::size_t group,
                                         const std::function<std::string(double)>& literal);

/// "top, k".
std::string own_names(const Equation& equation);

/// Without own constants, it has only the parameters.
struct GroupCode {
  std::string statements;    ///< They set the own constants, and come first in `predict`.
  std::string definitions;   ///< The table and the look-up.
  std::string declarations;  ///< What C needs before `predict`.
  std::string parameters;    ///< All those of `predict`, in C and Fortran.
};

/// A language's own ways to write text and statements.
using TextLiteral = std::string (*)(std::string_view text);
using StatementLines = std::string (*)(std::string_view statement, std::string_view indent);

/// `arguments` are those of `inputs_and_own`.
GroupCode groups_in_python(const Equation& equation, const ColumnArguments& arguments);
GroupCode groups_in_matlab(const Equation& equation, const ColumnArguments& arguments, TextLiteral literal);

/// `names` are those of `symbols_and_group`.
GroupCode groups_in_c(const Equation& equation, std::span<const std::string> names);
GroupCode groups_in_fortran(const Equation& equation, std::span<const std::string> names,
                            std::string (*literal)(double), StatementLines lines);

/// Sets the text of `formula`, which finds its group in `cell`. The values stand in the text if that leaves it within
/// `longest` characters, and otherwise in its table. `print_with` prints the expression, given its own constants.
void add_groups_in_excel(CellFormula& formula, const Equation& equation, const std::string& cell, TextLiteral literal,
                         std::size_t longest, const std::function<std::string(std::vector<std::string>)>& print_with);

}  // namespace gpsr
