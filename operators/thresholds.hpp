// Thresholds: the constants that place the jumps of `step`, `sign`, `floor` and `mod`. No gradient moves a jump, so
// variation must start each among the rows, and carry it from there.
#pragma once

#include "operators/grammar.hpp"

namespace gpsr {

/// A scalar, since device code may not read a member of a constexpr struct at run time.
template <class Function>
inline constexpr bool kHasJumps = Function::kInfo.has_jumps;
#define GPSR_HAS_JUMPS(name) || (kHasJumps<functions::name> && op == Op::k##name)
GPSR_INLINE constexpr bool has_jumps(Op op) { return false GPSR_FUNCTIONS(GPSR_HAS_JUMPS); }  // NOLINT
#undef GPSR_HAS_JUMPS

namespace thresholds {

inline constexpr double kMoveInstead = 0.3;  ///< Of all mutations of a tree that has a jump.
// A move is log-uniform from 1e-4 to 1 times its scale: the best place may be across the data, or one row away.
inline constexpr float kTypicalMove = 1e-2F;
inline constexpr float kMoveRatio = 100;
inline constexpr double kKeepPivot = 0.7;
inline constexpr double kShiftStep = 0.9;  ///< Otherwise a new step is at zero.
// A new floor or mod has from 1.5 to 96 periods across its argument's range, log-uniformly.
inline constexpr float kTypicalPeriods = 12;
inline constexpr float kPeriodsRatio = 8;
inline constexpr double kShiftPeriodic = 0.6;

/// Adds `number` to the last subtree, by `+` or `-`. A grammar with neither leaves it as it is.
GPSR_INLINE void push_shift(TreeBuilder& piece, const Grammar& grammar, double number) {
  if (grammar.has(Op::kAdd)) return piece.push_with_constant(Op::kAdd, number);
  if (grammar.has(Op::kSub)) piece.push_with_constant(Op::kSub, -number);
}

/// The same for a factor.
GPSR_INLINE void push_scale(TreeBuilder& piece, const Grammar& grammar, double number) {
  if (grammar.has(Op::kMul)) return piece.push_with_constant(Op::kMul, number);
  if (grammar.has(Op::kDiv)) piece.push_with_constant(Op::kDiv, 1 / number);
}

/// One of the grammar's functions with jumps. It must have one.
GPSR_OUTLINE inline Op draw_jump(const Grammar& grammar, Random& random) {
  Op chosen = Op::kStep;
  for (int i = kFirstFunction, seen = 0; i < static_cast<int>(Op::kEnd); ++i) {
    const auto op = static_cast<Op>(i);
    if (has_jumps(op) && grammar.has(op) && random.below(++seen) == 0) chosen = op;
  }
  return chosen;
}

/// Puts the last subtree through `op`, so that its jumps lie among the rows.
GPSR_OUTLINE inline void push_jump(TreeBuilder& piece, Op op, const Grammar& grammar, Random& random) {
  const ValueRange range = range_of(piece, piece.root(), grammar.inputs);
  if (op != Op::kFloor && op != Op::kMod) {
    if (random.chance(kShiftStep)) push_shift(piece, grammar, range.half_width * random.symmetric() - range.centre);
    return piece.push(op);
  }
  const float period = 2 * range.half_width / (kTypicalPeriods * random.around_one(kPeriodsRatio));
  if (op == Op::kFloor) push_scale(piece, grammar, 1 / period);
  if (random.chance(kShiftPeriodic)) push_shift(piece, grammar, random.uniform() * (op == Op::kFloor ? 1 : period));
  if (op == Op::kMod) piece.push_constant(period);
  piece.push(op);
}

/// One of the nodes from `first` to `last` whose Op passes the test, or -1.
template <class Test>
GPSR_INLINE int draw_where(const TreeBuilder& tree, int first, int last, Random& random, const Test& passes) {
  int chosen = -1;
  for (int i = first, seen = 0; i <= last; ++i) {
    if (passes(tree.nodes[i].op) && random.below(++seen) == 0) chosen = i;
  }
  return chosen;
}

/// Node `i` must not be the root.
GPSR_INLINE int parent_of(const TreeBuilder& tree, int i) {
  int parent = i + 1;
  while (tree.first_of(parent) > i) ++parent;
  return parent;
}

GPSR_INLINE bool is_plus_constant(const TreeBuilder& tree, int i) {
  return tree.nodes[i].op == Op::kAdd && tree.is_plain_constant(i - 1);
}

/// Before the c at node `at` of X*c + d or (X + d)*c grows by `ratio`, sets d so that the value stays the same at some
/// X among the rows. A change of c alone would move every jump the same way, and so spoil those that were right.
GPSR_INLINE void keep_pivot(TreeBuilder& tree, int at, double ratio, const Grammar& grammar, Random& random) {
  const ValueRange range = range_of(tree, at - 1, grammar.inputs);
  const double pivot = range.centre + range.half_width * random.symmetric();
  if (at + 3 < tree.size && is_plus_constant(tree, at + 3)) {
    tree.value(at + 2) -= pivot * tree.value(at) * (ratio - 1);
  } else if (is_plus_constant(tree, at - 1)) {
    tree.value(at - 2) += pivot * (1 / ratio - 1);
  }
}

/// Moves the constant at node `at` by about `size`: a term in widths of what it is added to, and any other relatively.
GPSR_INLINE void move_constant(TreeBuilder& tree, int at, float size, const Grammar& grammar, Random& random) {
  const int parent = parent_of(tree, at);
  const Op op = tree.nodes[parent].op;
  if (op == Op::kAdd || op == Op::kSub) {
    const int other = at == parent - 1 ? left_child(tree.nodes, parent) : parent - 1;
    return tree.set_constant(at, tree.value(at) + size * range_of(tree, other, grammar.inputs).half_width);
  }
  const double ratio = std::exp(size);
  if (op == Op::kMul && at == parent - 1 && random.chance(kKeepPivot)) keep_pivot(tree, at, ratio, grammar, random);
  tree.set_constant(at, tree.value(at) * ratio);
}

/// Moves the jumps of the function at node `jump`, by one of its constants or else by a new one. `piece` is empty.
GPSR_OUTLINE inline void move(TreeBuilder& tree, int jump, const Grammar& grammar, TreeBuilder& piece, Random& random) {
  const float size = random.sign() * kTypicalMove * random.around_one(kMoveRatio);
  const int at = draw_where(tree, tree.first_of(jump), jump, random, [](Op op) { return op == Op::kConstant; });
  if (at >= 0) return move_constant(tree, at, size, grammar, random);
  piece.append(tree, jump - 1);
  push_shift(piece, grammar, size * range_of(tree, jump - 1, grammar.inputs).half_width);
  tree.replace(jump - 1, piece);
}

/// Sometimes moves a jump in place of another mutation, and returns whether it did. It draws no random number unless
/// the grammar has a function with jumps. `piece` is empty, and stays so if nothing moves.
GPSR_INLINE bool moves_instead(TreeBuilder& tree, const Grammar& grammar, TreeBuilder& piece, Random& random) {
  if (!grammar.has_jumps || !random.chance(kMoveInstead)) return false;
  const int jump = draw_where(tree, 0, tree.root(), random, [](Op op) { return has_jumps(op); });
  if (jump >= 0) move(tree, jump, grammar, piece, random);
  return jump >= 0;
}

}  // namespace thresholds
}  // namespace gpsr
