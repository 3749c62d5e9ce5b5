#include "engine/run/rare_rows.hpp"

#include <algorithm>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/run/informed_plan.hpp"

namespace gpsr {
namespace {

/// Each comes just before a diagnosis of the noise, whose factors a new sample would lose.
constexpr std::int64_t kResamplings[] = {40, 460, 3820};
constexpr std::size_t kMostTriedCells = 4'000'000;
constexpr double kFarDeviations = 5;
constexpr std::size_t kLeastRareRows = 8;
constexpr std::size_t kMostRareRows = 2048;  ///< That one resampling adds.

}  // namespace

bool is_resampling_due(const SearchPlan& plan, const Progress& progress, const Samples& samples) {
  return plan.rank.index == 0 && plan.config.experimental.rare_rows && plan.knowledge.allows_reweighing() &&
         !plan.knowledge.is_likelihood && !samples.has_error_bars && samples.rows() > 2 * plan.data.search_rows &&
         progress.diagnosed_at < progress.generations && std::ranges::count(kResamplings, progress.generations) > 0;
}

std::vector<std::size_t> find_rare_rows(const SearchPlan& plan, std::span<const Member> hall_of_fame,
                                        const Samples& samples) {
  const std::vector<std::size_t>& known = plan.data.rare_rows;
  const Member& leader =
      *std::ranges::min_element(hall_of_fame, {}, [](const Member& member) { return member.fit.loss; });
  const std::optional<Expression> formula = leader.tree.nodes.empty() ? std::nullopt : inner_formula(plan, leader);
  if (!formula) return known;
  const std::vector<std::size_t> tried = stratified_rows(samples.rows(), kMostTriedCells / (samples.inputs.size() + 1));
  const Samples rows = scaled_by(take_rows(samples, plan.data.objective.weights, tried), plan.data.scaling);
  std::vector<double> squares = residuals_of(*formula, rows);
  for (std::size_t row = 0; row < squares.size(); ++row)
    squares[row] =
        std::isfinite(squares[row]) ? squares[row] * squares[row] * (rows.weights.empty() ? 1 : rows.weights[row]) : 0;
  const double mean = RowMean(squares.size(), {})([&](std::size_t row) { return squares[row]; });
  const double bar = kFarDeviations * kFarDeviations * std::max(mean, plan.loss_floor(plan.data.archive_rows));
  std::vector<std::size_t> missed;
  for (std::size_t row = 0; row < squares.size(); ++row) {
    if (squares[row] > bar) missed.push_back(row);
  }
  const auto sets_apart = [&](const std::vector<double>& input) { return lie_together(missed, input); };
  if (missed.size() < kLeastRareRows || std::ranges::none_of(rows.inputs, sets_apart)) return known;
  missed = take<std::size_t>(tried, take<std::size_t>(missed, stratified_rows(missed.size(), kMostRareRows)));
  std::vector<std::size_t> rare;
  std::ranges::set_union(known, missed, std::back_inserter(rare));
  return rare;
}

Samples with_rare_rows(const Samples& samples, const std::optional<FinishSample>& sample,
                       std::span<const std::size_t> rare) {
  Samples marked = sample ? sample->samples : samples;
  for (const std::size_t row : rare) {
    if (!sample) {
      marked.rare_rows.push_back(row);
    } else if (std::ranges::binary_search(sample->rows, row)) {
      marked.rare_rows.push_back(std::ranges::lower_bound(sample->rows, row) - sample->rows.begin());
    }
  }
  return marked;
}

}  // namespace gpsr
