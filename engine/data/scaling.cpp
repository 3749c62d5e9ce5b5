#include "engine/data/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <span>
#include <string>

namespace gpsr {
namespace {

constexpr double kOrdinaryDecades = 3;      // Typical magnitudes from 1e-3 to 1e3 need no factor.
constexpr double kAlikeDecades = 1.5;       // Columns within a factor of about 30 share theirs.
constexpr double kShiftBelow = 1e-3;        // An input's range, over its magnitude.
constexpr double kNarrowTarget = 1e-4;      // The target's range, over its magnitude.
constexpr double kFloat32Decades = 15;      // Squares of more, summed over the rows, leave float32's range.
constexpr int kLargestExponent = 300;       // Keeps a factor and its inverse finite.
constexpr std::size_t kSampledRows = 4096;  // Enough to place a quantile within a decade.

/// The double that the text "1e<exponent>" gives, which std::pow does not promise.
double power_of_ten(int exponent) { return std::strtod(("1e" + std::to_string(exponent)).c_str(), nullptr); }

/// The sizes of a column's nonzero values, in decades.
struct Magnitude {
  bool is_zero = true;
  double low = 0;  ///< The 5% quantile, so that a stray 1e-16 that stands for zero does not count.
  double typical = 0;
  double largest = 0;
};

Magnitude measure(std::span<const double> column, double shift) {
  double largest = 0;
  std::size_t nonzero = 0;
  for (const double value : column) {
    largest = std::max(largest, std::abs(value - shift));
    nonzero += static_cast<std::size_t>(value != shift);
  }
  if (nonzero == 0) return {};

  const std::size_t step = (nonzero / kSampledRows) | 1U;
  std::vector<double> sizes;
  std::size_t seen = 0;
  for (const double value : column) {
    if (value != shift && seen++ % step == 0) sizes.push_back(std::abs(value - shift));
  }
  const auto nth = [&](std::size_t place) {
    std::ranges::nth_element(sizes, sizes.begin() + static_cast<std::ptrdiff_t>(place));
    return sizes[place];
  };
  const std::size_t tail = sizes.size() / 20;
  const double top = std::log10(largest);
  // Values that float64 cannot tell from zero beside the median are rounding noise, however few the rows.
  const double noise = nth(sizes.size() / 2) * 1e-14;
  const std::size_t zeros = std::ranges::count_if(sizes, [&](double size) { return size <= noise; });
  const double low = std::log10(nth(std::max(tail, zeros)));
  const double high = std::log10(nth(sizes.size() - 1 - tail));
  return {.is_zero = false, .low = low, .typical = (low + high) / 2, .largest = top};
}

/// The range of the values over their magnitude; 0 for a constant column.
double relative_range(std::span<const double> column) {
  const auto [least, most] = std::ranges::minmax(column);
  if (least == most) return 0;
  const double magnitude = std::max(std::abs(least), std::abs(most));
  return most / magnitude - least / magnitude;
}

/// Zero, or the roundest number that lies within the column's range of its end nearest to zero.
double choose_shift(std::span<const double> column) {
  const double range = relative_range(column);
  if (range == 0 || range >= kShiftBelow) return 0;
  const auto [least, most] = std::ranges::minmax(column);
  const double near = std::min(std::abs(least), std::abs(most));
  const double width = most - least;
  for (int exponent = static_cast<int>(std::floor(std::log10(near))); exponent > -kLargestExponent; --exponent) {
    const double digits = std::round(near / power_of_ten(exponent));
    const std::string text = std::to_string(static_cast<long long>(digits)) + "e" + std::to_string(exponent);
    const double shift = std::strtod(text.c_str(), nullptr);
    if (std::abs(near - shift) <= width) return std::copysign(shift, least);
  }
  return least;
}

/// For each column the exponent of its factor. Neighbours in magnitude form a group, which is scaled as one, and is
/// left alone if its middle is ordinary.
std::vector<int> choose_exponents(const std::vector<Magnitude>& columns) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].is_zero) order.push_back(i);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return columns[i].typical; });

  std::vector<int> exponents(columns.size(), 0);
  for (std::size_t first = 0, last = 0; first < order.size(); first = last) {
    const double least = columns[order[first]].typical;
    double most = least;
    for (; last < order.size() && columns[order[last]].typical - least <= kAlikeDecades; ++last) {
      most = columns[order[last]].typical;
    }
    if (least <= kOrdinaryDecades && most >= -kOrdinaryDecades) continue;
    const int exponent = -static_cast<int>(std::lround((least + most) / 2));
    for (std::size_t i = first; i < last; ++i) {
      exponents[order[i]] = std::clamp(exponent, -kLargestExponent, kLargestExponent);
    }
  }
  return exponents;
}

}  // namespace

ColumnScaling choose_scaling(const Samples& samples) {
  ColumnScaling scaling;
  std::vector<Magnitude> magnitudes;
  for (const std::vector<double>& column : samples.inputs) {
    scaling.inputs.push_back({.shift = choose_shift(column)});
    magnitudes.push_back(measure(column, scaling.inputs.back().shift));
  }
  magnitudes.push_back(measure(samples.target, 0));

  std::vector<int> exponents = choose_exponents(magnitudes);
  for (std::size_t i = 0; i < magnitudes.size(); ++i) {
    const Magnitude& magnitude = magnitudes[i];
    if (magnitude.is_zero) continue;
    // Far outliers set the scale where their squares would overflow even float64.
    if (magnitude.largest + exponents[i] > kLargestExponent / 3.0) {
      exponents[i] = kLargestExponent / 3 - static_cast<int>(std::ceil(magnitude.largest));
    }
    scaling.needs_float64 |= magnitude.largest + exponents[i] > kFloat32Decades;
    scaling.needs_float64 |= magnitude.low + exponents[i] < -kFloat32Decades;
    (i < scaling.inputs.size() ? scaling.inputs[i].factor : scaling.target_factor) = power_of_ten(exponents[i]);
  }
  const double range = relative_range(samples.target);
  scaling.needs_float64 |= range > 0 && range < kNarrowTarget;
  return scaling;
}

Samples scaled_by(const Samples& samples, const ColumnScaling& scaling) {
  Samples scaled = samples;
  for (std::size_t i = 0; i < scaled.inputs.size(); ++i) {
    const InputScaling input = scaling.inputs.at(i);
    for (double& value : scaled.inputs[i]) value = (value - input.shift) * input.factor;
  }
  for (double& value : scaled.target) value *= scaling.target_factor;
  if (!scaled.weights.empty()) {
    const double largest = std::ranges::max(scaled.weights);  // Dividing by it first keeps the sum finite.
    for (double& weight : scaled.weights) weight /= largest;
    const double mean =
        std::accumulate(scaled.weights.begin(), scaled.weights.end(), 0.0) / static_cast<double>(scaled.rows());
    for (double& weight : scaled.weights) weight /= mean;
    scaled.has_error_bars = false;
  }
  return scaled;
}

}  // namespace gpsr
