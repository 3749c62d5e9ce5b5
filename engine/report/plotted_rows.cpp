#include "engine/report/plotted_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/data/groups.hpp"
#include "engine/fit/groups.hpp"
#include "engine/report/report.hpp"

namespace gpsr {
namespace {

using RowRole = PlottedRows::Role;

Mark mark_of(const PlottedRows& set) {
  if (set.role == RowRole::kLeftOut) return Mark::kRings;
  return set.role == RowRole::kHeldOut && set.group ? Mark::kHollowPoints : Mark::kPoints;
}

/// With all their rows, and no values yet.
RowSets whole_sets(const Results& results) {
  const Review& review = results.review;
  const Samples& samples = review.sample ? *review.sample : results.data.samples;
  const std::vector<std::size_t>& outliers = results.outcome.front.noise.outliers;
  RowSets sets;
  sets.push_back({review.validation.rows() > 0 ? "training" : "data", kTraining, RowRole::kFitted,
                  take_rows(samples, samples.weights, rows_without(outliers, samples.rows()))});
  sets.push_back({"validation", kValidation, RowRole::kHeldOut, review.validation});
  sets.push_back({"not fitted", kBadReading, RowRole::kLeftOut, take_rows(samples, samples.weights, outliers)});
  std::erase_if(sets, [](const PlottedRows& set) { return set.rows.rows() == 0; });
  return sets;
}

void thin_and_evaluate(PlottedRows& set, const Model& pick, std::size_t most) {
  set.rows = sample_with_extremes(set.rows, set.rows.weights, most);
  set.values = values_of(pick, set.rows);
}

/// About equally many rows each, in the order of x. Rows with the same x stay together.
std::vector<std::vector<std::size_t>> bins_along(std::span<const double> x) {
  constexpr std::size_t kMostBins = 20;
  std::vector<std::size_t> order(x.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t row) { return std::isnan(x[row]); });
  std::ranges::sort(order, {}, [&](std::size_t row) { return x[row]; });
  const auto count = std::clamp<std::size_t>(std::lround(std::sqrt(order.size()) / 2), 1, kMostBins);
  const auto bin_at = [&](std::size_t i) { return i * count / order.size(); };
  std::vector<std::vector<std::size_t>> bins;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || (x[order[i]] > x[order[i - 1]] && bin_at(i) > bin_at(i - bins.back().size()))) bins.emplace_back();
    bins.back().push_back(order[i]);
  }
  return bins;
}

}  // namespace

RowSets sets_by_role(const Results& results, std::size_t most) {
  RowSets sets = whole_sets(results);
  for (PlottedRows& set : sets) thin_and_evaluate(set, results.review.pick().model, most);
  return sets;
}

std::vector<RowSets> sets_by_group(const Results& results, std::size_t most_plots, std::size_t most) {
  constexpr std::size_t kColours = kGrey;
  const std::vector<std::string>& names = results.data.samples.groups.names;
  const std::size_t shown = std::min(names.size(), most_plots * kColours);
  std::vector<RowSets> plots((shown + kColours - 1) / kColours);
  const std::size_t of_plot = (shown + plots.size() - 1) / plots.size();
  for (const PlottedRows& whole : whole_sets(results)) {
    const std::vector<std::vector<std::size_t>> members = rows_by_group(whole.rows.groups);
    for (std::size_t i = 0; i < shown; ++i) {
      const std::size_t group = i * names.size() / shown;
      if (members[group].empty()) continue;
      PlottedRows set{.label = whole.role == RowRole::kFitted ? excerpt(names[group]) : "",
                      .colour = static_cast<int>(i % of_plot),
                      .role = whole.role,
                      .rows = take_rows(whole.rows, whole.rows.weights, members[group]),
                      .group = static_cast<int>(group)};
      thin_and_evaluate(set, results.review.pick().model, whole.rows.rows() > most ? most / shown : most);
      plots[i / of_plot].push_back(std::move(set));
    }
  }
  std::erase_if(plots, [](const RowSets& sets) { return sets.empty(); });
  return plots;
}

void add_points(Plot& plot, const PlottedRows& set, const std::vector<double>& x, const std::vector<double>& y) {
  const bool is_bad = set.role == RowRole::kLeftOut;
  if (set.rows.has_error_bars && !is_bad) {
    const bool is_named = set.role == RowRole::kFitted && !set.group;
    Series& bars = plot.series.emplace_back(Series{is_named ? "error bars" : "", Mark::kSpans, x, y, set.colour, y});
    for (std::size_t row = 0; row < y.size(); ++row) {
      bars.y[row] -= 1 / std::sqrt(set.rows.weights[row]);
      bars.high[row] += 1 / std::sqrt(set.rows.weights[row]);
    }
  }
  plot.series.push_back({set.label, mark_of(set), x, y, set.colour, {}, !is_bad});
}

void add_binned_points(Plot& plot, const PlottedRows& set, std::span<const double> x, std::span<const double> y,
                       Interval limits) {
  constexpr double kScore = 1.96;
  Series points{set.label, mark_of(set), {}, {}, set.colour};
  Series spans{"", Mark::kSpans, {}, {}, set.colour};
  const auto weight = [&](std::size_t row) { return set.rows.weights.empty() ? 1 : set.rows.weights[row]; };
  for (const std::vector<std::size_t>& bin : bins_along(x)) {
    const auto sum = [&](const auto& term) {
      return std::transform_reduce(bin.begin(), bin.end(), 0.0, std::plus(),
                                   [&](std::size_t row) { return weight(row) * term(row); });
    };
    const double total = sum([](std::size_t) { return 1; });
    const double mean = sum([&](std::size_t row) { return y[row]; }) / total;
    const double variance = sum([&](std::size_t row) { return weight(row) * set.values[row] * (1 - set.values[row]); });
    const double reach = kScore * std::sqrt(variance) / total;
    points.x.push_back(sum([&](std::size_t row) { return x[row]; }) / total);
    points.y.push_back(mean);
    spans.y.push_back(std::max(mean - reach, limits.low));
    spans.high.push_back(std::min(mean + reach, limits.high));
  }
  spans.x = points.x;
  plot.series.push_back(std::move(spans));
  plot.series.push_back(std::move(points));
}

}  // namespace gpsr
