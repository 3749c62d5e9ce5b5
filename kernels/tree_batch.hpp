// Many trees in shared arrays, unpadded, in device memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/tree.hpp"

namespace gpsr {

/// Where one tree lies in a batch's arrays.
struct TreeRange {
  std::uint32_t first_node;
  std::uint32_t first_number;
  std::uint16_t size;
  std::uint16_t number_count;
};

/// Offsets have 32 bits.
inline constexpr std::int64_t kMaxTrees = (std::int64_t{1} << 32) / kMaxNodes - 1;

/// What the host knows of all the trees of a batch. It chooses kernels by that.
struct BatchBounds {
  int nodes = 0;  ///< The most in one tree.
  int numbers = 0;
  bool has_plain_constants = true;  ///< Each constant is read by exactly one node.
  std::size_t all_numbers = 0;      ///< The length of the array of numbers.
};

/// What a kernel sees.
struct BatchView {
  TreeRange* ranges;
  Node* nodes;
  double* numbers;
  int trees;
  BatchBounds bounds;

  GPSR_INLINE TreeView operator[](int tree) const {
    const TreeRange range = ranges[tree];
    return {nodes + range.first_node, numbers + range.first_number, range.size, range.number_count};
  }
};

class TreeBatch {
 public:
  TreeBatch() = default;
  /// The trees must be valid.
  TreeBatch(Device& device, std::span<const Tree> trees);

  /// Replaces the contents by as many other trees. Throws InputError if they do not fit.
  void upload(std::span<const Tree> trees);
  [[nodiscard]] std::vector<Tree> download() const;

  [[nodiscard]] int size() const { return static_cast<int>(ranges_.size()); }
  [[nodiscard]] BatchView view() { return {ranges_.data(), nodes_.data(), numbers_.data(), size(), bounds_}; }

 private:
  Buffer<TreeRange> ranges_;
  Buffer<Node> nodes_;
  Buffer<double> numbers_;
  BatchBounds bounds_;
};

}  // namespace gpsr
