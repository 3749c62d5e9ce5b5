#include "engine/run/large_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/fit/likelihood.hpp"

namespace gpsr {
namespace {

// For each second of the limit, and for the one by which a run may pass it.
constexpr double kRowsPerSecond = 30'000;
constexpr double kCellsPerSecond = 500'000;
constexpr double kNodesPerSecond = 50e6;  ///< That are evaluated to measure the pick on every row.
/// The finish holds about five copies of its sample. Past so many cells, it gets a quarter of the table at the most.
constexpr double kCellsOfAnyTable = 4'000'000;
constexpr double kShareOfTable = 0.25;
constexpr std::size_t kLeastRows = 4096;

double mse_on(const Expression& expression, const Samples& samples) {
  const std::vector<double> residuals = residuals_of(expression, samples);
  return RowMean(samples.rows(), samples.weights)([&](std::size_t row) { return residuals[row] * residuals[row]; });
}

}  // namespace

std::optional<FinishSample> finish_sample(const Samples& samples, const Objective& objective,
                                          std::optional<double> seconds) {
  const auto width = static_cast<double>(samples.inputs.size() + 1);
  double cells = std::max(kCellsOfAnyTable, kShareOfTable * width * static_cast<double>(samples.rows()));
  if (seconds) cells = std::min(cells, std::min(kCellsPerSecond, kRowsPerSecond * width) * (1 + *seconds));
  const std::size_t most = std::max(kLeastRows, static_cast<std::size_t>(cells / width));
  if (samples.rows() <= most) return std::nullopt;

  // With the inputs' extremes, a formula that is valid on the sample is nearly always valid on the rest.
  std::vector<std::size_t> rows = stratified_rows(samples.rows(), most);
  for (const std::vector<double>& column : samples.inputs) {
    const auto [least, greatest] = std::ranges::minmax_element(column);
    for (const auto end : {least, greatest}) {
      const std::size_t row = end - column.begin();
      const auto place = std::ranges::lower_bound(rows, row);
      if (place == rows.end() || *place != row) rows.insert(place, row);
    }
  }
  return FinishSample{rows,
                      take_rows(samples, samples.weights, rows),
                      {objective.loss, take<double>(objective.weights, rows), objective.factor}};
}

bool is_exact_on_all(const FrontRow& row, const Samples& samples) {
  constexpr double kTimesSample = 4;
  constexpr double kExactShare = 1e-26;
  const double variance = RowMean(samples.rows(), samples.weights).variance(samples.target);
  return mse_on(row.model.expression, samples) <= kTimesSample * row.mse + kExactShare * variance;
}

std::string extend_to_all(Front& front, const FinishSample& sample, const Samples& samples,
                          std::optional<double> seconds) {
  const FrontRow pick = front.rows.at(front.best);
  const std::string start = fmt::format("To keep within time and memory, constants were fitted on {} of the {} rows.",
                                        sample.rows.size(), samples.rows());
  const double nodes = static_cast<double>(samples.rows()) * pick.model.expression.size();
  // Bad readings outside the sample are not known, and would count.
  if (!front.noise.outliers.empty() || (seconds && nodes > kNodesPerSecond * (1 + *seconds))) {
    return start + " The figures, and any bad readings, are those of that sample.";
  }
  const double mse = mse_on(pick.model.expression, samples);
  if (!std::isfinite(mse)) {
    return start + " The pick has no finite value on some of the others, so the figures are the sample's.";
  }
  const double variance = RowMean(samples.rows(), samples.weights).variance(samples.target);
  for (std::vector<FrontRow>* list : {&front.rows, &front.alternatives, &front.given}) {
    for (FrontRow& row : *list) {
      const bool loss_is_mse = row.loss == row.mse;
      // A fall is taken as a ratio, which cannot pass zero.
      row.mse = row.text == pick.text ? mse : mse < pick.mse ? row.mse * (mse / pick.mse) : row.mse + (mse - pick.mse);
      if (loss_is_mse) row.loss = row.mse;
      if (row.r2) row.r2 = *row.r2 == 0 ? 0 : 1 - row.mse / variance;
    }
  }
  return fmt::format("{} The pick's mse is {:.4g} on those, and {:.4g} on all.", start, pick.mse, mse);
}

}  // namespace gpsr
