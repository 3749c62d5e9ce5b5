#include "engine/formula/domain/enclosure.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/formula/domain/interval.hpp"
#include "kernels/scalar_math.hpp"

namespace gpsr {
namespace {

constexpr Interval kFlat{0, 0};

Interval hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }
Interval negated(Interval a) { return {-a.high, -a.low}; }
bool has_zero(Interval a) { return a.low <= 0 && a.high >= 0; }

bool is_valid_on(Op op, Interval a, Interval b) {
  const FunctionInfo& function = info(op);
  if (op == Op::kDiv || op == Op::kMod) return !has_zero(b);
  if (op == Op::kPow) {
    const bool is_whole_power = b.low == b.high && b.low == std::floor(b.low);
    return a.low > 0 || (is_whole_power ? b.low >= 0 || !has_zero(a) : a.low == 0 && b.low > 0);
  }
  double pole = function.pole;
  if (function.period > 0) pole += function.period * std::ceil((a.low - pole) / function.period);
  return a.low >= function.domain.low && a.high <= function.domain.high && !(pole >= a.low && pole <= a.high) &&
         (op != Op::kLog || a.low > 0);
}

/// Of a function of one argument. Each derivative in the table is monotonic between zero and the multiples of a quarter
/// period, so it has its extremes there or at the ends.
Interval derivative_on(Op op, Interval a, Interval value) {
  const FunctionInfo& function = info(op);
  if (function.has_jumps) return value.low == value.high ? kFlat : Interval{0, kInfinity};
  Interval slopes{kInfinity, -kInfinity};
  const auto take = [&](double x) {
    visit_function(op, [&]<class Function>(Function) {
      if constexpr (!kIsBinary<Function>) {
        const double slope = Function::template derivative<ScalarMath>(x, apply(op, x));
        slopes = std::isnan(slope) ? Interval{} : hull(slopes, {slope, slope});
      }
    });
  };
  // At a kink on its end, only the inner side counts.
  const bool has_kink = (op == Op::kAbs || op == Op::kRelu) && a.low < a.high;
  take(has_kink ? std::nextafter(a.low, a.high) : a.low);
  take(has_kink ? std::nextafter(a.high, a.low) : a.high);
  if (a.low < 0 && a.high > 0) take(0);
  const double quarter = function.period / 4;
  for (int i = 0; quarter > 0 && i < 4; ++i) {
    if (const double x = quarter * (std::ceil(a.low / quarter) + i); x <= a.high) take(x);
  }
  return slopes;
}

Interval slope_of_binary(Op op, const Enclosure& a, const Enclosure& b, Interval value) {
  const bool is_first_less = a.value.high <= b.value.low;
  switch (op) {
    case Op::kAdd:
      return a.slope + b.slope;
    case Op::kSub:
      return a.slope + negated(b.slope);
    case Op::kMul:
      return a.slope * b.value + a.value * b.slope;
    case Op::kDiv:
      return (a.slope + negated(value * b.slope)) * raise(b.value, -1);
    case Op::kPow: {
      const Interval by_base = a.slope * b.value * bound(Op::kPow, a.value, b.value + Interval{-1, -1});
      return by_base + b.slope * value * (a.value.low > 0 ? bound(Op::kLog, a.value) : Interval{});
    }
    case Op::kMod: {
      const Interval whole = bound(Op::kFloor, bound(Op::kDiv, a.value, b.value));
      if (whole.low == whole.high) return a.slope + negated(whole * b.slope);
      return hull(a.slope, b.slope) * Interval{};
    }
    case Op::kMin:
    case Op::kMax:
      if (!is_first_less && b.value.high > a.value.low) return hull(a.slope, b.slope);
      return is_first_less == (op == Op::kMin) ? a.slope : b.slope;
    default:
      return {};
  }
}

}  // namespace

std::optional<Enclosure> enclose(const Expression& expression, std::span<const Interval> box, int input) {
  std::vector<Enclosure> nodes(expression.size());
  for (int i = 0; i < expression.size(); ++i) {
    const Expression::Node& node = expression[i];
    if (is_leaf(node.op)) {
      const bool is_variable = node.op == Op::kVariable;
      nodes[i] = {is_variable ? box[node.index] : Interval{node.value, node.value},
                  is_variable && node.index == input ? Interval{1, 1} : kFlat};
      continue;
    }
    const Enclosure& a = nodes[expression.first_argument(i)];
    const Enclosure& b = nodes[i - 1];
    if (!is_valid_on(node.op, a.value, b.value)) return std::nullopt;
    const Interval value = bound(node.op, a.value, b.value);
    if (!std::isfinite(value.low) || !std::isfinite(value.high)) return std::nullopt;
    nodes[i] = {value, kFlat};
    if (input < 0) continue;
    nodes[i].slope =
        is_binary(node.op) ? slope_of_binary(node.op, a, b, value) : derivative_on(node.op, a.value, value) * a.slope;
  }
  return nodes.back();
}

}  // namespace gpsr
