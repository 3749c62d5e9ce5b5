// The classic mutations. Each edits a valid tree; the caller tests the result against the limits.
#pragma once

#include "operators/crossover.hpp"
#include "operators/initialization.hpp"
#include "operators/thresholds.hpp"

namespace gpsr {
namespace mutations {

/// A subtree gives way to a random one.
GPSR_FN void subtree(TreeBuilder& tree, const Grammar& grammar, int depth, TreeBuilder& piece, Random& random) {
  const int at = random.below(tree.size);
  const double leaf_probability = grammar.leaves.leaf_probability;
  const int room = grammar.limits.size - tree.size + tree.nodes[at].length;
  push_random_tree(piece, grammar, random.chance(leaf_probability) ? 1 : depth, room, leaf_probability, random);
  tree.replace(at, piece);
}

/// One node becomes another of its arity.
GPSR_FN void point(TreeBuilder& tree, const Grammar& grammar, TreeBuilder& piece, Random& random) {
  const int at = random.below(tree.size);
  Op& op = tree.nodes[at].op;
  if (is_leaf(op)) {
    grammar.push_leaf(piece, random);
    tree.replace(at, piece);
  } else {
    const WeightedFunctions& set = is_binary(op) ? grammar.binary : grammar.unary;
    if (set.count > 0) op = set.draw(random);
  }
}

/// A subtree gives way to one of its own subtrees.
GPSR_FN void hoist(TreeBuilder& tree, TreeBuilder& piece, Random& random) {
  const int at = draw_node(tree.nodes, tree.size, false, random);
  piece.append(tree, tree.first_of(at) + random.below(tree.nodes[at].length - 1));
  tree.replace(at, piece);
}

/// A new function goes above a subtree, with a leaf for its other argument.
GPSR_FN void insert(TreeBuilder& tree, const Grammar& grammar, TreeBuilder& piece, Random& random) {
  const int at = random.below(tree.size);
  const Op op = grammar.draw_function(random);
  const bool leaf_first = is_binary(op) && random.chance(0.5);
  if (leaf_first) grammar.push_leaf(piece, random);
  piece.append(tree, at);
  if (is_binary(op) && !leaf_first) grammar.push_leaf(piece, random);
  piece.push(op);
  tree.replace(at, piece);
}

/// A function gives way to one of its arguments.
GPSR_FN void remove(TreeBuilder& tree, TreeBuilder& piece, Random& random) {
  if (tree.size == 1) return;
  const int at = draw_node(tree.nodes, tree.size, false, random);
  piece.append(tree, is_binary(tree.nodes[at].op) && random.chance(0.5) ? left_child(tree.nodes, at) : at - 1);
  tree.replace(at, piece);
}

/// One constant is drawn anew, nudged or rescaled, with equal chances. A literal never is.
GPSR_FN void constant(TreeBuilder& tree, const Grammar& grammar, Random& random) {
  constexpr float kNudge = 1.2F;  // The most that it is multiplied or divided by.
  constexpr float kRescale = 4;
  int constants = 0;
  for (int i = 0; i < tree.size; ++i) constants += static_cast<int>(tree.nodes[i].op == Op::kConstant);
  int skip = random.below(constants);
  for (int i = 0; i < tree.size; ++i) {
    if (tree.nodes[i].op != Op::kConstant || skip-- != 0) continue;
    const int kind = random.below(3);
    const bool is_new = kind == 0 || tree.value(i) == 0;
    tree.set_constant(
        i, is_new ? grammar.draw_constant(random) : tree.value(i) * random.around_one(kind == 1 ? kNudge : kRescale));
  }
}

}  // namespace mutations

/// `piece` is scratch.
GPSR_FN void mutate(TreeBuilder& tree, Mutation kind, const Grammar& grammar, int depth, TreeBuilder& piece,
                    Random& random) {
  piece.clear();
  if (thresholds::moves_instead(tree, grammar, piece, random)) return;
  switch (kind) {
    case Mutation::kSubtree:
      return mutations::subtree(tree, grammar, depth, piece, random);
    case Mutation::kPoint:
      return mutations::point(tree, grammar, piece, random);
    case Mutation::kHoist:
      return mutations::hoist(tree, piece, random);
    case Mutation::kInsert:
      return mutations::insert(tree, grammar, piece, random);
    case Mutation::kDelete:
      return mutations::remove(tree, piece, random);
    default:
      return mutations::constant(tree, grammar, random);
  }
}

}  // namespace gpsr
