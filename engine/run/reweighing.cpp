#include "engine/run/reweighing.hpp"

#include <algorithm>

#include "engine/data/subsample.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/forms/selection.hpp"
#include "engine/run/informed_plan.hpp"

namespace gpsr {
namespace {

/// Most clean laws are found before the first, and so pay nothing. Each is a multiple of the ranks' meeting interval.
constexpr std::int64_t kDiagnoses[] = {60, 480, 3840};
constexpr double kEffortOfDiagnosis = 0.1;

}  // namespace

bool is_diagnosis_due(const SearchPlan& plan, const Progress& progress) {
  const Config& config = plan.config;
  return plan.rank.index == 0 && !config.loss && config.experimental.polish && config.experimental.reweigh &&
         plan.knowledge.allows_reweighing() && progress.diagnosed_at < progress.generations &&
         std::ranges::count(kDiagnoses, progress.generations) > 0;
}

std::vector<double> diagnose_noise(const SearchPlan& plan, std::span<const Member> trees, Deadline deadline) {
  const Samples& rows = plan.data.sample;
  if (std::ranges::min(rows.target) == std::ranges::max(rows.target)) return {};
  std::vector<Expression> found;
  for (const Member& member : trees) {
    if (std::optional<Expression> formula = inner_formula(plan, member)) found.push_back(std::move(*formula));
  }
  forms::SelectionOptions options = forms::selection_options(plan.config, {}, deadline);
  options.effort *= kEffortOfDiagnosis;
  options.is_on_few_rows = true;
  const Noise noise = forms::select_forms(rows, rows.weights, found, {}, options).noise;

  if (!noise.size && noise.outliers.empty()) return {};
  std::vector<double> factors(rows.rows(), 1);
  if (noise.size) {
    std::vector<double> sizes = noise_sizes(evaluate(*noise.size, rows.inputs, rows.rows()), rows.target, noise.floor);
    for (const std::size_t row : noise.outliers) sizes[row] = kInfinity;
    factors = relative_weights(sizes, 0);
  }
  for (const std::size_t row : noise.outliers) factors[row] = 0;
  return factors;
}

PlainFigures plain_figures(const SearchPlan& plan, std::span<const Member> hall_of_fame) {
  const SearchData& data = plan.data;
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < data.factors.size(); ++row) {
    if (data.factors[row] > 0) kept.push_back(row);
  }
  const Samples rows = take_rows(data.sample, data.sample.weights, kept);
  const RowMean mean(rows.rows(), rows.weights);
  const Member& leader =
      *std::ranges::min_element(hall_of_fame, {}, [](const Member& member) { return member.fit.loss; });
  if (leader.tree.nodes.empty()) return {kInfinity, mean.variance(rows.target)};
  const std::vector<double> residuals = residuals_of(inner_formula(plan, leader).value(), rows);
  return {mean([&](std::size_t row) { return residuals[row] * residuals[row]; }), mean.variance(rows.target)};
}

}  // namespace gpsr
