// Trees with what is known of each, in device memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/fit.hpp"
#include "kernels/tree_batch.hpp"
#include "operators/islands.hpp"

namespace gpsr {

/// What a kernel sees. Each tree has a slot with room for the largest.
struct PopulationView {
  BatchView trees;
  Fit* fits;
  Scaling* scaling;
  std::uint8_t* complexity;  ///< Without the scale and the offset.
  std::uint8_t* is_new;      ///< The tree was made in this generation.

  /// Copies a tree with all that is known of it.
  GPSR_INLINE void copy_to_slot(int tree, const PopulationView& to, int slot) const {
    const TreeView from = trees[tree];
    TreeRange& range = to.trees.ranges[slot];
    range.size = from.size;
    range.number_count = from.number_count;
    Node* const nodes = to.trees.nodes + range.first_node;
    double* const numbers = to.trees.numbers + range.first_number;
    for (int i = 0; i < from.size; ++i) nodes[i] = from.nodes[i];
    for (int i = 0; i < from.number_count; ++i) numbers[i] = from.numbers[i];
    to.fits[slot] = fits[tree];
    to.scaling[slot] = scaling[tree];
    to.complexity[slot] = complexity[tree];
  }
};

/// The most numbers that an allowed tree of this size has.
GPSR_INLINE constexpr int most_numbers(int size) {
  return (size + 1) / 2 < kMaxConstants ? (size + 1) / 2 : kMaxConstants;
}

/// One of a population's trees, on the host. It may be empty.
struct Member {
  Tree tree;
  Fit fit;
  Scaling scaling;
  std::uint8_t complexity;
};

/// All its arrays lie in one buffer, so that one copy moves it.
class Population {
 public:
  /// Room for `count` trees of at most `size` nodes. Each starts empty and invalid. Variation never makes a
  /// constant shared, so the trees have plain constants if those that they descend from had.
  Population(Device& device, int count, int size, bool has_plain_constants = true);

  static std::size_t bytes_needed(std::int64_t count, int size);
  static BatchBounds bounds_of(int count, int size, bool has_plain_constants);

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] PopulationView view() { return view_of(bytes_.data()); }
  [[nodiscard]] const Buffer<std::byte>& bytes() const { return bytes_; }

  /// From a copy of `bytes()` on the host.
  [[nodiscard]] std::vector<Member> members_in(const std::byte* copy) const;
  [[nodiscard]] std::vector<Member> download() const { return members_in(bytes_.download().data()); }
  /// The members must be valid and fit the slots. Any slots after them are emptied.
  void upload(std::span<const Member> members);

 private:
  [[nodiscard]] PopulationView view_of(std::byte* bytes) const;

  int count_;
  int size_;
  bool has_plain_constants_;
  Buffer<std::byte> bytes_;
};

/// Gives each island a run of items: the first islands so many each, and the others another number.
struct Allotment {
  int first_islands = 0;
  int of_first = 0;
  int of_other = 0;

  [[nodiscard]] GPSR_INLINE int island_of(int item) const {
    const int rest = item - first_islands * of_first;
    return rest < 0 ? item / of_first : first_islands + rest / of_other;
  }

  /// The item for the tree that is so far past its island's middle, or -1.
  [[nodiscard]] GPSR_INLINE int item_for(int island, int place) const {
    const bool is_first = island < first_islands;
    if (place < 0 || place >= (is_first ? of_first : of_other)) return -1;
    return place + (is_first ? island * of_first : first_islands * of_first + (island - first_islands) * of_other);
  }
};

/// Children that were made apart from the others. They take the places from their island's middle on.
struct Allotted {
  BatchView trees{};
  Allotment allotment;

  /// Empty if there is none.
  [[nodiscard]] GPSR_INLINE TreeView at(int tree, Islands islands) const {
    const int island = islands.of(tree);
    const int item = allotment.item_for(island, tree - islands.begin(island) - (islands.size(island) + 1) / 2);
    return item < 0 ? TreeView{} : trees[item];
  }
};

/// Trees from elsewhere. Either batch may be empty, and so may any tree.
struct Immigrants {
  BatchView starters;  ///< They open generation 0.
  BatchView front;     ///< They arrive with the migrants.
  BatchView guests{};  ///< They take the last places of the first island.
  Allotted allotted{};
};

/// Into a slot of a population's batch. A tree that is invalid or too large leaves it empty.
GPSR_INLINE void store(TreeBuilder& tree, const BatchView& batch, int slot) {
  if (tree.is_invalid || tree.size > batch.bounds.nodes || tree.number_count() > batch.bounds.numbers) tree.clear();
  TreeRange& range = batch.ranges[slot];
  range.size = tree.size;
  range.number_count = tree.store(batch.nodes + range.first_node, batch.numbers + range.first_number);
}

/// A loss as 38 bits in the same order. An invalid tree's come last.
GPSR_INLINE std::uint64_t loss_bits(double loss) {
  constexpr std::uint64_t kInfinityBits = std::uint64_t{0x7ff} << 52U;
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, &loss, sizeof bits);
  return (loss == 0 ? 0 : (bits < kInfinityBits ? bits : kInfinityBits)) >> 25U;
}

}  // namespace gpsr
