// The steps around the solver: which trees it fits, which it only scores, and what that cost and gained.
#pragma once

#include <cstdint>

#include "engine/search/schedule.hpp"
#include "kernels/for_each.hpp"
#include "operators/islands.hpp"
#include "operators/population.hpp"
#include "operators/selection.hpp"
#include "solver/task.hpp"

namespace gpsr {

/// Of the solver's last call on this tree.
GPSR_INLINE Counter visited_rows(const PopulationView& population, int tree) {
  return population.fits[tree].work / population.trees.ranges[tree].size;
}

struct ChooseWork {
  static constexpr int kGrain = kLightStep;
  PopulationView population;
  FitPlan plan;
  std::uint64_t seed;
  std::int64_t generation;
  Action* actions;
  Islands islands{};
  Allotted always{};  ///< These are fitted whatever their class's share.

  GPSR_INLINE void operator()(int tree) const {
    const int constants = population.trees.ranges[tree].number_count;
    const FitStatus status = population.fits[tree].status;
    const bool may_gain = constants > 0 && (status == FitStatus::kNoConstants || status == FitStatus::kIterationLimit);
    bool fits = plan.is_due && plan.best == 0 && may_gain;
    if (fits && plan.shares[class_of(constants)] < 1 &&
        (always.trees.trees == 0 || always.at(tree, islands).size == 0)) {
      fits = Random(seed, generation, tree, Purpose::kFitting).chance(plan.shares[class_of(constants)]);
    }
    actions[tree] = fits ? Action::kFit : (population.is_new[tree] != 0 ? Action::kScore : Action::kNone);
  }
};

/// For each position of the scored population, in order of loss. The losses of different islands cannot be compared,
/// so each fits its share of the best so many, and the islands take turns at what does not divide.
struct ChooseBest {
  static constexpr int kGrain = kLightStep;
  PopulationView population;
  Islands islands;
  const int* order;
  int best;
  std::int64_t turn;
  Action* actions;
  GenerationStats* stats;

  GPSR_INLINE void operator()(int position) const {
    const int island = islands.of(position);
    const Islands shares{best, islands.count};
    if (position - islands.begin(island) >= shares.size(static_cast<int>((island + turn) % islands.count))) return;
    const int tree = order[position];
    // The fit will overwrite the record of this.
    if (actions[tree] == Action::kScore) atomic_add(&stats->visited_rows, visited_rows(population, tree));
    actions[tree] = Action::kFit;
  }
};

/// One thread. A cancel may come at any moment, and all the steps that change what lasts must agree on whether it had.
struct NoteCancel {
  static constexpr int kGrain = 1;
  const int* cancel_flag;
  int* is_dropped;

  GPSR_INLINE void operator()(int /*thread*/) const { *is_dropped = static_cast<int>(is_raised(cancel_flag)); }
};

/// For each island of the ranked population.
struct CountWork {
  static constexpr int kGrain = 64;
  /// Breeding a tree costs about as much as visiting each of its nodes on so many rows.
  static constexpr int kRowsOfBreeding = 1024;
  static constexpr int kCounters = sizeof(GenerationStats) / sizeof(Counter);
  using Shared = GenerationStats;
  PopulationView population;
  Islands islands;
  SelectionSettings selection;
  const int* ranked;
  const Action* actions;
  const int* skip;
  GenerationStats* stats;

  template <class Group>
  GPSR_INLINE void operator()(Group group, GenerationStats& own, int island) const {
    if (*skip != 0) return;
    if (group.rank() == 0) own = {};
    group.sync();
    const int elites = elite_count(selection, islands.size(island));
    for (int rank = group.rank(); rank < islands.size(island); rank += group.size()) {
      const int tree = ranked[islands.begin(island) + rank];
      const TreeRange range = population.trees.ranges[tree];
      group.add(own.nodes, range.size);
      if (actions[tree] != Action::kNone) group.add(own.visited_rows, visited_rows(population, tree));
      if (population.is_new[tree] == 0 || range.number_count == 0) continue;
      const Fit& fit = population.fits[tree];
      Yield& yield = (fit.status == FitStatus::kNoConstants ? own.scored : own.fitted)[class_of(range.number_count)];
      group.add(yield.work, fit.work + Counter{kRowsOfBreeding} * range.size);
      if (rank < (elites > 0 ? elites : 1)) group.add(yield.elites, 1);
    }
    group.sync();
    for (int i = group.rank(); i < kCounters; i += group.size()) {
      atomic_add(reinterpret_cast<Counter*>(stats) + i, reinterpret_cast<const Counter*>(&own)[i]);
    }
  }
};

}  // namespace gpsr
