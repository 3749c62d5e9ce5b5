#include "engine/data/search_data.hpp"

#include "engine/data/groups.hpp"
#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/formula/domain/points.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kDomainCheckPoints = 96;
constexpr double kWeightOfPoint = 1e-60;  ///< A Dataset would leave out a row of weight zero.

void add_domain_check_points(Samples& samples) {
  const Points points = points_around(samples.inputs, kDomainCheckPoints);
  for (std::size_t i = 0; i < points.size(); ++i) {
    samples.inputs[i].insert(samples.inputs[i].end(), points[i].begin(), points[i].end());
  }
  samples.weights.resize(samples.rows(), 1);
  samples.target.resize(samples.rows() + kDomainCheckPoints, 0);
  samples.weights.resize(samples.rows(), kWeightOfPoint);
}

void level_weights(Samples& samples, bool is_reduced) {
  std::vector<double> sizes = samples.target;
  for (std::size_t row = 0; is_reduced && row < sizes.size(); ++row) sizes[row] *= std::sqrt(samples.weights[row]);
  const std::vector<double> factors = relative_weights(sizes, size_quantile(sizes, 0.5));
  samples.weights.resize(samples.rows(), 1);
  for (std::size_t row = 0; row < samples.rows(); ++row) samples.weights[row] *= factors[row];
}

Samples sample_for_search(const Samples& samples, std::span<const double> weights, std::size_t most) {
  return samples.groups.is_set() ? sample_of_groups(samples, weights, most)
                                 : sample_with_extremes(samples, weights, most);
}

/// A column that may not be scaled, and should be, needs float64.
ColumnScaling allowed_scaling(const Samples& samples, const SearchDataOptions& options) {
  ColumnScaling scaling = choose_scaling(samples);
  for (InputScaling& input : std::span(scaling.inputs).first(options.keeps_inputs ? scaling.inputs.size() : 0)) {
    scaling.needs_float64 |= input.shift != 0 || input.factor != 1;
    input = {};
  }
  if (options.keeps_target) scaling.needs_float64 |= std::exchange(scaling.target_factor, 1) != 1;
  return scaling;
}

Samples with_factors(const Samples& samples, std::span<const double> factors) {
  std::vector<double> weights(factors.begin(), factors.end());
  std::vector<std::size_t> kept;
  std::vector<std::size_t> rare;
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    if (!samples.weights.empty()) weights[row] *= samples.weights[row];
    if (factors[row] == 0) continue;
    if (std::ranges::binary_search(samples.rare_rows, row)) rare.push_back(kept.size());
    kept.push_back(row);
  }
  Samples result =
      scaled_by(take_rows(samples, weights, kept), {.inputs = std::vector<InputScaling>(samples.inputs.size())});
  result.rare_rows = std::move(rare);
  return result;
}

}  // namespace

SearchData prepare_search_data(const Samples& samples, Objective objective, const SearchDataOptions& options) {
  const Samples seen = sample_for_search(samples, objective.weights, options.archive_rows);
  SearchData data{.objective = std::move(objective), .scaling = allowed_scaling(seen, options), .options = options};
  data.sample = scaled_by(seen, data.scaling);
  const Samples few = sample_with_extremes(data.sample, {}, kSampleValueRows);
  for (const std::vector<double>& column : few.inputs) {
    SampleValues& input = data.inputs.emplace_back();
    for (int row = 0; row < kSampleValueRows; ++row) input.values[row] = static_cast<float>(column[row % few.rows()]);
  }
  reweigh(data, {});
  return data;
}

void resample(SearchData& data, const Samples& samples, std::vector<std::size_t> rare_rows) {
  data.rare_rows = std::move(rare_rows);
  const std::vector<std::size_t> rows = rows_with_extremes(samples, data.options.archive_rows);
  data.sample = scaled_by(take_with_rare_rows(samples, data.objective.weights, rows, data.rare_rows), data.scaling);
  reweigh(data, {});
}

void reweigh(SearchData& data, std::vector<double> factors) {
  data.factors = std::move(factors);
  const Samples& scaled = data.archive_rows =
      data.factors.empty() ? data.sample : with_factors(data.sample, data.factors);
  data.variance = RowMean(scaled.rows(), scaled.weights).variance(scaled.target);
  const SearchDataOptions& options = data.options;
  data.island_rows = {sample_for_search(scaled, scaled.weights, options.main_rows)};
  data.search_rows = data.island_rows.back().rows();
  if (options.exploring_rows == 0) return;
  if (options.checks_domain) add_domain_check_points(data.island_rows.back());
  data.island_rows.push_back(sample_for_search(scaled, scaled.weights, options.exploring_rows));
  // There the rare rows count in full, so that they guide a search that has not yet fitted the rest.
  Samples& few = data.island_rows.back();
  const double typical = few.rare_rows.empty() ? 0 : quantile(few.weights, 0.5);
  for (const std::size_t row : few.rare_rows) few.weights[row] = typical;
  const bool is_level = std::ranges::any_of(data.factors, [](double factor) { return factor != 0 && factor != 1; });
  if (options.levels_weights && !is_level) level_weights(data.island_rows.back(), options.is_reduced);
}

}  // namespace gpsr
