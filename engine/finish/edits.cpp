#include "engine/finish/edits.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/data/statistics.hpp"
#include "engine/fit/sensitivity.hpp"

namespace gpsr {
namespace {

constexpr double kTwinTolerance = 0.2;  ///< Two constants that are relatively so close are tried as one.

bool is_sum(Op op) { return op == Op::kAdd || op == Op::kSub; }

class Proposer {
 public:
  Proposer(const Expression& expression, const FormulaFitter& fitter)
      : expression_(expression),
        sensitivity_(expression, fitter),
        parents_(expression.size(), -1),
        scratch_(fitter.few_rows().rows()) {
    for (int i = 1; i < expression.size(); ++i) {
      if (!is_leaf(expression[i].op)) parents_[i - 1] = parents_[expression.first_argument(i)] = i;
    }
  }

  std::vector<Edit> run(bool may_scale_root) && {
    for (int i = 0; i < expression_.size(); ++i) {
      if (expression_[i].op == Op::kConstant) try_values(i);
      if (is_number(expression_[i].op)) continue;
      if (!is_leaf(expression_[i].op)) try_arguments(i);
      if (expression_[i].op == Op::kStep || expression_[i].op == Op::kFloor) try_mirror(i);
      if (is_sum(expression_[i].op)) try_one_floor(i);
      try_regressions(i, may_scale_root || parents_[i] >= 0);
    }
    return std::move(edits_);
  }

 private:
  [[nodiscard]] Op op_above(int node, int levels = 1) const {
    for (; levels > 0 && node >= 0; --levels) node = parents_[node];
    return node < 0 ? Op::kEnd : expression_[node].op;
  }

  void offer(int node, Expression replacement, int saved, double rise) {
    if (std::isfinite(rise)) edits_.push_back({node, std::move(replacement), saved, rise});
  }

  void try_number(int node, double value, int saved) {
    std::ranges::fill(scratch_, value);
    offer(node, Expression::constant(value), saved, sensitivity_.rise(node, scratch_));
  }

  /// `scale * inner + offset` in place of `node`.
  void try_line(int node, int inner, double scale, double offset, int saved) {
    const std::span<const double> values = sensitivity_.linear().values(inner);
    for (std::size_t row = 0; row < scratch_.size(); ++row) scratch_[row] = scale * values[row] + offset;
    Expression line = expression_.subtree(inner);
    if (scale != 1) line = std::move(line) * Expression::constant(scale);
    if (offset != 0) line = std::move(line) + Expression::constant(offset);
    offer(node, std::move(line), saved, sensitivity_.rise(node, scratch_, inner));
  }

  /// The values 0 and 1 are left to `try_arguments`.
  void try_values(int node) {
    const double value = expression_[node].value;
    const Op parent = op_above(node);
    if (expression_.is_exponent(node)) {
      const double whole = std::rint(value);
      if (whole != value) try_number(node, whole, 1);
      if (std::abs(value - 0.5) < 0.25 || std::abs(value + 0.5) < 0.25) try_number(node, std::copysign(0.5, value), 1);
      return;
    }
    if (parent == Op::kMul && value < 0) try_number(node, -1, 1);
    const Op outer = op_above(node, 2);
    if (is_sum(parent) && outer != Op::kEnd && info(outer).period > 0) {
      const double quarters = std::rint(value / (std::numbers::pi / 2));
      if (quarters != 0) try_number(node, quarters * std::numbers::pi / 2, 2);
    }
    // Two equal constants may cancel, or move in front of a bracket.
    double twin = 0;
    for (int i = 0; i < node; ++i) {
      const double other = std::copysign(expression_[i].value, value);
      if (expression_[i].op == Op::kConstant && std::abs(other - value) < std::abs(twin - value)) twin = other;
    }
    if (twin != value && std::abs(twin - value) < kTwinTolerance * std::abs(value)) try_number(node, twin, 1);
  }

  void try_arguments(int node) {
    const Op op = expression_[node].op;
    const auto keep = [&](int argument, double sign) {
      if (is_number(expression_[argument].op)) return;
      try_line(node, argument, sign, 0, expression_[node].length - expression_[argument].length);
    };
    if (is_binary(op)) keep(expression_.first_argument(node), 1);
    if (op != Op::kDiv && op != Op::kPow && op != Op::kNeg) keep(node - 1, op == Op::kSub ? -1 : 1);
  }

  /// Off the jumps, step(u) is 1 - step(-u) and floor(u) is -1 - floor(-u). That number may cancel another.
  void try_mirror(int node) {
    const Op op = expression_[node].op;
    const Expression mirrored = Expression::call(op, Expression::call(Op::kNeg, expression_.subtree(node - 1)));
    offer(node, Expression::constant(op == Op::kStep ? 1 : -1) - mirrored, 2, 0);
  }

  /// On whole numbers, floor(8*n/7) - n is floor(n/7), and two floors may add up to one.
  void try_one_floor(int node) {
    constexpr int kNodesOfFloor = 6;
    const Expression sum = expression_.subtree(node);
    if (std::ranges::count(sum.nodes(), Op::kFloor, &Expression::Node::op) == 0) return;
    const auto leaf = std::ranges::find(sum.nodes(), Op::kVariable, &Expression::Node::op);
    if (leaf == sum.nodes().end() || sum.size() <= kNodesOfFloor) return;
    const int input = node + 1 - static_cast<int>(sum.nodes().end() - leaf);
    const std::span<const double> x = sensitivity_.linear().values(input);
    const std::span<const double> y = sensitivity_.linear().values(node);
    const std::vector<double> shares(x.size(), 1 / static_cast<double>(x.size()));
    const double x_mean = dot(shares, x);
    for (std::size_t row = 0; row < x.size(); ++row) scratch_[row] = x[row] - x_mean;
    const double slope = dot(scratch_, y) / dot(scratch_, scratch_);
    const double level = dot(shares, y) - slope * x_mean;
    // A floor stays within a half of its straight line.
    constexpr double kFarthest = 0.6;
    for (std::size_t row = 0; row < x.size(); ++row) {
      if (!(std::abs(slope * x[row] + level - y[row]) < kFarthest)) return;
    }
    const Expression line =
        Expression::constant(slope) * expression_.subtree(input) + Expression::constant(level + 0.5);
    offer(node, Expression::call(Op::kFloor, line), sum.size() - kNodesOfFloor, 0);
  }

  /// The node's mean, and the straight line in one of its descendants that follows it best.
  void try_regressions(int node, bool may_scale) {
    std::vector<double> weights = sensitivity_.linear().derivatives(node);
    double largest = 0;
    for (const double weight : weights) largest = std::max(largest, std::abs(weight));
    for (double& weight : weights) weight = largest > 0 ? (weight / largest) * (weight / largest) : 1;
    double total = 0;
    for (const double weight : weights) total += weight;

    const std::span<const double> values = sensitivity_.linear().values(node);
    const double mean = dot(weights, values) / total;
    const int length = expression_[node].length;
    // A number beside another one merges with it.
    const bool merges = is_sum(op_above(node)) || op_above(node) == Op::kMul || op_above(node) == Op::kDiv;
    try_number(node, mean, length - 1 + (merges ? 2 : 0));
    if (!may_scale || length < 3) return;

    std::vector<double> centred(values.size());
    for (std::size_t row = 0; row < values.size(); ++row) centred[row] = weights[row] * (values[row] - mean);
    struct {
      int inner = -1;
      double explained = 0, scale = 0, mean = 0;
    } best;
    for (int inner = node - length + 1; inner < node; ++inner) {
      if (is_number(expression_[inner].op) || expression_[inner].length + 2 > length || is_line_of(node, inner))
        continue;
      const std::span<const double> x = sensitivity_.linear().values(inner);
      const double x_mean = dot(weights, x) / total;
      for (std::size_t row = 0; row < x.size(); ++row) scratch_[row] = (x[row] - x_mean) * (x[row] - x_mean);
      const double covariance = dot(centred, x);
      const double scale = covariance / dot(weights, scratch_);
      if (scale * covariance > best.explained * (1 + 1e-12)) best = {inner, scale * covariance, scale, x_mean};
    }
    if (best.inner < 0) return;
    const int saved = length - expression_[best.inner].length;
    try_line(node, best.inner, best.scale, mean - best.scale * best.mean, std::max(saved - 3, 1));
  }

  /// Whether only arithmetic with numbers lies between the two.
  [[nodiscard]] bool is_line_of(int node, int inner) const {
    for (int i = inner; i != node; i = parents_[i]) {
      const int parent = parents_[i];
      const Op op = expression_[parent].op;
      const int sibling = i == parent - 1 ? expression_.first_argument(parent) : parent - 1;
      if (op != Op::kNeg && !((is_sum(op) || op == Op::kMul) && is_number(expression_[sibling].op))) return false;
    }
    return true;
  }

  const Expression& expression_;
  Sensitivity sensitivity_;
  std::vector<int> parents_;
  std::vector<double> scratch_;
  std::vector<Edit> edits_;
};

}  // namespace

std::vector<Edit> propose_edits(const Expression& expression, const FormulaFitter& fitter, bool may_scale_root) {
  return Proposer(expression, fitter).run(may_scale_root);
}

Expression without_dead_terms(const Expression& start, const Samples& rows, const SimplifyOptions& algebra,
                              double share) {
  Expression expression = start;
  const Trace trace(start, rows.inputs, 0, rows.rows());
  const auto size_of = [&](int node) { return size_quantile(trace.values(node), 0.75); };
  // From the right, so that the nodes still to come keep their places.
  for (int node = start.size() - 2; node >= 0; --node) {
    int above = node + 1;
    while (above - start[above].length >= node) ++above;
    const bool is_term = start[above].op == Op::kAdd || start[above].op == Op::kSub;
    if (!is_term || !(size_of(node) < share * size_of(above))) continue;
    expression = expression.with_subtree(node, Expression::constant(0));
    node -= start[node].length - 1;
  }
  return expression == start ? start : simplify(expression, algebra);
}

std::vector<Expression> occupation_forms(const Expression& expression) {
  std::vector<Expression> forms;
  for (int root = 0; root < expression.size(); ++root) {
    int inner = root;
    int sums = 0;
    bool divides = false;
    while (is_sum(expression[inner].op) || expression[inner].op == Op::kMul || expression[inner].op == Op::kDiv) {
      const int first = expression.first_argument(inner);
      if (!is_number(expression[first].op) && !is_number(expression[inner - 1].op)) break;
      sums += static_cast<int>(is_sum(expression[inner].op));
      divides |= expression[inner].op == Op::kDiv;
      inner = is_number(expression[first].op) ? inner - 1 : first;
    }
    const Op op = expression[inner].op;
    if (op == Op::kTanh ? sums == 0 : (op != Op::kExp || sums < 2 || !divides)) continue;
    for (const double sign : {1, -1}) {
      const Expression rate = Expression::constant(sign * (op == Op::kTanh ? 2 : 1)) * expression.subtree(inner - 1);
      for (const double term : {-1, 1}) {
        const Expression divisor = Expression::call(Op::kExp, rate) + Expression::literal(term);
        forms.push_back(expression.with_subtree(root, Expression::constant(1) / divisor));
      }
    }
  }
  return forms;
}

}  // namespace gpsr
