#include "kernels/tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// The length of the subtree that a node `op` at position `i` ends, or 0 if its arguments are not there.
int subtree_length(const std::vector<Node>& nodes, int i, Op op) {
  int length = 1;
  for (int argument = 0; argument < arity(op); ++argument) {
    if (i < length) return 0;
    length += nodes[i - length].length;
  }
  return length;
}

void check_size(std::size_t nodes) {
  if (nodes > kMaxNodes) throw InputError(fmt::format("the tree has more than the limit of {} nodes", kMaxNodes));
}

}  // namespace

void Tree::push(Op op, int index) {
  check_size(nodes.size() + 1);
  const int length = subtree_length(nodes, static_cast<int>(nodes.size()), op);
  if (length == 0) throw InputError(fmt::format("the function {} lacks an argument", info(op).name));
  if (index < 0 || index >= kMaxVariables) {
    throw InputError(fmt::format("the index {} is outside 0 to {}", index, kMaxVariables - 1));
  }
  nodes.push_back({op, static_cast<std::uint8_t>(length), static_cast<std::uint16_t>(index)});
}

int Tree::constant_count() const {
  int count = 0;
  for (const Node node : nodes) {
    if (node.op == Op::kConstant) count = std::max(count, node.index + 1);
  }
  return count;
}

bool Tree::has_plain_constants() const {
  std::uint64_t seen = 0;
  int uses = 0;
  for (const Node node : nodes) {
    if (node.op != Op::kConstant) continue;
    seen |= std::uint64_t{1} << node.index;
    ++uses;
  }
  return uses <= kMaxConstants && seen == (std::uint64_t{1} << uses) - 1;
}

TreeView Tree::view() const {
  return {nodes.data(), numbers.data(), static_cast<int>(nodes.size()), static_cast<int>(numbers.size())};
}

void validate(const Tree& tree, int variables, const OpSet& defined) {
  check_size(tree.nodes.size());
  const int constants = tree.constant_count();
  if (constants > kMaxConstants) {
    throw InputError(fmt::format("the tree has {} constants, and the limit is {}", constants, kMaxConstants));
  }
  const int size = static_cast<int>(tree.nodes.size());
  const int numbers = static_cast<int>(tree.numbers.size());
  if (numbers > kMaxNumbers) {
    throw InputError(fmt::format("the tree has {} numbers, and the limit is {}", numbers, kMaxNumbers));
  }
  for (int i = 0; i < size; ++i) {
    const Node node = tree.nodes[i];
    const bool is_known = node.op < Op::kEnd || (static_cast<int>(node.op) < kOpCount && defined.has(node.op));
    if (!is_known || node.length == 0 || node.length != subtree_length(tree.nodes, i, node.op)) {
      throw InputError(fmt::format("node {} does not end a subtree of the length that it states", i));
    }
    if (node.op == Op::kVariable && node.index >= variables) {
      throw InputError(fmt::format("node {} reads input {}, and the data has {}", i, node.index, variables));
    }
    if (is_number(node.op) && node.index >= numbers) {
      throw InputError(fmt::format("node {} reads number {}, and the tree has {}", i, node.index, numbers));
    }
    if (node.op == Op::kLiteral && node.index < constants) {
      throw InputError(fmt::format("node {} is a literal that is stored among the constants", i));
    }
  }
  if (size == 0 || tree.nodes.back().length != size) throw InputError("the nodes do not form one expression");
}

}  // namespace gpsr
