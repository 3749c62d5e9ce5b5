// Mutations that suit a search with fitted constants. They put a constant where it can help, add a factor or a term,
// or try another curve through a block of inputs, and start each new constant where the result is valid.
#pragma once

#include "operators/crossover.hpp"
#include "operators/initialization.hpp"

namespace gpsr {

/// Each edits a draft that is not spoiled, and spoils it if the grammar lacks a function that the edit needs.
class Growth {
 public:
  enum Kind : std::uint8_t { kWrap, kBend, kReshape, kMultiply, kAdd, kModulate, kSubstitute, kKinds };

  GPSR_INLINE static Kind draw_kind(Random& random) {
    float totals[kKinds] = {2, 2, 4, 4, 3, 2, 1};
    for (int i = 1; i < kKinds; ++i) totals[i] += totals[i - 1];
    return static_cast<Kind>(random.weighted(totals, kKinds));
  }

  /// Whether it reads the donor.
  GPSR_INLINE static bool takes_parts(Kind kind) { return kind == kMultiply || kind == kAdd || kind == kModulate; }

  /// `donor` is another good tree, a source of parts.
  GPSR_INLINE Growth(Draft& draft, const TreeView& donor, const Grammar& grammar, Draft& piece, Random& random)
      : draft_(draft), donor_(donor), grammar_(grammar), piece_(piece), random_(random) {}

  GPSR_OUTLINE void grow(Kind kind) {
    piece_.clear();
    if (kind == kSubstitute) return substitute();
    const int at = random_.chance(kind <= kReshape ? 0.1 : 0.35) ? draft_.root() : random_.below(draft_.size);
    if (kind == kReshape)
      return reshape(random_.chance(0.1) ? at : draw_node(draft_.nodes, draft_.size, false, random_));
    piece_.append(draft_, at);
    if (kind == kWrap) {
      wrap();
    } else if (kind == kBend) {
      bend();
    } else if (kind == kMultiply) {
      multiply();
    } else if (kind == kAdd) {
      add();
    } else {
      modulate();
    }
    draft_.replace(at, piece_);
  }

 private:
  GPSR_INLINE void push(Op op) {
    piece_.spoiled |= !grammar_.has(op);
    piece_.push(op);
  }

  GPSR_INLINE void push(Op op, double constant) {
    piece_.push_constant(constant);
    push(op);
  }

  [[nodiscard]] GPSR_INLINE Extent extent() const { return extent_of(piece_, piece_.root(), grammar_.inputs); }

  /// From zero, as years and wavelengths are.
  GPSR_INLINE static bool is_far(Extent range) { return std::abs(range.centre) > 5 * range.reach; }

  /// Shifts the last subtree, and perhaps turns it over, so that it is positive.
  GPSR_OUTLINE void push_positive_shift(Extent extent) {
    const float distance = extent.reach * (1 + 1.5F * random_.around_one(6));
    if (random_.chance(0.5)) return push(Op::kAdd, distance - extent.centre);
    push_from(Op::kSub, distance + extent.centre);
  }

  /// `constant op X`, where X is the last subtree.
  GPSR_INLINE void push_from(Op op, double constant) {
    piece_.push_constant(constant);
    if (!piece_.spoiled) piece_.swap_last_two();
    push(op);
  }

  /// A scale, a shift or an exponent, mostly one that changes nothing until it is fitted.
  GPSR_INLINE void wrap() {
    const int kind = random_.below(5);
    const bool is_neutral = random_.chance(0.6);
    if (kind < 2) {
      push(Op::kMul, is_neutral ? 1 : random_.sign() * random_.around_one(8));
    } else if (kind < 4) {
      push(Op::kAdd, is_neutral ? 0 : extent().magnitude() * 2 * random_.symmetric());
    } else if (grammar_.has(Op::kPow)) {
      push(Op::kPow, is_neutral ? 1 : 0.5 * (random_.below(13) - 5));
    } else {
      push(grammar_.has(Op::kSquare) && random_.chance(0.6) ? Op::kSquare : Op::kSqrt);
    }
  }

  /// Puts the last subtree through a random function, scaled and shifted to where that function bends.
  GPSR_OUTLINE void bend() {
    const Extent range = extent();
    if (grammar_.unary.count == 0 || random_.chance(0.25)) {
      push_positive_shift(range);
      if (random_.chance(0.5)) push_from(Op::kDiv, 1);
      return;
    }
    const Op op = grammar_.unary.draw(random_);
    const float inside = range.centre + range.reach * random_.symmetric();
    if (is_periodic(op)) {
      // Fitting finds only the nearest of a frequency's many optima, so it is drawn widely.
      const float turn = random_.chance(0.5) ? 2 * random_.around_one(4) : 36 * random_.uniform();
      if (random_.chance(0.75)) push(Op::kMul, turn / range.reach);
      if (random_.chance(0.25)) push(Op::kAdd, 3 * random_.symmetric());
    } else if (op == Op::kSqrt || op == Op::kLog || op == Op::kInv) {
      if (random_.chance(0.6)) push_positive_shift(range);
    } else if (op == Op::kAsin || op == Op::kAcos) {
      if (random_.chance(0.5)) push(Op::kMul, 0.5F / range.magnitude());
    } else if (op == Op::kExp || op == Op::kSinh || op == Op::kCosh || op == Op::kTanh || op == Op::kAtan) {
      if (random_.chance(is_far(range) ? 0.7 : (op == Op::kExp ? 0 : 0.3))) push(Op::kAdd, -inside);
      if (random_.chance(0.85)) push(Op::kMul, random_.sign() * random_.around_one(5) / range.reach);
    } else if (random_.chance(0.5)) {
      push(Op::kAdd, -inside);
    }
    push(op);
  }

  /// A random curve in the last subtree: one bend, or a few on top of each other.
  GPSR_INLINE void curve() {
    if (grammar_.has(Op::kSquare) && random_.chance(0.25)) {
      const Extent range = extent();
      if (random_.chance(is_far(range) ? 0.8 : 0.2)) push(Op::kAdd, range.reach * random_.symmetric() - range.centre);
      push(Op::kSquare);
    }
    bend();
    if (random_.chance(0.3)) bend();
  }

  /// The largest subtree without constants around a random input of the subtree that ends at `root`.
  GPSR_INLINE int draw_block(const Node* nodes, int root) {
    const int first = root + 1 - nodes[root].length;
    int block = first + draw_node(nodes + first, nodes[root].length, true, random_);
    for (int tries = 0; tries < 3 && nodes[block].op != Op::kVariable; ++tries)
      block = first + random_.below(nodes[root].length);
    const int leaf = block;
    int last_constant = first - 1;
    for (int i = first; i <= root; ++i) {
      if (is_number(nodes[i].op)) last_constant = i;
      const int begin = i + 1 - nodes[i].length;
      if (i > leaf && begin <= leaf && begin > last_constant && (i < root || random_.chance(0.5))) block = i;
    }
    return block;
  }

  /// Keeps a block of the subtree at `at`, and draws a new curve in it. A close approximation has usually found the
  /// right block, and only the curve is wrong.
  GPSR_INLINE void reshape(int at) {
    piece_.append(draft_, draw_block(draft_.nodes, at));
    if (random_.chance(0.15)) push_from(Op::kDiv, 1);
    curve();
    draft_.replace(at, piece_);
  }

  GPSR_INLINE void push_input() {
    if (grammar_.variables == 0) return piece_.push_constant(1);
    piece_.push_variable(random_.below(grammar_.variables));
  }

  /// An input, a short product or sum of inputs, or a part of this tree or the donor.
  GPSR_OUTLINE void push_block() {
    const int kind = random_.below(12);
    if (kind == 0) return piece_.append(donor_, random_.below(donor_.size));
    if (kind == 1) return piece_.append(draft_, random_.below(draft_.size));
    if (kind == 2) return piece_.append(donor_, draw_block(donor_.nodes, donor_.size - 1));
    push_input();
    if (kind < 8) return;
    for (int more = grammar_.variables > 1 ? 3 : 0; more > 0 && random_.chance(more == 3 ? 0.9 : 0.3); --more) {
      push_input();
      const int how = random_.below(6);
      push(how < 2 ? Op::kMul : (how < 4 ? Op::kDiv : (how == 4 ? Op::kSub : Op::kAdd)));
    }
    if (grammar_.has(Op::kSquare) && random_.chance(grammar_.variables > 1 ? 0.25 : 0.7)) push(Op::kSquare);
  }

  /// X * B, X / B, or the same with a curve in B.
  GPSR_INLINE void multiply() {
    push_block();
    if (random_.chance(0.4)) curve();
    push(random_.chance(0.6) ? Op::kMul : Op::kDiv);
  }

  /// X + B, X - B, or X + c * B with c near zero.
  GPSR_INLINE void add() {
    const float host = extent().reach;
    push_block();
    if (random_.chance(0.3)) curve();
    if (random_.chance(0.3)) return push(random_.chance(0.5) ? Op::kAdd : Op::kSub);
    push(Op::kMul, 0.02F * random_.sign() * host / extent().reach);
    push(Op::kAdd);
  }

  /// X * (B + c) or X / (B + c), with c so large that X is much as it was.
  GPSR_INLINE void modulate() {
    push_block();
    if (random_.chance(0.3)) curve();
    push(Op::kMul, 0.1F * random_.sign() / extent().magnitude());
    push(Op::kAdd, 1);
    push(random_.chance(0.5) ? Op::kMul : Op::kDiv);
  }

  /// Every use of one input becomes its product, quotient, sum or difference with another.
  GPSR_INLINE void substitute() {
    const Node chosen = draft_.nodes[draw_node(draft_.nodes, draft_.size, true, random_)];
    if (chosen.op != Op::kVariable || grammar_.binary.count == 0) {
      draft_.spoiled = true;
      return;
    }
    piece_.push_variable(chosen.index);
    grammar_.push_leaf(piece_, random_);
    push(grammar_.binary.draw(random_));
    for (int i = draft_.size - 1; i >= 0 && !draft_.spoiled; --i) {
      if (draft_.nodes[i].op == Op::kVariable && draft_.nodes[i].index == chosen.index) draft_.replace(i, piece_);
    }
  }

  Draft& draft_;
  TreeView donor_;
  const Grammar& grammar_;
  Draft& piece_;
  Random& random_;
};

}  // namespace gpsr
