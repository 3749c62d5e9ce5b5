// Islands are ranges of one population. They run the same steps, and differ only in the data that this file describes.
#pragma once

#include <cstdint>

#include "operators/grammar.hpp"

namespace gpsr {

inline constexpr int kMaxIslands = 65536;

/// The islands' sizes differ by at most one.
struct Islands {
  int trees;
  int count;

  [[nodiscard]] GPSR_INLINE int begin(int island) const {
    return static_cast<int>(std::int64_t{island} * trees / count);
  }
  [[nodiscard]] GPSR_INLINE int size(int island) const { return begin(island + 1) - begin(island); }
  [[nodiscard]] GPSR_INLINE int of(int tree) const {
    return static_cast<int>((std::int64_t{tree + 1} * count - 1) / trees);
  }
};

/// The range of the parsimony coefficient: what a node of complexity is worth in log(loss).
struct Parsimony {
  double least = 0.01;
  double most = 1;
};

struct IslandSettings {
  int most_nodes = kMaxNodes;
  /// Each start draws tighter limits and fewer functions. A search that is always free to add a constant refines its
  /// approximations for ever, and does not meet the law.
  bool varies_grammar = false;
  int patience = 0;  ///< After so many generations without progress it starts again. Zero is never.
  Parsimony parsimony;
  std::uint8_t dataset = 0;  ///< The rows and weights that its trees are scored on.
  double loss_floor = 0;     ///< Losses below it are rounding, and tie.
  int takes = 3;
};

/// How long an island has gone without progress.
struct IslandState {
  double best;           ///< Its least loss, with a charge for size, since it last started.
  std::int32_t stalled;  ///< Generations.
  std::int32_t starts;
  std::int32_t age;  ///< Generations since it last started. At zero, its next trees are random ones.
  std::int32_t unused;
};

/// What an island works with until it next starts afresh.
struct IslandGrammar {
  Grammar grammar;
  bool inherits;  ///< It starts from parts of the guests, and not from random trees alone.
  int takes;
};

/// For each island.
struct DrawGrammar {
  static constexpr int kGrain = 256;
  static constexpr double kLeftOut = 0.4;  ///< The chance of each function beyond `+ - * /`.
  static constexpr double kInherits = 0.4;
  Grammar whole;
  std::uint64_t seed;
  const IslandSettings* settings;
  const IslandState* states;
  IslandGrammar* grammars;

  GPSR_INLINE void operator()(int island) const {
    IslandGrammar own{whole, false, settings[island].takes};
    Grammar& grammar = own.grammar;
    if (settings[island].most_nodes < grammar.most_nodes) grammar.most_nodes = settings[island].most_nodes;
    if (settings[island].varies_grammar) {
      Random random(seed, states[island].starts, island, Purpose::kIsland);
      grammar.most_nodes -= random.below(grammar.most_nodes / 2 + 1);
      grammar.most_constants = 1 + random.below(3) + random.below(3);
      grammar.thin_out(kLeftOut, random);
      own.inherits = random.chance(kInherits);
    }
    grammars[island] = own;
  }
};

}  // namespace gpsr
