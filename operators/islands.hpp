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
  Parsimony parsimony;
  std::uint8_t dataset = 0;  ///< The rows and weights that its trees are scored on.
  double loss_floor = 0;     ///< Losses below it are rounding, and tie.
  bool takes_front = true;   ///< Trees of the archive's front arrive with its migrants.
};

}  // namespace gpsr
