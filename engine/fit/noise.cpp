#include "engine/fit/noise.hpp"

#include <algorithm>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/formula/evaluate.hpp"

namespace gpsr {

std::vector<double> noise_sizes(std::span<const double> values, std::span<const double> target, double floor) {
  // Where a formula comes near zero though no reading does, that row must not outweigh all others.
  constexpr double kShareOfLeastReading = 0.3;
  const double least = kShareOfLeastReading * size_quantile(target, 0);
  std::vector<double> sizes;
  for (const double value : values) sizes.push_back(std::fmax(std::hypot(value, floor), least));
  return sizes;
}

std::vector<std::size_t> rows_without(std::span<const std::size_t> outliers, std::size_t rows) {
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < rows; ++row) {
    if (!std::ranges::binary_search(outliers, row)) kept.push_back(row);
  }
  return kept;
}

void sort_along(std::vector<std::size_t>& rows, std::span<const double> input) {
  std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return input[row]; });
}

FittedRows::FittedRows(const Samples& samples, const Noise& noise, LossKind loss, std::optional<double> threshold)
    : all_(samples), serial_(noise.serial) {
  if (!noise.outliers.empty() || noise.serial.share > 0) {
    std::vector<std::size_t> order = rows_without(noise.outliers, samples.rows());
    if (noise.serial.share > 0) sort_along(order, samples.inputs[noise.along]);
    kept_ = take_rows(samples, samples.weights, order);
  }
  const Samples& rows = this->samples();
  objective_ = objective_of(rows, loss, threshold);
  if (info(loss).is_relative) unit_size_ = size_quantile(rows.target, 0);
  if (!noise.size) return;
  const std::vector<double> sizes =
      noise_sizes(evaluate(*noise.size, rows.inputs, rows.rows()), rows.target, noise.floor);
  unit_size_ = size_quantile(sizes, 0);
  objective_.weights = relative_weights(sizes, 0);
  for (std::size_t row = 0; row < rows.weights.size(); ++row) objective_.weights[row] *= rows.weights[row];
}

}  // namespace gpsr
