#include "engine/results/export.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/formula/print/exports.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

Export for_sympy(const SavedModel& model) {
  Export result{model.text + "\n"};
  for (const Variable& input : model.equation.inputs) {
    const std::string meaning = meaning_of(input);
    if (input.symbol == input.column && meaning.empty()) continue;
    result.notes.push_back(fmt::format("{} is the column {}{}{}", input.symbol, quote(input.column),
                                       meaning.empty() ? "" : ": ", meaning));
  }
  return result;
}

Export for_latex(const Equation& equation) {
  Export result{latex_equation(equation) + "\n"};
  for (const Variable& input : equation.inputs) {
    if (input.kind == CellKind::kNumber || input.kind == CellKind::kCategory) continue;
    result.notes.push_back(fmt::format("The column {} counts as {}", quote(input.column), meaning_of(input)));
  }
  return result;
}

}  // namespace

Export export_model(const SavedModel& model, std::string_view format, std::string_view option) {
  const std::string name = fold(format);
  if (name == "sympy") return for_sympy(model);
  if (name == "python") return {python_source(model.equation)};
  if (name == "c") return {c_source(model.equation)};
  if (name == "fortran") return {fortran_source(model.equation)};
  if (name == "matlab") return {matlab_source(model.equation)};
  if (name == "latex") return for_latex(model.equation);
  if (name != "excel") throw InputError(fmt::format("{}: {} is not {}.", option, quote(format), kExportFormats));
  CellFormula formula = excel_formula(model.equation, model.variables);
  return {formula.text + "\n", std::move(formula.legend)};
}

}  // namespace gpsr
