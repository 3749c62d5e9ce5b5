#include "engine/results/export.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/formula/print/exports.hpp"
#include "engine/formula/print/groups/code.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// For a format that has no comments.
Export with_remarks(Export result, const Equation& equation) {
  result.notes.insert(result.notes.end(), equation.remarks.begin(), equation.remarks.end());
  return result;
}

/// For a format that leaves the own constants as names.
Export with_group_values(Export result, const Equation& equation) {
  for (std::size_t group = 0; !equation.own.empty() && group < equation.groups.size(); ++group) {
    std::vector<std::string> values;
    values.reserve(equation.own.size());
    for (const auto& [name, all] : equation.own) values.push_back(name + " = " + format_number(all[group]));
    result.notes.push_back(fmt::format("For {}: {}", quote(equation.groups[group]), listed(values)));
  }
  return result;
}

Export for_sympy(const SavedModel& model) {
  Export result{model.text + "\n"};
  for (const Variable& input : model.equation.inputs) {
    const std::string meaning = meaning_of(input);
    if (input.symbol == input.column && meaning.empty()) continue;
    result.notes.push_back(fmt::format("{} is the column {}{}{}", input.symbol, quote(input.column),
                                       meaning.empty() ? "" : ": ", meaning));
  }
  return with_group_values(with_remarks(std::move(result), model.equation), model.equation);
}

Export for_latex(const Equation& equation) {
  Equation named = equation;
  for (const OwnConstant& constant : equation.own) named.inputs.push_back({constant.name, constant.name});
  Export result{latex_equation(named) + "\n"};
  for (const Variable& input : equation.inputs) {
    if (input.kind == CellKind::kNumber || input.kind == CellKind::kCategory) continue;
    result.notes.push_back(fmt::format("The column {} counts as {}", quote(input.column), meaning_of(input)));
  }
  return with_group_values(with_remarks(std::move(result), equation), equation);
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
  return with_remarks({formula.text + "\n" + formula.table, std::move(formula.legend)}, model.equation);
}

}  // namespace gpsr
