#include "engine/fit/groups.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/data/groups.hpp"
#include "engine/data/statistics.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/fit/optimum.hpp"
#include "engine/fit/starts.hpp"
#include "engine/fit/thresholds.hpp"

namespace gpsr {
namespace {

bool is_own(std::uint64_t own, std::size_t constant) { return ((own >> constant) & 1U) != 0; }

/// With these values, and literals for the shared ones.
Expression own_part(const Expression& expression, std::uint64_t own, std::span<const double> values) {
  const std::vector<int> places = expression.constant_places();
  Expression result = expression;
  for (int i = 0; i < expression.size(); ++i) {
    if (places[i] == kUnnamed) continue;
    const int place = count_bits(own & ((std::uint64_t{1} << places[i]) - 1));
    const double value = values[places[i]];
    result = result.with_subtree(
        i, is_own(own, places[i]) ? Expression::parameter(place, value) : Expression::literal(value));
  }
  return result;
}

/// Draws and gradients seldom reach the optimum of a wave or a jump, which take a periodogram or a scan.
bool is_rugged(const Expression& expression) {
  const auto is_wave = [](const Expression::Node& node) { return !is_leaf(node.op) && info(node.op).period > 0; };
  return has_jumps(expression) || std::ranges::any_of(expression.nodes(), is_wave);
}

}  // namespace

GroupFitter::GroupFitter(Device& device, const Samples& rows, Loss loss)
    : device_(device),
      rows_(rows),
      loss_(loss),
      data_(device, rows.columns(), rows.groups.of_row),
      solver_(device, {&data_, 1}) {}

void GroupFitter::fit(GroupedFormula& formula, std::uint64_t may_choose, FitOptions options) {
  formula.loss = formula.priced_loss = kInfinity;
  if (formula.expression.size() > kMaxNodes || formula.expression.constants().size() > kMaxConstants) return;
  GroupedTree fitted{formula.expression.to_tree(), formula.own, std::move(formula.values)};
  solver_.fit(fitted, may_choose, {.iterations = options.iterations, .tolerance = options.tolerance, .loss = loss_});
  formula = {formula.expression.with_constants(fitted.tree.numbers),
             fitted.own,
             std::move(fitted.values),
             fitted.loss,
             fitted.priced_loss,
             fitted.status != FitStatus::kIterationLimit};
}

void GroupFitter::share_where_possible(GroupedFormula& formula, FitOptions options) {
  const std::size_t count = formula.expression.constants().size();
  for (std::size_t k = 0; k < count && std::isfinite(formula.loss); ++k) {
    if (!is_own(formula.own, k)) continue;
    GroupedFormula rival{formula.expression, formula.own & ~(std::uint64_t{1} << k), formula.values};
    const double typical = formula.expression.constants()[k];
    for (std::size_t place = k; place < rival.values.size(); place += count) rival.values[place] = typical;
    // Another constant may take its place.
    fit(rival, ~(std::uint64_t{1} << k), options);
    if (rival.priced_loss < formula.priced_loss) formula = std::move(rival);
  }
}

void GroupFitter::rescue_worst(GroupedFormula& formula, FitOptions options, std::size_t most, Deadline deadline) {
  const std::size_t most_rows = is_rugged(formula.expression) ? 1024 : kRowPadding;
  constexpr std::size_t kStartsOfEachKind = 24;
  constexpr double kLeastGain = 0.01;
  if (formula.own == 0 || !std::isfinite(formula.loss)) return;
  const std::size_t count = formula.expression.constants().size();
  const std::vector<std::vector<std::size_t>> members = rows_by_group(rows_.groups);
  const auto values_in = [&](std::size_t group) { return std::span(formula.values).subspan(group * count, count); };
  const Samples plain{.inputs = rows_.inputs, .target = rows_.target};
  const auto rows_of = [&](std::size_t group) { return take_rows(plain, rows_.weights, members[data_.ids()[group]]); };
  std::vector<std::pair<double, std::size_t>> by_loss;
  for (std::size_t group = 0; group < data_.ids().size(); ++group) {
    const Samples own = rows_of(group);
    const std::vector<double> values =
        evaluate(formula.expression.with_constants(values_in(group)), own.inputs, own.rows());
    by_loss.emplace_back(mean_loss(values, own.target, own.weights, loss_), group);
  }
  std::ranges::sort(by_loss, std::greater());
  bool has_moved = false;
  for (const auto& [loss, group] : std::span(by_loss).first(std::min(by_loss.size(), most))) {
    if (has_passed(deadline)) break;
    const Samples own = stratified_sample(rows_of(group), rows_of(group).weights, most_rows);
    const Expression present = own_part(formula.expression, formula.own, values_in(group));
    std::vector<ScoredFormula> starts{{present}};
    StartDrawer drawer(present, own);
    for (const std::size_t other : stratified_rows(by_loss.size(), kStartsOfEachKind))
      starts.push_back({own_part(formula.expression, formula.own, values_in(other))});
    for (std::size_t i = 0; i < kStartsOfEachKind; ++i) starts.push_back({drawer.draw(Start(count_bits(formula.own)))});
    if (is_rugged(present)) {
      const Start open(count_bits(formula.own));
      const FitGoal goal{loss_, Bounds(open.size())};
      if (const auto optimum = OptimumSearch(present, own, goal, 1).anywhere(open))
        starts.push_back({optimum->expression});
    }
    FormulaFitter fitter(device_, own, own.weights, loss_);
    fitter.fit(starts, {20, 1e-6});
    const ScoredFormula& lowest = *std::ranges::min_element(starts, {}, &ScoredFormula::loss);
    const bool gains = !is_no_worse(starts.front().loss, lowest.loss, kLeastGain);
    if (!gains && !has_jumps(present)) continue;
    const ScoredFormula best = round_thresholds((gains ? lowest : starts.front()).expression, fitter);
    has_moved = true;
    const std::vector<double> found = best.expression.constants();
    for (std::size_t k = 0, next = 0; k < count; ++k) {
      if (is_own(formula.own, k)) values_in(group)[k] = found[next++];
    }
  }
  if (has_moved) fit(formula, 0, options);
}

void GroupFitter::try_each_as_own(GroupedFormula& formula, FitOptions options, Deadline deadline) {
  constexpr std::size_t kMostConstants = 6;
  const std::size_t count = formula.expression.constants().size();
  if (count > kMostConstants || data_.ids().size() > kMostRescued) return;
  const Expression start = formula.expression;
  for (std::size_t k = 0; k < count && !has_passed(deadline); ++k) {
    GroupedFormula rival{start, std::uint64_t{1} << k};
    fit(rival, 0, options);
    for (int round = 0; round < 2; ++round) rescue_worst(rival, options, kMostRescued, deadline);
    if (std::isfinite(rival.loss)) fit(rival, kAnyConstant, options);
    if (rival.priced_loss < formula.priced_loss) formula = std::move(rival);
  }
}

void GroupFitter::add_groups(Model& model, const GroupedFormula& formula, std::size_t groups) {
  const std::size_t count = formula.expression.constants().size();
  if (formula.own == 0) return;
  for (std::size_t k = 0; k < count; ++k) model.parameters[k].is_per_group = is_own(formula.own, k);
  const Model typical{model.expression, model.parameters};
  for (std::size_t group = 0; group < groups; ++group) {
    Model& own = model.groups.emplace_back(typical);
    std::vector<double> values = own.expression.constants();
    for (std::size_t k = 0; k < count; ++k) own.parameters[k].value = values[k] = formula.values[group * count + k];
    own.expression = own.expression.with_constants(values);
  }
}

GroupedModel fit_groups(Model pooled, const FittedRows& rows, std::uint64_t own, std::uint64_t may_choose) {
  constexpr FitOptions kToOptimum{500, 1e-14};
  constexpr int kRescues = 3;
  constexpr std::size_t kMostRugged = 1000;
  Samples weighted = rows.samples();
  weighted.weights = rows.objective().weights;
  const std::unique_ptr<Device> device = open_cpu(1);
  GroupFitter fitter(*device, weighted, rows.objective().loss);
  GroupedFormula formula{pooled.expression, own};
  fitter.fit(formula, may_choose, kToOptimum);
  if (!std::isfinite(formula.loss)) return {std::move(pooled), false};
  for (int round = 0; round < kRescues; ++round) {
    const double before = formula.loss;
    fitter.rescue_worst(formula, kToOptimum, is_rugged(formula.expression) ? kMostRugged : GroupFitter::kMostRescued,
                        {});
    if (is_no_worse(before, formula.loss, kFittingShare)) break;
  }
  if (may_choose != 0) fitter.share_where_possible(formula, kToOptimum);
  pooled.expression = formula.expression;
  for (std::size_t k = 0; const double value : formula.expression.constants()) pooled.parameters[k++].value = value;
  GroupFitter::add_groups(pooled, formula, weighted.groups.names.size());
  return {std::move(pooled), formula.has_converged};
}

Expression with_own_as_variables(const Model& model, std::size_t inputs) {
  Expression result = model.expression;
  for (int i = 0; i < result.size(); ++i) {
    if (result[i].op != Op::kConstant || !model.parameters[result[i].index].is_per_group) continue;
    const auto before =
        std::ranges::count(std::span(model.parameters).first(result[i].index), true, &Parameter::is_per_group);
    result = result.with_subtree(i, Expression::variable(static_cast<int>(inputs + before)));
  }
  return result;
}

std::vector<std::vector<double>> own_columns(const Model& model, std::span<const int> groups) {
  std::vector<std::vector<double>> columns;
  for (std::size_t k = 0; k < model.parameters.size(); ++k) {
    if (!model.parameters[k].is_per_group) continue;
    std::vector<double>& column = columns.emplace_back();
    column.reserve(groups.size());
    for (const int group : groups) column.push_back(group < 0 ? kNaN : model.groups[group].parameters[k].value);
  }
  return columns;
}

std::vector<double> values_of(const Model& model, const Samples& rows) {
  if (model.groups.empty()) return evaluate(model.expression, rows.inputs, rows.rows());
  std::vector<std::vector<double>> columns(rows.inputs.size());
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (model.expression.reads(i)) columns[i] = rows.inputs[i];
  }
  std::ranges::move(own_columns(model, rows.groups.of_row), std::back_inserter(columns));
  return evaluate(with_own_as_variables(model, rows.inputs.size()), columns, rows.rows());
}

std::vector<double> residuals_of(const Model& model, const Samples& rows) {
  std::vector<double> residuals = values_of(model, rows);
  for (std::size_t row = 0; row < residuals.size(); ++row) residuals[row] -= rows.target[row];
  return residuals;
}

std::size_t fitted_values(const Model& model) {
  const std::size_t own = std::ranges::count(model.parameters, true, &Parameter::is_per_group);
  return model.constants().size() - own + own * model.groups.size();
}

}  // namespace gpsr
