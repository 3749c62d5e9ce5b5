#include "engine/data/screening.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

namespace gpsr {
namespace {

constexpr int kBins = 8;
constexpr std::size_t kRowsForEdges = 64;
constexpr int kMostRounds = 8;
/// Chi-squared with 7 degrees of freedom passes this once in 10^7 times.
constexpr double kClearScore = 46;

/// For each of the rows, its octile of the column.
std::vector<std::uint8_t> bins_of(std::span<const double> column, std::span<const std::size_t> rows) {
  std::array<double, kRowsForEdges> some{};
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = column[rows[i * rows.size() / some.size()]];
  std::ranges::sort(some);
  std::vector<std::uint8_t> bins(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    int bin = 0;
    for (int edge = 1; edge < kBins; ++edge) bin += column[rows[i]] > some[edge * some.size() / kBins] ? 1 : 0;
    bins[i] = bin;
  }
  return bins;
}

/// Of each value, its rank and that rank's distance from the middle, both with mean 0 and variance 1.
std::vector<std::array<double, 2>> rank_scores(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const auto count = static_cast<double>(values.size());
  std::vector<std::array<double, 2>> scores;
  double mean_distance = 0;
  for (const double value : values) {
    const auto [first, last] = std::ranges::equal_range(sorted, value);
    const double rank = static_cast<double>((first - sorted.begin()) + (last - sorted.begin())) / count - 1;
    scores.push_back({std::sqrt(3) * rank, std::sqrt(12) * std::abs(rank)});
    mean_distance += scores.back()[1] / count;
  }
  for (auto& score : scores) score[1] -= mean_distance;
  return scores;
}

/// The larger of the two sums of squares between the bins. The first is the Kruskal-Wallis statistic.
double dependence(std::span<const std::uint8_t> bins, std::span<const std::array<double, 2>> scores) {
  std::array<std::array<double, 3>, kBins> sums{};
  for (std::size_t i = 0; i < bins.size(); ++i) {
    sums[bins[i]][0] += scores[i][0];
    sums[bins[i]][1] += scores[i][1];
    sums[bins[i]][2] += 1;
  }
  std::array<double, 2> squares{};
  for (const auto& [level, spread, count] : sums) {
    squares[0] += level * level / std::max(count, 1.0);
    squares[1] += spread * spread / std::max(count, 1.0);
  }
  return std::max(squares[0], squares[1]);
}

/// Takes from the residuals their straight line in the column, within each of its bins.
void subtract_fit(std::span<const double> column, std::span<const std::size_t> rows, std::span<const std::uint8_t> bins,
                  std::span<double> residuals) {
  for (int bin = 0; bin < kBins; ++bin) {
    const auto sum = [&](const auto& term) {
      double total = 0;
      for (std::size_t i = 0; i < rows.size(); ++i) total += bins[i] == bin ? term(column[rows[i]], residuals[i]) : 0;
      return total;
    };
    const double count = sum([](double, double) { return 1; });
    const double centre = sum([](double x, double) { return x; }) / count;
    const double level = sum([](double, double y) { return y; }) / count;
    const double slope = sum([&](double x, double y) { return (x - centre) * y; }) /
                         sum([&](double x, double) { return (x - centre) * (x - centre); });
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double fitted = level + (std::isfinite(slope) ? slope * (column[rows[i]] - centre) : 0);
      if (bins[i] == bin && std::isfinite(residuals[i] - fitted)) residuals[i] -= fitted;
    }
  }
}

/// How many inputs a search on so many rows can have. It holds a dozen copies of each, and pads short columns.
std::size_t most_inputs(std::size_t rows) { return 500'000 / std::clamp<std::size_t>(rows, 250, 1000); }

/// The places, in order, of the `count` inputs that the target depends on most on these rows, as far as each shows
/// alone. It is sure independence screening (Fan and Lv 2008) with a piecewise linear fit, repeated on the residuals
/// so that a strong input does not hide a weak one. An input that acts only in a product shows in their spread.
std::vector<std::size_t> screen_inputs(std::span<const std::vector<double>> inputs, std::span<const double> target,
                                       std::span<const std::size_t> rows, std::size_t count) {
  std::vector<std::vector<std::uint8_t>> bins;
  for (const std::vector<double>& column : inputs) bins.push_back(bins_of(column, rows));
  std::vector<double> residuals;
  for (const std::size_t row : rows) residuals.push_back(target[row]);

  std::vector<double> best(inputs.size());
  std::vector<double> scores(inputs.size());
  for (int round = 0; round < kMostRounds; ++round) {
    const auto ranks = rank_scores(residuals);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      scores[i] = dependence(bins[i], ranks);
      best[i] = std::max(best[i], scores[i]);
    }
    const std::size_t top = std::ranges::max_element(scores) - scores.begin();
    if (scores[top] < kClearScore) break;
    subtract_fit(inputs[top], rows, bins[top], residuals);
  }
  std::vector<std::size_t> order(inputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return best[i]; });
  order.resize(std::min(count, order.size()));
  std::ranges::sort(order);
  return order;
}

}  // namespace

void keep_promising_inputs(LoadedSamples& loaded, const RowSplit& split, std::span<const std::string> formulas) {
  constexpr std::size_t kScreenedRows = 2048;
  Samples& samples = loaded.samples;
  const std::size_t all = samples.inputs.size();
  const auto is_number = [](const Variable& variable) { return variable.kind == CellKind::kNumber; };
  if (all <= most_inputs(samples.rows()) || !std::ranges::any_of(samples.variables, is_number)) return;
  std::vector<std::size_t> rows = stratified_rows(samples.rows() - split.held.size(), kScreenedRows);
  if (!split.held.empty()) rows = take<std::size_t>(split.kept, rows);
  const std::vector<std::size_t> chosen =
      screen_inputs(samples.inputs, samples.target, rows, most_inputs(samples.rows()));
  std::vector<std::vector<double>> inputs = std::exchange(samples.inputs, {});
  const std::vector<Variable> variables = std::exchange(samples.variables, {});
  loaded.config.inputs.reset();  // Naming the chosen would bring back the rows that lack only others.
  for (std::size_t i = 0; i < all; ++i) {
    const auto names_it = [&](const std::string& formula) {
      return formula.find(variables[i].symbol) != std::string::npos ||
             formula.find(variables[i].column) != std::string::npos;
    };
    if (!std::ranges::binary_search(chosen, i) && std::ranges::none_of(formulas, names_it)) continue;
    samples.inputs.push_back(std::move(inputs[i]));
    samples.variables.push_back(variables[i]);
  }
  loaded.warnings.push_back(fmt::format(
      "Of {} inputs, the search has the {} on which the target depends most. To choose them yourself, set data.inputs.",
      all, samples.inputs.size()));
}

}  // namespace gpsr
