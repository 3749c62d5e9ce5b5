// A tree under construction, in one thread's own memory.
#pragma once

#include <cstdint>

#include "kernels/tree.hpp"

namespace gpsr {

/// A constant's index is its place among `values`, in no order, so that subtrees move without renumbering. A draft that
/// outgrows its arrays is spoiled: it ignores further edits, and no grammar allows it.
struct Draft {
  Node nodes[kMaxNodes];
  double values[kMaxNumbers];
  std::uint64_t free_values = ~std::uint64_t{0};  ///< A bit for each.
  int size = 0;
  bool spoiled = false;

  GPSR_INLINE Draft() {}  // NOLINT(modernize-use-equals-default): the arrays are left uninitialized on purpose.

  [[nodiscard]] GPSR_INLINE int root() const { return size - 1; }
  [[nodiscard]] GPSR_INLINE int first_of(int i) const { return i + 1 - nodes[i].length; }
  /// Of the constant at node `i`.
  [[nodiscard]] GPSR_INLINE double& value(int i) { return values[nodes[i].index]; }
  [[nodiscard]] GPSR_INLINE double value(int i) const { return values[nodes[i].index]; }

  GPSR_INLINE void clear() {
    free_values = ~std::uint64_t{0};
    size = 0;
    spoiled = false;
  }

  GPSR_INLINE void push_variable(int column) { push_node({Op::kVariable, 1, static_cast<std::uint16_t>(column)}); }
  GPSR_INLINE void push_constant(double number) { push_node(new_constant(number)); }

  /// Applies a function to the last one or two subtrees.
  GPSR_INLINE void push(Op op) {
    if (spoiled) return;
    int length = 1 + nodes[size - 1].length;
    if (is_binary(op)) length += nodes[size - length].length;
    push_node({op, static_cast<std::uint8_t>(length), 0});
  }

  /// Applies `op` to the last subtree and a constant.
  GPSR_INLINE void push_with_constant(Op op, double number) {
    push_constant(number);
    push(op);
  }

  /// Appends the subtree of `other` that ends at `i`.
  GPSR_INLINE void append(const Draft& other, int i) { append({other.nodes, other.values, other.size, 0}, i); }
  GPSR_INLINE void append(const TreeView& other, int i) {
    const int length = other.nodes[i].length;
    spoiled |= size + length > kMaxNodes;
    if (spoiled) return;
    copy_in(other.nodes + i + 1 - length, other.numbers, length, size);
    size += length;
  }

  GPSR_INLINE void load(const TreeView& tree) {
    clear();
    append(tree, tree.size - 1);
  }

  /// Puts `piece`, one whole tree, in place of the subtree that ends at `i`.
  GPSR_OUTLINE void replace(int i, const Draft& piece) {
    const int first = first_of(i);
    const int growth = piece.size - nodes[i].length;
    spoiled |= piece.spoiled || size + growth > kMaxNodes;
    if (spoiled) return;
    release(first, i + 1);
    for (int j = i + 1; j < size; ++j) {
      if (first_of(j) <= first) nodes[j].length += growth;
    }
    if (growth > 0) {
      for (int j = size - 1; j > i; --j) nodes[j + growth] = nodes[j];
    } else {
      for (int j = i + 1; j < size; ++j) nodes[j + growth] = nodes[j];
    }
    copy_in(piece.nodes, piece.values, piece.size, first);
    size += growth;
  }

  /// Removes `count` nodes from `first` on. No node that stays may be above them.
  GPSR_INLINE void erase(int first, int count) {
    release(first, first + count);
    for (int j = first + count; j < size; ++j) nodes[j - count] = nodes[j];
    size -= count;
  }

  /// Exchanges the last two subtrees.
  GPSR_OUTLINE void swap_last_two() {
    const int middle = first_of(root());
    const int first = first_of(middle - 1);
    reverse(first, middle - 1);
    reverse(middle, root());
    reverse(first, root());
  }

  [[nodiscard]] GPSR_INLINE int constant_count() const { return count_bits(~free_values); }

  [[nodiscard]] GPSR_INLINE int depth() const {
    std::uint8_t depths[kMaxNodes];
    int depth = 0;
    for (int i = 0; i < size; ++i) {
      const int right = is_leaf(nodes[i].op) ? 0 : depth;
      const int left = is_binary(nodes[i].op) ? depths[left_child(nodes, i)] : 0;
      depths[i] = depth = 1 + (left > right ? left : right);
    }
    return depth;
  }

  /// Writes the tree in the batch's encoding, and returns how many numbers it has.
  GPSR_INLINE int store(Node* to_nodes, double* to_numbers) const {
    int count = 0;
    for (int i = 0; i < size; ++i) {
      Node node = nodes[i];
      if (node.op == Op::kConstant) {
        to_numbers[count] = values[node.index];
        node.index = count++;
      }
      to_nodes[i] = node;
    }
    return count;
  }

 private:
  static_assert(kMaxNumbers == 64);

  GPSR_INLINE Node new_constant(double number) {
    spoiled |= free_values == 0;
    const int place = lowest_bit(free_values | std::uint64_t{1} << 63U);
    free_values &= free_values - 1;
    values[place] = number;
    return {Op::kConstant, 1, static_cast<std::uint16_t>(place)};
  }

  GPSR_INLINE void release(int first, int end) {
    for (int i = first; i < end; ++i) {
      if (nodes[i].op == Op::kConstant) free_values |= std::uint64_t{1} << nodes[i].index;
    }
  }

  GPSR_INLINE void copy_in(const Node* from, const double* numbers, int count, int to) {
    for (int i = 0; i < count; ++i)
      nodes[to + i] = is_number(from[i].op) ? new_constant(numbers[from[i].index]) : from[i];
  }

  GPSR_INLINE void push_node(Node node) {
    spoiled |= size == kMaxNodes;
    if (!spoiled) nodes[size++] = node;
  }

  GPSR_INLINE void reverse(int first, int last) {
    for (; first < last; ++first, --last) {
      const Node node = nodes[first];
      nodes[first] = nodes[last];
      nodes[last] = node;
    }
  }
};

}  // namespace gpsr
