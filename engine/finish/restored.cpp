#include "engine/finish/restored.hpp"

#include <algorithm>
#include <cmath>

#include "engine/finish/pick.hpp"
#include "engine/finish/rounding.hpp"
#include "engine/fit/groups.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// Of a formula whose variables after the inputs are the own constants of `reduced`.
Model with_groups_of(const Model& reduced, const Expression& found, const std::vector<std::string>& symbols) {
  Model model = model_of(found, symbols);
  if (reduced.groups.empty()) return model;
  std::vector<std::string> names;
  for (const Parameter& parameter : model.constants()) names.push_back(parameter.name);
  std::vector<Expression> leaves;
  leaves.reserve(symbols.size());
  for (int i = 0; i < std::ssize(symbols); ++i) leaves.push_back(Expression::variable(i));
  GroupedFormula formula;
  std::vector<std::size_t> sources;
  for (std::size_t k = 0; k < reduced.constants().size(); ++k) {
    if (!reduced.parameters[k].is_per_group) continue;
    formula.own |= std::uint64_t{1} << names.size();
    leaves.push_back(Expression::parameter(static_cast<int>(names.size()), reduced.parameters[k].value));
    names.push_back(prefix_of_constants(symbols) + std::to_string(names.size() + 1));
    sources.push_back(k);
  }
  const std::vector<double> shared = model.expression.constants();
  for (const Model& group : reduced.groups) {
    formula.values.insert(formula.values.end(), shared.begin(), shared.end());
    for (const std::size_t k : sources) formula.values.push_back(group.parameters[k].value);
  }
  formula.expression = model.expression.substituted(leaves);
  Model result = named_model(formula.expression, names);
  std::ranges::copy(model.constants(), result.parameters.begin());
  GroupFitter::add_groups(result, formula, reduced.groups.size());
  return result;
}

}  // namespace

/// The algebra may spread one fitted exponent over several factors, which only together are consistent.
Expression FrontRestorer::simplified(const Expression& expression, std::size_t own) const {
  std::vector<Interval> ranges(context_.algebra().ranges.begin(), context_.algebra().ranges.end());
  ranges.resize(ranges.size() + own);
  SimplifyOptions options = context_.algebra();
  options.ranges = ranges;
  options.functions.add(Op::kSqrt);
  constexpr int kLongFormula = 40;
  options.thorough = expression.size() <= kLongFormula;
  const Expression simple = with_literals_of(expression, simplify(expression, options));
  for (int variable = 0; variable < std::ssize(ranges); ++variable) {
    if (variable >= std::ssize(context_.algebra().ranges) && !simple.reads(variable)) return expression;
  }
  return count_numbers(simple) <= count_numbers(expression) ? with_pi(with_plain_signs(simple)) : expression;
}

std::optional<FrontRow> FrontRestorer::restored(const FrontRow& row) const {
  const Model& reduced = row.model;
  const Expression own = with_own_as_variables(reduced, reduction_.groups());
  const bool is_exact_constant = own.size() == 1 && row.mse == 0;
  const Expression found = own.with_literals([&](int i) {
    return own[i].op == Op::kLiteral || is_exact_constant ||
           reduced.parameters[own[i].index].kind == Parameter::Kind::kRounded;
  });
  const Expression raw = reduction_.restore(found);
  const Expression whole = simplified(raw, std::ranges::count(reduced.parameters, true, &Parameter::is_per_group));
  FrontRow result = context_.front_row(with_groups_of(reduced, whole, symbols_of(context_.samples().variables)));
  // A defined function still counts as one node.
  const int saved = std::max(context_.complexity(found) - row.complexity, 0);
  result.complexity = std::min(context_.complexity(whole), std::max(context_.complexity(raw) - saved, 1));
  result.weight = row.weight;
  return std::isfinite(result.loss) ? std::optional(std::move(result)) : std::nullopt;
}

Front FrontRestorer::restored(Front front) const {
  std::vector<FrontRow> rows;
  std::optional<FrontRow> pick;
  for (std::size_t i = 0; i < front.rows.size(); ++i) {
    std::optional<FrontRow> row = restored(front.rows[i]);
    if (i == front.best) pick = row;
    if (row) rows.emplace_back(std::move(*row)).weight.reset();
  }
  Front result = strict_front(std::move(rows));
  if (result.rows.empty())
    throw InputError("no consistent formula has a value on the rows where an input is zero. Leave those out.");
  if (!pick) return result;
  if (pick->weight) insert_pick(result, std::move(*pick));
  for (const FrontRow& other : front.alternatives) {
    if (std::optional<FrontRow> row = restored(other)) result.alternatives.push_back(std::move(*row));
  }
  return result;
}

}  // namespace gpsr
