#include "engine/data/subsample.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

namespace gpsr {
namespace {

template <class T>
std::vector<T> take(std::span<const T> column, std::span<const std::size_t> rows) {
  std::vector<T> values(column.empty() ? 0 : rows.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = column[rows[i]];
  return values;
}

}  // namespace

Samples take_rows(const Samples& samples, std::span<const double> weights, std::span<const std::size_t> rows) {
  Samples taken{.variables = samples.variables,
                .target_name = samples.target_name,
                .target = take<double>(samples.target, rows),
                .weights = take(weights, rows),
                .has_error_bars = samples.has_error_bars};
  for (const std::vector<double>& column : samples.inputs) taken.inputs.push_back(take<double>(column, rows));
  return taken;
}

Samples stratified_sample(const Samples& samples, std::span<const double> weights, std::size_t most) {
  std::vector<std::size_t> rows(std::min(most, samples.rows()));
  std::minstd_rand random;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t first = i * samples.rows() / rows.size();
    rows[i] = first + random() % ((i + 1) * samples.rows() / rows.size() - first);
  }
  return take_rows(samples, weights, rows);
}

Samples sample_with_extremes(const Samples& samples, std::span<const double> weights, std::size_t most) {
  if (samples.rows() <= most) return stratified_sample(samples, weights, most);
  std::set<std::size_t> rows;
  for (const std::vector<double>& column : samples.inputs) {
    if (rows.size() + 2 > most / 2) break;
    const auto [least, greatest] = std::ranges::minmax_element(column);
    rows.insert(
        {static_cast<std::size_t>(least - column.begin()), static_cast<std::size_t>(greatest - column.begin())});
  }
  std::mt19937_64 random;
  while (rows.size() < most) rows.insert(random() % samples.rows());
  return take_rows(samples, weights, std::vector(rows.begin(), rows.end()));
}

Samples hold_out(Samples& samples, std::vector<std::int64_t>& lines, const DataConfig& config) {
  if (config.validation == 0) return {};
  const std::size_t rows = samples.rows();
  const auto count = std::clamp<std::size_t>(std::llround(config.validation * static_cast<double>(rows)), 1, rows - 1);
  std::vector<std::size_t> held;
  std::vector<std::size_t> kept;
  std::mt19937_64 random(1);  // The standard fixes its output, though not that of its distributions.
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t place =
        config.validation_rows == ValidationRows::kLast ? rows - row - 1 : random() % (rows - row);
    (place < count - held.size() ? held : kept).push_back(row);
  }
  Samples validation = take_rows(samples, samples.weights, held);
  // A column at a time, so that the rows are never held twice.
  for (std::vector<double>& column : samples.inputs) column = take<double>(column, kept);
  samples.target = take<double>(samples.target, kept);
  samples.weights = take<double>(samples.weights, kept);
  lines = take<std::int64_t>(lines, kept);
  return validation;
}

}  // namespace gpsr
