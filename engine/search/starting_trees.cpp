#include "engine/search/starting_trees.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "engine/formula/spellings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// Every number is fitted.
Expression read_formula(const std::string& text, const Samples& samples) {
  Expression formula = Spellings(samples.variables).parse(text);
  for (int i = 0; i < formula.size(); ++i) {
    if (is_number(formula[i].op)) formula = formula.with_subtree(i, Expression::constant(formula[i].value));
  }
  return formula;
}

Candidate in_search_units(const Expression& formula, const Plan& plan) {
  const Units& units = plan.survey.units;
  std::vector<Expression> columns;
  for (const InputUnit unit : units.inputs) {
    Expression column = Expression::variable(static_cast<int>(columns.size()));
    if (unit.factor != 1) column = std::move(column) * Expression::constant(1 / unit.factor);
    if (unit.shift != 0) column = std::move(column) + Expression::constant(unit.shift);
    columns.push_back(std::move(column));
  }
  Expression result = formula.substituted(columns);
  if (units.target_factor == 1 || plan.config.linear_scaling) return {result.to_tree(), units.target_factor};
  return {(std::move(result) * Expression::constant(units.target_factor)).to_tree()};
}

}  // namespace

std::vector<Candidate> given_formulas(const Plan& plan, const Samples& samples) {
  const Config& config = plan.config;
  if (!config.starting_formulas) return {};
  const int room = plan.breeder.islands().begin(plan.main_islands);
  if (std::cmp_greater(config.starting_formulas->size(), room)) {
    throw InputError(fmt::format(
        "initialization.formulas lists {} formulas, and this population has room for {}. Raise population.size",
        config.starting_formulas->size(), room));
  }
  const Grammar grammar(config.functions, nullptr, 0, config.limits, config.initialization, config.linear_scaling);
  std::vector<Candidate> given;
  for (const std::string& text : *config.starting_formulas) {
    try {
      given.push_back(in_search_units(read_formula(text, samples), plan));
      Draft draft;
      draft.load(given.back().tree.view());
      if (!grammar.is_allowed(draft)) {
        throw InputError(fmt::format("with complexity {}, depth {} and {} numbers, it breaks one of the limits",
                                     grammar.complexity(draft), draft.depth(), draft.constant_count()));
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("initialization.formulas has \"{:.80}\": {}", text, error.what()));
    }
  }
  return given;
}

std::vector<Tree> trees_of(std::span<const Candidate> given) {
  std::vector<Tree> trees;
  std::ranges::transform(given, std::back_inserter(trees), &Candidate::tree);
  return trees;
}

}  // namespace gpsr
