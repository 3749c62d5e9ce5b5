#include "engine/search/old_states.hpp"

#include <limits>
#include <vector>

#include "engine/search/archive_steps.hpp"
#include "engine/search/state.hpp"

namespace gpsr {

bool is_format_1(const SearchState& state) { return state.contains("settlers.trees"); }

SearchState from_format_1(const SearchState& state, const Plan& plan) {
  SearchState next;
  for (const char* name : {"schedule", "archive.trees"}) next[name] = find_section(state, name);
  Section& trees = next["population.trees"] = find_section(state, "settlers.trees");
  if (state.contains("scouts.trees")) {
    const Section& rest = find_section(state, "scouts.trees");
    trees.insert(trees.end(), rest.begin(), rest.end());
  }
  const std::size_t records = plan.survey.island_rows.size() * plan.config.limits.size * kNichesOfComplexity;
  next["archive.records"] = encode<double>(std::vector(records, std::numeric_limits<double>::infinity()));
  return next;
}

}  // namespace gpsr
