// The steps that make a generation from the last.
//
// A child takes up to kAttempts tries to come out within the limits. A try has two halves: the edit, and the check of
// what that left in the child's slot. A CPU thread does them all in a row. On a GPU the lanes of a warp would then be
// at different operators, sizes and tries, and mostly wait for each other. So there each half is a launch, over
// children that the launch before has sorted: by operator for an edit, and by size for a check. The children are the
// same.
#pragma once

#include <cstdint>

#include "kernels/bins.hpp"
#include "kernels/for_each.hpp"
#include "operators/canonical.hpp"
#include "operators/guided_mutation.hpp"
#include "operators/islands.hpp"
#include "operators/mutation.hpp"
#include "operators/parts.hpp"
#include "operators/population.hpp"
#include "operators/selection.hpp"

namespace gpsr {

struct Variation {
  SelectionSettings selection;
  CrossoverSettings crossover;
  MigrationSettings migration;
  double mutation_rate;
  int mutation_depth;
  float mutation_totals[kMutationCount];
  double guided_share;  ///< Of all mutations. `mutation_totals` divide the rest.
  bool canonical_form;
};

/// The first draws of a try: they decide which code it runs.
struct Recipe {
  // An edit is a Mutation, or kFirstGuided plus a GuidedMutation::Kind, or one of the others here.
  static constexpr int kFirstGuided = kMutationCount;
  static constexpr int kUnchanged = kFirstGuided + GuidedMutation::kKinds;
  static constexpr int kFromScratch = kUnchanged + 1;
  static constexpr int kEdits = kFromScratch + 1;
  static constexpr int kSizeClasses = 4;
  static constexpr int kBins = kEdits * kSizeClasses;

  TreeView parent{};
  Graft graft{};  ///< Without crossover, its donor is empty.
  int edit = kUnchanged;
  // With a template, `parent` and the donor are one member of whole trees.
  int member = -1;
  TreeView whole{};

  [[nodiscard]] GPSR_INLINE int bin() const {
    int size = parent.size;
    if (graft.donor.size > 0) size += graft.donor.nodes[graft.from].length - parent.nodes[graft.to].length;
    return (size > 18 ? 0 : (size > 11 ? 1 : (size > 7 ? 2 : 3))) * kEdits + edit;
  }
};

struct Breeding {
  static constexpr int kAttempts = 4;
  static constexpr int kFrontTreesPerMigrant = 4;    ///< From the front.
  static constexpr double kShareOfWholeParts = 0.2;  ///< Of a template's crossovers.

  const IslandSettings* settings;
  const Grammar* grammars;  ///< For each island: one, or one for each part of a template.
  PartLayout layout;
  Variation variation;
  std::uint64_t seed;
  std::int64_t generation;
  Islands islands;
  PopulationView parents;
  const int* order;
  const std::uint64_t* weight_through;
  Immigrants immigrants;
  PopulationView children;

  /// An island's first places go to its elites, unchanged. Returns whether this was one.
  [[nodiscard]] GPSR_INLINE bool keep_elite(int tree) const {
    const int island = islands.of(tree);
    const bool is_elite =
        generation > 0 && tree - islands.begin(island) < elite_count(variation.selection, islands.size(island));
    children.is_new[tree] = static_cast<std::uint8_t>(!is_elite);
    if (is_elite) parents.copy_to_slot(order[tree], children, tree);
    return is_elite;
  }

  [[nodiscard]] GPSR_INLINE int bin_for_edit(int tree, int attempt) const {
    Random random(seed, generation, tree, Purpose::kBreeding, attempt);
    return draw_recipe(tree, islands.of(tree), attempt, random).bin();
  }

  /// Leaves a tree in the child's slot, or an empty one if the edit failed.
  GPSR_INLINE void edit(int tree, int attempt) const {
    Random random(seed, generation, tree, Purpose::kBreeding, attempt);
    const int island = islands.of(tree);
    TreeBuilder child;
    TreeBuilder piece;
    const Recipe recipe = draw_recipe(tree, island, attempt, random);
    follow(recipe, island, child, piece, random);
    if (recipe.member >= 0)
      PartJoiner(layout, grammars_of(island)).join(recipe.whole, recipe.member, child, piece, random);
    store(child, children.trees, tree);
  }

  [[nodiscard]] GPSR_INLINE int bin_for_check(int tree) const {
    const int size = children.trees.ranges[tree].size;
    return size < Recipe::kBins ? Recipe::kBins - 1 - size : 0;
  }

  /// Returns whether the child is made. The last attempt always makes it.
  [[nodiscard]] GPSR_INLINE bool check(int tree, int attempt) const {
    const int island = islands.of(tree);
    // Both ways share it, since a GPU reserves the deepest stack for every thread.
    TreeBuilder child;
    if (layout.is_set()) return check_parts(tree, island, attempt, child);
    const Grammar& grammar = grammars[island];
    const TreeView edited = children.trees[tree];
    if (edited.size > 0) variation.canonical_form ? Canonizer(child, grammar).rebuild(edited) : child.load(edited);
    int complexity = grammar.complexity(child);
    if (!grammar.is_allowed(child, complexity)) {
      if (attempt < kAttempts - 1) return false;
      Random random(seed, generation, tree, Purpose::kBreeding, kAttempts);
      child.clear();
      generation > 0 ? child.load(draw_parent(island, random)) : grammar.push_leaf(child, random);
      complexity = grammar.complexity(child);
    }
    keep(child, tree, complexity, grammar.scaling_for(child, complexity));
    return true;
  }

 private:
  [[nodiscard]] GPSR_INLINE const Grammar* grammars_of(int island) const {
    return grammars + island * (layout.parts > 0 ? layout.parts : 1);
  }

  [[nodiscard]] GPSR_OUTLINE bool check_parts(int tree, int island, int attempt, TreeBuilder& child) const {
    const TreeView edited = children.trees[tree];
    const PartJoiner joiner(layout, grammars_of(island));
    TreeBuilder piece;
    int complexity = edited.size > 0 ? joiner.rebuild(edited, variation.canonical_form, child, piece) : 0;
    if (edited.size == 0 || child.is_invalid || child.size > children.trees.bounds.nodes) {
      if (attempt < kAttempts - 1) return false;
      Random random(seed, generation, tree, Purpose::kBreeding, kAttempts);
      child.clear();
      joiner.join({}, -1, child, piece, random);
      complexity = layout.parts > 0 ? layout.parts : 1;
    }
    keep(child, tree, complexity, Scaling::kNone);
    return true;
  }

  GPSR_INLINE void keep(TreeBuilder& child, int tree, int complexity, Scaling scaling) const {
    store(child, children.trees, tree);
    children.complexity[tree] = complexity;
    children.scaling[tree] = scaling;
    children.fits[tree] = {kInfinity, 1, 0, 0, 0, FitStatus::kNoConstants, false};
  }

  /// The mating pool is never stored: a member is drawn again from its own random stream whenever it is needed.
  GPSR_OUTLINE TreeView draw_parent(int island, Random& random) const {
    const int first = islands.begin(island);
    const int size = islands.size(island);
    const auto draw = [&](Random& stream) {
      return parents.trees[order[first + select_rank(variation.selection, size, weight_through + first, stream)]];
    };
    if (variation.selection.parents >= 1) return draw(random);
    const int member = random.below(static_cast<int>(std::ceil(variation.selection.parents * size)));
    Random pool(seed, generation, first + member, Purpose::kMatingPool);
    return draw(pool);
  }

  /// The tree from outside that has the first try for this place, or an empty one. Migrants from the island before in
  /// the ring take an island's last places, and trees from the front those before them. Half of the island is always
  /// left to children, or it would stop evolving.
  GPSR_INLINE TreeView immigrant_for(int tree, int island, Random& random) const {
    if (generation == 0) return tree < immigrants.starters.trees ? immigrants.starters[tree] : TreeView{};
    const MigrationSettings& migration = variation.migration;
    const int from_end = islands.begin(island + 1) - 1 - tree;
    if (from_end >= islands.size(island) / 2) return {};
    if (island == 0 && from_end < immigrants.guests.trees) return immigrants.guests[from_end];
    if (migration.every == 0 || generation % migration.every != 0) return {};
    const int neighbour = (island + islands.count - 1) % islands.count;
    if (neighbour != island && from_end < migration.trees) {
      return parents.trees[order[islands.begin(neighbour) + from_end]];
    }
    const bool is_for_front = settings[island].takes_front && from_end < (1 + kFrontTreesPerMigrant) * migration.trees;
    return is_for_front && immigrants.front.trees > 0 ? immigrants.front[random.below(immigrants.front.trees)]
                                                      : TreeView{};
  }

  GPSR_INLINE Recipe draw_recipe(int tree, int island, int attempt, Random& random) const {
    if (attempt == 0) {
      const TreeView immigrant = immigrant_for(tree, island, random);
      if (immigrant.size > 0) return {.parent = immigrant};
      if (const TreeView made = immigrants.allotted.at(tree, islands); made.size > 0) return {.parent = made};
    }
    Recipe recipe{.member = layout.is_set() ? layout.draw_member(random) : -1};
    if (generation == 0) return {.edit = Recipe::kFromScratch, .member = recipe.member};
    recipe.whole = draw_parent(island, random);
    recipe.parent = layout.member_of(recipe.whole, recipe.member);
    if (recipe.member >= 0 && recipe.member < layout.constants) return recipe;
    const bool crosses = random.chance(variation.crossover.rate);
    if (crosses) {
      const TreeView mate = layout.member_of(draw_parent(island, random), recipe.member);
      // Parts that have been found apart come together whole.
      const bool is_whole = layout.parts > 1 && random.chance(kShareOfWholeParts);
      recipe.graft = is_whole ? Graft{mate, mate.size - 1, recipe.parent.size - 1}
                              : draw_graft(recipe.parent, mate, variation.crossover, random);
    }
    if (variation.mutation_rate == 0 || (crosses && !random.chance(variation.mutation_rate))) return recipe;
    if (random.chance(variation.guided_share)) {
      recipe.edit = Recipe::kFirstGuided + GuidedMutation::draw_kind(random);
    } else if (variation.mutation_totals[kMutationCount - 1] > 0) {
      recipe.edit = random.weighted(variation.mutation_totals, kMutationCount);
    }
    return recipe;
  }

  GPSR_INLINE void follow(const Recipe& recipe, int island, TreeBuilder& child, TreeBuilder& piece,
                          Random& random) const {
    const Grammar& grammar =
        grammars_of(island)[recipe.member > layout.constants ? recipe.member - layout.constants : 0];
    if (recipe.edit == Recipe::kFromScratch) return initialize(child, grammar, random);
    child.load(recipe.parent);
    if (recipe.graft.donor.size > 0) cross(child, recipe.graft, piece);
    if (child.is_invalid || recipe.edit == Recipe::kUnchanged) return;
    if (recipe.edit < Recipe::kFirstGuided) {
      return mutate(child, static_cast<Mutation>(recipe.edit), grammar, variation.mutation_depth, piece, random);
    }
    const auto kind = static_cast<GuidedMutation::Kind>(recipe.edit - Recipe::kFirstGuided);
    const TreeView donor = GuidedMutation::takes_parts(kind)
                               ? layout.member_of(draw_parent(island, random), recipe.member)
                               : recipe.parent;
    GuidedMutation(child, donor, grammar, piece, random).apply(kind);
  }
};

/// For each child, on a CPU.
struct MakeTree {
  static constexpr int kGrain = kHeavyStep;
  Breeding breeding;

  GPSR_INLINE void operator()(int tree) const {
    if (breeding.keep_elite(tree)) return;
    for (int attempt = 0;; ++attempt) {
      breeding.edit(tree, attempt);
      if (breeding.check(tree, attempt)) return;
    }
  }
};

/// For each child, on a GPU: lists it for its first edit, unless it is an elite.
struct ListChild {
  static constexpr int kGrain = kHeavyStep;
  Breeding breeding;
  Bins next;

  GPSR_INLINE void operator()(int tree) const {
    if (!breeding.keep_elite(tree)) next.add(breeding.bin_for_edit(tree, 0), tree);
  }
};

/// For each place in a list of children.
struct EditChild {
  static constexpr int kGrain = kHeavyStep;
  Breeding breeding;
  int attempt;
  Bins listed;
  Bins next;

  GPSR_INLINE void operator()(int place) const {
    const int tree = listed.at(place);
    if (tree < 0) return;
    breeding.edit(tree, attempt);
    next.add(breeding.bin_for_check(tree), tree);
  }
};

/// The same.
struct CheckChild {
  static constexpr int kGrain = kHeavyStep;
  Breeding breeding;
  int attempt;
  Bins listed;
  Bins next;

  GPSR_INLINE void operator()(int place) const {
    const int tree = listed.at(place);
    if (tree >= 0 && !breeding.check(tree, attempt)) next.add(breeding.bin_for_edit(tree, attempt + 1), tree);
  }
};

}  // namespace gpsr
