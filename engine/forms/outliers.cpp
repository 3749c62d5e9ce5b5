#include "engine/forms/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "engine/data/statistics.hpp"
#include "engine/formula/domain/interval.hpp"

namespace gpsr::forms {
namespace {

constexpr double kFarDeviations = 5;
constexpr double kMostShare = 0.3;
constexpr std::size_t kLeastFreedom = 3;
/// The least outlier over the largest other residual. The narrow gap is enough for a small share of the rows, where the
/// others have no heavy tails.
constexpr double kNarrowGap = 2;
constexpr double kWideGap = 10;
constexpr double kSmallShare = 0.1;
constexpr double kMostKurtosis = 6;  ///< A Gaussian's is 3.

/// The rows whose deviations are largest, and the moments of all that follow each.
struct Tail {
  std::vector<std::size_t> rows;
  std::vector<double> sizes;    ///< In units of the last one.
  std::vector<double> squares;  ///< Entry m is the sum without the first m rows.
  std::vector<double> fourths;
  std::size_t count;

  Tail(std::span<const double> deviations, std::size_t constants) : count(deviations.size()) {
    if (count <= constants + kLeastFreedom) return;
    const std::size_t most =
        std::min(static_cast<std::size_t>(kMostShare * static_cast<double>(count)), count - constants - kLeastFreedom);
    std::vector<std::pair<double, std::size_t>> order;
    for (const double deviation : deviations) {
      order.emplace_back(std::isnan(deviation) ? kInfinity : std::abs(deviation), order.size());
    }
    const auto last = order.begin() + static_cast<std::ptrdiff_t>(most);
    std::ranges::nth_element(order, last, std::greater());
    std::sort(order.begin(), last, std::greater());
    const double unit = std::max(last->first, std::numeric_limits<double>::min());
    squares.resize(most + 1);
    fourths.resize(most + 1);
    double square_sum = 0;
    double fourth_sum = 0;
    for (std::size_t i = count; i-- > 0;) {
      const double square = (order[i].first / unit) * (order[i].first / unit);
      square_sum += square;
      fourth_sum += square * square;
      if (i <= most) std::tie(squares[i], fourths[i]) = std::pair(square_sum, fourth_sum);
    }
    for (std::size_t i = 0; i <= most; ++i) {
      rows.push_back(order[i].second);
      sizes.push_back(order[i].first / unit);
    }
  }

  /// The most rows that are all far beyond the others, and of which `accepts(count)`.
  template <class Accepts>
  [[nodiscard]] std::vector<std::size_t> far_rows(std::size_t constants, const Accepts& accepts) const {
    for (std::size_t m = rows.size(); m-- > 1;) {
      const double deviation = std::sqrt(squares[m] / static_cast<double>(count - m - constants));
      if (!(sizes[m - 1] > kFarDeviations * deviation) || !accepts(m)) continue;
      std::vector<std::size_t> found(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(m));
      std::ranges::sort(found);
      return found;
    }
    return {};
  }
};

/// Whether rows of one value are a floor or a ceiling that some input drives the target to. A sentinel is far from the
/// other readings, or scattered, or fills a stretch of a series.
bool is_regime(std::span<const std::size_t> outliers, const Samples& rows) {
  constexpr std::size_t kLeastRegime = 5;
  if (outliers.size() < kLeastRegime) return false;
  const double low = quantile(rows.target, kMostShare);
  const double high = quantile(rows.target, 1 - kMostShare);
  const double value = rows.target[outliers.front()];
  if (std::abs(value) > 2 * std::max(std::abs(low), std::abs(high))) return false;
  return std::ranges::any_of(rows.inputs, [&](const std::vector<double>& input) {
    return !std::ranges::is_sorted(input) && !std::ranges::is_sorted(input, std::greater()) &&
           lie_together(outliers, input);
  });
}

/// Whether most of them have another for their nearest neighbour, unless they are of one value.
bool are_clustered(std::span<const std::size_t> outliers, const Samples& rows) {
  constexpr std::size_t kLeastCluster = 5;
  constexpr std::size_t kMostChecked = 16;
  std::set<double> values;
  for (const std::size_t row : outliers) values.insert(rows.target[row]);
  if (values.size() < kLeastCluster) return is_regime(outliers, rows);
  const std::span<const std::size_t> checked = outliers.first(std::min(outliers.size(), kMostChecked));
  std::size_t paired = 0;
  for (const std::size_t own : checked) {
    std::vector<double> distances(rows.rows());
    distances[own] = kInfinity;
    for (const std::vector<double>& column : rows.inputs) {
      const auto [low, high] = range_of(column);
      for (std::size_t row = 0; row < column.size() && high > low; ++row) {
        distances[row] += std::pow((column[row] - column[own]) / (high - low), 2);
      }
    }
    const std::size_t nearest = std::ranges::min_element(distances) - distances.begin();
    paired += std::ranges::count(outliers, nearest);
  }
  return 4 * paired > 3 * checked.size();
}

}  // namespace

double step_deviation(std::span<const double> target) {
  constexpr std::size_t kMostValues = 2048;
  constexpr double kMostDistinctShare = 0.8;
  std::set<double> values;
  double count = 0;
  for (std::size_t row = 0; row < target.size(); row += 1 + target.size() / kMostValues, ++count)
    values.insert(target[row]);
  if (values.size() < 2 || static_cast<double>(values.size()) > kMostDistinctShare * count) return 0;
  double step = kInfinity;
  for (auto value = std::next(values.begin()); value != values.end(); ++value)
    step = std::min(step, *value - *std::prev(value));
  return step / std::sqrt(12);
}

std::vector<std::size_t> far_rows(std::span<const double> deviations, std::size_t constants) {
  return Tail(deviations, constants).far_rows(constants, [](std::size_t /*count*/) { return true; });
}

std::vector<std::size_t> bad_readings(std::span<const double> deviations, std::size_t constants, const Samples& rows) {
  const Tail tail(deviations, constants);
  const auto count = static_cast<double>(deviations.size());
  return tail.far_rows(constants, [&](std::size_t m) {
    const double kurtosis = (count - static_cast<double>(m)) * tail.fourths[m] / (tail.squares[m] * tail.squares[m]);
    const bool is_few = static_cast<double>(m) <= std::max(kSmallShare * count, 2.0);
    const double gap = is_few && kurtosis <= kMostKurtosis ? kNarrowGap : kWideGap;
    return tail.sizes[m - 1] > gap * tail.sizes[m] && !are_clustered(std::span(tail.rows).first(m), rows);
  });
}

// Each count of outliers is a few times less likely than the last, and their values are drawn from a Cauchy
// distribution as wide as the target's. One that repeats another's exactly is a sentinel, as sure as a fine reading.
double cost_of_outliers(std::span<const std::size_t> outliers, std::span<const double> target) {
  constexpr double kCostOfAnother = 1.5;
  constexpr double kResolution = 1e-3;  // Of the width.
  if (outliers.empty()) return 0;
  std::vector<double> distances(target.begin(), target.end());
  const double centre = quantile(distances, 0.5);
  for (double& distance : distances) distance -= centre;
  const double width = 2 * size_quantile(distances, 0.5);
  double cost = 0;
  std::set<double> seen;
  for (std::size_t i = 0; i < outliers.size(); ++i) {
    const double choices = static_cast<double>(target.size() - i) / static_cast<double>(i + 1);
    cost += kCostOfAnother + std::log(choices);
    cost += seen.insert(target[outliers[i]]).second
                ? std::log(std::numbers::pi / width) + 2 * std::log(std::hypot(width, distances[outliers[i]]))
                : std::log(kResolution * width);
  }
  return cost;
}

}  // namespace gpsr::forms
