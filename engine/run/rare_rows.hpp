// A sample of a large table may have next to no rows of a rare regime. So now and then the best formula is tried on the
// whole table, and the samples are drawn again with more of the rows that it misses.
#pragma once

#include "engine/run/large_tables.hpp"
#include "engine/search/plan.hpp"
#include "engine/search/progress.hpp"

namespace gpsr {

/// Only on rank 0, and only after generations at which all ranks meet.
bool is_resampling_due(const SearchPlan& plan, const Progress& progress, const Samples& samples);

/// The plan's rare rows, and those that the hall of fame's leader misses by far if they lie together. Scattered ones
/// are bad readings or heavy tails.
std::vector<std::size_t> find_rare_rows(const SearchPlan& plan, std::span<const Member> hall_of_fame,
                                        const Samples& samples);

/// The rows that the finish has, with those marked that are among these of the table.
Samples with_rare_rows(const Samples& samples, const std::optional<FinishSample>& sample,
                       std::span<const std::size_t> rare);

}  // namespace gpsr
