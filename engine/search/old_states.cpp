#include "engine/search/old_states.hpp"

#include <limits>
#include <string>
#include <vector>

#include "engine/search/archive_steps.hpp"
#include "engine/search/state.hpp"

namespace gpsr {

bool is_format_1(const SearchState& state) { return state.contains("settlers.trees"); }

SearchState from_format_1(const SearchState& state, const Plan& plan, std::size_t recent_entries) {
  SearchState next;
  for (const char* name : {"schedule", "archive.trees"}) next[name] = find_section(state, name);
  for (const std::string part : {".trees", ".islands"}) {
    Section& joined = next["population" + part] = find_section(state, "settlers" + part);
    if (!state.contains("scouts.trees")) continue;
    const Section& rest = find_section(state, "scouts" + part);
    joined.insert(joined.end(), rest.begin(), rest.end());
  }
  next["population.recent"] = Section(recent_entries * sizeof(Counter));
  const std::size_t records = plan.survey.island_rows.size() * plan.config.limits.size * kNichesOfComplexity;
  next["archive.records"] = encode<double>(std::vector(records, std::numeric_limits<double>::infinity()));
  return next;
}

}  // namespace gpsr
