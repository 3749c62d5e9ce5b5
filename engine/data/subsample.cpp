#include "engine/data/subsample.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

namespace gpsr {
namespace {

/// So many of these rows, in no order. Up to half are their inputs' extremes.
std::vector<std::size_t> thinned(std::vector<std::size_t> rows, std::size_t most, const Samples& samples) {
  std::set<std::size_t> extremes;
  for (const std::vector<double>& column : samples.inputs) {
    if (rows.empty() || extremes.size() + 2 > most / 2) break;
    const auto [least, greatest] = std::ranges::minmax(rows, {}, [&](std::size_t row) { return column[row]; });
    extremes.insert({least, greatest});
  }
  std::erase_if(rows, [&](std::size_t row) { return extremes.contains(row); });
  rows = take<std::size_t>(rows, stratified_rows(rows.size(), most - extremes.size()));
  rows.insert(rows.end(), extremes.begin(), extremes.end());
  return rows;
}

}  // namespace

Samples take_rows(const Samples& samples, std::span<const double> weights, std::span<const std::size_t> rows) {
  Samples taken{.variables = samples.variables,
                .target_name = samples.target_name,
                .target = take<double>(samples.target, rows),
                .weights = take(weights, rows),
                .has_error_bars = samples.has_error_bars,
                .groups = {samples.groups.column, samples.groups.names, take<int>(samples.groups.of_row, rows)},
                .classes = samples.classes,
                .units = samples.units};
  for (const std::vector<double>& column : samples.inputs) taken.inputs.push_back(take<double>(column, rows));
  return taken;
}

std::vector<std::size_t> stratified_rows(std::size_t all, std::size_t most) {
  std::vector<std::size_t> rows(std::min(most, all));
  std::minstd_rand random;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t first = i * all / rows.size();
    rows[i] = first + random() % ((i + 1) * all / rows.size() - first);
  }
  return rows;
}

Samples take_with_rare_rows(const Samples& samples, std::span<const double> weights, std::vector<std::size_t> rows,
                            std::span<const std::size_t> rare) {
  constexpr std::size_t kRowsOfRareOne = 8;
  const std::size_t count = rows.size();
  const std::vector<std::size_t> added = take<std::size_t>(rare, stratified_rows(rare.size(), count / kRowsOfRareOne));
  if (added.empty() || count == samples.rows()) {
    Samples taken = take_rows(samples, weights, rows);
    if (!added.empty()) taken.rare_rows.assign(rare.begin(), rare.end());
    return taken;
  }
  std::erase_if(rows, [&](std::size_t row) { return std::ranges::binary_search(rare, row); });
  rows = thinned(std::move(rows), count - added.size(), samples);
  // Each stands for its share of its stratum (Horvitz and Thompson 1952).
  const double factor = static_cast<double>(rare.size() * rows.size()) /
                        static_cast<double>(added.size() * (samples.rows() - rare.size()));
  rows.insert(rows.end(), added.begin(), added.end());
  std::ranges::sort(rows);
  Samples taken = take_rows(samples, weights, rows);
  taken.weights.resize(rows.size(), 1);
  for (const std::size_t row : added)
    taken.weights[taken.rare_rows.emplace_back(std::ranges::lower_bound(rows, row) - rows.begin())] *= factor;
  return taken;
}

Samples stratified_sample(const Samples& samples, std::span<const double> weights, std::size_t most) {
  return take_with_rare_rows(samples, weights, stratified_rows(samples.rows(), most), samples.rare_rows);
}

Samples sample_with_extremes(const Samples& samples, std::span<const double> weights, std::size_t most) {
  return take_with_rare_rows(samples, weights, rows_with_extremes(samples, most), samples.rare_rows);
}

std::vector<std::size_t> rows_with_extremes(const Samples& samples, std::size_t most) {
  if (samples.rows() <= most) return stratified_rows(samples.rows(), most);
  std::set<std::size_t> rows;
  for (const std::vector<double>& column : samples.inputs) {
    if (rows.size() + 2 > most / 2) break;
    const auto [least, greatest] = std::ranges::minmax_element(column);
    rows.insert(
        {static_cast<std::size_t>(least - column.begin()), static_cast<std::size_t>(greatest - column.begin())});
  }
  std::mt19937_64 random;
  while (rows.size() < most) rows.insert(random() % samples.rows());
  return {rows.begin(), rows.end()};
}

RowSplit split_rows(std::size_t rows, const DataConfig& config) {
  const auto count = std::clamp<std::size_t>(std::llround(config.validation * static_cast<double>(rows)), 1, rows - 1);
  RowSplit split;
  split.held.reserve(count);
  split.kept.reserve(rows - count);
  std::mt19937_64 random(1);  // The standard fixes its output, though not that of its distributions.
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t place =
        config.validation_rows == ValidationRows::kLast ? rows - row - 1 : random() % (rows - row);
    (place < count - split.held.size() ? split.held : split.kept).push_back(row);
  }
  return split;
}

Samples hold_out(Samples& samples, const RowSplit& split) {
  Samples validation = take_rows(samples, samples.weights, split.held);
  // A column at a time, so that the rows are never held twice.
  for (std::vector<double>& column : samples.inputs) column = take<double>(column, split.kept);
  samples.target = take<double>(samples.target, split.kept);
  samples.weights = take<double>(samples.weights, split.kept);
  samples.groups.of_row = take<int>(samples.groups.of_row, split.kept);
  return validation;
}

}  // namespace gpsr
