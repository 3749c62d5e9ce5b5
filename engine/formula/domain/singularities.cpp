#include "engine/formula/domain/singularities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "engine/formula/domain/interval.hpp"
#include "engine/formula/numbers.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kPoints = 2048;
constexpr std::size_t kMostPoles = 8;       ///< Of one divisor,
constexpr std::size_t kMostCrossings = 32;  ///< among so many of its zeros.
// Distances from a zero, in units of that between the two points around it.
constexpr double kFarDistance = 1e-2;
constexpr double kNearDistance = 1e-4;
constexpr double kLeastChange = 1e-7;  ///< Of the formula's value. Less may be rounding error.
constexpr int kDescents = 16;
constexpr std::size_t kStepsAtOnce = 80;  ///< Each is shorter than the last by a factor of the root of 2.
/// Relative to a divisor's typical size. Any nearer to zero, 0/0 as in sin(x)/x would show rounding error.
constexpr double kNearZero = 1e-12;
constexpr double kBlowUp = 100;  ///< Times the width of the formula's range on the rows.

Point point_at(const Points& points, std::size_t i) {
  Point point;
  for (const std::vector<double>& column : points) point.push_back(column.empty() ? 0 : column[i]);
  return point;
}

double value_at(const Expression& expression, const Point& point) {
  Points columns;
  for (const double value : point) columns.push_back({value});
  return evaluate(expression, columns, 1).front();
}

/// The index of the value nearest to zero, passing over any that is zero or not finite. None is past the end.
std::size_t smallest(const std::vector<double>& values, double least, double& size) {
  std::size_t best = values.size();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i]) > least && std::abs(values[i]) < size) size = std::abs(values[best = i]);
  }
  return best;
}

bool is_bounded(Op op) { return !is_leaf(op) && std::isfinite(info(op).range.high - info(op).range.low); }

/// What is zero at the poles of the node at `i`, if it can have any.
std::optional<Expression> divisor_of(const Expression& expression, int i) {
  const Op op = expression[i].op;
  if (is_leaf(op)) return std::nullopt;
  const bool is_logarithm = !is_binary(op) && info(op).domain.low == 0 && std::isinf(info(op).range.low);
  if (op == Op::kDiv || is_logarithm) return expression.subtree(i - 1);
  if (const FunctionInfo& function = info(op); !std::isnan(function.pole)) {
    Expression distance = expression.subtree(i - 1);
    if (function.pole != 0) distance = std::move(distance) - Expression::literal(function.pole);
    if (function.period == 0) return distance;
    return Expression::call(Op::kSin, distance * Expression::literal(std::numbers::pi / function.period));
  }
  if (op == Op::kPow && !(is_number(expression[i - 1].op) && expression[i - 1].value > 0)) {
    return expression.subtree(expression.first_argument(i));
  }
  return std::nullopt;
}

void add_factors(const Expression& expression, int i, std::vector<Expression>& factors) {
  const Op op = expression[i].op;
  if (is_number(op) || op == Op::kExp) return;
  const bool is_power =
      !is_leaf(op) && (info(op).exponent > 0 || op == Op::kNeg || op == Op::kAbs ||
                       (op == Op::kPow && is_number(expression[i - 1].op) && expression[i - 1].value > 0));
  if (!is_power && op != Op::kMul && op != Op::kDiv) return factors.push_back(expression.subtree(i));
  add_factors(expression, expression.first_argument(i), factors);
  if (op == Op::kMul) add_factors(expression, i - 1, factors);
}

Point point_between(const Point& from, const Point& to, double share) {
  Point point;
  for (std::size_t k = 0; k < from.size(); ++k) point.push_back(std::lerp(from[k], to[k], share));
  return point;
}

}  // namespace

std::vector<Expression> divisors_of(const Expression& expression, bool skips_bounded) {
  std::vector<Expression> divisors;
  for (int i = expression.size() - 1; i >= 0; --i) {
    if (skips_bounded && is_bounded(expression[i].op)) {
      i -= expression[i].length - 1;
      continue;
    }
    if (const std::optional<Expression> divisor = divisor_of(expression, i)) {
      add_factors(*divisor, divisor->size() - 1, divisors);
    }
  }
  return divisors;
}

double overshoot(std::span<const double> values, Interval target) {
  const auto [low, high] = target;
  double sum = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) return kInfinity;
    const double excess = std::fmax(std::max(low - value, value - high) / (high - low) - 0.5, 0.0);
    sum += excess * excess;
  }
  return sum / static_cast<double>(values.size());
}

SingularityCheck::SingularityCheck(const Expression& expression, Columns inputs)
    : expression_(expression), inputs_(inputs), points_(points_between(inputs, kPoints, expression)) {
  // A pole may lie between the outermost rows and all those points.
  std::size_t count = kPoints;
  for (std::size_t extreme = 0; extreme < points_.size(); ++extreme) {
    if (points_[extreme].empty()) continue;
    const auto [least, most] = std::ranges::minmax_element(inputs[extreme]);
    for (const auto row : {least - inputs[extreme].begin(), most - inputs[extreme].begin()}) {
      for (std::size_t k = 0; k < points_.size(); ++k) {
        if (!points_[k].empty()) points_[k].push_back(inputs[k][row]);
      }
      ++count;
    }
  }
  values_ = evaluate(expression, points_, count);
}

std::optional<Point> SingularityCheck::find_gap() const {
  const auto gap = std::ranges::find_if(values_, [](double value) { return !std::isfinite(value); });
  return gap == values_.end() ? std::nullopt : std::optional(point_at(points_, gap - values_.begin()));
}

/// From the best point so far, it tries steps of every length towards random rows.
Point SingularityCheck::nearest_zero(const Expression& divisor) const {
  std::vector<double> values = evaluate(divisor, points_, kPoints);
  const double least = kNearZero * std::abs(values.front());
  double size = kInfinity;
  Point best = point_at(points_, smallest(values, least, size) % kPoints);
  Points steps(points_.size());
  std::minstd_rand random;
  for (int descent = 0; descent < kDescents; ++descent) {
    for (std::vector<double>& column : steps) column.clear();
    double along = 1;
    for (std::size_t i = 0; i < kStepsAtOnce; ++i) {
      along *= std::sqrt(0.5);
      const std::size_t row = random() % inputs_[0].size();
      for (std::size_t k = 0; k < steps.size(); ++k) {
        if (!points_[k].empty()) steps[k].push_back(best[k] + along * (inputs_[k][row] - best[k]));
      }
    }
    const std::size_t step = smallest(evaluate(divisor, steps, kStepsAtOnce), least, size);
    if (step < kStepsAtOnce) best = point_at(steps, step);
  }
  return best;
}

/// Between neighbouring points where the divisor has opposite signs, bisection finds its zero. There the formula has a
/// pole if it keeps growing on the way, however weak that is. It does not at a removable one, as in sin(x)/x.
std::vector<Point> SingularityCheck::crossings(const Expression& divisor) const {
  std::vector<std::size_t> read;
  for (std::size_t k = 0; k < points_.size(); ++k) {
    if (!points_[k].empty() && divisor.reads(static_cast<int>(k))) read.push_back(k);
  }
  if (read.empty()) return {};
  const std::vector<double> values = evaluate(divisor, points_, values_.size());
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return points_[read.front()][i]; });
  // In several inputs the zeros are a surface, which one point stands for.
  const std::size_t most = read.size() == 1 ? kMostPoles : 1;
  std::vector<Point> poles;
  for (std::size_t i = 1, tries = 0; i < order.size() && poles.size() < most && tries < kMostCrossings; ++i) {
    const bool is_positive = values[order[i - 1]] > 0;
    if (is_positive == (values[order[i]] > 0) || std::isnan(values[order[i - 1]] * values[order[i]])) continue;
    ++tries;
    const Point from = point_at(points_, order[i - 1]);
    const Point to = point_at(points_, order[i]);
    Interval zero{0, 1};
    for (int step = 0; step < std::numeric_limits<double>::digits; ++step) {
      const double middle = std::midpoint(zero.low, zero.high);
      ((value_at(divisor, point_between(from, to, middle)) > 0) == is_positive ? zero.low : zero.high) = middle;
    }
    const auto at = [&](double distance) {
      return value_at(expression_, point_between(from, to, zero.low + distance));
    };
    const auto change = [&](double distance) { return std::abs(at(distance) - at(2 * distance)); };
    const auto keeps_growing = [&](double side) {
      return change(side * kNearDistance) >
             std::max(change(side * kFarDistance) / 2, kLeastChange * std::abs(at(side * kFarDistance)));
    };
    if (keeps_growing(1) || keeps_growing(-1)) poles.push_back(point_between(from, to, zero.low));
  }
  return poles;
}

std::vector<Point> SingularityCheck::find_poles() const {
  const auto [low, high] = std::ranges::minmax(evaluate(expression_, inputs_, inputs_[0].size()));
  std::vector<Point> poles;
  for (const Expression& divisor : divisors_of(expression_, true)) {
    const std::vector<Point> crossed = crossings(divisor);
    poles.insert(poles.end(), crossed.begin(), crossed.end());
    if (!crossed.empty()) continue;
    // It may touch zero and keep its sign.
    Point point = nearest_zero(divisor);
    const double value = value_at(expression_, point);
    if (std::max(low - value, value - high) > kBlowUp * (high - low) && high > low) poles.push_back(std::move(point));
  }
  return poles;
}

std::optional<Point> SingularityCheck::find_jump() const {
  for (int i = 1; i < expression_.size(); ++i) {
    if (!is_bounded(expression_[i].op)) continue;
    const Expression argument = expression_.subtree(i - 1);
    if (divisors_of(argument, true).empty()) continue;
    std::vector<Point> poles = SingularityCheck(argument, inputs_).find_poles();
    if (poles.empty()) continue;
    // The argument's point says nothing of the inputs that it does not read.
    for (int k = 0; k < std::ssize(inputs_); ++k) {
      if (!argument.reads(k)) poles.front()[k] = inputs_[k].front();
    }
    return std::move(poles.front());
  }
  return std::nullopt;
}

std::string SingularityCheck::describe(const Point& point, std::span<const Variable> variables) const {
  std::string text;
  for (int column = 0; column < std::ssize(point); ++column) {
    if (!expression_.reads(column)) continue;
    // Four digits of the column's range, however far that is from zero.
    const auto [low, high] = range_of(inputs_[column]);
    const double decades = high > low ? std::log10(std::max(std::abs(point[column]) / (high - low), 1.0)) : 0;
    const double value = std::abs(point[column]) < 1e-6 * std::min(-low, high) ? 0 : point[column];
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", variables[column].symbol,
                        format_number(value, 4 + static_cast<int>(decades)));
  }
  return text;
}

std::vector<std::string> SingularityCheck::warnings(std::span<const Variable> variables) const {
  std::vector<std::string> sentences;
  std::vector<std::string> places;
  for (const Point& pole : find_poles()) {
    const std::string place = describe(pole, variables);
    if (std::ranges::count(places, place) == 0) places.push_back(place);
  }
  if (!places.empty()) {
    sentences.push_back(fmt::format("The formula has {} between the rows, near {}{}. Its values there are unbounded.",
                                    places.size() == 1 ? "a pole" : "poles", fmt::join(places, "; near "),
                                    places.size() >= kMostPoles ? "; and perhaps more" : ""));
  }
  if (const std::optional<Point> jump = find_jump()) {
    sentences.push_back(
        fmt::format("A function's argument has a pole between the rows, near {}. The formula may jump there.",
                    describe(*jump, variables)));
  }
  if (const std::optional<Point> gap = find_gap()) {
    sentences.push_back(fmt::format("The formula has no value at some points between the rows, such as {}.",
                                    describe(*gap, variables)));
  }
  return sentences;
}

}  // namespace gpsr
