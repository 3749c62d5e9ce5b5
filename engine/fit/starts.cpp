#include "engine/fit/starts.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/scalar_math.hpp"

namespace gpsr {
namespace {

constexpr double kShareOfBlindDraws = 0.1;
constexpr std::size_t kMostRedrawn = 4;
constexpr double kShareOfGrowth = 0.3;  ///< Of exponentials. The others decay.
// The second term of a sum cancels the first on some row, or is of its order of size, or else makes up the wanted
// value.
constexpr double kShareOfCancelling = 0.3;
constexpr double kShareOfAlike = 0.3;
constexpr double kShareOfSameSign = 0.65;  ///< Of the terms that are alike.

}  // namespace

double StartDrawer::uniform(double low, double high) {
  return low + (high - low) * static_cast<double>(random_()) / static_cast<double>(std::mt19937::max());
}

double StartDrawer::magnitude(double low_decade, double high_decade) {
  return std::pow(10, uniform(low_decade, high_decade));
}

double StartDrawer::count_of_periods() { return magnitude(-0.3, std::log10(static_cast<double>(rows_.rows()) / 2)); }

Expression StartDrawer::draw(Start fixed) {
  values_ = std::move(fixed);
  row_ = below(rows_.target.size());
  if (uniform(0, 1) > kShareOfBlindDraws) aim(expression_.size() - 1, rows_.target[row_]);
  std::vector<double> values;
  for (const std::optional<double>& value : values_) values.push_back(value ? *value : any());
  return expression_.with_constants(values);
}

Expression StartDrawer::redraw(const Expression& parent) {
  const std::vector<double> values = parent.constants();
  Start kept(values.begin(), values.end());
  const std::size_t count = 1 + below(std::min(kMostRedrawn, kept.size()));
  std::fill_n(kept.begin() + static_cast<std::ptrdiff_t>(below(kept.size() - count + 1)), count, std::nullopt);
  return draw(std::move(kept));
}

StartDrawer::Freedom StartDrawer::freedom(int node) const {
  bool is_open = false;
  bool has_inputs = false;
  for (int i = node + 1 - expression_[node].length; i <= node; ++i) {
    is_open |= expression_[i].op == Op::kConstant && !values_[expression_[i].index];
    has_inputs |= expression_[i].op == Op::kVariable;
  }
  if (!is_open) return Freedom::kNone;
  return has_inputs ? Freedom::kWithInputs : Freedom::kOnlyParameters;
}

double StartDrawer::aim(int node, double wanted) {
  const Expression::Node& here = expression_[node];
  if (here.op == Op::kVariable) return rows_.inputs[here.index][row_];
  if (here.op == Op::kLiteral) return here.value;
  if (here.op == Op::kConstant) {
    std::optional<double>& value = values_[here.index];
    if (!value) value = std::isnormal(wanted) ? wanted : any();
    return *value;
  }
  if (here.op == Op::kAdd || here.op == Op::kSub) return aim_sum(node, wanted);
  if (here.op == Op::kMul || here.op == Op::kDiv) return aim_product(node, wanted);
  if (here.op == Op::kPow) return aim_power(node, wanted);
  if (!is_binary(here.op)) return apply(here.op, aim(node - 1, argument_for(here.op, wanted)), 0.0);
  const double first = aim(expression_.first_argument(node), wanted);
  const double ratio = here.op == Op::kMod ? 1 / count_of_periods() : magnitude(-0.3, 0.3);
  return apply(here.op, first, aim(node - 1, first * ratio));
}

double StartDrawer::aim_sum(int node, double wanted) {
  struct Summand {
    int node;
    double sign;
  };
  Summand first{expression_.first_argument(node), 1};
  Summand second{node - 1, expression_[node].op == Op::kSub ? -1.0 : 1.0};
  if (freedom(second.node) < freedom(first.node)) std::swap(first, second);
  const double value = first.sign * aim(first.node, first.sign * wanted * uniform(0.2, 1.2));

  double rest = wanted - value;
  const double choice = freedom(second.node) == Freedom::kNone ? 1 : uniform(0, 1);
  if (choice < kShareOfCancelling) {
    // The two cancel on another row, as at the centre of a peak.
    const std::size_t own = std::exchange(row_, below(rows_.target.size()));
    rest = -first.sign * aim(first.node, 0);
    row_ = own;
  } else if (choice < kShareOfCancelling + kShareOfAlike) {
    rest = sign(kShareOfSameSign) * value * magnitude(-1.5, 1.5);
  }
  return value + second.sign * aim(second.node, second.sign * rest);
}

double StartDrawer::aim_product(int node, double wanted) {
  const int left = expression_.first_argument(node);
  const int right = node - 1;
  const bool divides = expression_[node].op == Op::kDiv;
  if (freedom(right) <= freedom(left)) {
    const double b = aim(right, any());
    return divides ? aim(left, wanted * b) / b : aim(left, wanted / b) * b;
  }
  const double a = aim(left, any());
  return divides ? a / aim(right, a / wanted) : a * aim(right, wanted / a);
}

double StartDrawer::aim_power(int node, double wanted) {
  const int base = expression_.first_argument(node);
  const int exponent = node - 1;
  if (freedom(base) == Freedom::kOnlyParameters && freedom(exponent) == Freedom::kNone) {
    // As in b**x, where the exponent may be large.
    const double power = aim(exponent, 0);
    const double size = sign(0.5) > 0 ? std::abs(wanted) : std::exp(argument_for(Op::kExp, wanted));
    return std::pow(aim(base, std::pow(size, 1 / power)), power);
  }
  const double power = aim(exponent, uniform(-3, 3));
  return std::pow(aim(base, std::pow(std::abs(wanted), 1 / power)), power);
}

double StartDrawer::argument_for(Op op, double wanted) {
  const FunctionInfo& function = info(op);
  if (function.units == UnitRule::kSign) return 0;  // Its jump is then at this row.
  if (op == Op::kFloor) return count_of_periods();
  if (function.units != UnitRule::kPure) {
    // It has no scale of its own, so its argument follows from the value.
    if (is_leaf(function.inverse)) return std::abs(wanted);
    return apply(function.inverse, function.parity == Parity::kEven ? std::abs(wanted) : wanted);
  }
  if (op == Op::kExp) return sign(kShareOfGrowth) * magnitude(-1.3, 0.9);
  if (function.argument() == Argument::kPositive) return magnitude(-1, 2);
  if (function.argument() == Argument::kBounded || !std::isnan(function.pole)) return uniform(-0.7, 0.7);
  // Up to about two rows a period on a middle row.
  const double most_angle = function.period / 4 * static_cast<double>(rows_.rows());
  return function.period > 0 ? magnitude(-0.5, std::log10(most_angle)) : any();
}

}  // namespace gpsr
