#include "engine/formula/inversion.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/scalar_math.hpp"

namespace gpsr {
namespace {

/// From the root down.
std::vector<int> ancestors_of(const Expression& formula, int node) {
  std::vector<int> ancestors;
  for (int i = formula.size() - 1; i > node; --i) {
    if (i - formula[i].length < node) ancestors.push_back(i);
  }
  return ancestors;
}

/// The first or last argument that gives `result`.
double undo(Op op, bool is_first, double result, double other, double present) {
  if (op == Op::kAdd) return result - other;
  if (op == Op::kSub) return is_first ? result + other : other - result;
  if (op == Op::kMul) return result / other;
  if (op == Op::kDiv) return is_first ? result * other : other / result;
  if (op == Op::kPow && !is_first) return std::log(result) / std::log(other);
  if (op == Op::kPow && result < 0 && std::abs(std::fmod(other, 2)) != 1) return kNaN;
  if (op == Op::kPow && std::abs(std::fmod(other, 2)) == 1) present = result;
  if (op == Op::kPow) return std::copysign(std::pow(std::abs(result), 1 / other), present);
  if (result < info(op).range.low || result > info(op).range.high) return kNaN;
  const double argument = apply(info(op).inverse, result);
  return info(op).parity == Parity::kEven ? std::copysign(argument, present) : argument;
}

}  // namespace

bool can_undo_above(const Expression& formula, int node) {
  return std::ranges::all_of(ancestors_of(formula, node), [&](int above) {
    const FunctionInfo& function = info(formula[above].op);
    return function.arity == 2 ? function.is_arithmetic : !is_leaf(function.inverse) && function.period == 0;
  });
}

std::vector<double> wanted_values(const Expression& formula, int node, Columns inputs, std::vector<double> target) {
  const Trace trace(formula, inputs, 0, target.size());
  for (const int above : ancestors_of(formula, node)) {
    const int first = formula.first_argument(above);
    const bool is_first = node <= first;
    const std::span<const double> own = trace.values(is_first ? first : above - 1);
    const std::span<const double> other = trace.values(is_first ? above - 1 : first);
    for (std::size_t row = 0; row < target.size(); ++row)
      target[row] = undo(formula[above].op, is_first, target[row], other[row], own[row]);
  }
  return target;
}

}  // namespace gpsr
