// The normal form of form.hpp.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/fit/waves.hpp"
#include "engine/forms/form.hpp"
#include "engine/formula/numbers.hpp"
#include "kernels/scalar_math.hpp"

namespace gpsr::forms {
namespace {

/// Past this, exp(rate * origin) is a coefficient that nobody would write.
constexpr double kMostShiftOfExponent = 30;

bool is_plain(const Factor& factor) { return factor.exponent == 1 && !factor.has_free_exponent; }
bool is_odd(const Factor& factor) { return !factor.has_free_exponent && std::abs(std::fmod(factor.exponent, 2)) == 1; }
bool is_only(const Term& term, Op op) {
  return term.factors.size() == 1 && term.factors[0].op == op && is_plain(term.factors[0]);
}
bool is_monomial(const Term& term) {
  return std::ranges::all_of(term.factors,
                             [](const Factor& f) { return f.op == Op::kVariable && !f.has_free_exponent; });
}

void scale(Sum& sum, double factor) {
  for (Term& term : sum) term.coefficient *= factor;
}

void free_all(Sum& sum) {
  for (Term& term : sum) term.is_free = true;
}

Term& offset_of(Sum& sum) {
  const auto found = std::ranges::find_if(sum, is_offset);
  return found != sum.end() ? *found : sum.emplace_back(Term{0});
}

/// Divides the sum by one term's coefficient, or by its size, fixes that term and returns the divisor.
double pin(Sum& sum, bool may_change_sign) {
  // The shortest to write, except that 1 + a*exp(k*x) keeps its 1.
  const auto pinned = std::ranges::min_element(sum, {}, [](const Term& term) {
    if (term.coefficient == 0) return 4;
    return is_offset(term) ? 2 : (is_monomial(term) ? 0 : (is_pure(term) ? 3 : 1));
  });
  const double divisor = may_change_sign ? pinned->coefficient : std::abs(pinned->coefficient);
  for (Term& term : sum) term.coefficient /= divisor;
  if (!is_tied(sum)) free_all(sum);
  pinned->is_free = false;
  return divisor;
}

class Normalizer {
 public:
  Normalizer(std::span<const InputAxis> axes, Origins origins) : axes_(axes), origins_(origins) {}

  /// Only a bracket may stay tied. The argument of `exp` moves its own origins.
  void normalize_sum(Sum& sum, Op owner) const {
    if (owner != kBracket || !is_tied(sum)) free_all(sum);
    Sum flat;
    for (Term& term : sum) {
      normalize_term(term, flat);
      if (!is_only(term, kBracket) || is_tied(term.factors[0].arguments[0])) {
        flat.push_back(std::move(term));
        continue;
      }
      Sum& inner = term.factors[0].arguments[0];
      scale(inner, term.coefficient);
      free_all(inner);
      std::ranges::move(inner, std::back_inserter(flat));
    }
    if (owner != Op::kExp) move_origins(flat);
    sum = sorted_and_merged(std::move(flat));
    if (owner != kBracket || !is_tied(sum)) free_all(sum);
  }

 private:
  static Sum sorted_and_merged(Sum terms) {
    std::vector<std::pair<std::string, std::size_t>> order;
    for (const Term& term : terms) {
      order.emplace_back(is_offset(term) ? "~~" : key_of(term.factors, false), order.size());
    }
    std::ranges::sort(order);
    Sum sum;
    for (std::size_t i = 0; i < order.size(); ++i) {
      Term& term = terms[order[i].second];
      if (i > 0 && order[i].first == order[i - 1].first && is_monomial(term)) {
        sum.back().coefficient += term.coefficient;
        sum.back().is_free = true;
      } else {
        sum.push_back(std::move(term));
      }
    }
    return sum;
  }

  /// Returns what the sum's offset must gain.
  static double set_origin(Term& term, double origin) {
    return term.coefficient * (origin - std::exchange(term.factors[0].origin, origin));
  }

  void move_origins(Sum& sum) const {
    const bool can_move = has_offset(sum);
    double gain = 0;
    for (Term& term : sum) {
      if (!is_only(term, Op::kVariable)) continue;
      const bool has_origin = can_move && origins_ == Origins::kWherePossible;
      gain += set_origin(term, has_origin ? axes_[term.factors[0].input].origin : 0);
    }
    if (can_move) offset_of(sum).coefficient += gain;
  }

  [[nodiscard]] bool is_positive(const Factor& factor) const {
    return factor.op == Op::kExp || (factor.op == Op::kVariable && axes_[factor.input].range.low >= 0);
  }

  /// `siblings` may gain an offset.
  void normalize_term(Term& term, Sum& siblings) const {
    std::vector<Factor> pending = std::exchange(term.factors, {});
    const bool is_alone = pending.size() == 1 && is_plain(pending[0]);
    std::optional<Sum> growth;  // All exponentials become one.
    while (!pending.empty()) {
      Factor factor = std::move(pending.back());
      pending.pop_back();
      if (factor.exponent == 0) continue;
      factor.has_free_exponent |= !is_whole(4 * factor.exponent) && !is_whole(3 * factor.exponent);
      if (factor.op == Op::kVariable) {
        if (!is_alone) factor.origin = 0;
        multiply_by_input(term, std::move(factor));
      } else if (factor.op == Op::kExp) {
        scale(factor.arguments[0], factor.exponent);
        std::ranges::move(factor.arguments[0], std::back_inserter(growth ? *growth : growth.emplace()));
      } else if (factor.op == kBracket) {
        multiply_by_bracket(term, std::move(factor), pending);
      } else {
        multiply_by_call(term, std::move(factor));
      }
    }
    if (growth) multiply_by_exponential(term, std::move(*growth));
    std::ranges::stable_sort(term.factors, {}, [](const Factor& factor) { return key_of({&factor, 1}, false); });
    // Beside an offset, the scale inside a logarithm is redundant.
    if (is_only(term, Op::kLog)) {
      siblings.push_back({term.coefficient * std::log(pin(term.factors[0].arguments[0], false))});
    }
  }

  static void multiply_by_input(Term& term, Factor factor) {
    const auto same = std::ranges::find_if(
        term.factors, [&](const Factor& other) { return other.op == Op::kVariable && other.input == factor.input; });
    if (same == term.factors.end()) return term.factors.push_back(std::move(factor));
    same->exponent += factor.exponent;
    same->has_free_exponent |= factor.has_free_exponent;
    if (same->exponent == 0) term.factors.erase(same);
  }

  void multiply_by_bracket(Term& term, Factor factor, std::vector<Factor>& pending) const {
    Sum& inner = factor.arguments[0];
    normalize_sum(inner, kBracket);
    const bool is_whole_power = !factor.has_free_exponent && is_whole(factor.exponent);
    if (inner.size() == 1) {
      std::vector<Factor>& parts = inner[0].factors;
      const bool is_all_positive = std::ranges::all_of(parts, [&](const Factor& part) { return is_positive(part); });
      if (parts.empty() || is_whole_power || (is_all_positive && (parts.size() == 1 || !factor.has_free_exponent))) {
        term.coefficient *= std::pow(inner[0].coefficient, factor.exponent);
        for (Factor& part : parts) {
          part.exponent *= factor.exponent;
          part.has_free_exponent |= factor.has_free_exponent;
          pending.push_back(std::move(part));
        }
        return;
      }
    }
    term.coefficient *= std::pow(pin(inner, is_whole_power), factor.exponent);
    // a/(c - x) reads better than -a/(x - c).
    const auto is_negative = [](const Term& part) { return part.coefficient < 0; };
    if (is_odd(factor) && is_negative(term) && !is_tied(inner) && std::ranges::any_of(inner, is_negative)) {
      scale(inner, -1);
      term.coefficient = -term.coefficient;
    }
    term.factors.push_back(std::move(factor));
  }

  /// The offset of its argument is a scale outside it.
  void multiply_by_exponential(Term& term, Sum argument) const {
    normalize_sum(argument, Op::kExp);
    term.is_free |= has_offset(argument);
    double shift = offset_of(argument).coefficient;
    std::erase_if(argument, is_offset);
    for (Term& part : argument) {
      if (!is_only(part, Op::kVariable)) continue;
      const double origin = axes_[part.factors[0].input].origin;
      const bool is_wanted =
          origins_ == Origins::kWherePossible || std::abs(part.coefficient * origin) > kMostShiftOfExponent;
      shift += set_origin(part, term.is_free && is_wanted ? origin : 0);
    }
    if (shift != 0) {
      term.coefficient = std::copysign(std::exp(std::log(std::abs(term.coefficient)) + shift), term.coefficient);
    }
    if (!argument.empty()) term.factors.push_back({.op = Op::kExp, .arguments = {std::move(argument)}});
  }

  void multiply_by_call(Term& term, Factor factor) const {
    for (Sum& argument : factor.arguments) normalize_sum(argument, factor.op);
    const auto is_number_only = [](const Sum& sum) { return std::ranges::all_of(sum, is_offset); };
    if (std::ranges::all_of(factor.arguments, is_number_only)) {
      const double value = apply(factor.op, offset_of(factor.arguments.front()).coefficient,
                                 offset_of(factor.arguments.back()).coefficient);
      term.coefficient *= std::pow(value, factor.exponent);
      term.is_free = true;
      return;
    }
    const FunctionInfo& function = info(factor.op);
    Sum& first = factor.arguments[0];
    if (function.units != UnitRule::kPure && !is_number_only(first)) {
      // It has no scale of its own: f(k*u) is f(u) times a power of k.
      const double divisor = pin(first, false);
      if (function.arity == 2) scale(factor.arguments[1], 1 / divisor);
      const double degree = function.exponent != 0 ? function.exponent : 1;
      if (function.units != UnitRule::kSign) term.coefficient *= std::pow(divisor, factor.exponent * degree);
    }
    if (is_wave(factor.op)) take_slowest_alias(first);
    const bool is_odd_power = is_odd(factor);
    if (function.units == UnitRule::kPure && first[0].coefficient < 0 &&
        (function.parity == Parity::kEven || (function.parity == Parity::kOdd && is_odd_power))) {
      scale(first, -1);
      if (function.parity == Parity::kOdd) term.coefficient = -term.coefficient;
    }
    if (is_wave(factor.op) && has_offset(first)) {
      double& phase = offset_of(first).coefficient;
      if (term.is_free && term.coefficient < 0 && is_odd_power) {
        term.coefficient = -term.coefficient;
        phase += std::numbers::pi;
      }
      phase = std::remainder(phase, 2 * std::numbers::pi);
    }
    term.factors.push_back(std::move(factor));
  }

  void take_slowest_alias(Sum& angle) const {
    double gain = 0;
    for (Term& term : angle) {
      if (!is_only(term, Op::kVariable)) continue;
      const InputAxis& axis = axes_[term.factors[0].input];
      const double slowest = slowest_alias(term.coefficient, axis.step);
      gain += (term.coefficient - slowest) * (axis.range.low - term.factors[0].origin);
      term.coefficient = slowest;
    }
    constexpr double kLeastPhase = 1e-6;
    if (std::abs(std::remainder(gain, 2 * std::numbers::pi)) < kLeastPhase) return;
    offset_of(angle).coefficient += gain;
    move_origins(angle);
  }

  std::span<const InputAxis> axes_;
  Origins origins_;
};

}  // namespace

void normalize(Sum& form, std::span<const InputAxis> axes, Origins origins) {
  Normalizer(axes, origins).normalize_sum(form, Op::kEnd);
}

}  // namespace gpsr::forms
