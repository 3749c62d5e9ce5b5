// Search::save and Search::load, with the migrations from earlier formats of checkpoint.
#include <algorithm>

#include "engine/search/search.hpp"

namespace gpsr {
namespace {

/// Format 1 holds the main islands and any exploring ones as two populations. Every tree is kept, in its island. The
/// records that decide on promotion are only a cache, and start empty.
SearchState from_format_1(const SearchState& state, const SearchPlan& plan) {
  SearchState next;
  for (const char* name : {"schedule", "archive.trees"}) next[name] = find_section(state, name);
  Section& trees = next["population.trees"] = find_section(state, "settlers.trees");
  if (state.contains("scouts.trees")) {
    const Section& rest = find_section(state, "scouts.trees");
    trees.insert(trees.end(), rest.begin(), rest.end());
  }
  const std::size_t records = plan.data.island_rows.size() * plan.config.limits.size * kNichesOfComplexity;
  next["archive.records"] = encode<double>(std::vector(records, kInfinity));
  return next;
}

}  // namespace

SearchState Search::save() {
  const std::vector<double> counts{static_cast<double>(progress_.generations),
                                   static_cast<double>(progress_.fit_generations),
                                   static_cast<double>(progress_.fitted),
                                   progress_.evaluations,
                                   progress_.seconds,
                                   progress_.mean_size};
  SearchState state{{"progress", encode<double>(counts)}};
  if (progress_.generations == 0) return state;
  state["schedule"] = encode<Schedule::Memory>({&schedule_.memory(), 1});
  if (progress_.diagnosed_at > 0) {
    state["noise.generation"] = encode<std::int64_t>({&progress_.diagnosed_at, 1});
    state["noise.factors"] = encode<double>(plan_.data.factors);
  }
  if (!plan_.data.rare_rows.empty()) state["rows.rare"] = encode<std::size_t>(plan_.data.rare_rows);
  if (is_unscored_) state["noise.unscored"] = {};
  archive_.save(state);
  state["population.trees"] = encode_members(parents_.download());
  return state;
}

void Search::load(const SearchState& state) {
  const std::vector<double> counts = decode<double>(state, "progress", 6);
  if (!std::ranges::all_of(counts, [](double count) { return count >= 0 && count < 1e18; })) refuse_section("progress");
  progress_ = {.generations = static_cast<std::int64_t>(counts[0]),
               .fit_generations = static_cast<std::int64_t>(counts[1]),
               .fitted = counts[2] != 0,
               .evaluations = counts[3],
               .seconds = counts[4],
               .mean_size = counts[5]};
  if (state.contains("noise.generation"))
    progress_.diagnosed_at = decode<std::int64_t>(state, "noise.generation", 1)[0];
  if (progress_.generations > 0) {
    const bool is_format_1 = state.contains("settlers.trees");
    load_sections(is_format_1 ? from_format_1(state, plan_) : state);
    // The losses of format 1 may be on other rows or weights than today's.
    is_format_1 || state.contains("noise.unscored") ? rescore() : breeder_.rank(progress_.generations - 1, parents_);
  }
  note_leader();
}

void Search::rescore() {
  solve(Action::kScore, parents_, {});
  archive_.rescore();
  breeder_.rank(progress_.generations - 1, parents_);
  note_leader();
}

std::vector<double> Search::saved_factors(const SearchState& state, const SearchPlan& plan) {
  const std::string name = "noise.factors";
  if (!state.contains(name) || state.at(name).empty()) return {};
  std::vector<double> factors = decode<double>(state, name, plan.data.sample.rows());
  const auto is_share = [](double factor) { return factor >= 0 && factor <= 1; };
  if (!std::ranges::all_of(factors, is_share) || std::ranges::max(factors) == 0) refuse_section(name);
  return factors;
}

std::vector<std::size_t> Search::saved_rare_rows(const SearchState& state, const SearchPlan& plan, std::size_t rows) {
  const std::string name = "rows.rare";
  if (!state.contains(name)) return {};
  std::vector<std::size_t> rare = decode<std::size_t>(state, name);
  const bool is_in_order = std::ranges::adjacent_find(rare, std::greater_equal()) == rare.end();
  if (rare.empty() || !is_in_order || rare.back() >= rows || 2 * rare.size() > rows ||
      !plan.knowledge.allows_reweighing())
    refuse_section(name);
  return rare;
}

void Search::load_sections(const SearchState& state) {
  schedule_.memory() = decode<Schedule::Memory>(state, "schedule", 1)[0];
  if (schedule_.memory().idle < 0 || schedule_.memory().idle > progress_.generations) refuse_section("schedule");
  archive_.load(state);
  parents_.upload(decode_members(state, "population.trees", plan_.member_limits(plan_.trees(), false)));
}

}  // namespace gpsr
