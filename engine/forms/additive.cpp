#include "engine/forms/additive.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/data/groups.hpp"
#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/fit/gauss_newton.hpp"
#include "engine/fit/sensitivity.hpp"
#include "engine/forms/basis.hpp"
#include "engine/formula/limits.hpp"
#include "engine/formula/numbers.hpp"

namespace gpsr::forms {
namespace {

constexpr std::size_t kMostCells = 500'000;  ///< Of the list's terms, times the rows.
constexpr std::size_t kLeastSampledRows = 256;
constexpr std::size_t kCurvedInputs = 16;  ///< The most relevant so many get curves and products.
constexpr double kCostOfAdditiveModel = 6;
constexpr double kCostOfAnotherCurve = 0.7;
/// Where a straight line leaves over this share of the variance, curves are many and slight. The evidence expects each
/// coefficient to be as large as the target's spread, and so charges too much for them.
constexpr double kShareOfWeakEffects = 0.25;
constexpr double kCostOfWeakCurve = -1.2;
/// A model ends where a term gains less than these, beyond the cost of choosing it. The evidence decides among them.
constexpr std::array kLeastGains{1.5, 3.0, 6.0};
constexpr std::size_t kLeastRowsOfTerm = 2;

enum class TermKind : std::uint8_t { kInput, kSquare, kLogarithm, kSigmoid, kProduct, kEnd };

struct ListedTerm {
  Expression expression;
  TermKind kind;
};

/// Adds the term that gains most, again and again. What the chosen ones explain is projected out of all others.
class ForwardSelection {
 public:
  struct Step {
    Expression term;
    double gain;        ///< In log-likelihood, less the cost.
    double cost;        ///< Of choosing it.
    std::size_t place;  ///< In the list.
  };

  ForwardSelection(std::vector<ListedTerm> list, const Samples& samples, std::span<const double> weights,
                   double cost_of_curve = 0)
      : list_(std::move(list)),
        cost_of_curve_(cost_of_curve),
        rows_(stratified_sample(samples, weights, std::max(kMostCells / list_.size(), kLeastSampledRows))),
        roots_(rows_.rows(), 1) {
    for (std::size_t row = 0; row < rows_.weights.size(); ++row) roots_[row] = std::sqrt(rows_.weights[row]);
    roots_ = normalized(std::move(roots_));
    residuals_ = centred(rows_.target);
    for (const ListedTerm& term : list_) {
      columns_.push_back(centred(evaluate(term.expression, rows_.inputs, rows_.rows())));
      ++left_[static_cast<int>(term.kind)];
    }
  }

  /// Until two in a row gain less than `least_gain`, or none keeps the sum within the limits.
  void run(double least_gain, const Limits& limits) {
    for (int misses = 0;
         misses < 2 && steps_.size() + 1 < std::min<std::size_t>(kMaxConstants, rows_.rows() / kLeastRowsOfTerm);) {
      const double squares = dot(residuals_, residuals_);
      Step best{.gain = -kInfinity};
      for (std::size_t i = 0; i < list_.size() && squares > kExplained; ++i) {
        const double length = dot(columns_[i], columns_[i]);
        if (!(length > Basis::kLeastNewShare)) continue;
        const double share = std::pow(dot(columns_[i], residuals_), 2) / length / squares;
        const double cost = cost_of(list_[i].kind);
        const auto freedom = static_cast<double>(rows_.rows() - steps_.size() - 2);
        const double gain = -freedom / 2 * std::log(std::max(1 - share, kExplained)) - std::max(cost, 0.0);
        if (gain > best.gain && has_room_for(list_[i].expression, limits)) best = {list_[i].expression, gain, cost, i};
      }
      if (std::isinf(best.gain)) return;
      misses = best.gain < least_gain ? misses + 1 : 0;
      take_in(steps_.emplace_back(std::move(best)).place);
    }
  }

  [[nodiscard]] std::span<const Step> steps() const { return steps_; }

  /// Of the target's variance.
  [[nodiscard]] double unexplained() const { return dot(residuals_, residuals_); }

  /// The count of first steps whose gains most exceed this much each.
  [[nodiscard]] std::size_t length_for(double least_gain) const {
    std::size_t length = 0;
    double surplus = 0;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      surplus += steps_[i].gain - least_gain;
      if (surplus > 0) std::tie(length, surplus) = std::pair(i + 1, 0.0);
    }
    return length;
  }

  [[nodiscard]] AdditiveModel model_of(std::size_t length) const {
    const Expression sum = sum_of(length) + Expression::constant(0);
    double prior = kCostOfAdditiveModel;
    for (const Step& step : steps().first(length)) prior += step.cost;
    return {sum.with_constants(GaussNewton(sum, rows_, rows_.weights).step()), prior};
  }

 private:
  static constexpr double kExplained = 1e-26;  ///< With this share of the squares left, the rest is rounding error.

  /// To length 1, by way of its largest entry, since squares may leave float64.
  static std::vector<double> normalized(std::vector<double> column) {
    double largest = 0;
    for (const double entry : column) largest = std::max(largest, std::abs(entry));
    for (double& entry : column) entry /= largest;
    const double length = std::sqrt(dot(column, column));
    for (double& entry : column) entry /= length;
    return column;
  }

  static void project_out(const std::vector<double>& unit, std::vector<double>& column) {
    const double along = dot(column, unit);
    for (std::size_t row = 0; row < column.size(); ++row) column[row] -= along * unit[row];
  }

  [[nodiscard]] std::vector<double> centred(std::vector<double> column) const {
    const double first = column.front();
    for (std::size_t row = 0; row < column.size(); ++row) column[row] = (column[row] - first) * roots_[row];
    project_out(roots_, column);
    return normalized(std::move(column));
  }

  /// The steps' costs add up to the logarithm of the ways to choose so many of each kind.
  [[nodiscard]] double cost_of(TermKind kind) const {
    const auto i = static_cast<int>(kind);
    return std::log(left_[i] / (taken_[i] + 1)) + (kind == TermKind::kInput ? 0 : cost_of_curve_);
  }

  [[nodiscard]] Expression sum_of(std::size_t length) const {
    std::vector<Step> in_order(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(length));
    std::ranges::sort(in_order, {}, &Step::place);
    Expression sum = Expression::constant(0) * in_order[0].term;
    for (std::size_t i = 1; i < length; ++i) sum = std::move(sum) + Expression::constant(0) * in_order[i].term;
    return sum;
  }

  [[nodiscard]] bool has_room_for(const Expression& term, const Limits& limits) const {
    constexpr int kMostNodes = kMaxNodes - 2;  // A comparison divides it by the target's size.
    const Expression added = Expression::constant(0) * term;
    const Expression sum = (steps_.empty() ? added : sum_of(steps_.size()) + added) + Expression::constant(0);
    // Its terms will be put in order, and the deepest may come first.
    constexpr int kLevelsOfTerm = 3;
    return sum.size() <= kMostNodes && is_within(sum, limits) &&
           std::ssize(steps_) + (term.size() == 1 ? 0 : kLevelsOfTerm) + 3 <= limits.depth;
  }

  void take_in(std::size_t chosen) {
    const std::vector<double> unit = normalized(columns_[chosen]);
    project_out(unit, residuals_);
    for (std::vector<double>& column : columns_) project_out(unit, column);
    --left_[static_cast<int>(list_[chosen].kind)];
    ++taken_[static_cast<int>(list_[chosen].kind)];
  }

  std::vector<ListedTerm> list_;
  double cost_of_curve_;
  Samples rows_;
  std::vector<double> roots_;  ///< Of the weights.
  std::vector<double> residuals_;
  std::vector<std::vector<double>> columns_;
  std::array<double, static_cast<int>(TermKind::kEnd)> left_{};
  std::array<double, static_cast<int>(TermKind::kEnd)> taken_{};
  std::vector<Step> steps_;
};

std::vector<ListedTerm> inputs_of(const Samples& samples) {
  std::vector<ListedTerm> list;
  list.reserve(samples.inputs.size());
  for (int i = 0; i < std::ssize(samples.inputs); ++i) list.push_back({Expression::variable(i), TermKind::kInput});
  return list;
}

/// The input less a number near `centre`, which is round on the scale of its deviation.
Expression centred_input(int input, double centre, double deviation) {
  const double unit = std::pow(10, std::floor(std::log10(deviation / 2)));
  const double origin = round_to_digits(std::rint(centre / unit) * unit, 15);
  if (origin == 0) return Expression::variable(input);
  return Expression::call(origin > 0 ? Op::kSub : Op::kAdd, Expression::variable(input),
                          Expression::literal(std::abs(origin)));
}

void add_curves(std::vector<ListedTerm>& list, std::span<const int> inputs, const Samples& samples,
                const OpSet& functions) {
  constexpr double kSteepness = 1.5;  // Of a sigmoid, over a deviation.
  constexpr double kLeastRatioOfLogarithm = 3;
  const RowMean mean(samples.rows(), {});
  std::vector<Expression> others;
  for (const int input : inputs) {
    const std::vector<double>& column = samples.inputs[input];
    const double centre = mean.of(column);
    const double deviation = std::sqrt(mean.variance(column));
    if (!std::isnormal(deviation)) continue;
    const Expression own = centred_input(input, centre, deviation);
    if (functions.has(Op::kSquare)) list.push_back({Expression::call(Op::kSquare, own), TermKind::kSquare});
    const auto [least, most] = std::ranges::minmax(column);
    if (functions.has(Op::kLog) && least > 0 && most > kLeastRatioOfLogarithm * least)
      list.push_back({Expression::call(Op::kLog, Expression::variable(input)), TermKind::kLogarithm});
    for (int side = -1; side <= 1 && functions.has(Op::kTanh); ++side) {
      const Expression steepness = Expression::literal(round_to_digits(kSteepness / deviation, 2));
      list.push_back(
          {Expression::call(Op::kTanh, steepness * centred_input(input, centre + side * deviation, deviation)),
           TermKind::kSigmoid});
    }
    for (const Expression& other : others) list.push_back({other * own, TermKind::kProduct});
    others.push_back(own);
  }
}

}  // namespace

std::vector<AdditiveModel> additive_models(const Samples& samples, std::span<const double> weights,
                                           const SelectionOptions& options) {
  std::vector<AdditiveModel> models;
  if (!options.functions.has(Op::kAdd) || !options.functions.has(Op::kMul)) return models;
  const auto add_models = [&](ForwardSelection& selection) {
    selection.run(kLeastGains.front(), options.limits);
    for (const double least_gain : kLeastGains) {
      const std::size_t length = selection.length_for(least_gain);
      if (length < 2) continue;
      AdditiveModel model = selection.model_of(length);
      const auto is_same = [&](const AdditiveModel& other) { return other.expression.has_shape_of(model.expression); };
      if (std::ranges::none_of(models, is_same)) models.push_back(std::move(model));
    }
  };
  std::vector<ListedTerm> list = inputs_of(samples);
  ForwardSelection straight(list, samples, weights);
  add_models(straight);

  std::vector<int> inputs;
  for (const ForwardSelection::Step& step : straight.steps()) inputs.push_back(step.term.root().index);
  for (int input = 0; input < std::ssize(list) && inputs.size() < kCurvedInputs; ++input) {
    if (std::ranges::count(inputs, input) == 0) inputs.push_back(input);
  }
  inputs.resize(std::min(inputs.size(), kCurvedInputs));
  std::ranges::sort(inputs);
  add_curves(list, inputs, samples, options.functions);
  ForwardSelection curved(std::move(list), samples, weights,
                          straight.unexplained() > kShareOfWeakEffects ? kCostOfWeakCurve : kCostOfAnotherCurve);
  add_models(curved);
  return models;
}

std::optional<Expression> straight_model(const Samples& samples, const Limits& limits) {
  constexpr double kFarQuartiles = 2;  // In the distances between them.
  Samples rows =
      stratified_sample(samples, samples.weights, std::max(kMostCells / samples.inputs.size(), kLeastSampledRows));
  for (const std::vector<std::size_t>& group : rows_by_group(rows.groups)) {
    const double level = group.empty() ? 0 : quantile(take<double>(rows.target, group), 0.5);
    for (const std::size_t row : group) rows.target[row] -= level;
  }
  const double low = quantile(rows.target, 0.25);
  const double high = quantile(rows.target, 0.75);
  const double margin = high > low ? kFarQuartiles * (high - low) : kInfinity;
  for (double& value : rows.target) value = std::clamp(value, low - margin, high + margin);
  ForwardSelection straight(inputs_of(rows), rows, rows.weights);
  straight.run(kLeastGains[1], limits);
  const std::size_t length = straight.length_for(kLeastGains[1]);
  return length == 0 ? std::nullopt : std::optional(straight.model_of(length).expression);
}

}  // namespace gpsr::forms
