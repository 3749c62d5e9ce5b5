#include "engine/data/objective.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// A share of the target's median absolute deviation.
double default_threshold(std::span<const double> all) {
  constexpr double kShare = 0.05;
  constexpr std::size_t kMostRows = 262144;
  std::vector<double> target = take(all, stratified_rows(all.size(), kMostRows));
  const double centre = quantile(target, 0.5);
  for (double& value : target) value = std::abs(value - centre);
  // Where most rows share one value, the others set the scale.
  if (quantile(target, 0.5) == 0) std::erase(target, 0.0);
  return target.empty() ? 1 : kShare * quantile(target, 0.5);
}

}  // namespace

Objective objective_of(const Samples& samples, LossKind kind, std::optional<double> threshold) {
  Objective objective{{kind}, samples.weights};
  if (info(kind).has_threshold) objective.loss.threshold = threshold ? *threshold : default_threshold(samples.target);
  if (!info(kind).is_relative) return objective;

  if (const auto zeros = std::ranges::count(samples.target, 0.0); zeros > 0) {
    throw InputError(fmt::format(R"(the relative loss divides by the target, and "{}" is 0 in {} of its rows. )"
                                 R"(Leave those out, or set loss to "squared" or "huber")",
                                 samples.target_name, zeros));
  }
  objective.weights = relative_weights(samples.target, 0);
  const double least = size_quantile(samples.target, 0);
  objective.factor = RowMean(samples.rows(), samples.weights).of(objective.weights) / least / least;
  for (std::size_t row = 0; row < samples.weights.size(); ++row) objective.weights[row] *= samples.weights[row];
  return objective;
}

}  // namespace gpsr
