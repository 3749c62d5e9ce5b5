#include "engine/search/survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>
#include <utility>

#include "engine/data/loss.hpp"

namespace gpsr {
namespace {

/// At most `most` rows, the same on every platform. Up to half are extremes of a column.
std::vector<std::size_t> choose_rows(const Samples& samples, std::size_t most) {
  const std::size_t rows = samples.rows();
  std::vector<std::size_t> all(rows <= most ? rows : 0);
  std::iota(all.begin(), all.end(), 0);
  if (rows <= most) return all;
  std::set<std::size_t> chosen;
  for (const std::vector<double>& column : samples.inputs) {
    if (chosen.size() + 2 > most / 2) break;
    const auto [least, greatest] = std::ranges::minmax_element(column);
    chosen.insert(
        {static_cast<std::size_t>(least - column.begin()), static_cast<std::size_t>(greatest - column.begin())});
  }
  std::mt19937_64 random;
  while (chosen.size() < most) chosen.insert(random() % rows);
  return {chosen.begin(), chosen.end()};
}

Samples take_rows(const Samples& samples, const std::vector<double>& weights, std::size_t most) {
  const std::vector<std::size_t> rows = choose_rows(samples, most);
  const auto take = [&](const std::vector<double>& column) {
    std::vector<double> values(column.empty() ? 0 : rows.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = column[rows[i]];
    return values;
  };
  Samples taken{.target = take(samples.target), .weights = take(weights)};
  for (const std::vector<double>& column : samples.inputs) taken.inputs.push_back(take(column));
  return taken;
}

/// The weighted mean and variance.
std::pair<double, double> moments(const std::vector<double>& values, const std::vector<double>& weights) {
  const auto mean_of = [&](const auto& term) {
    double sum = 0;
    double total = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double weight = weights.empty() ? 1 : weights[row];
      sum += weight * term(values[row]);
      total += weight;
    }
    return sum / total;
  };
  const double mean = mean_of([](double value) { return value; });
  return {mean, mean_of([mean](double value) { return (value - mean) * (value - mean); })};
}

RowSet measured(Samples samples) {
  const auto [mean, variance] = moments(samples.target, samples.weights);
  return {std::move(samples), variance + mean * mean, variance};
}

/// Lessens the weight of rows with a large target. Where the target spans decades, a few such rows would otherwise
/// hide the shape of the law.
void level_weights(Samples& samples) {
  std::vector<double> sizes;
  for (const double value : samples.target) {
    if (value != 0) sizes.push_back(std::abs(value));
  }
  if (sizes.empty()) return;
  std::ranges::sort(sizes);
  const double typical = sizes[sizes.size() / 2];
  samples.weights.resize(samples.rows(), 1);
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    const double ratio = std::max(typical / (typical + std::abs(samples.target[row])), 1e-12);
    samples.weights[row] *= ratio * ratio;
  }
}

/// The ends of a column, moved out by a tenth of its range but never far towards zero.
std::pair<double, double> widened_range(const std::vector<double>& column) {
  const auto [low, high] = std::ranges::minmax(column);
  const double margin = 0.1 * (high - low);
  return {low - (low >= 0 ? std::min(margin, 0.3 * low) : margin),
          high + (high <= 0 ? std::min(margin, -0.3 * high) : margin)};
}

/// Adds rows of no real weight, in which each input is at an end of its widened range or is that of a random row.
void add_fence(Samples& samples) {
  constexpr std::size_t kFenceRows = 96;
  const std::size_t rows = samples.rows();
  std::mt19937_64 random;
  for (std::vector<double>& column : samples.inputs) {
    const auto [low, high] = widened_range(column);
    for (std::size_t i = 0; i < kFenceRows; ++i) {
      const auto kind = random() % 3;
      column.push_back(kind == 0 ? low : (kind == 1 ? high : column[random() % rows]));
    }
  }
  samples.weights.resize(rows, 1);
  samples.weights.resize(rows + kFenceRows, 1e-60);  // A Dataset would leave out a row of weight zero.
  samples.target.resize(rows + kFenceRows, 0);
}

}  // namespace

HostColumns RowSet::columns() const {
  return {{samples.inputs.begin(), samples.inputs.end()}, {samples.target}, samples.weights};
}

std::size_t RowSet::bytes_on_device() const {
  return Dataset::bytes_needed(static_cast<std::int64_t>(samples.rows()), std::ssize(samples.inputs), 1);
}

Survey survey_samples(const Samples& samples, const Config& config, RowLimits limits) {
  const LossTerms loss = loss_terms(samples, config);
  const Samples seen = take_rows(samples, loss.weights, limits.archive);
  Survey survey{.units = choose_units(seen)};
  survey.rows = measured(to_units(seen, survey.units));
  survey.user_huber_delta = loss.huber_delta;
  survey.huber_delta = loss.huber_delta * survey.units.target_factor;
  survey.to_user_loss = std::sqrt(loss.factor) / survey.units.target_factor;

  const Samples& scaled = survey.rows.samples;
  const Samples glance = take_rows(scaled, {}, kProbeRows);
  for (const std::vector<double>& column : glance.inputs) {
    Probe& probe = survey.inputs.emplace_back();
    for (std::size_t row = 0; row < kProbeRows; ++row)
      probe.values[row] = static_cast<float>(column[row % column.size()]);
  }
  RowSet main = measured(take_rows(scaled, scaled.weights, limits.main));
  survey.search_rows = main.samples.rows();
  if (config.experimental.fence && limits.exploring > 0) add_fence(main.samples);
  survey.island_rows.push_back(std::move(main));
  if (limits.exploring == 0) return survey;
  Samples few = take_rows(scaled, scaled.weights, limits.exploring);
  if (config.experimental.level_weights && config.loss == Loss::kSquared) level_weights(few);
  survey.island_rows.push_back(measured(std::move(few)));
  return survey;
}

}  // namespace gpsr
