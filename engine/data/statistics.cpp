#include "engine/data/statistics.hpp"

#include <cmath>

#include "engine/formula/numbers.hpp"

namespace gpsr {

RowMean::RowMean(std::size_t rows, std::span<const double> weights)
    : rows_(rows), even_share_(1 / static_cast<double>(rows)), shares_(weights.begin(), weights.end()) {
  if (weights.empty()) return;
  const double largest = std::ranges::max(weights);  // Dividing by it first keeps the sum finite.
  double total = 0;
  for (double& share : shares_) total += share /= largest;
  for (double& share : shares_) share /= total;
}

double RowMean::of(std::span<const double> column) const {
  double mean = (*this)([&](std::size_t row) { return column[row]; });
  mean += (*this)([&](std::size_t row) { return column[row] - mean; });
  return short_number_near(mean, 8, 3e-16).value_or(mean);
}

double RowMean::variance(std::span<const double> column) const {
  if (std::ranges::min(column) == std::ranges::max(column)) return 0;
  const double mean = of(column);
  return (*this)([&](std::size_t row) { return (column[row] - mean) * (column[row] - mean); });
}

double quantile(std::vector<double> values, double share) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

double size_quantile(std::span<const double> values, double share) {
  std::vector<double> sizes;
  for (const double value : values) {
    if (value != 0) sizes.push_back(std::abs(value));
  }
  return sizes.empty() ? 1 : quantile(std::move(sizes), share);
}

bool lie_together(std::span<const std::size_t> rows, std::span<const double> column) {
  std::vector<double> values(rows.size());
  std::ranges::transform(rows, values.begin(), [&](std::size_t row) { return column[row]; });
  const double low = quantile(values, 0.25);
  const double high = quantile(values, 0.75);
  return 8 * std::ranges::count_if(column, [&](double value) { return value >= low && value <= high; }) <
         std::ssize(column);
}

std::vector<double> relative_weights(std::span<const double> target, double floor) {
  constexpr double kLeastRatio = 1e-140;  // Its square is not zero, which would leave the row out.
  const double unit = floor > 0 ? floor : size_quantile(target, 0);
  std::vector<double> weights;
  for (const double value : target) {
    const double ratio = std::max(unit / (std::abs(value) + floor), kLeastRatio);
    weights.push_back(ratio * ratio);
  }
  return weights;
}

}  // namespace gpsr
