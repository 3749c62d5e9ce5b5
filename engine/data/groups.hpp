// Choosing among the rows of groups.
#pragma once

#include <span>
#include <vector>

#include "engine/data/subsample.hpp"

namespace gpsr {

/// For each group, its rows in their order.
std::vector<std::vector<std::size_t>> rows_by_group(const Groups& groups);

/// About `most` rows, from as many groups as can each keep rows enough to pin down constants of their own.
Samples sample_of_groups(const Samples& samples, std::span<const double> weights, std::size_t most);

/// As `split_rows`, within each group, since nothing can be predicted for one that is held out whole.
RowSplit split_within_groups(const Groups& groups, const DataConfig& config);

}  // namespace gpsr
