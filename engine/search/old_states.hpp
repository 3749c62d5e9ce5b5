// Brings the search's state from an earlier format of checkpoint to today's.
#pragma once

#include <cstddef>

#include "engine/search/plan.hpp"
#include "engine/search/run.hpp"

namespace gpsr {

/// Format 1 holds two populations: "settlers" on the main islands, and "scouts" on any exploring ones.
bool is_format_1(const SearchState& state);

/// Every tree and island is kept. What is only a cache starts empty: the memory of recent structures, which has
/// `recent_entries` entries, and the records that decide on promotion. Throws InputError on a missing section.
SearchState from_format_1(const SearchState& state, const Plan& plan, std::size_t recent_entries);

}  // namespace gpsr
