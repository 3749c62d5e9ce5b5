#include "engine/forms/behaviour.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/data/subsample.hpp"
#include "engine/formula/domain/interval.hpp"
#include "engine/formula/domain/singularities.hpp"

namespace gpsr::forms {
namespace {

constexpr double kCostOfPoleBetween = 10;
constexpr double kCostOfSpikeBetween = 8;
constexpr double kCostOfPoleBeyond = 4;
constexpr double kCostOfTurnBeyond = 2.5;
/// A wave with a fitted angle, of which the rows cover under an eighth of a turn, only imitates a parabola.
constexpr double kCostOfUnseenWave = 2.5;
constexpr double kLeastAngle = std::numbers::pi / 4;
/// A formula that overshoots between the rows counts as having up to this many times its loss, unless it leaves less
/// than this share of the variance.
constexpr double kMostOvershootFactor = 1.5;
constexpr double kTrustedShare = 1e-3;
constexpr double kBlowUpWidths = 30;  ///< Of the target's range.

constexpr std::size_t kPointsBetween = 256;       ///< Or one for each row,
constexpr std::size_t kMostPointsBetween = 2048;  ///< up to so many.
constexpr std::size_t kMostLines = 24;
constexpr std::size_t kLinesOfInput = 3;
// A line has so many points below the input's range, and as many above, and covers this share of its width there.
constexpr std::size_t kPointsBeyond = 8;
constexpr std::size_t kLinePoints = 6 * kPointsBeyond + 1;
constexpr double kShareBeyond = 0.25;
/// The rows hardly show a turn that is within so many points of their end.
constexpr std::size_t kEdgePoints = 2;

/// An input that spans decades is extended in its logarithm. None is taken more than halfway to zero.
double along_range(Interval range, double share) {
  constexpr double kLeastRatioOfDecades = 30;
  const auto [low, high] = range;
  if (low > 0 && high > kLeastRatioOfDecades * low) return low * std::pow(high / low, share);
  return std::clamp(low + share * (high - low), low >= 0 ? low / 2 : -kInfinity, high <= 0 ? high / 2 : kInfinity);
}

bool changes_sign(std::span<const double> values) {
  const auto [low, high] = std::ranges::minmax(values);
  return low < 0 && high > 0;
}

/// Whether it turns beyond the rows, although they show no wave.
bool turns_beyond(std::span<const double> line, double least_step) {
  int inside = 0;
  int beyond = 0;
  double last_step = 0;
  for (std::size_t i = 1; i < line.size(); ++i) {
    const double step = line[i] - line[i - 1];
    if (std::abs(step) <= least_step) continue;
    const bool is_inside = std::min(i - 1, line.size() - i) > kPointsBeyond + kEdgePoints;
    if (step * last_step < 0) ++(is_inside ? inside : beyond);
    last_step = step;
  }
  return beyond > 0 && inside < 2;
}

}  // namespace

Behaviour::Behaviour(const Samples& rows, std::span<const double> factors)
    : rows_(rows), target_(range_of(rows.target)), lines_(rows.inputs.size()) {
  Expression all_inputs;
  for (int i = 0; i < std::ssize(rows.inputs); ++i) all_inputs = std::move(all_inputs) + Expression::variable(i);
  between_ = points_between(rows.inputs, std::clamp(rows.rows(), kPointsBetween, kMostPointsBetween), all_inputs);
  const Samples extremes = sample_with_extremes(rows, {}, kPointsBetween);
  for (std::size_t i = 0; i < between_.size(); ++i) {
    between_[i].insert(between_[i].end(), extremes.inputs[i].begin(), extremes.inputs[i].end());
  }

  const std::size_t inputs = factors.size();
  const std::size_t lines = inputs == 1 ? 1 : std::max(std::min(kLinesOfInput * inputs, kMostLines), inputs);
  for (std::size_t line = 0; line < lines; ++line) {
    const std::size_t row = (2 * line + 1) * rows.rows() / (2 * lines);
    for (std::size_t i = 0; i < inputs; ++i) {
      const Interval range = range_of(rows.inputs[i]);
      for (std::size_t point = 0; point < kLinePoints; ++point) {
        const double share = kShareBeyond * (static_cast<double>(point) / kPointsBeyond - 1);
        lines_[i].push_back(i == line % inputs ? along_range(range, share) : rows.inputs[i][row]);
        lines_[inputs + i].push_back(lines_[i].back() * factors[i]);
      }
    }
  }
}

double Behaviour::cost(const Expression& expression, double unexplained) const {
  if (expression.size() == 1) return 0;
  const double between = cost_between(expression, unexplained);
  return between >= kCostOfPoleBetween ? between : between + cost_beyond(expression) + cost_of_waves(expression);
}

double Behaviour::cost_of_waves(const Expression& expression) const {
  double cost = 0;
  for (int i = 0; i < expression.size(); ++i) {
    if (expression[i].op != Op::kSin && expression[i].op != Op::kCos) continue;
    const Expression angle = expression.subtree(i - 1);
    if (angle.constants().empty()) continue;
    const Interval range = range_of(evaluate(angle, between_, between_[0].size()));
    if (range.high - range.low < kLeastAngle) cost += kCostOfUnseenWave;
  }
  return cost;
}

double Behaviour::cost_between(const Expression& expression, double unexplained) const {
  const std::size_t count = between_[0].size();
  double excess = overshoot(evaluate(expression, between_, count), target_);
  const auto crosses_zero = [&](const Expression& divisor) { return changes_sign(evaluate(divisor, between_, count)); };
  if (std::ranges::any_of(divisors_of(expression, false), crosses_zero)) {
    if (excess == 0 && std::ranges::none_of(divisors_of(expression, true), crosses_zero)) return kCostOfPoleBetween;
    excess = kInfinity;
  }
  if (excess == 0) return 0;
  const double cost = std::isinf(excess) ? kCostOfPoleBetween : kCostOfSpikeBetween;
  if (unexplained < kTrustedShare) return cost;
  // A target's variance is about a twelfth of its range squared.
  const double factor = std::min(1 + 12 * excess / unexplained, kMostOvershootFactor);
  return cost + static_cast<double>(rows_.rows()) * std::log(factor) / 2;
}

double Behaviour::cost_beyond(const Expression& expression) const {
  const std::size_t count = lines_[0].size();
  const auto on_any_line = [&](const Expression& part, const auto& holds) {
    const std::vector<double> values = evaluate(part, lines_, count);
    for (std::size_t first = 0; first < count; first += kLinePoints) {
      if (holds(std::span(values).subspan(first, kLinePoints))) return true;
    }
    return false;
  };
  const double width = target_.high - target_.low;
  const auto is_wild = [&](double value) { return !(std::abs(value - target_.low) <= kBlowUpWidths * width); };
  const auto has_pole = [&](const Expression& divisor) { return on_any_line(divisor, changes_sign); };
  if (on_any_line(expression, [&](std::span<const double> line) { return std::ranges::any_of(line, is_wild); }) ||
      std::ranges::any_of(divisors_of(expression, false), has_pole)) {
    return kCostOfPoleBeyond;
  }
  constexpr double kLeastStep = 1e-6;
  const auto turns = [&](std::span<const double> line) { return turns_beyond(line, kLeastStep * width); };
  return on_any_line(expression, turns) ? kCostOfTurnBeyond : 0;
}

}  // namespace gpsr::forms
