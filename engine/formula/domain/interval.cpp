#include "engine/formula/domain/interval.hpp"

#include <algorithm>
#include <cmath>

#include "engine/formula/numbers.hpp"
#include "kernels/scalar_math.hpp"

namespace gpsr {
namespace {

Interval between(double a, double b) {
  return std::isnan(a) || std::isnan(b) ? Interval{} : Interval{std::min(a, b), std::max(a, b)};
}

Interval magnitude(Interval a) { return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)}; }

/// Whether `a` holds `point` plus some multiple of `period`, which may be zero.
bool holds(Interval a, double point, double period) {
  if (period > 0) point += period * std::ceil((a.low - point) / period);
  return point >= a.low && point <= a.high;
}

/// From the function's row: a monotonic function has its extremes at the ends of `a` and at its turns.
Interval bound_by_table(Op op, Interval a, Interval b) {
  constexpr Interval kFinite{-std::numeric_limits<double>::max(), std::numeric_limits<double>::max()};
  const FunctionInfo& function = info(op);
  a = clamp(clamp(a, function.domain), kFinite);
  b = clamp(b, kFinite);
  if (!function.is_monotonic || holds(a, function.pole, function.period)) return function.range;
  Interval values = between(apply(op, a.low, b.low), apply(op, a.high, b.high));
  for (const double turn : {function.turn, function.turn + function.period / 2}) {
    if (!holds(a, turn, function.period)) continue;
    values = {std::min(values.low, apply(op, turn)), std::max(values.high, apply(op, turn))};
  }
  return values;
}

/// Between two jumps it is a - n*b. Across one, it lies between 0 and the divisor.
Interval bound_of_mod(Interval a, Interval b) {
  const Interval any{std::min(b.low, 0.0), std::max(b.high, 0.0)};
  if (b.low <= 0 && b.high >= 0) return any;
  // A quotient that rounds to a whole number may lie on either side of the jump.
  constexpr double kRounding = 4 * std::numeric_limits<double>::epsilon();
  const Interval turns = a * raise(b, -1);
  const double whole = std::floor(turns.low - kRounding * std::abs(turns.low));
  if (!std::isfinite(whole) || whole != std::floor(turns.high + kRounding * std::abs(turns.high))) return any;
  return clamp(a + Interval{-whole, -whole} * b, any);
}

}  // namespace

Interval range_of(std::span<const double> values) {
  const auto [low, high] = std::ranges::minmax(values);
  return {low, high};
}

Interval clamp(Interval a, Interval limits) {
  return {std::clamp(a.low, limits.low, limits.high), std::clamp(a.high, limits.low, limits.high)};
}

Interval operator+(Interval a, Interval b) { return between(a.low + b.low, a.high + b.high); }

Interval operator*(Interval a, Interval b) {
  // An infinite end is never reached, so zero wins over it.
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] =
      std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

Interval raise(Interval base, double exponent) {
  if (exponent == 1) return base;
  if (!is_whole(exponent)) base = {std::max(base.low, 0.0), std::max(base.high, 0.0)};
  const Interval sizes = magnitude(base);
  const Interval powers = between(std::pow(std::abs(sizes.low), exponent), std::pow(std::abs(sizes.high), exponent));
  if (base.low >= 0 || is_whole(exponent / 2)) return powers;
  if (base.high <= 0) return {-powers.high, -powers.low};
  return exponent < 0 ? Interval{} : between(std::pow(base.low, exponent), std::pow(base.high, exponent));
}

Interval bound(Op op, Interval a, Interval b) {
  if (op == Op::kAdd) return a + b;
  if (op == Op::kSub) return a + Interval{-b.high, -b.low};
  if (op == Op::kMul) return a * b;
  if (op == Op::kDiv) return a * raise(b, -1);
  if (op == Op::kMod) return bound_of_mod(a, b);
  if (op != Op::kPow) return bound_by_table(op, a, b);
  if (b.low == b.high) return raise(a, b.low);
  return a.low >= 0 ? bound(Op::kExp, b * bound(Op::kLog, a)) : Interval{};
}

}  // namespace gpsr
