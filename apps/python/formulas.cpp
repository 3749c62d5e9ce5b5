#include "apps/python/formulas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/formula/print/text.hpp"
#include "engine/formula/symbols.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr::python {
namespace {

Expression with_numbers_free(const Expression& expression) {
  return expression.with_literals([&](int i) { return std::abs(expression[i].value) == std::numbers::pi; });
}

/// As gpsr, gplearn and DEAP number theirs.
bool looks_like_input(std::string_view name) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  return digits < name.size() && is_among(name.substr(0, digits), "x X x_ X_ ARG");
}

/// An input that is missing would otherwise be fitted as a constant without a word. Beside a named column, though, x0
/// may well be an offset.
void check_names(const ParametricFormula& formula, std::span<const std::string> symbols) {
  const auto missing = std::ranges::find_if(formula.parameters, looks_like_input);
  if (missing == formula.parameters.end()) return;
  const bool reads_input = std::ranges::count(formula.expression.nodes(), Op::kVariable, &Expression::Node::op) > 0;
  if (reads_input && symbols.front() != "x0") return;
  throw InputError(fmt::format("there is no input {}. There are {}.", quote(*missing), quote_all(symbols, "and")));
}

/// SymPy simplifies `x/0` and the like to such names.
bool is_undefined(const ParametricFormula& formula) {
  return std::ranges::any_of(formula.parameters,
                             [](const std::string& name) { return is_among(name, "nan inf oo zoo"); });
}

}  // namespace

FormulaBatch::FormulaBatch(std::span<const std::string> texts, std::span<const std::string> columns) {
  const std::vector<Variable> variables = name_variables(columns);
  symbols_ = symbols_of(variables);
  for (const std::string& text : texts) {
    ParametricFormula& formula = formulas_.emplace_back();
    std::string& error = errors_.emplace_back();
    try {
      formula = parse_with_parameters(text, variables);
      check_names(formula, symbols_);
      if (formula.parameters.empty()) formula.expression = with_numbers_free(formula.expression);
      if (!is_undefined(formula)) validate(formula.expression.to_tree(), static_cast<int>(symbols_.size()));
    } catch (const InputError& fault) {
      error = fault.what();
    }
    if (!error.empty() || is_undefined(formula)) formula = {Expression::literal(kNaN)};
  }
}

void FormulaBatch::set_constants(std::size_t formula, std::span<const double> values) {
  if (const std::size_t count = constants(formula).size(); count != values.size()) {
    throw InputError(
        fmt::format("formula {} has {}, and its start has {}", formula, count_of(count, "constant"), values.size()));
  }
  formulas_[formula].expression = formulas_[formula].expression.with_constants(values);
}

std::string FormulaBatch::text(std::size_t formula) const { return print(formulas_.at(formula).expression, symbols_); }

std::vector<solver::Fit> FormulaBatch::fit(library::BatchFitter& fitter) {
  std::vector<Tree> trees;
  trees.reserve(formulas_.size());
  for (const ParametricFormula& formula : formulas_) trees.push_back(formula.expression.to_tree());
  std::vector<solver::Fit> fits = fitter.fit(trees);
  for (std::size_t i = 0; i < trees.size(); ++i) {
    formulas_[i].expression = formulas_[i].expression.with_constants(trees[i].numbers);
  }
  return fits;
}

}  // namespace gpsr::python
