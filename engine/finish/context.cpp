#include "engine/finish/context.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/data/subsample.hpp"
#include "engine/finish/rounding.hpp"
#include "engine/fit/groups.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/formula/print/text.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kSampleRows = 2048;
// A readable formula has so many digits or more: enough that, on so many rows, rounding costs less than these shares.
constexpr int kReadableDigits = 5;
constexpr std::size_t kReadableRows = 32;
constexpr double kReadableShareOfMse = 0.01;
constexpr double kReadableShareOfVariance = 1e-6;

Expression quickly_simplified(const Expression& expression, SimplifyOptions options) {
  options.thorough = false;
  return simplify(expression, options);
}

}  // namespace

FinishContext::FinishContext(const Samples& samples, const Objective& objective, const ColumnScaling& scaling,
                             const Config& config)
    : samples_(samples),
      limits_(config.limits),
      objective_(objective),
      loss_is_mse_(config.loss_kind() == LossKind::kSquared && objective.weights == samples.weights),
      polishes_(config.experimental.polish),
      may_scale_(config.linear_scaling),
      target_factor_(scaling.target_factor),
      device_(open_cpu(1)),
      sample_(stratified_sample(samples, objective.weights, kSampleRows)),
      symbols_(symbols_of(samples.variables)),
      mean_(samples.rows(), samples.weights),
      target_varies_(std::ranges::min(samples.target) < std::ranges::max(samples.target)),
      constant_(Expression::literal(centre_of(samples.target, objective.weights, objective.loss))),
      variance_(mean_.variance(samples.target)) {
  const int inputs = static_cast<int>(samples.inputs.size());
  for (int i = 0; i < inputs; ++i) {
    ranges_.push_back(range_of(samples.inputs[i]));
    to_raw_.push_back(Expression::variable(i));
  }
  for (int i = 0; i < inputs; ++i) {
    const InputScaling input = i < std::ssize(scaling.inputs) ? scaling.inputs[i] : InputScaling{};
    Expression seen = Expression::variable(input.shift == 0 ? i : static_cast<int>(to_raw_.size()));
    from_search_.push_back(input.factor == 1 ? seen : Expression::constant(input.factor) * seen);
    if (input.shift == 0) continue;
    const Op op = input.shift > 0 ? Op::kSub : Op::kAdd;
    to_raw_.push_back(Expression::call(op, Expression::variable(i), Expression::literal(std::abs(input.shift))));
    ranges_.push_back(ranges_[i] + Interval{-input.shift, -input.shift});
    sample_.inputs.push_back(evaluate(to_raw_.back(), sample_.inputs, sample_.target.size()));
  }
  algebra_.functions = config.function_set();
  algebra_.ranges = ranges_;
  algebra_.depth = limits_.depth;
}

Refiner FinishContext::refiner(FormulaFitter& fitter, double rows, Deadline deadline) const {
  return {fitter, algebra_, {rows, samples_.inputs.size(), &limits_}, may_scale_, deadline};
}

DescriptionLength FinishContext::description_length(std::span<const ScoredFormula> formulas, double null_loss,
                                                    double rows) const {
  DescriptionLength result{rows, samples_.inputs.size(), &limits_};
  // Outliers hide the gains of all but the crudest formulas until their share is known.
  const auto rows_by_plausible = [&] {
    const auto plausible = std::ranges::min_element(formulas, {}, [&](const ScoredFormula& formula) {
      return objective_.loss.is_robust() ? formula.loss : result.total(formula, null_loss);
    });
    return rows * effective_share(plausible->expression, sample_, objective_.loss);
  };
  result.rows = rows_by_plausible();
  // If the simpler formula that wins now has ordinary residuals, the gain over it was not that of a few rows.
  if (result.rows < rows) result.rows = std::max(result.rows, rows_by_plausible());
  return result;
}

Expression FinishContext::translated(const Candidate& candidate) const {
  Expression result = Expression::from_tree(candidate.tree).substituted(from_search_);
  const double scale = candidate.scale / target_factor_;
  if (scale != 1) result = Expression::constant(scale) * result;
  if (candidate.offset != 0) result = std::move(result) + Expression::constant(candidate.offset / target_factor_);
  return result;
}

Expression FinishContext::tidied(const Expression& expression) const {
  Expression result = quickly_simplified(expression, algebra_);
  // Algebra can bring in a function that is costly, or forbidden where it lands.
  if (!is_within_limits(result) && is_within_limits(expression)) return expression;
  return with_rates(std::move(result));
}

Expression FinishContext::with_rates(Expression expression) const {
  if (!polishes_ || !algebra_.functions.has(Op::kExp)) return expression;
  const Expression rates = with_exponentials(expression, &sample_);
  if (rates == expression) return expression;
  Expression other = quickly_simplified(rates, algebra_);
  return is_within_limits(other) || !is_within_limits(expression) ? other : expression;
}

std::vector<ScoredFormula> FinishContext::shortened(const Refiner& refiner, ScoredFormula start) const {
  std::vector<ScoredFormula> steps = refiner.shorten(std::move(start));
  for (ScoredFormula& step : std::span(steps).subspan(1)) {
    Expression rates = with_rates(step.expression);
    if (rates == step.expression) continue;
    ScoredFormula scored = refiner.fitter.fit(std::move(rates), kScoreOnly);
    if (is_no_worse(scored.loss, step.loss, kFittingShare)) step = std::move(scored);
  }
  return steps;
}

Expression FinishContext::unshifted(const Expression& expression) const { return expression.substituted(to_raw_); }

bool FinishContext::is_shifted(const Expression& expression) const {
  return std::ranges::any_of(expression.nodes(), [&](const Expression::Node& node) {
    return node.op == Op::kVariable && node.index >= std::ssize(symbols_);
  });
}

ScoredFormula FinishContext::in_raw_columns(const Refiner& refiner, ScoredFormula formula) const {
  if (!is_shifted(formula.expression)) return formula;
  formula.expression = formula.expression.substituted(to_raw_);
  Expression other = simplify(formula.expression, algebra_);
  if (complexity(other) == complexity(formula.expression) || !refiner.may_replace(formula.expression, other))
    return formula;
  if (polishes_) return refiner.try_replacing(formula, std::move(other)).value_or(formula);
  const ScoredFormula scored = refiner.fitter.fit(std::move(other), kScoreOnly);
  return is_no_worse(scored.loss, formula.loss, kRoundingShare) ? scored : formula;
}

Score FinishContext::score(const Expression& expression) const {
  return score(evaluate(expression, samples_.inputs, samples_.rows()));
}

Score FinishContext::score(std::span<const double> values) const {
  const double mse =
      mean_([&](std::size_t row) { return std::pow(values[row] - samples_.target[row], 2) + values[row] * 0; });
  return {mse, loss_is_mse_
                   ? mse
                   : objective_.factor * mean_loss(values, samples_.target, objective_.weights, objective_.loss)};
}

FrontRow FinishContext::front_row(const Expression& expression, Score score) const {
  // The constant model is a literal only so that no fit on a sample moves it.
  FrontRow row{
      .model = model_of(expression == constant_ ? Expression::constant(constant_.root().value) : expression, symbols_),
      .text = print(expression, symbols_),
      .readable_digits = kReadableDigits,
      .complexity = complexity(expression),
      .mse = score.mse,
      .loss = score.loss};
  if (std::isnormal(variance_)) row.r2 = 1 - score.mse / variance_;

  // Few digits must not hide a shift such as 1700000012, or a small signal on a large offset.
  const std::size_t rows = std::min(sample_.rows(), kReadableRows);
  const std::vector<double> values = evaluate(expression, sample_.inputs, rows);
  for (; row.readable_digits < kAllDigits && target_varies_; row.readable_digits += 2) {
    const std::vector<double> rough = evaluate(expression.with_digits(row.readable_digits), sample_.inputs, rows);
    const double error = RowMean(rows, {})([&](std::size_t i) { return std::pow(rough[i] - values[i], 2); });
    if (error <= kReadableShareOfMse * score.mse + kReadableShareOfVariance * variance_) break;
  }
  return row;
}

FrontRow FinishContext::front_row(const Model& model) const {
  FrontRow row = front_row(model.expression, score(values_of(model, samples_)));
  row.model = model;
  row.text = model.text(symbols_);
  return row;
}

}  // namespace gpsr
