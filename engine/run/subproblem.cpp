#include "engine/run/subproblem.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/fit/gauss_newton.hpp"
#include "engine/fit/typical_miss.hpp"
#include "engine/formula/inversion.hpp"
#include "engine/formula/numbers.hpp"
#include "engine/formula/simplify/simplify.hpp"

namespace gpsr {
namespace {

// The chance of each choice. The part is a new term of the whole, or else the whole, or else it concerns a subtree.
constexpr double kNewTerm = 0.55;
constexpr double kWhole = 0.15;
constexpr double kInPlaceOfSubtree = 0.7;  ///< Otherwise it is added to that, or multiplies it.
constexpr double kAddedToSubtree = 0.6;
constexpr double kInsideFunction = 0.5;
constexpr double kBesidePowers = 0.5;
// What the formula lacks has biased its offset and, a little, its other constants.
constexpr double kWithoutOffset = 0.8;
constexpr double kWithShortNumbers = 0.7;

/// The whole powers of inputs that `values` go with, by least squares on the logarithms of their sizes.
std::optional<Expression> power_factor(std::span<const double> values, const Samples& rows) {
  constexpr double kNearWhole = 0.25;
  constexpr double kLargestExponent = 8;
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    if (std::isnormal(values[row])) kept.push_back(row);
  }
  if (kept.empty()) return std::nullopt;
  Samples logs = take_rows(rows, {}, kept);
  logs.target = take(values, kept);
  for (double& value : logs.target) value = std::log(std::abs(value));
  Expression line = Expression::constant(0);
  std::vector<int> inputs;
  for (int i = 0; i < std::ssize(logs.inputs) && inputs.size() < kMaxConstants; ++i) {
    if (std::ranges::count(logs.inputs[i], 0) > 0) continue;
    for (double& value : logs.inputs[i]) value = std::log(std::abs(value));
    line = std::move(line) + Expression::constant(0) * Expression::variable(inputs.emplace_back(i));
  }
  const GaussNewton fit(line, logs, {});
  std::optional<Expression> factor;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double exponent = std::rint(fit.step()[i + 1]);
    if (exponent == 0 || !(std::abs(fit.step()[i + 1] - exponent) < kNearWhole) ||
        std::abs(exponent) > kLargestExponent)
      continue;
    const Expression power = Expression::call(Op::kPow, Expression::variable(inputs[i]), Expression::literal(exponent));
    factor = factor ? *factor * power : power;
  }
  return factor;
}

Expression with_short_numbers(const Expression& formula) {
  std::vector<double> constants = formula.constants();
  for (double& value : constants)
    value = short_number_near(value, 1, 0.01).value_or(short_number_near(value, 2, 0.002).value_or(value));
  return simplify(formula.with_constants(constants), {.functions = {}, .thorough = false});
}

Expression without_offset(const Expression& formula) {
  const int root = formula.size() - 1;
  const bool is_sum = formula.root().op == Op::kAdd || formula.root().op == Op::kSub;
  return is_sum && is_number(formula[root - 1].op) ? formula.subtree(root - 2) : formula;
}

/// Holds a formula and the node of its part, which each choice nests more deeply.
class SubproblemDrawer {
 public:
  SubproblemDrawer(Expression formula, const Samples& rows, const OpSet& functions, std::mt19937_64& random)
      : formula_(std::move(formula)), rows_(rows), functions_(functions), random_(random) {}

  /// The formula is right to about `error`.
  std::optional<Subproblem> draw(double error) && {
    if (chance(kWithoutOffset)) formula_ = without_offset(formula_);
    if (chance(kWithShortNumbers)) formula_ = with_short_numbers(formula_);
    node_ = formula_.size() - 1;
    const bool is_new_term = chance(kNewTerm);
    const bool is_whole = !is_new_term && chance(kWhole);
    if (!is_new_term && !is_whole) node_ = draw_subtree();
    if (is_new_term || (!is_whole && !chance(kInPlaceOfSubtree))) {
      const Op join = is_new_term || chance(kAddedToSubtree) ? Op::kAdd : Op::kMul;
      nest(Expression::call(join, formula_.subtree(node_), stand_in()));
    }
    if (is_whole || chance(kInsideFunction)) nest_in_function();
    if (is_whole || chance(kBesidePowers)) {
      if (const std::optional<Expression> factor = power_factor(wanted(0), rows_)) nest(*factor * stand_in());
    }
    return with_samples(error);
  }

 private:
  static Expression stand_in() { return Expression::literal(1); }

  bool chance(double probability) { return static_cast<double>(random_() % 1024) < 1024 * probability; }

  /// One that only approximates has many constants for its length.
  int draw_subtree() {
    constexpr double kWithoutConstants = 0.03;
    std::vector<double> weights(formula_.size());
    for (int node = 0; node < formula_.size(); ++node) {
      if (!can_undo_above(formula_, node) || (formula_[node].length == 1 && node + 1 < formula_.size())) continue;
      weights[node] =
          kWithoutConstants + static_cast<double>(formula_.subtree(node).constants().size()) / formula_[node].length;
    }
    return std::discrete_distribution(weights.begin(), weights.end())(random_);
  }

  /// Puts `around` in the part's place. Its last leaf is the part from now on.
  void nest(const Expression& around) {
    const int first = node_ + 1 - formula_[node_].length;
    formula_ = formula_.with_subtree(node_, around);
    node_ = first + around.size() - 1;
    while (!is_leaf(formula_[node_].op)) --node_;
  }

  void nest_in_function() {
    std::vector<double> values = wanted(0);
    std::erase_if(values, [](double value) { return !std::isfinite(value); });
    if (values.empty()) return;
    const double sign = quantile(values, 0.5) < 0 ? -1 : 1;
    const bool has_one_sign = sign * quantile(values, 0.5 - 0.4 * sign) > 0;
    // The first five suit values of either sign. A root comes with a reciprocal too, a time in five.
    constexpr std::array kLinks{Op::kDiv,  Op::kDiv,  Op::kDiv,  Op::kDiv,  Op::kLog, Op::kSqrt,  Op::kSqrt,
                                Op::kSqrt, Op::kSqrt, Op::kSqrt, Op::kSqrt, Op::kExp, Op::kSquare};
    const Op link = kLinks[random_() % (has_one_sign ? kLinks.size() : 5)];
    if (!functions_.has(link)) return;
    if (link == Op::kLog) return nest(Expression::call(link, stand_in()));
    if (link != Op::kDiv) nest(Expression::constant(sign) * Expression::call(link, stand_in()));
    if (link == Op::kDiv || (link == Op::kSqrt && functions_.has(Op::kDiv) && chance(0.2)))
      nest(Expression::constant(1) / stand_in());
  }

  /// The part's values, for the target plus `shift`.
  [[nodiscard]] std::vector<double> wanted(double shift) const {
    std::vector<double> target = rows_.target;
    for (double& value : target) value += shift;
    return wanted_values(formula_, node_, rows_.inputs, std::move(target));
  }

  /// A row weighs less the further its value is from the median, and the more that undoing magnifies the error.
  [[nodiscard]] std::optional<Subproblem> with_samples(double error) const {
    const std::vector<double> values = wanted(0);
    const std::vector<double> moved = wanted(error);
    std::vector<std::size_t> kept;
    for (std::size_t row = 0; row < rows_.rows(); ++row) {
      if (std::isfinite(values[row] + moved[row])) kept.push_back(row);
    }
    if (4 * kept.size() < 3 * rows_.rows()) return std::nullopt;
    Samples samples = take_rows(rows_, rows_.weights, kept);
    samples.target = take<double>(values, kept);
    const double centre = quantile(samples.target, 0.5);
    std::vector<double> sizes = samples.target;
    for (double& size : sizes) size -= centre;
    const double spread = size_quantile(sizes, 0.5);
    for (std::size_t i = 0; i < kept.size(); ++i) sizes[i] = std::hypot(sizes[i], moved[kept[i]] - values[kept[i]]);
    const std::vector<double> factors = relative_weights(sizes, spread);
    samples.weights.resize(kept.size(), 1);
    for (std::size_t i = 0; i < kept.size(); ++i) samples.weights[i] *= factors[i];
    if (!std::ranges::all_of(samples.weights, [](double weight) { return std::isnormal(weight); })) return std::nullopt;
    const Expression part = Expression::variable(static_cast<int>(rows_.inputs.size()));
    return Subproblem{formula_.with_subtree(node_, part), std::move(samples)};
  }

  Expression formula_;
  int node_ = 0;
  const Samples& rows_;
  const OpSet& functions_;
  std::mt19937_64& random_;
};

}  // namespace

Expression Subproblem::with_part(const Expression& part) const {
  std::vector<Expression> columns;
  columns.reserve(samples.inputs.size() + 1);
  for (int i = 0; i < std::ssize(samples.inputs); ++i) columns.push_back(Expression::variable(i));
  columns.push_back(part);
  return outer.substituted(columns);
}

std::optional<Subproblem> draw_subproblem(const Expression& fitted, const Samples& rows, const OpSet& functions,
                                          std::mt19937_64& random) {
  constexpr double kErrorOfRest = 0.1;  // As a share of the formula's typical miss.
  return SubproblemDrawer(fitted, rows, functions, random).draw(kErrorOfRest * miss_quantile(fitted, rows, 0.5));
}

}  // namespace gpsr
