#include "engine/fit/linear_parts.hpp"

#include <algorithm>
#include <cmath>

#include "engine/formula/evaluate.hpp"

namespace gpsr {
namespace {

struct FactorPlace {
  int place;
  double power;
};

class PartFinder {
 public:
  explicit PartFinder(const Expression& expression) : expression_(expression), parents_(expression.size(), -1) {
    for (int i = 1; i < expression.size(); ++i) {
      if (!is_leaf(expression[i].op)) parents_[i - 1] = parents_[expression.first_argument(i)] = i;
    }
  }

  [[nodiscard]] LinearPart part_around(int leaf) const {
    LinearPart part{.node = leaf, .leaf = leaf, .input = expression_[leaf].index};
    for (; parents_[part.node] >= 0; part.node = parents_[part.node]) {
      const Op op = expression_[parents_[part.node]].op;
      if (op == Op::kNeg) continue;
      const int other = sibling_of(part.node);
      if (op == Op::kAdd || op == Op::kSub) {
        if (!part.level) part.level = summand_in(other);
        continue;
      }
      if ((op != Op::kMul && (op != Op::kDiv || other < part.node)) || has_input(other)) break;
      const std::optional<FactorPlace> rate = factor_in(other, op == Op::kDiv ? -1 : 1, false);
      if (rate && !part.rate) std::tie(part.rate, part.power_of_rate) = std::pair(rate->place, rate->power);
    }
    const int parent = parents_[part.node];
    if (parent < 0) return part;
    part.period = info(expression_[parent].op).period;
    const bool is_exponent =
        expression_[parent].op == Op::kPow && part.node == parent - 1 && !has_input(sibling_of(part.node));
    if (expression_[parent].op == Op::kExp || is_exponent) find_scale(parent, part);
    return part;
  }

 private:
  [[nodiscard]] int sibling_of(int node) const {
    const int parent = parents_[node];
    return node == parent - 1 ? expression_.first_argument(parent) : parent - 1;
  }

  [[nodiscard]] bool has_input(int node) const {
    return std::ranges::count(expression_.subtree(node).nodes(), Op::kVariable, &Expression::Node::op) > 0;
  }

  [[nodiscard]] bool is_used_once(int node) const {
    return std::ranges::count_if(expression_.nodes(), [&](const Expression::Node& other) {
             return other.op == Op::kConstant && other.index == expression_[node].index;
           }) == 1;
  }

  /// A parameter that the subtree is a straight line in, with a slope that no input changes.
  [[nodiscard]] std::optional<int> summand_in(int node) const {
    const Op op = expression_[node].op;
    if (op == Op::kAdd || op == Op::kSub) {
      const std::optional<int> first = summand_in(expression_.first_argument(node));
      return first ? first : summand_in(node - 1);
    }
    const std::optional<FactorPlace> factor = has_input(node) ? std::nullopt : factor_in(node, 1, true);
    return factor && factor->power == 1 ? std::optional(factor->place) : std::nullopt;
  }

  [[nodiscard]] std::optional<FactorPlace> factor_in(int node, double power, bool is_single) const {
    const Op op = expression_[node].op;
    if (op == Op::kConstant && (!is_single || is_used_once(node))) return FactorPlace{expression_[node].index, power};
    if (op != Op::kMul && op != Op::kDiv && op != Op::kNeg) return std::nullopt;
    const std::optional<FactorPlace> first = factor_in(expression_.first_argument(node), power, is_single);
    return first ? first : factor_in(node - 1, op == Op::kDiv ? -power : power, is_single);
  }

  void find_scale(int node, LinearPart& part) const {
    double power = 1;  // Of the exponential, in the product so far.
    for (; parents_[node] >= 0; node = parents_[node]) {
      const Op op = expression_[parents_[node]].op;
      if (op == Op::kNeg) continue;
      if (op != Op::kMul && op != Op::kDiv) return;
      const int other = sibling_of(node);
      if (op == Op::kDiv && other < node) power = -power;
      if (const std::optional<FactorPlace> scale = factor_in(other, op == Op::kDiv && other > node ? -1 : 1, true)) {
        std::tie(part.scale, part.power_of_scale) = std::pair(scale->place, scale->power * power);
        return;
      }
    }
  }

  const Expression& expression_;
  std::vector<int> parents_;
};

/// Of the part, by one of its nodes.
double derivative_by(const Expression& expression, const LinearPart& part, int node, const Samples& rows) {
  const int first = part.node + 1 - expression[part.node].length;
  return Trace(expression.subtree(part.node), rows.inputs, 0, 1).derivatives(node - first)[0];
}

}  // namespace

std::vector<LinearPart> linear_parts(const Expression& expression) {
  const PartFinder finder(expression);
  std::vector<LinearPart> parts;
  for (int i = 0; i < expression.size(); ++i) {
    if (expression[i].op == Op::kVariable) parts.push_back(finder.part_around(i));
  }
  return parts;
}

double value_of(const Expression& expression, const LinearPart& part, const Samples& rows) {
  return evaluate(expression.subtree(part.node), rows.inputs, 1).front();
}

double slope_of(const Expression& expression, const LinearPart& part, const Samples& rows) {
  return derivative_by(expression, part, part.leaf, rows);
}

Expression with_value(const Expression& expression, const LinearPart& part, double value, const Samples& rows) {
  const std::vector<int> places = expression.constant_places();
  const auto node = static_cast<int>(std::ranges::find(places, *part.level) - places.begin());
  std::vector<double> values = expression.constants();
  const double change = (value - value_of(expression, part, rows)) / derivative_by(expression, part, node, rows);
  if (std::isfinite(change)) values[*part.level] += change;
  return expression.with_constants(values);
}

Expression with_slope(const Expression& expression, const LinearPart& part, double slope, const Samples& rows) {
  std::vector<double> values = expression.constants();
  const double ratio = slope / slope_of(expression, part, rows);
  if (!std::isnormal(ratio)) return expression;
  values[*part.rate] *= std::pow(ratio, part.power_of_rate);
  const Expression result = expression.with_constants(values);
  return part.level ? with_value(result, part, value_of(expression, part, rows), rows) : result;
}

}  // namespace gpsr
