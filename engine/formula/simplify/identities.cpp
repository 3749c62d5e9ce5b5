#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/formula/numbers.hpp"
#include "engine/formula/simplify/rules.hpp"
#include "kernels/scalar_math.hpp"

namespace gpsr::algebra {
namespace {

constexpr double kQuarterTurn = std::numbers::pi / 2;
/// A larger constant stays inside `exp`, since as a factor it could overflow.
constexpr double kLargestExponent = 200;

/// The call of `op` that `term` is a multiple of, if it is one.
const Atom* as_call(const Algebra& algebra, const Term& term, Op op) {
  if (term.factors.size() != 1 || term.factors[0].exponent != 1) return nullptr;
  const Atom& atom = algebra.atom(term.factors[0].atom);
  return atom.op == op ? &atom : nullptr;
}

const Atom* as_call(const Algebra& algebra, const Sum& sum, Op op) {
  return sum.size() == 1 && algebra.close(sum[0].coefficient, 1) ? as_call(algebra, sum[0], op) : nullptr;
}

Sum exponential(Algebra& algebra, const Sum& argument) {
  Sum product = number(1);
  Sum rest;
  for (const Term& term : argument) {
    const Atom* log = as_call(algebra, term, Op::kLog);
    const double root = algebra.allows(Op::kSqrt) ? 2 * term.coefficient : term.coefficient;
    if (term.factors.empty() && std::abs(term.coefficient) < kLargestExponent) {
      product = scaled(std::move(product), std::exp(term.coefficient));
    } else if (log != nullptr && algebra.allows(Op::kPow)) {
      product = algebra.multiply(product, algebra.power(log->first, term.coefficient));
    } else if (log != nullptr && algebra.close(root, std::rint(root))) {
      product = algebra.multiply(product, algebra.power(log->first, std::rint(2 * term.coefficient) / 2));
    } else {
      rest.push_back(term);
    }
  }
  if (const auto value = as_number(rest)) return scaled(std::move(product), std::exp(*value));
  return algebra.multiply(product, algebra.opaque(Op::kExp, std::move(rest)));
}

Sum logarithm(Algebra& algebra, const Sum& argument) {
  const Term whole = algebra.as_term(argument);
  const double size = std::abs(whole.coefficient);
  Sum result = number(algebra.close(size, 1) ? 0 : std::log(size));
  Term rest{whole.coefficient < 0 ? -1.0 : 1.0, {}};
  for (const Factor factor : whole.factors) {
    const Atom& atom = algebra.atom(factor.atom);
    if (atom.op == Op::kExp) {
      result = algebra.add(std::move(result), atom.first);
    } else {
      rest.factors.push_back(factor);
    }
  }
  if (rest.factors.empty()) return algebra.add(std::move(result), number(std::log(rest.coefficient)));

  // An exponent that all factors share moves in front, unless it hides a negative base.
  double exponent = rest.factors[0].exponent;
  const bool is_shared = std::ranges::all_of(rest.factors, [&](Factor factor) {
    const bool keeps_sign = !is_whole(exponent / 2) || algebra.atom(factor.atom).range.low >= 0;
    return std::abs(factor.exponent) == std::abs(exponent) && keeps_sign;
  });
  if (!is_shared) exponent = 1;
  if (std::ranges::any_of(rest.factors, [](Factor factor) { return factor.exponent > 0; })) {
    exponent = std::abs(exponent);
  }
  for (Factor& factor : rest.factors) factor.exponent /= exponent;
  const Sum inner = algebra.as_sum(algebra.multiply(rest, Term{}));
  return algebra.add(std::move(result), scaled(algebra.opaque(Op::kLog, inner), exponent));
}

/// `op` of `argument + quarters * pi/2`, for sin and cos, if the function that this turns into is allowed.
std::optional<Sum> turned(Algebra& algebra, Op op, const Sum& argument, double quarters) {
  const int turn = (static_cast<int>(std::fmod(quarters, 4)) + (op == Op::kCos ? 5 : 4)) % 4;
  const Op result = turn % 2 == 0 ? Op::kSin : Op::kCos;
  if (!algebra.allows(result)) return std::nullopt;
  return scaled(algebra.opaque(result, argument), turn < 2 ? 1 : -1);
}

/// sin or cos, with the phase gone if it is a multiple of pi/2, else as a short number, else within half a turn.
Sum wave(Algebra& algebra, Op op, const Sum& argument) {
  const double phase = constant_term(argument);
  if (phase == 0 || !(std::abs(phase) < 1e6)) return algebra.opaque(op, argument);
  const Sum moving = without_constant(argument);
  const double quarters = std::rint(phase / kQuarterTurn);
  if (quarters != 0 && std::abs(phase - quarters * kQuarterTurn) <= 4 * algebra.options().tolerance) {
    if (auto result = turned(algebra, op, moving, quarters)) return std::move(*result);
  }
  if (is_short(phase, 4)) return algebra.opaque(op, argument);
  for (int step = -4; step <= 4; ++step) {
    const double rest = phase - (quarters + step) * kQuarterTurn;
    if (!is_short(rest, 3)) continue;
    if (auto result = turned(algebra, op, algebra.add(moving, number(rest)), quarters + step)) {
      return std::move(*result);
    }
  }
  return algebra.opaque(op, algebra.add(moving, number(std::remainder(phase, 4 * kQuarterTurn))));
}

Sum tangent(Algebra& algebra, const Sum& argument) {
  const double phase = constant_term(argument);
  if (is_short(phase, 4) || !(std::abs(phase) < 1e6)) return algebra.opaque(Op::kTan, argument);
  double rest = std::remainder(phase, 2 * kQuarterTurn);
  if (rest != phase && std::abs(rest) <= 4 * algebra.options().tolerance) rest = 0;
  return algebra.opaque(Op::kTan, algebra.add(without_constant(argument), number(rest)));
}

Sum absolute(Algebra& algebra, const Sum& argument) {
  const Term whole = algebra.as_term(argument);
  Term known{std::abs(whole.coefficient), {}};
  Term rest;
  for (const Factor factor : whole.factors) {
    const Interval range = raise(algebra.atom(factor.atom).range, factor.exponent);
    (range.low >= 0 || range.high <= 0 ? known : rest).factors.push_back(factor);
    if (range.low < 0 && range.high <= 0) known.coefficient *= -1;
  }
  if (rest.factors.empty()) return algebra.as_sum(known);
  return algebra.as_sum(algebra.multiply(known, algebra.opaque(Op::kAbs, algebra.as_sum(rest)).front()));
}

Sum extremum(Algebra& algebra, Op op, const Sum& a, const Sum& b) {
  const Interval lead = algebra.range(algebra.add(a, scaled(b, -1)));
  if (lead.low >= 0) return op == Op::kMin ? b : a;
  if (lead.high <= 0) return op == Op::kMin ? a : b;
  if (op == Op::kRelu) {
    const double size = std::abs(a.front().coefficient);
    return scaled(algebra.opaque(op, scaled(a, 1 / size)), size);
  }
  return as_number(a) ? algebra.opaque(op, b, a) : algebra.opaque(op, a, b);
}

Sum general_power(Algebra& algebra, const Sum& base, const Sum& exponent) {
  if (const auto value = as_number(exponent)) return algebra.power(base, *value);
  if (const auto value = as_number(base); value && *value > 0 && algebra.allows(Op::kExp)) {
    return exponential(algebra, scaled(exponent, std::log(*value)));
  }
  if (base.size() == 1 && base[0].coefficient > 0 && as_call(algebra, base[0], Op::kExp) != nullptr) {
    return exponential(algebra, algebra.multiply(logarithm(algebra, base), exponent));
  }
  return algebra.opaque(Op::kPow, base, exponent);
}

/// The u of `op(inverse(u))`, if that equals u: wherever the inverse takes u, it must lie in the range of `op`.
const Sum* undone(const Algebra& algebra, Op op, const Sum& argument) {
  const FunctionInfo& function = info(op);
  const Atom* call = is_leaf(function.inverse) ? nullptr : as_call(algebra, argument, function.inverse);
  if (call == nullptr) return nullptr;
  const Interval taken = clamp(algebra.range(call->first), info(function.inverse).domain);
  return taken.low >= function.range.low && taken.high <= function.range.high ? &call->first : nullptr;
}

Sum cube_root(Algebra& algebra, const Sum& argument) {
  Term inner = algebra.as_term(argument);
  const double outer = std::cbrt(std::exchange(inner.coefficient, 1));
  if (std::ranges::all_of(inner.factors, [](Factor factor) { return is_whole(factor.exponent / 3); })) {
    for (Factor& factor : inner.factors) factor.exponent /= 3;
    return scaled(algebra.as_sum(inner), outer);
  }
  if (is_short(argument.front().coefficient, 4) && !is_short(outer, 4)) {
    return algebra.opaque(Op::kCbrt, argument);
  }
  return scaled(algebra.opaque(Op::kCbrt, algebra.as_sum(inner)), outer);
}

/// The whole part of the constant term moves out, where it may join another.
Sum rounded_down(Algebra& algebra, const Sum& argument) {
  const Sum whole = number(std::floor(constant_term(argument)));
  return algebra.add(algebra.opaque(Op::kFloor, algebra.add(argument, scaled(whole, -1))), whole);
}

}  // namespace

Sum apply_function(Algebra& algebra, Op op, const Sum& a, const Sum& b) {
  if (as_number(a) && (as_number(b) || !is_binary(op)) && op != Op::kAdd && op != Op::kSub) {
    return number(apply(op, constant_term(a), constant_term(b)));
  }
  // clang-format off
  switch (op) {
    case Op::kAdd: return algebra.add(a, b);
    case Op::kSub: return algebra.add(a, scaled(b, -1));
    case Op::kMul: return algebra.multiply(a, b);
    case Op::kDiv: return algebra.multiply(a, algebra.power(b, -1));
    case Op::kPow: return general_power(algebra, a, b);
    case Op::kMin:
    case Op::kMax: return extremum(algebra, op, a, b);
    case Op::kRelu: return extremum(algebra, op, a, {});
    case Op::kNeg: return scaled(a, -1);
    case Op::kCbrt: return cube_root(algebra, a);
    case Op::kAbs: return absolute(algebra, a);
    case Op::kExp: return exponential(algebra, a);
    case Op::kLog: return logarithm(algebra, a);
    case Op::kFloor: return rounded_down(algebra, a);
    default: break;
  }
  // clang-format on
  const FunctionInfo& function = info(op);
  if (function.exponent != 0) return algebra.power(a, function.exponent);
  if (function.parity != Parity::kNone && a.front().coefficient < 0) {
    return scaled(apply_function(algebra, op, scaled(a, -1)), function.parity == Parity::kOdd ? -1 : 1);
  }
  if (function.units == UnitRule::kSign) return algebra.opaque(op, scaled(a, 1 / std::abs(a.front().coefficient)));
  if (const Atom* inner = function.parity == Parity::kEven ? as_call(algebra, a, Op::kAbs) : nullptr) {
    return apply_function(algebra, op, inner->first);
  }
  if (const Sum* inner = undone(algebra, op, a)) return *inner;
  if (op == Op::kSin || op == Op::kCos) return wave(algebra, op, a);
  return op == Op::kTan ? tangent(algebra, a) : algebra.opaque(op, a, is_binary(op) ? b : Sum{});
}

}  // namespace gpsr::algebra
