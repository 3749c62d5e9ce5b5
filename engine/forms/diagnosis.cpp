#include "engine/forms/diagnosis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/data/statistics.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/fit/linearization.hpp"
#include "engine/fit/noise.hpp"
#include "engine/forms/basis.hpp"
#include "engine/forms/outliers.hpp"

namespace gpsr::forms {
namespace {

constexpr std::size_t kMostConstantsOfProbe = 5;
constexpr std::size_t kMostConstantsOfPlainProbe = 3;
constexpr double kTrimmedShare = 0.12;
constexpr int kTrimmingSteps = 2;
constexpr FitOptions kTrimmedFit{20, 1e-4};
/// Of the largest value. Below it, proportional noise gives way to even noise.
constexpr double kFloorShares[] = {0.003, 0.01, 0.03, 0.1, 0.3};
/// Fewer rows cannot tell correlated noise from a curve.
constexpr std::size_t kLeastSerialRows = 30;
constexpr double kLeastCorrelation = 0.2;
constexpr double kRoundingDeviation = 1e-10;  ///< Of a row's own size.

double root_of_weight(const Samples& rows, const NoiseModel& noise, std::size_t row) {
  return (rows.weights.empty() ? 1 : std::sqrt(rows.weights[row])) / (noise.sizes.empty() ? 1 : noise.sizes[row]);
}

/// No smaller than rounding error, among which no row is an outlier.
std::vector<double> deviations_of(const Expression& formula, const Samples& rows, const NoiseModel& noise) {
  std::vector<double> deviations = residuals_of(formula, rows);
  const double least = kRoundingDeviation * size_quantile(rows.target, 0.5);
  const double step = step_deviation(rows.target);
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const double size = std::max(noise.sizes.empty() ? least : kRoundingDeviation * noise.sizes[row], step);
    deviations[row] = std::hypot(deviations[row], size) * root_of_weight(rows, noise, row);
  }
  return deviations;
}

/// Least trimmed squares, by concentration steps (Rousseeuw and Van Driessen 2006). Outliers then cannot mask each
/// other.
std::vector<double> trimmed_deviations(Expression formula, const UnitFreeSpace& space, const Samples& rows,
                                       const NoiseModel& noise) {
  for (int step = 0; step < kTrimmingSteps; ++step) {
    const std::vector<double> deviations = deviations_of(formula, rows, noise);
    if (std::ranges::any_of(deviations, [](double value) { return std::isnan(value); })) break;
    const double limit = quantile(deviations, 1 - kTrimmedShare);
    std::vector<double> weights;
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const bool is_kept = deviations[row] < limit && !std::ranges::binary_search(noise.outliers, row);
      weights.push_back(is_kept ? std::pow(root_of_weight(rows, noise, row), 2) : 0);
    }
    if (!std::isnormal(std::ranges::max(weights))) break;
    formula = FormulaFitter(space.device(), rows, weights).fit(std::move(formula), kTrimmedFit).expression;
  }
  return deviations_of(formula, rows, noise);
}

/// The outliers so far, and the rows that the formula passes through whatever they hold: those of leverage 1.
std::vector<std::size_t> with_absorbed_rows(const Expression& formula, const Samples& rows, const NoiseModel& noise) {
  constexpr double kFullLeverage = 0.98;
  constexpr std::size_t kLeastRowsOfConstant = 3;
  if (rows.rows() < kLeastRowsOfConstant * formula.constants().size()) return noise.outliers;
  std::vector<double> weights(rows.rows());
  for (const std::size_t row : rows_without(noise.outliers, rows.rows()))
    weights[row] = std::pow(root_of_weight(rows, noise, row), 2);
  Basis basis;
  for (std::vector<double>& column : Linearization(formula, rows, weights, 0, rows.rows()).jacobian())
    basis.add(std::move(column));
  std::vector<std::size_t> found;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    if (weights[row] == 0 || basis.leverage(row) > kFullLeverage) found.push_back(row);
  }
  return found;
}

/// A long formula may have a spike on each outlier, so the short ones are asked too. So is the median, since a sentinel
/// can ruin every fit.
std::set<std::vector<std::size_t>> outlier_sets(const Comparison& present, const Hypothesis& leader,
                                                const UnitFreeSpace& space, const Samples& rows) {
  const NoiseModel& noise = present.noise();
  const Expression median = Expression::literal(quantile(rows.target, 0.5));
  std::set<std::vector<std::size_t>> sets{{}, bad_readings(deviations_of(median, rows, {}), 1, rows)};
  sets.insert(bad_readings(deviations_of(leader.expression, rows, noise), leader.constants, rows));
  sets.insert(with_absorbed_rows(leader.expression, rows, noise));
  std::vector<Hypothesis> probes = present.best_of_each_size(kMostConstantsOfProbe);
  if (leader.constants > kMostConstantsOfProbe) probes.push_back(leader);
  for (const Hypothesis& probe : probes) {
    sets.insert(bad_readings(trimmed_deviations(probe.expression, space, rows, noise), probe.constants, rows));
  }
  sets.erase(noise.outliers);
  return sets;
}

/// Minus the log-likelihood of these residuals, with the noise's scale at its best.
double cost_with_sizes(std::span<const double> residuals, std::span<const double> sizes, const Samples& rows,
                       std::span<const std::size_t> kept) {
  const double step = step_deviation(rows.target);
  double squares = 0;
  double logarithms = 0;
  for (const std::size_t row : kept) {
    squares += rows.weights[row] * (std::pow(residuals[row] / sizes[row], 2) + std::pow(step / sizes[row], 2));
    logarithms += std::log(sizes[row]);
  }
  return static_cast<double>(kept.size()) * std::log(squares) / 2 + logarithms;
}

/// Noise can be in proportion to a target that crosses zero, or whose weights would leave float64, only above a floor.
bool needs_no_floor(const Samples& rows, std::span<const std::size_t> kept) {
  constexpr double kLeastRatio = 1e-100;
  Interval range{kInfinity, -kInfinity};
  for (const std::size_t row : kept)
    range = {std::min(range.low, rows.target[row]), std::max(range.high, rows.target[row])};
  return std::max(range.low, -range.high) > kLeastRatio * std::max(-range.low, range.high);
}

void add_other_sizes(const NoiseModel& noise, const Expression& leader, const Samples& rows, std::size_t inputs,
                     std::vector<NoiseModel>& rivals) {
  const auto add = [&](std::vector<double> sizes, double floor) {
    rivals.push_back({std::move(sizes), floor, noise.outliers, noise.serial_input});
  };
  if (!noise.sizes.empty()) add({}, 0);
  const std::vector<std::size_t> kept = rows_without(noise.outliers, rows.rows());
  const bool may_lack_floor = needs_no_floor(rows, kept);
  // A fit under even noise says little of the small rows, so the readings stand in for it.
  if (may_lack_floor && noise.sizes.empty() && inputs <= kFewInputs) add(noise_sizes(rows.target, rows.target, 0), 0);

  const std::vector<double> values = evaluate(leader, rows.inputs, rows.rows());
  const std::vector<double> residuals = residuals_of(leader, rows);
  double largest = 0;
  for (const std::size_t row : kept) largest = std::max(largest, std::abs(values[row]));
  const auto cost_of = [&](std::span<const double> sizes) { return cost_with_sizes(residuals, sizes, rows, kept); };
  const auto sizes_with = [&](double share) { return noise_sizes(values, rows.target, share * largest); };
  const double share = std::ranges::min(kFloorShares, {}, [&](double floor) { return cost_of(sizes_with(floor)); });
  const double now = noise.sizes.empty()
                         ? cost_of(std::vector<double>(rows.rows(), 1)) - cost_of_proportion_on(kept.size(), inputs)
                         : cost_of(noise.sizes);
  if (may_lack_floor && (noise.floor > 0 || (inputs > kFewInputs && cost_of(sizes_with(0)) < now - 1)))
    add(sizes_with(0), 0);
  if (largest > 0 && cost_of(sizes_with(share)) < now - 1) add(sizes_with(share), share * largest);
}

/// The only input, or else one by which the rows are in order, such as a time.
std::optional<int> ordering_input(const UnitFreeSpace& space, const Samples& rows) {
  for (int i = 0; i < std::ssize(space.axes()); ++i) {
    const std::vector<double>& column = rows.inputs[i];
    if (space.all_inputs() == 1 || std::ranges::adjacent_find(column, std::greater_equal()) == column.end() ||
        std::ranges::adjacent_find(column, std::less_equal()) == column.end()) {
      return i;
    }
  }
  return std::nullopt;
}

bool looks_serial(const NoiseModel& noise, const Expression& leader, const Samples& rows, int input) {
  std::vector<std::size_t> order = rows_without(noise.outliers, rows.rows());
  sort_along(order, rows.inputs[input]);
  const std::vector<double> residuals = residuals_of(leader, rows);
  std::vector<double> series;
  series.reserve(order.size());
  for (const std::size_t row : order) series.push_back(residuals[row] * root_of_weight(rows, noise, row));
  return order.size() >= kLeastSerialRows && estimate_serial_noise(series).correlation() > kLeastCorrelation;
}

}  // namespace

std::vector<NoiseModel> rival_noise_models(const Comparison& present, const UnitFreeSpace& space, const Samples& rows,
                                           bool may_be_serial) {
  const NoiseModel& noise = present.noise();
  const Hypothesis leader = present.best(1).front();
  std::vector<NoiseModel> rivals;
  for (const std::vector<std::size_t>& outliers : outlier_sets(present, leader, space, rows)) {
    NoiseModel& rival = rivals.emplace_back(noise);
    rival.outliers = outliers;
    if (noise.floor == 0 && !needs_no_floor(rows, rows_without(outliers, rows.rows())))
      rival = {{}, 0, outliers, noise.serial_input};
  }
  if (rows.has_error_bars || space.options().trusts_weights) return rivals;
  add_other_sizes(noise, leader.expression, rows, space.all_inputs(), rivals);
  // A long formula may pass through the largest readings, and so hide that they are the noisiest.
  const auto is_even = [](const NoiseModel& model) { return model.sizes.empty(); };
  if (is_even(noise) && leader.constants > kMostConstantsOfProbe && std::ranges::all_of(rivals, is_even)) {
    const std::vector<Hypothesis> probes = present.best_of_each_size(kMostConstantsOfPlainProbe);
    const auto probe = std::ranges::min_element(probes, {}, &Hypothesis::cost);
    if (probe != probes.end()) add_other_sizes(noise, probe->expression, rows, space.all_inputs(), rivals);
  }
  const std::optional<int> input = may_be_serial ? ordering_input(space, rows) : std::nullopt;
  if (noise.serial_input) {
    rivals.emplace_back(noise).serial_input.reset();
  } else if (input && looks_serial(noise, leader.expression, rows, *input)) {
    rivals.insert(rivals.begin(), noise)->serial_input = input;
  }
  return rivals;
}

NoiseModel carried_over(const NoiseModel& noise, const Expression& formula, const Samples& rows) {
  NoiseModel result{.floor = noise.floor, .serial_input = noise.serial_input};
  if (!noise.sizes.empty()) {
    result.sizes = noise_sizes(evaluate(formula, rows.inputs, rows.rows()), rows.target, noise.floor);
    if (!std::ranges::all_of(result.sizes, [](double size) { return std::isnormal(size); })) result.sizes.clear();
  }
  result.outliers = bad_readings(deviations_of(formula, rows, result), formula.constants().size(), rows);
  if (noise.floor == 0 && !needs_no_floor(rows, rows_without(result.outliers, rows.rows()))) result.sizes.clear();
  if (result.sizes.empty()) result.floor = 0;
  return result;
}

}  // namespace gpsr::forms
