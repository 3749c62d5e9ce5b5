// Trees with what is known of each, in device memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/fit.hpp"
#include "kernels/tree_batch.hpp"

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

/// Trees from elsewhere. Either batch may be empty, and so may any tree.
struct Immigrants {
  BatchView starters;  ///< They open generation 0.
  BatchView front;     ///< They arrive with the migrants.
  BatchView guests{};  ///< They take the last places of the first island.
};

/// A loss as 38 bits in the same order. An invalid tree's come last.
GPSR_INLINE std::uint64_t loss_bits(double loss) {
  constexpr std::uint64_t kInfinityBits = std::uint64_t{0x7ff} << 52U;
  std::uint64_t bits = 0;
  __builtin_memcpy(&bits, &loss, sizeof bits);
  return (loss == 0 ? 0 : (bits < kInfinityBits ? bits : kInfinityBits)) >> 25U;
}

}  // namespace gpsr
