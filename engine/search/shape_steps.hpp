// The step that steers a search toward its shape constraints. It only samples them; the finish proves them.
#pragma once

#include "engine/knowledge/lines.hpp"
#include "kernels/for_each.hpp"
#include "kernels/scalar_math.hpp"
#include "kernels/tree_batch.hpp"
#include "solver/task.hpp"

namespace gpsr {

/// The shape's lines, on the search's columns, in device memory.
struct ShapeView {
  /// For each line, kPointsOfLine values of each input, and then as many factors from a tree's value to the target's.
  const double* points;
  const std::int8_t* trends;  ///< For each line: 1 if the target must not fall along it, -1 if it must not rise, or 0.
  int lines;
  int inputs;
  Interval range;
  Op inverse_link;   ///< Or a leaf.
  double level;      ///< The factor of every point, if they have one and there is no link. Otherwise zero.
  double null_loss;  ///< About the most that a useful tree has.
};

/// For each tree that has just been scored or fitted. One that breaks a constraint ranks behind all that do not, and
/// the further the more lines it fails on (Deb 2000). One that only lies too high or too low is moved by its offset.
struct CheckShape {
  static constexpr int kGrain = kHeavyStep;
  static constexpr int kDeepest = 16;
  static constexpr double kPenalty = 1e3;
  static constexpr double kRounding = 1e-12;

  ShapeView shape;
  BatchView trees;
  Subset subset;
  Action action;
  const Scaling* scaling;
  Fit* fits;

  GPSR_INLINE void operator()(int tree) const {
    Fit& fit = fits[tree];
    if ((subset.actions != nullptr && subset.actions[tree] != action) || !(fit.loss <= kLargestLoss)) return;
    Interval values{kInfinity, -kInfinity};
    int failed = 0;
    for (int line = 0; line < shape.lines; ++line)
      failed += static_cast<int>(!holds_on(line, trees[tree], fit, values));
    const double below = shape.range.low - values.low;
    const double above = values.high - shape.range.high;
    if (failed == 0 && (below > 0 || above > 0)) {
      const bool may_move = scaling[tree] == Scaling::kScaleAndOffset && shape.level > 0 && below + above <= 0;
      if (may_move) {
        // The residuals had the mean zero, so the loss rises by the square.
        const double shift = (below > 0 ? below : -above) / shape.level;
        fit.offset += shift;
        fit.loss += shift * shift;
      }
      failed = static_cast<int>(!may_move);
    }
    if (failed > 0) fit.loss += kPenalty * shape.null_loss * failed;
  }

 private:
  /// Widens `values` by those on the line.
  GPSR_INLINE bool holds_on(int line, const TreeView& tree, const Fit& fit, Interval& values) const {
    const double* const points = shape.points + line * (shape.inputs + 1) * kPointsOfLine;
    double stack[kDeepest][kPointsOfLine];
    int top = -1;
    for (int i = 0; i < tree.size; ++i) {
      const Node node = tree.nodes[i];
      if (is_leaf(node.op)) {
        if (++top == kDeepest) return true;
        for (int p = 0; p < kPointsOfLine; ++p)
          stack[top][p] = node.op == Op::kVariable ? points[node.index * kPointsOfLine + p] : tree.numbers[node.index];
        continue;
      }
      const double* const b = stack[top];
      if (is_binary(node.op)) --top;
      if ((node.op == Op::kDiv || node.op == Op::kInv) && changes_sign(b)) return false;
      double* const a = stack[top];
      visit_function(node.op, [&]<class Function>(Function) {
        GPSR_SHORT_FOR (int p = 0; p < kPointsOfLine; ++p) a[p] = apply<Function>(a[p], b[p]);
      });
    }
    double last = 0;
    for (int p = 0; p < kPointsOfLine; ++p) {
      double value = fit.scale * stack[0][p] + fit.offset;
      if (shape.inverse_link == Op::kExp) value = apply<functions::Exp>(value, value);
      if (shape.inverse_link == Op::kLogistic) value = apply<functions::Logistic>(value, value);
      value *= points[shape.inputs * kPointsOfLine + p];
      if (value * 0 != 0 || (p > 0 && shape.trends[line] * (last - value) > kRounding * std::abs(value))) return false;
      values = {std::fmin(values.low, value), std::fmax(values.high, value)};
      last = value;
    }
    return true;
  }

  /// A pole between two points may leave them in order.
  GPSR_INLINE static bool changes_sign(const double* divisor) {
    bool changes = false;
    for (int p = 1; p < kPointsOfLine; ++p) changes |= (divisor[p] < 0) != (divisor[0] < 0);
    return changes;
  }
};

}  // namespace gpsr
