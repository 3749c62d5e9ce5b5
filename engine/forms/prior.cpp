// The method is that of Bartlett, Desmond and Ferreira, "Priors for symbolic regression" (2023), on forms in place of
// trees. The counts are those of bench/count_forms.py on the 195 eponymous equations of ERBench (arXiv:2606.09276),
// which are Wikipedia's.
#include "engine/forms/prior.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "engine/forms/shapes.hpp"
#include "engine/formula/numbers.hpp"

namespace gpsr::forms {
namespace {

constexpr double kSums = 393;
constexpr double kTerms = 497;
constexpr double kFactors = 881;
constexpr double kUnseen = 0.5;  ///< The count of what does not occur.

/// Past this size, a fitted exponent's chance falls with its square.
constexpr double kUsualExponent = 5;
/// A power law in several inputs is one general shape. Each further power in it costs this, beside a plain factor.
constexpr double kCostOfFurtherPower = 0.7;

/// How often each kind of base occurs.
struct BaseCounts {
  double inputs;
  double brackets;
  double calls;
};

constexpr BaseCounts kOutsideCalls{564, 120, 66};
constexpr BaseCounts kInsideCall{119, 11, 1};

double cost_of_share(double count, double total) { return std::log(total / count); }

double count_of_call(Op op) {
  if (op == Op::kExp) return 22;
  if (op == Op::kLog) return 17;
  if (is_wave(op)) return 17;
  if (op == Op::kAbs) return 8;
  return op == Op::kTanh ? 2 : kUnseen;
}

/// A class's count is shared among its likeliest members.
double count_of_exponent(const Factor& factor) {
  const double exponent = factor.exponent;
  if (factor.has_free_exponent) return 21;
  if (exponent == 1) return 580;
  if (exponent == -1) return 165;
  if (std::abs(exponent) == 2) return exponent > 0 ? 48 : 20;
  if (std::abs(exponent) == 0.5) return 14.0 / 2;
  if (is_whole(exponent)) return 14.0 / 4 / std::max(std::abs(exponent) - 3, 1.0);
  return is_whole(2 * exponent) ? 6.0 / 3 : 13.0 / 8;
}

/// Of a geometric distribution: so many items of a list, where `lists` had `items` in all.
double cost_of_length(std::size_t length, double lists, double items) {
  return cost_of_share(lists, items) + (static_cast<double>(length) - 1) * cost_of_share(items - lists, items);
}

double cost_of_large_exponents(const Sum& sum) {
  double cost = 0;
  for (const Term& term : sum) {
    for (const Factor& factor : term.factors) {
      cost += 2 * std::log(std::max(std::abs(factor.exponent) / kUsualExponent, 1.0));
      for (const Sum& argument : factor.arguments) cost += cost_of_large_exponents(argument);
    }
  }
  return cost;
}

class Prior {
 public:
  Prior(std::span<const InputAxis> axes, std::size_t inputs)
      : axes_(axes),
        has_one_input_(inputs == 1),
        input_cost_(std::log(static_cast<double>(std::max<std::size_t>(inputs, 1)))) {}

  /// An offset is as likely as none.
  [[nodiscard]] double cost_of(const Sum& sum, const BaseCounts& bases, bool is_outermost = false) const {
    const std::size_t terms = sum.size() - (has_offset(sum) ? 1 : 0);
    if (terms == 0) return 0;
    double cost = cost_of_length(terms, kSums, kTerms) + std::log(2.0) + (is_tied(sum) ? std::log(2.0) : 0);
    for (const Term& term : sum) cost += is_offset(term) ? 0 : cost_of(term, bases, is_outermost);
    return cost;
  }

 private:
  /// The factors in one input may be a general shape, unless they are inside a call. Their order is no choice.
  [[nodiscard]] double cost_of(const Term& term, const BaseCounts& bases, bool is_outermost) const {
    std::map<int, std::vector<Factor>> by_input;
    for (const Factor& factor : term.factors) by_input[only_input(factor)].push_back(factor);
    double total = 0;
    bool has_power = false;
    for (const auto& [input, factors] : by_input) {
      const bool is_power = factors.size() == 1 && factors[0].op == Op::kVariable && factors[0].has_free_exponent;
      if (is_power && std::exchange(has_power, true)) {
        total += cost_of(Factor{}, bases) + kCostOfFurtherPower;
        continue;
      }
      const bool may_be_shape = input != kSeveralInputs && &bases == &kOutsideCalls;
      const double whole = may_be_shape ? cost_as_shape(factors) : kInfinity;
      double parts = cost_of_length(factors.size(), kTerms, kFactors) - cost_of_share(kTerms, kFactors);
      for (const Factor& factor : factors) {
        parts += std::min(cost_of(factor, bases), may_be_shape ? cost_as_shape({&factor, 1}) : kInfinity);
      }
      // Most of the corpus's variables are plain factors, which one would not search for in a table of one input.
      total += has_one_input_ && is_outermost && std::isfinite(whole) ? whole : std::min(whole, parts);
    }
    return total + cost_of_length(by_input.size(), kTerms, kFactors) - log_of_orders(by_input.size());
  }

  static double log_of_orders(std::size_t count) {
    double sum = 0;
    for (std::size_t i = 2; i <= count; ++i) sum += std::log(static_cast<double>(i));
    return sum;
  }

  /// The flank of a peak is no peak.
  [[nodiscard]] bool is_off_centre(std::span<const Factor> factors) const {
    return std::ranges::any_of(factors, [&](const Factor& factor) {
      if (factor.arguments.empty()) return false;
      const Sum& sum = factor.arguments[0];
      if (factor.op != kBracket || factor.exponent != 2) return is_off_centre(sum[0].factors);
      const Factor& input = sum[0].factors[0];
      const double centre = input.origin - sum[1].coefficient;
      return centre < axes_[input.input].range.low || centre > axes_[input.input].range.high;
    });
  }

  [[nodiscard]] double cost_as_shape(std::span<const Factor> factors) const {
    const std::span<const Shape> shapes = general_shapes();
    const auto shape = std::ranges::find(shapes, key_of(factors, true), &Shape::key);
    return shape == shapes.end() || is_off_centre(factors) ? kInfinity : shape->cost + input_cost_;
  }

  [[nodiscard]] double cost_of(const Factor& factor, const BaseCounts& bases) const {
    const double all = bases.inputs + bases.brackets + bases.calls;
    double cost = cost_of_share(count_of_exponent(factor), kFactors);
    if (factor.op == Op::kVariable) return cost + cost_of_share(bases.inputs, all) + input_cost_;
    if (factor.op == kBracket) return cost + cost_of_share(bases.brackets, all) + cost_of(factor.arguments[0], bases);
    cost += cost_of_share(bases.calls, all) + cost_of_share(count_of_call(factor.op), kOutsideCalls.calls);
    for (const Sum& argument : factor.arguments) cost += cost_of(argument, kInsideCall);
    return cost;
  }

  std::span<const InputAxis> axes_;
  bool has_one_input_;
  double input_cost_;
};

}  // namespace

double prior_cost(const Sum& form, std::span<const InputAxis> axes, std::size_t inputs) {
  return Prior(axes, inputs).cost_of(form, kOutsideCalls, true) + cost_of_large_exponents(form);
}

}  // namespace gpsr::forms
