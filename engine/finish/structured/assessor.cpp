#include "engine/finish/structured/assessor.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/data/statistics.hpp"
#include "engine/finish/refine.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/fit/thresholds.hpp"

namespace gpsr {
namespace {

/// Of the target's mean square. Fits stall at different places below it, which must not decide between formulas.
constexpr double kStalledLoss = 1e-24;
/// A row of the groups' solver takes about so many times as long.
constexpr double kCostOfGroups = 6;

/// Whether its constants can multiply the subtree by any factor.
bool has_scale(const Expression& formula, int node) {
  const Op op = formula[node].op;
  if (is_leaf(op)) return op == Op::kConstant;
  if (!is_binary(op)) return info(op).is_arithmetic && has_scale(formula, node - 1);
  const bool has_left = has_scale(formula, node - 1 - formula[node - 1].length);
  if (op == Op::kPow) return has_left;
  return op == Op::kMul || op == Op::kDiv ? has_left || has_scale(formula, node - 1)
                                          : has_left && has_scale(formula, node - 1);
}

/// The same for adding any number.
bool has_offset(const Expression& formula, int node) {
  const Op op = formula[node].op;
  if (op == Op::kNeg) return has_offset(formula, node - 1);
  if (!is_binary(op)) return op == Op::kConstant;
  const int left = node - 1 - formula[node - 1].length;
  if (op == Op::kAdd || op == Op::kSub) return has_offset(formula, left) || has_offset(formula, node - 1);
  return (op == Op::kMul || op == Op::kDiv) && is_number(formula[node - 1].op)
             ? has_offset(formula, left)
             : op == Op::kMul && is_number(formula[left].op) && has_offset(formula, node - 1);
}

/// Log-odds that lack a scale or an offset pay for it, since it is mostly luck if few rows do without, and the interval
/// would have no doubt of it. An offset still goes if it is within two standard errors of zero.
double length_of_log_odds(Expression formula, const DescriptionLength& measure) {
  constexpr double kGainWithoutOffset = 4;
  const int root = formula.size() - 1;
  const bool lacks_offset = !has_offset(formula, root);
  if (!has_scale(formula, root)) formula = Expression::constant(2) * formula;
  return lacks_offset ? measure.formula_length(formula + Expression::constant(2)) - kGainWithoutOffset
                      : measure.formula_length(formula);
}

}  // namespace

Assessor::Assessor(const Structure& structure, Samples rows, bool proves)
    : structure_(structure), rows_(std::move(rows)), proves_(proves) {
  if (rows_.groups.is_set()) {
    group_fitter_.emplace(structure.device, rows_, structure.loss);
  } else {
    fitter_.emplace(structure.device, rows_, rows_.weights, structure.loss);
  }
  const RowMean mean(rows_.rows(), rows_.weights);
  weight_ = rows_.weights.empty() ? static_cast<double>(rows_.rows())
                                  : std::accumulate(rows_.weights.begin(), rows_.weights.end(), 0.0);
  rounding_loss_ = kStalledLoss * mean([&](std::size_t row) { return std::pow(rows_.target[row], 2); }) + 1e-300;
  null_loss_ = mean.variance(rows_.target) + rounding_loss_;
}

GroupedFormula Assessor::solve(Expression expression, FitOptions options, std::uint64_t own) {
  work_ += expression.size() * static_cast<double>(std::max<std::size_t>(rows_.rows(), kRowPadding)) *
           (group_fitter_ ? kCostOfGroups : 1);
  GroupedFormula formula{std::move(expression), own};
  if (group_fitter_) {
    group_fitter_->fit(formula, kAnyConstant, options);
  } else if (formula.expression.constants().size() <= kMaxConstants) {
    ScoredFormula fitted = fitter_->fit(std::move(formula.expression), options);
    formula.expression = std::move(fitted.expression);
    formula.loss = formula.priced_loss = fitter_->mean(fitted.loss);
  }
  return formula;
}

/// A group's own constants may break what the typical ones keep. Only a proof looks at every group.
Shape::Verdict Assessor::verdict_on(const GroupedFormula& formula) const {
  const std::optional<Shape>& shape = structure_.knowledge.shape;
  if (!shape || !std::isfinite(formula.loss)) return {};
  const Expression whole = structure_.knowledge.restored(structure_.mean_of(formula.expression));
  if (!proves_) return shape->sample(whole);
  if (formula.own == 0) return shape->prove(whole);
  const std::size_t count = formula.expression.constants().size();
  for (std::size_t first = 0; first < formula.values.size(); first += count) {
    if (!shape->prove(whole.with_constants(std::span(formula.values).subspan(first))).holds) return {false};
  }
  return {};
}

/// Where the range is an active constraint, the best formula touches it. So a heavy row just inside the range holds the
/// formula at the point where it was furthest outside. That point may move, so each try leaves a wider margin.
std::optional<Expression> Assessor::pinned(Expression expression, Shape::Verdict verdict) const {
  constexpr double kWeightOfPin = 1e9;
  const Knowledge& knowledge = structure_.knowledge;
  if (!fitter_ || knowledge.is_likelihood) return std::nullopt;
  const Interval range = knowledge.shape->range();
  const double scale = std::min(knowledge.shape->scale(), range.high - range.low);
  std::optional<std::vector<double>> pins[2];
  for (const double margin : {1e-7, 1e-5, 1e-4, 1e-3, 1e-2}) {
    if (!verdict.point) break;
    const bool is_low = verdict.value - range.low < range.high - verdict.value;
    pins[is_low ? 0 : 1] = verdict.point;
    Samples rows = rows_;
    rows.weights.resize(rows.rows(), 1);
    for (const int side : {0, 1}) {
      if (!pins[side]) continue;
      std::vector<std::vector<double>> columns;
      for (const double value : *pins[side]) columns.push_back({value});
      columns.push_back({1});
      double target = side == 0 ? range.low + margin * scale : range.high - margin * scale;
      if (knowledge.reduction) {
        columns = knowledge.reduction->columns(columns, 1);
        target = (target + knowledge.reduction->target_shift()) / columns.back()[0];
      }
      for (std::size_t i = 0; i < rows.inputs.size(); ++i) rows.inputs[i].push_back(columns[i][0]);
      rows.target.push_back(target);
      rows.weights.push_back(kWeightOfPin * weight_);
    }
    const ScoredFormula fitted =
        FormulaFitter(structure_.device, rows, rows.weights).fit(std::move(expression), kFinalFit);
    expression = fitted.expression;
    if (!std::isfinite(fitted.loss)) break;
    verdict = verdict_on({.expression = expression, .loss = 0});
    if (verdict.holds) return expression;
  }
  return std::nullopt;
}

Assessed Assessor::fit(const Composite& composite, FitOptions options, std::uint64_t own) {
  const std::optional<Expression> start = composite.written(structure_.knowledge);
  const bool is_too_long = !structure_.knowledge.outer_form && !is_within(composite.parts.front(), structure_.limits);
  if (!start || is_too_long) return {composite};
  GroupedFormula formula = solve(*start, options, own);
  if (const Shape::Verdict verdict = verdict_on(formula); !verdict.holds) {
    const std::optional<Expression> held = pinned(formula.expression, verdict);
    formula = solve(held.value_or(*start), kScoreOnly, 0);
    if (!held && !verdict_on(formula).holds) return {composite};
  }
  Assessed result{composite.with_constants(formula.expression.constants()), std::move(formula)};
  result.cost = cost_of(result.composite, result.formula);
  return result;
}

void Assessor::settle(Assessed& assessed, FitOptions options, Deadline deadline) {
  GroupedFormula formula = assessed.formula;
  if (fitter_ && std::isfinite(assessed.cost) && has_jumps(formula.expression)) {
    const ThresholdOptions scan{.deadline = deadline};
    ScoredFormula placed =
        round_thresholds(fit_thresholds(formula.expression, *fitter_, scan).expression, *fitter_, scan);
    formula.expression = std::move(placed.expression);
    formula.loss = formula.priced_loss = fitter_->mean(placed.loss);
  } else if (group_fitter_ && std::isfinite(assessed.cost)) {
    if (!seems_exact(assessed)) {
      group_fitter_->rescue_worst(formula, options, GroupFitter::kMostRescued, deadline);
      if (structure_.knowledge.outer_form) group_fitter_->try_each_as_own(formula, options, deadline);
    }
    group_fitter_->share_where_possible(formula, options);
  } else {
    return;
  }
  const double cost = cost_of(assessed.composite, formula);
  if (!(cost <= assessed.cost + 1e-6) || !verdict_on(formula).holds) return;
  assessed = {assessed.composite.with_constants(formula.expression.constants()), std::move(formula), cost};
}

bool Assessor::seems_exact(const Assessed& assessed) const {
  return std::isfinite(assessed.cost) && assessed.formula.loss <= rounding_loss_;
}

/// As DescriptionLength::total. Under a likelihood, or within error bars, the size of the noise is known.
double Assessor::cost_of(const Composite& composite, const GroupedFormula& formula) const {
  if (!std::isfinite(formula.priced_loss)) return kInfinity;
  const bool is_likelihood = structure_.loss.is_likelihood();
  const double rows = is_likelihood ? std::max(weight_, 1.0) : static_cast<double>(rows_.rows());
  const std::optional<Template>& form = structure_.knowledge.outer_form;
  auto numbers = static_cast<double>(composite.named.size());
  double length = numbers * std::log(rows);
  for (std::size_t i = 0; i < composite.parts.size(); ++i) {
    const std::size_t variables = form ? form->functions[i].arguments.size() : rows_.inputs.size();
    const Expression& part = composite.parts[i];
    const DescriptionLength measure{rows, variables, &structure_.limits};
    length += structure_.loss.has_link && !form ? length_of_log_odds(part, measure) : measure.formula_length(part);
    numbers += count_numbers(part);
  }
  // Counts that vary more than Poisson's law allows set their own noise, as under a quasi-likelihood.
  if (structure_.loss.kind == LossKind::kPoisson && formula.priced_loss > 1)
    return weight_ * (1 + std::log(formula.priced_loss)) + length;
  if (is_likelihood) return weight_ * formula.priced_loss + length;
  // A formula with a constant for each row is no evidence, and comes after all others.
  const double freedom = std::max(rows - numbers, 0.0);
  if (freedom == 0) return rows * std::log(rows) + length;
  // Exact fits tie, apart from their own constants, whose price is a power of the loss.
  double stalled = std::max(formula.priced_loss, rounding_loss_);
  if (formula.own != 0 && formula.loss < rounding_loss_) {
    const std::size_t groups = formula.values.size() / formula.expression.constants().size();
    stalled = null_loss_ * std::pow(kStalledLoss, 1 - count_bits(formula.own) * static_cast<double>(groups) / rows);
  }
  const double noise = stalled * rows / freedom;
  const double known = rows_.has_error_bars ? rows / weight_ : 0;
  return length +
         freedom * (noise < known ? std::log(known / null_loss_) + noise / known - 1 : std::log(noise / null_loss_));
}

}  // namespace gpsr
