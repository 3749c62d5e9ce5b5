// How a tree is encoded: its nodes in postfix order, and its numbers in a vector beside them.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/functions.hpp"

namespace gpsr {

inline constexpr int kMaxNodes = 128;
inline constexpr int kMaxConstants = 32;
/// Constants and literals together. It is the most leaves that kMaxNodes allows, and so also the deepest stack.
inline constexpr int kMaxNumbers = 64;
inline constexpr int kMaxVariables = 32000;

/// A function's last argument ends at the node before it, and a first of two just before that subtree.
struct alignas(4) Node {
  Op op;
  std::uint8_t length;  ///< Nodes in the subtree that ends here.
  std::uint16_t index;  ///< A variable's column, or a number's place in the tree's vector. Zero for a function.

  friend bool operator==(const Node&, const Node&) = default;
};

/// A tree in someone else's memory, on the host or the device.
struct TreeView {
  const Node* nodes;
  const double* numbers;
  int size;
  int number_count;
};

/// The node at which the first argument of the binary function at `i` ends.
GPSR_INLINE int left_child(const Node* nodes, int i) { return i - 1 - nodes[i - 1].length; }

/// A tree on the host. `numbers` holds the constants first and then the literals. Several nodes may share a number.
struct Tree {
  std::vector<Node> nodes;
  std::vector<double> numbers;

  /// Appends a node in postfix order. Throws InputError if a function lacks arguments or the tree passes kMaxNodes.
  void push(Op op, int index = 0);

  [[nodiscard]] int constant_count() const;
  /// Whether each constant is read by exactly one node.
  [[nodiscard]] bool has_plain_constants() const;
  [[nodiscard]] TreeView view() const;

  friend bool operator==(const Tree&, const Tree&) = default;
};

/// Throws InputError, naming the cause, unless `tree` is one whole expression within the limits above that reads
/// no column past `variables`, and calls no defined function but those in `defined`.
void validate(const Tree& tree, int variables, const OpSet& defined = {});

}  // namespace gpsr
