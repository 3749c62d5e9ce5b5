#include "engine/finish/workshop.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/formula/print.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kSampleRows = 2048;
constexpr int kReadableDigits = 5;
constexpr int kMostBisections = 80;

Interval range_of(std::span<const double> column) {
  const auto [low, high] = std::ranges::minmax(column);
  return {low, high};
}

/// The weights over their sum.
std::vector<double> shares_of(std::vector<double> weights) {
  if (weights.empty()) return weights;
  const double largest = std::ranges::max(weights);
  double total = 0;
  for (double& weight : weights) total += weight /= largest;
  for (double& weight : weights) weight /= total;
  return weights;
}

/// Of `value(row)`. `shares` sum to 1, or are empty.
template <class Value>
double mean_of(std::size_t rows, std::span<const double> shares, Value value) {
  // Sums of blocks keep the rounding error of a million rows near that of a thousand.
  constexpr std::size_t kBlock = 1024;
  const double even_share = 1 / static_cast<double>(rows);
  double total = 0;
  for (std::size_t first = 0; first < rows; first += kBlock) {
    double sum = 0;
    for (std::size_t row = first; row < std::min(rows, first + kBlock); ++row) {
      sum += (shares.empty() ? even_share : shares[row]) * value(row);
    }
    total += sum;
  }
  return total;
}

/// `0.67**x` as `exp(-0.4*x)`, which is how a rate is published. The simplifier undoes it for a base such as 2.
/// A negative base counts as positive if its exponent is even on every row.
Expression with_exponentials(Expression expression, const Rows& rows) {
  const auto is_even = [&](const Expression& exponent) {
    return std::ranges::all_of(evaluate(exponent, rows.inputs, rows.target.size()),
                               [](double value) { return std::fmod(value, 2) == 0; });
  };
  for (int i = expression.size() - 1; i > 0; --i) {
    if (expression[i].op != Op::kPow) continue;
    const Expression::Node base = expression[expression.first_argument(i)];
    if (!is_number(base.op) || base.value == 0 || (base.value < 0 && !is_even(expression.subtree(i - 1)))) continue;
    const Expression rate = expression.subtree(i - 1) * Expression::constant(std::log(std::abs(base.value)));
    expression = expression.with_subtree(i, Expression::call(Op::kExp, rate));
  }
  return expression;
}

Expression quickly_simplified(const Expression& expression, SimplifyOptions options) {
  options.thorough = false;
  return simplify(expression, options);
}

}  // namespace

Workshop::Workshop(const Samples& samples, const Units& units, const Config& config)
    : samples_(samples),
      limits_(config.limits),
      terms_(gpsr::loss_terms(samples, config)),
      loss_is_mse_(config.loss == Loss::kSquared),
      polishes_(config.experimental.polish),
      may_scale_(config.linear_scaling),
      target_factor_(units.target_factor),
      device_(open_cpu(1)),
      sample_(sample_rows(samples.inputs, samples.target, terms_.weights, kSampleRows)),
      shares_(shares_of(samples.weights)),
      loss_shares_(shares_of(terms_.weights)) {
  const int inputs = static_cast<int>(samples.inputs.size());
  for (int i = 0; i < inputs; ++i) {
    symbols_.push_back(samples.variables[i].symbol);
    ranges_.push_back(range_of(samples.inputs[i]));
    to_raw_.push_back(Expression::variable(i));
  }
  for (int i = 0; i < inputs; ++i) {
    const InputUnit unit = i < std::ssize(units.inputs) ? units.inputs[i] : InputUnit{};
    Expression seen = Expression::variable(unit.shift == 0 ? i : static_cast<int>(to_raw_.size()));
    from_search_.push_back(unit.factor == 1 ? seen : Expression::constant(unit.factor) * seen);
    if (unit.shift == 0) continue;
    const Op op = unit.shift > 0 ? Op::kSub : Op::kAdd;
    to_raw_.push_back(Expression::call(op, Expression::variable(i), Expression::literal(std::abs(unit.shift))));
    ranges_.push_back(ranges_[i] + Interval{-unit.shift, -unit.shift});
    sample_.inputs.push_back(evaluate(to_raw_.back(), sample_.inputs, sample_.target.size()));
  }
  for (int op = 0; op < kOpCount; ++op) algebra_.functions[op] = config.functions[op] > 0;
  algebra_.ranges = ranges_;
  algebra_.depth = limits_.depth;

  sample_.huber_delta = terms_.huber_delta;
  const Interval range = range_of(samples.target);
  target_varies_ = range.low < range.high;
  const double mean = mean_target(shares_);
  variance_ = mean_of(samples.rows(), shares_, [&](std::size_t row) { return huber(samples.target[row] - mean, 0); });
  double centre = loss_is_mse_ ? mean : mean_target(loss_shares_);
  if (terms_.huber_delta > 0) centre = robust_centre(centre);
  constant_ = Expression::literal(std::clamp(centre, range.low, range.high));
}

double Workshop::mean_target(std::span<const double> shares) const {
  double mean = mean_of(samples_.rows(), shares, [&](std::size_t row) { return samples_.target[row]; });
  mean += mean_of(samples_.rows(), shares, [&](std::size_t row) { return samples_.target[row] - mean; });
  return short_number_near(mean, 8, 3e-16).value_or(mean);
}

/// By bisection on the slope of Huber's loss, which only rises.
double Workshop::robust_centre(double mean) const {
  const double delta = terms_.huber_delta;
  Interval range = range_of(samples_.target);
  for (int step = 0; step < kMostBisections && range.high - range.low > 1e-6 * delta; ++step) {
    const double pull = mean_of(samples_.rows(), loss_shares_, [&](std::size_t row) {
      return std::clamp(samples_.target[row] - mean, -delta, delta);
    });
    if (std::abs(pull) <= 1e-9 * delta) break;
    (pull > 0 ? range.low : range.high) = mean;
    mean = std::midpoint(range.low, range.high);
  }
  return mean;
}

Refiner Workshop::refiner(Bench& bench, double rows, Deadline deadline) const {
  return {bench, algebra_, {rows, samples_.inputs.size(), &limits_}, may_scale_, deadline};
}

Evidence Workshop::evidence(std::span<const Trial> trials, double spread, double rows) const {
  Evidence result{rows, samples_.inputs.size(), &limits_};
  // Outliers hide the gains of all but the crudest formulas until their share is known.
  const auto rows_by_plausible = [&] {
    const auto plausible = std::ranges::min_element(trials, {}, [&](const Trial& trial) {
      return terms_.huber_delta > 0 ? trial.loss : result.description_length(trial, spread);
    });
    return rows * effective_share(plausible->expression, sample_);
  };
  result.rows = rows_by_plausible();
  // If the simpler formula that wins now has ordinary residuals, the gain over it was not that of a few rows.
  if (result.rows < rows) result.rows = std::max(result.rows, rows_by_plausible());
  return result;
}

Expression Workshop::translated(const Candidate& candidate) const {
  Expression result = Expression::from_tree(candidate.tree).substituted(from_search_);
  const double scale = candidate.scale / target_factor_;
  if (scale != 1) result = Expression::constant(scale) * result;
  if (candidate.offset != 0) result = std::move(result) + Expression::constant(candidate.offset / target_factor_);
  return result;
}

Expression Workshop::tidied(const Expression& expression) const {
  Expression result = quickly_simplified(expression, algebra_);
  // Algebra can bring in a function that is costly, or forbidden where it lands.
  if (!is_within_limits(result) && is_within_limits(expression)) return expression;
  return with_rates(std::move(result));
}

Expression Workshop::with_rates(Expression expression) const {
  if (!polishes_ || !algebra_.functions[static_cast<int>(Op::kExp)]) return expression;
  const Expression rates = with_exponentials(expression, sample_);
  if (rates == expression) return expression;
  Expression other = quickly_simplified(rates, algebra_);
  return is_within_limits(other) || !is_within_limits(expression) ? other : expression;
}

std::vector<Trial> Workshop::shortened(const Refiner& refiner, Trial start) const {
  std::vector<Trial> steps = refiner.shorten(std::move(start));
  for (Trial& step : std::span(steps).subspan(1)) {
    Expression rates = with_rates(step.expression);
    if (rates == step.expression) continue;
    Trial scored = refiner.bench.fit(std::move(rates), kScoreOnly);
    if (scored.loss <= step.loss * (1 + 1e-6) + kRoundingLoss) step = std::move(scored);
  }
  return steps;
}

bool Workshop::is_shifted(const Expression& expression) const {
  return std::ranges::any_of(expression.nodes(), [&](const Expression::Node& node) {
    return node.op == Op::kVariable && node.index >= std::ssize(symbols_);
  });
}

Trial Workshop::in_raw_columns(const Refiner& refiner, Trial trial) const {
  if (!is_shifted(trial.expression)) return trial;
  trial.expression = trial.expression.substituted(to_raw_);
  Expression rival = simplify(trial.expression, algebra_);
  if (complexity(rival) == complexity(trial.expression) || !refiner.may_replace(trial.expression, rival)) return trial;
  if (polishes_) return refiner.challenge(trial, std::move(rival)).value_or(trial);
  const Trial scored = refiner.bench.fit(std::move(rival), kScoreOnly);
  return scored.loss <= trial.loss * (1 + 1e-9) + kRoundingLoss ? scored : trial;
}

Score Workshop::score(const Expression& expression) const {
  const std::vector<double> values = evaluate(expression, samples_.inputs, samples_.rows());
  const auto mean = [&](std::span<const double> shares, double delta) {
    return mean_of(values.size(), shares,
                   [&](std::size_t row) { return huber(values[row] - samples_.target[row], delta) + values[row] * 0; });
  };
  const double mse = mean(shares_, 0);
  return {mse, loss_is_mse_ ? mse : terms_.factor * mean(loss_shares_, terms_.huber_delta)};
}

Model Workshop::model(const Expression& expression, Score score) const {
  const double mse = score.mse;
  Model result{.expression = print(expression, symbols_),
               .readable = print(expression, symbols_, kReadableDigits),
               .complexity = complexity(expression),
               .mse = mse,
               .loss = score.loss};
  if (target_varies_ && std::isnormal(variance_)) result.r2 = 1 - mse / variance_;

  // Few digits must not hide a shift such as 1700000012, or a small signal on a large offset.
  const std::size_t rows = std::min<std::size_t>(sample_.target.size(), 32);
  const std::vector<double> values = evaluate(expression, sample_.inputs, rows);
  for (int digits = kReadableDigits; digits <= kAllDigits && target_varies_; digits += 2) {
    const std::vector<double> rough = evaluate(with_digits(expression, digits), sample_.inputs, rows);
    const double error =
        mean_of(rows, {}, [&](std::size_t row) { return (rough[row] - values[row]) * (rough[row] - values[row]); });
    if (digits > kReadableDigits) result.readable = print(expression, symbols_, digits);
    if (error <= 0.01 * mse + 1e-6 * variance_) break;
  }
  return result;
}

}  // namespace gpsr
