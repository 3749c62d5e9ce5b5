// The finish and the review take time and memory for each cell, so on a large table they get a sample of the rows.
#pragma once

#include <optional>
#include <vector>

#include "engine/data/objective.hpp"
#include "engine/finish/front.hpp"

namespace gpsr {

struct FinishSample {
  std::vector<std::size_t> rows;  ///< Of the whole table, in order.
  Samples samples;
  Objective objective;
};

/// None if the finish can have every row. The sample depends on the limit, and not on the clock.
std::optional<FinishSample> finish_sample(const Samples& samples, const Objective& objective,
                                          std::optional<double> seconds);

/// Whether a formula that is exact on the sample is so on every row.
bool is_exact_on_all(const FrontRow& row, const Samples& samples);

/// If the limit allows, measures the pick on every row, and moves the other formulas' errors by as much as the pick's
/// moved, which is the difference estimator of survey sampling. Returns what the user should know.
std::string extend_to_all(Front& front, const FinishSample& sample, const Samples& samples,
                          std::optional<double> seconds);

}  // namespace gpsr
