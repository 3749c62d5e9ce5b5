// Brings the search's state from an earlier format of checkpoint to today's.
#pragma once

#include "engine/search/plan.hpp"
#include "engine/search/run.hpp"

namespace gpsr {

/// Format 1 holds two populations: "settlers" on the main islands, and "scouts" on any exploring ones.
bool is_format_1(const SearchState& state);

/// Every tree is kept, in its island. The records that decide on promotion are only a cache, and start empty. Throws
/// InputError on a missing section.
SearchState from_format_1(const SearchState& state, const Plan& plan);

}  // namespace gpsr
