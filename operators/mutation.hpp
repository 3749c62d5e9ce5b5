// The classic mutations. Each edits a draft that is not spoiled; the caller tests the result against the limits.
#pragma once

#include "operators/crossover.hpp"
#include "operators/initialization.hpp"

namespace gpsr {
namespace mutations {

/// A subtree gives way to a random one.
GPSR_FN void subtree(Draft& draft, const Grammar& grammar, int depth, Draft& piece, Random& random) {
  const int at = random.below(draft.size);
  const double leaf_probability = grammar.leaves.leaf_probability;
  const int room = grammar.limits.size - draft.size + draft.nodes[at].length;
  push_random_tree(piece, grammar, random.chance(leaf_probability) ? 1 : depth, room, leaf_probability, random);
  draft.replace(at, piece);
}

/// One node becomes another of its arity.
GPSR_FN void point(Draft& draft, const Grammar& grammar, Draft& piece, Random& random) {
  const int at = random.below(draft.size);
  Op& op = draft.nodes[at].op;
  if (is_leaf(op)) {
    grammar.push_leaf(piece, random);
    draft.replace(at, piece);
  } else {
    const FunctionSet& set = is_binary(op) ? grammar.binary : grammar.unary;
    if (set.count > 0) op = set.draw(random);
  }
}

/// A subtree gives way to one of its own subtrees.
GPSR_FN void hoist(Draft& draft, Draft& piece, Random& random) {
  const int at = draw_node(draft.nodes, draft.size, false, random);
  piece.append(draft, draft.first_of(at) + random.below(draft.nodes[at].length - 1));
  draft.replace(at, piece);
}

/// A new function goes above a subtree, with a leaf for its other argument.
GPSR_FN void insert(Draft& draft, const Grammar& grammar, Draft& piece, Random& random) {
  const int at = random.below(draft.size);
  const Op op = grammar.draw_function(random);
  const bool leaf_first = is_binary(op) && random.chance(0.5);
  if (leaf_first) grammar.push_leaf(piece, random);
  piece.append(draft, at);
  if (is_binary(op) && !leaf_first) grammar.push_leaf(piece, random);
  piece.push(op);
  draft.replace(at, piece);
}

/// A function gives way to one of its arguments.
GPSR_FN void remove(Draft& draft, Draft& piece, Random& random) {
  if (draft.size == 1) return;
  const int at = draw_node(draft.nodes, draft.size, false, random);
  piece.append(draft, is_binary(draft.nodes[at].op) && random.chance(0.5) ? left_child(draft.nodes, at) : at - 1);
  draft.replace(at, piece);
}

/// One constant is nudged, rescaled or drawn anew.
GPSR_FN void constant(Draft& draft, const Grammar& grammar, Random& random) {
  int skip = random.below(draft.constant_count());
  for (int i = 0; i < draft.size; ++i) {
    if (draft.nodes[i].op != Op::kConstant || skip-- != 0) continue;
    const int kind = random.below(3);
    if (kind == 0 || draft.value(i) == 0) {
      draft.value(i) = grammar.draw_constant(random);
    } else {
      draft.value(i) *= random.around_one(kind == 1 ? 1.2F : 4.0F);
    }
  }
}

}  // namespace mutations

/// `piece` is scratch.
GPSR_FN void mutate(Draft& draft, Mutation kind, const Grammar& grammar, int depth, Draft& piece, Random& random) {
  piece.clear();
  switch (kind) {
    case Mutation::kSubtree:
      return mutations::subtree(draft, grammar, depth, piece, random);
    case Mutation::kPoint:
      return mutations::point(draft, grammar, piece, random);
    case Mutation::kHoist:
      return mutations::hoist(draft, piece, random);
    case Mutation::kInsert:
      return mutations::insert(draft, grammar, piece, random);
    case Mutation::kDelete:
      return mutations::remove(draft, piece, random);
    default:
      return mutations::constant(draft, grammar, random);
  }
}

}  // namespace gpsr
