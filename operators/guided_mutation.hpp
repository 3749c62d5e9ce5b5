// Guided mutations. They add a constant, a factor, a term or a function, and start each new constant on the scale of
// the values around it, since fitting finds only the nearest optimum.
#pragma once

#include "operators/crossover.hpp"
#include "operators/initialization.hpp"
#include "operators/thresholds.hpp"

namespace gpsr {

/// The chance of each choice, and the size of each draw. A *core* is a subtree without numbers.
namespace guided {

// Where an edit goes: to the root with this chance, and else to any node.
inline constexpr double kRootOfWrap = 0.1;  ///< Also of kApply and kReplace.
inline constexpr double kRootOfJoin = 0.35;
inline constexpr double kReplaceAnywhere = 0.1;  ///< Otherwise kReplace goes to a function.

inline constexpr double kNeutralWrap = 0.6;  ///< The new constant changes nothing until it is fitted.
inline constexpr double kSquareOverRoot = 0.6;
inline constexpr float kScaleRatio = 8;  ///< A ratio r stands for a log-uniform draw from 1/r to r.

// Applying a function.
inline constexpr double kShiftInstead = 0.25;  ///< X + c or 1 / (X + c), in place of a function.
inline constexpr float kShiftMargin = 1.5F;    ///< How far a shift takes X past zero, in half widths,
inline constexpr float kShiftRatio = 6;        ///< and the ratio of that.
inline constexpr double kScaleAngle = 0.75;
inline constexpr float kSlowAngle = 2;  ///< Radians over a half width: half of the draws are about this,
inline constexpr float kSlowAngleRatio = 4;
inline constexpr float kFastestAngle = 36;  ///< and the others are up to this.
inline constexpr double kAddPhase = 0.25;
inline constexpr double kShiftToPositive = 0.6;
inline constexpr float kFarWidths = 5;  ///< X is far from zero, as years are, past so many half widths.
inline constexpr double kCentreFar = 0.7;
inline constexpr double kCentreNear = 0.3;
inline constexpr double kScaleToOne = 0.85;
inline constexpr float kScaleToOneRatio = 5;

// A curve: one function, or a few on top of each other.
inline constexpr double kSquareFirst = 0.25;
inline constexpr double kCentreFarSquare = 0.8;
inline constexpr double kCentreNearSquare = 0.2;
inline constexpr double kSecondFunction = 0.3;
inline constexpr double kInvertCore = 0.15;

// A new part B, and how it joins X.
inline constexpr double kSecondInput = 0.9;
inline constexpr double kFurtherInput = 0.3;
inline constexpr double kSquareInputs = 0.25;
inline constexpr double kSquareOnlyInput = 0.7;
inline constexpr double kCurveInFactor = 0.4;
inline constexpr double kCurveInTerm = 0.3;
inline constexpr double kMultiplyOverDivide = 0.6;
inline constexpr double kBareTerm = 0.3;
inline constexpr float kTermSize = 0.02F;       ///< The width of c B over that of X.
inline constexpr float kModulationSize = 0.1F;  ///< The largest |c B| in 1 + c B.

// Only with a function that has jumps.
inline constexpr double kJumpInstead = 0.2;  ///< In place of any function. Nothing else applies `mod`.
inline constexpr double kRegimeInTerm = 0.4;
inline constexpr double kLevelOnly = 0.5;

}  // namespace guided

/// Each edits a valid tree, and makes it invalid if the grammar lacks a function that the edit needs.
class GuidedMutation {
 public:
  enum Kind : std::uint8_t { kWrap, kApply, kReplace, kMultiply, kAdd, kModulate, kSubstitute, kKinds };

  GPSR_INLINE static Kind draw_kind(Random& random) {
    float totals[kKinds] = {2, 2, 4, 4, 3, 2, 1};  // The kinds' weights, summed up below.
    for (int i = 1; i < kKinds; ++i) totals[i] += totals[i - 1];
    return static_cast<Kind>(random.weighted(totals, kKinds));
  }

  /// Whether it reads the donor.
  GPSR_INLINE static bool takes_parts(Kind kind) { return kind == kMultiply || kind == kAdd || kind == kModulate; }

  /// `donor` is another good tree, a source of parts.
  GPSR_INLINE GuidedMutation(TreeBuilder& tree, const TreeView& donor, const Grammar& grammar, TreeBuilder& piece,
                             Random& random)
      : tree_(tree), donor_(donor), grammar_(grammar), piece_(piece), random_(random) {}

  GPSR_OUTLINE void apply(Kind kind) {
    piece_.clear();
    if (thresholds::moves_instead(tree_, grammar_, piece_, random_)) return;
    if (kind == kSubstitute) return substitute();
    const int at = random_.chance(kind <= kReplace ? guided::kRootOfWrap : guided::kRootOfJoin)
                       ? tree_.root()
                       : random_.below(tree_.size);
    if (kind == kReplace)
      return replace_curve(
          random_.chance(guided::kReplaceAnywhere) ? at : draw_node(tree_.nodes, tree_.size, false, random_));
    piece_.append(tree_, at);
    if (kind == kWrap) {
      wrap();
    } else if (kind == kApply) {
      apply_function();
    } else if (kind == kMultiply) {
      multiply();
    } else if (kind == kAdd) {
      add();
    } else {
      modulate();
    }
    tree_.replace(at, piece_);
  }

  /// Puts the whole tree through a random curve.
  GPSR_INLINE void apply_curve() {
    piece_.clear();
    piece_.append(tree_, tree_.root());
    curve();
    tree_.replace(tree_.root(), piece_);
  }

 private:
  GPSR_INLINE void push(Op op) {
    piece_.is_invalid |= !grammar_.has(op);
    piece_.push(op);
  }

  GPSR_INLINE void push(Op op, double constant) {
    piece_.push_constant(constant);
    push(op);
  }

  [[nodiscard]] GPSR_INLINE ValueRange piece_range() const { return range_of(piece_, piece_.root(), grammar_.inputs); }

  GPSR_INLINE static bool is_far(ValueRange range) {
    return std::abs(range.centre) > guided::kFarWidths * range.half_width;
  }

  /// Shifts the last subtree, and perhaps turns it over, so that it is positive.
  GPSR_OUTLINE void push_positive_shift(ValueRange range) {
    const float distance = range.half_width * (1 + guided::kShiftMargin * random_.around_one(guided::kShiftRatio));
    if (random_.chance(0.5)) return push(Op::kAdd, distance - range.centre);
    push_from(Op::kSub, distance + range.centre);
  }

  /// `constant op X`, where X is the last subtree.
  GPSR_INLINE void push_from(Op op, double constant) {
    piece_.push_constant(constant);
    if (!piece_.is_invalid) piece_.swap_last_two();
    push(op);
  }

  /// X * c, X + c or X ** c, in the proportions 2 : 2 : 1. An exponent is a half from -2.5 to 3.5.
  GPSR_INLINE void wrap() {
    const int kind = random_.below(5);
    const bool is_neutral = random_.chance(guided::kNeutralWrap);
    if (kind < 2) {
      push(Op::kMul, is_neutral ? 1 : random_.sign() * random_.around_one(guided::kScaleRatio));
    } else if (kind < 4) {
      push(Op::kAdd, is_neutral ? 0 : piece_range().magnitude() * 2 * random_.symmetric());
    } else if (grammar_.has(Op::kPow)) {
      push(Op::kPow, is_neutral ? 1 : 0.5 * (random_.below(13) - 5));
    } else {
      push(grammar_.has(Op::kSquare) && random_.chance(guided::kSquareOverRoot) ? Op::kSquare : Op::kSqrt);
    }
  }

  /// Puts the last subtree through a random function, scaled and shifted to where that function is valid and not flat.
  GPSR_OUTLINE void apply_function() {
    if (grammar_.has_jumps && random_.chance(guided::kJumpInstead)) return apply_jump();
    const ValueRange range = piece_range();
    if (grammar_.unary.count == 0 || random_.chance(guided::kShiftInstead)) {
      push_positive_shift(range);
      if (random_.chance(0.5)) push_from(Op::kDiv, 1);
      return;
    }
    const Op op = grammar_.unary.draw(random_);
    if (has_jumps(op)) return thresholds::push_jump(piece_, op, grammar_, random_);
    const float inside = range.centre + range.half_width * random_.symmetric();
    const Argument argument = grammar_.arguments[static_cast<int>(op)];
    if (argument == Argument::kAngle) {
      // A frequency has many local optima, so it is drawn widely.
      const float angle = random_.chance(0.5) ? guided::kSlowAngle * random_.around_one(guided::kSlowAngleRatio)
                                              : guided::kFastestAngle * random_.uniform();
      if (random_.chance(guided::kScaleAngle)) push(Op::kMul, angle / range.half_width);
      if (random_.chance(guided::kAddPhase)) push(Op::kAdd, 3 * random_.symmetric());
    } else if (argument == Argument::kPositive) {
      if (random_.chance(guided::kShiftToPositive)) push_positive_shift(range);
    } else if (argument == Argument::kBounded) {
      if (random_.chance(0.5)) push(Op::kMul, 0.5F / range.magnitude());
    } else if (argument == Argument::kNearOne) {
      // A shift inside exp is only a scale outside it.
      const double near_chance = op == Op::kExp ? 0 : guided::kCentreNear;
      if (random_.chance(is_far(range) ? guided::kCentreFar : near_chance)) push(Op::kAdd, -inside);
      if (random_.chance(guided::kScaleToOne)) {
        push(Op::kMul, random_.sign() * random_.around_one(guided::kScaleToOneRatio) / range.half_width);
      }
    } else if (random_.chance(0.5)) {
      push(Op::kAdd, -inside);
    }
    push(op);
  }

  GPSR_INLINE void apply_jump() {
    thresholds::push_jump(piece_, thresholds::draw_jump(grammar_, random_), grammar_, random_);
  }

  /// Puts the last subtree through a random curve.
  GPSR_INLINE void curve() {
    if (grammar_.has(Op::kSquare) && random_.chance(guided::kSquareFirst)) {
      const ValueRange range = piece_range();
      if (random_.chance(is_far(range) ? guided::kCentreFarSquare : guided::kCentreNearSquare))
        push(Op::kAdd, range.half_width * random_.symmetric() - range.centre);
      push(Op::kSquare);
    }
    apply_function();
    if (random_.chance(guided::kSecondFunction)) apply_function();
  }

  /// The largest core around a random input of the subtree that ends at `root`.
  GPSR_INLINE int draw_core(const Node* nodes, int root) {
    const int first = root + 1 - nodes[root].length;
    int core = first + draw_node(nodes + first, nodes[root].length, true, random_);
    for (int tries = 0; tries < 3 && nodes[core].op != Op::kVariable; ++tries)
      core = first + random_.below(nodes[root].length);
    const int leaf = core;
    int last_constant = first - 1;
    for (int i = first; i <= root; ++i) {
      if (is_number(nodes[i].op)) last_constant = i;
      const int begin = i + 1 - nodes[i].length;
      if (i > leaf && begin <= leaf && begin > last_constant && (i < root || random_.chance(0.5))) core = i;
    }
    return core;
  }

  /// Keeps a core of the subtree at `at`, and draws a new curve in it. A close approximation has usually found the
  /// right core, and only the curve is wrong.
  GPSR_INLINE void replace_curve(int at) {
    piece_.append(tree_, draw_core(tree_.nodes, at));
    if (random_.chance(guided::kInvertCore)) push_from(Op::kDiv, 1);
    curve();
    tree_.replace(at, piece_);
  }

  GPSR_INLINE void push_input() {
    if (grammar_.variables == 0) return piece_.push_constant(1);
    piece_.push_variable(random_.below(grammar_.variables));
  }

  /// Of 12 draws, three are parts of this tree or the donor, five an input, and four a short product or sum of inputs.
  GPSR_OUTLINE void push_part() {
    const int kind = random_.below(12);
    if (kind == 0) return piece_.append(donor_, random_.below(donor_.size), Source::kDonor);
    if (kind == 1) return piece_.append(tree_, random_.below(tree_.size));
    if (kind == 2) return piece_.append(donor_, draw_core(donor_.nodes, donor_.size - 1), Source::kDonor);
    push_input();
    if (kind < 8) return;
    for (int more = grammar_.variables > 1 ? 3 : 0;
         more > 0 && random_.chance(more == 3 ? guided::kSecondInput : guided::kFurtherInput); --more) {
      push_input();
      const int how = random_.below(6);
      push(how < 2 ? Op::kMul : (how < 4 ? Op::kDiv : (how == 4 ? Op::kSub : Op::kAdd)));
    }
    if (grammar_.has(Op::kSquare) &&
        random_.chance(grammar_.variables > 1 ? guided::kSquareInputs : guided::kSquareOnlyInput))
      push(Op::kSquare);
  }

  /// X * B, X / B, or the same with a curve in B.
  GPSR_INLINE void multiply() {
    push_part();
    if (random_.chance(guided::kCurveInFactor)) curve();
    push(random_.chance(guided::kMultiplyOverDivide) ? Op::kMul : Op::kDiv);
  }

  /// X + B, X - B, or X + c * B with c near zero.
  GPSR_INLINE void add() {
    const float host = piece_range().half_width;
    if (grammar_.has_jumps && random_.chance(guided::kRegimeInTerm)) return add_regime(host);
    push_part();
    if (random_.chance(guided::kCurveInTerm)) curve();
    if (random_.chance(guided::kBareTerm)) return push(random_.chance(0.5) ? Op::kAdd : Op::kSub);
    push(Op::kMul, guided::kTermSize * random_.sign() * host / piece_range().half_width);
    push(Op::kAdd);
  }

  /// X + c J or X + (c B + d) J, where J has a jump in an input, and c and d are near zero.
  GPSR_INLINE void add_regime(float host) {
    const float size = guided::kTermSize * random_.sign() * host;
    if (random_.chance(guided::kLevelOnly)) {
      piece_.push_constant(size);
    } else {
      push_part();
      push(Op::kMul, size / piece_range().half_width);
      push(Op::kAdd, size);
    }
    push_input();
    apply_jump();
    push(Op::kMul);
    push(Op::kAdd);
  }

  /// X * (1 + c B) or X / (1 + c B), with c so small that X is much as it was.
  GPSR_INLINE void modulate() {
    push_part();
    if (random_.chance(guided::kCurveInTerm)) curve();
    push(Op::kMul, guided::kModulationSize * random_.sign() / piece_range().magnitude());
    push(Op::kAdd, 1);
    push(random_.chance(0.5) ? Op::kMul : Op::kDiv);
  }

  /// Every use of one input becomes its product, quotient, sum or difference with another.
  GPSR_INLINE void substitute() {
    const Node chosen = tree_.nodes[draw_node(tree_.nodes, tree_.size, true, random_)];
    if (chosen.op != Op::kVariable || grammar_.binary.count == 0) {
      tree_.is_invalid = true;
      return;
    }
    piece_.push_variable(chosen.index);
    grammar_.push_leaf(piece_, random_);
    push(grammar_.binary.draw(random_));
    for (int i = tree_.size - 1; i >= 0 && !tree_.is_invalid; --i) {
      if (tree_.nodes[i].op == Op::kVariable && tree_.nodes[i].index == chosen.index) tree_.replace(i, piece_);
    }
  }

  TreeBuilder& tree_;
  TreeView donor_;
  const Grammar& grammar_;
  TreeBuilder& piece_;
  Random& random_;
};

}  // namespace gpsr
