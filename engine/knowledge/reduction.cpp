#include "engine/knowledge/reduction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/formula/numbers.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

constexpr double kLeastExponent = 1e-9;
constexpr std::size_t kMostBases = 512;
constexpr std::size_t kRowsToChoose = 256;

bool is_pure(const Dimension& dimension) {
  return std::ranges::all_of(dimension, [](double exponent) { return std::abs(exponent) < kLeastExponent; });
}

/// Independent quantities, by Gaussian elimination of their dimensions.
class DimensionBasis {
 public:
  explicit DimensionBasis(std::size_t quantities) : quantities_(quantities) {}

  struct Split {
    Monomial exponents;
    Dimension rest;  ///< What no monomial of the basis gives.
  };

  [[nodiscard]] Split split(const Dimension& dimension) const {
    Split result{Monomial(quantities_), dimension};
    for (const Row& row : rows_) {
      const double multiple = result.rest[row.pivot] / row.dimension[row.pivot];
      for (std::size_t i = 0; i < dimension.size(); ++i) result.rest[i] -= multiple * row.dimension[i];
      for (std::size_t i = 0; i < quantities_; ++i) result.exponents[i] += multiple * row.exponents[i];
    }
    // Halves, thirds, quarters and fifths come out exact.
    for (double& exponent : result.exponents) {
      if (const double near = std::rint(60 * exponent) / 60; std::abs(near - exponent) < kLeastExponent)
        exponent = near;
    }
    return result;
  }

  /// False if the basis gives that dimension already.
  bool add(int quantity, const Dimension& dimension) {
    auto [exponents, rest] = split(dimension);
    if (is_pure(rest)) return false;
    for (double& exponent : exponents) exponent = -exponent;
    exponents[quantity] = 1;
    const auto pivot = std::ranges::find_if(rest, [](double exponent) { return std::abs(exponent) >= kLeastExponent; });
    rows_.push_back({rest, std::move(exponents), static_cast<std::size_t>(pivot - rest.begin())});
    members.push_back(quantity);
    return true;
  }

  std::vector<int> members;

 private:
  struct Row {
    Dimension dimension;
    Monomial exponents;
    std::size_t pivot;
  };

  std::size_t quantities_;
  std::vector<Row> rows_;
};

DimensionBasis basis_of(const std::vector<Quantity>& quantities, std::span<const int> chosen) {
  DimensionBasis basis(quantities.size());
  for (const int i : chosen) basis.add(i, quantities[i].dimension);
  return basis;
}

/// The length of the vector of all inputs of one dimension, in the unit of the first.
Quantity length_of(const std::vector<Quantity>& inputs, int first) {
  std::optional<Expression> squares;
  for (const Quantity& input : inputs) {
    if (input.dimension != inputs[first].dimension) continue;
    Expression term = input.expression;
    if (input.scale != inputs[first].scale) term = Expression::literal(input.scale / inputs[first].scale) * term;
    term = Expression::call(Op::kSquare, std::move(term));
    squares = squares ? *squares + term : term;
  }
  const bool is_alone = squares->root().op == Op::kSquare;
  return {is_alone ? Expression::call(Op::kAbs, inputs[first].expression) : Expression::call(Op::kSqrt, *squares),
          inputs[first].dimension, inputs[first].scale, true};
}

/// Those that may divide. The best are positive on every row. A dimension that these lack takes an input that is zero
/// on some, or else a length, since a divisor that changes its sign would hide that from f.
std::vector<int> choose_divisors(std::vector<Quantity>& quantities, const std::vector<Interval>& ranges) {
  const std::vector<Quantity> inputs = quantities;
  std::vector<int> divisors;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (ranges[i].low > 0 && !is_pure(inputs[i].dimension)) divisors.push_back(i);
  }
  for (const bool takes_length : {false, true}) {
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const bool is_lacking = !is_pure(basis_of(quantities, divisors).split(inputs[i].dimension).rest);
      const bool has_twin = std::ranges::count(inputs, inputs[i].dimension, &Quantity::dimension) > 1;
      if (!is_lacking || (!takes_length && (!inputs[i].is_positive || has_twin))) continue;
      if (takes_length) quantities.push_back(length_of(inputs, i));
      divisors.push_back(takes_length ? static_cast<int>(quantities.size()) - 1 : i);
    }
  }
  return divisors;
}

/// Each way to choose `rank` independent ones of `divisors` from `next` on, as far as there is room.
void add_bases(const std::vector<Quantity>& quantities, std::span<const int> divisors, std::size_t rank,
               const DimensionBasis& start, std::vector<DimensionBasis>& bases) {
  if (start.members.size() == rank) return bases.push_back(start);
  for (std::size_t i = 0; i < divisors.size() && bases.size() < kMostBases; ++i) {
    if (basis_of(quantities, start.members).members.size() + divisors.size() - i < rank) return;
    DimensionBasis next = start;
    if (next.add(divisors[i], quantities[divisors[i]].dimension))
      add_bases(quantities, divisors.subspan(i + 1), rank, next, bases);
  }
}

/// One for each input outside the basis, which has the exponent 1 in it, or 2 if that saves roots and keeps its sign.
std::vector<Monomial> groups_under(const DimensionBasis& basis, const std::vector<Quantity>& quantities, int inputs) {
  std::vector<Monomial> groups;
  for (int i = 0; i < inputs; ++i) {
    if (std::ranges::count(basis.members, i) > 0) continue;
    Monomial& group = groups.emplace_back(basis.split(quantities[i].dimension).exponents);
    const double power = quantities[i].is_positive && !std::ranges::all_of(group, is_whole) ? 2 : 1;
    for (double& exponent : group) exponent *= -power;
    group[i] = power;
  }
  return groups;
}

double length_of(const Monomial& exponents) {
  double length = 0;
  for (const double exponent : exponents) length += exponent == 0 ? 0 : (std::abs(exponent) == 1 ? 1 : 1.5);
  return length;
}

/// The deviation of log |y / m|. `logs` are those of the quantities, and last of the target.
double spread_left_by(const Monomial& leading, const std::vector<std::vector<double>>& logs) {
  std::vector<double> rest;
  for (std::size_t row = 0; row < logs.back().size(); ++row) {
    double value = logs.back()[row];
    for (std::size_t i = 0; i < leading.size(); ++i) value -= leading[i] == 0 ? 0 : leading[i] * logs[i][row];
    if (std::isfinite(value)) rest.push_back(value);
  }
  return rest.empty() ? 0 : std::sqrt(RowMean(rest.size(), {}).variance(rest));
}

}  // namespace

Reduction::Reduction(const Samples& samples) : inputs_(static_cast<int>(samples.inputs.size())) {
  std::vector<Interval> ranges;
  for (int i = 0; i < inputs_; ++i) {
    const Unit& unit = samples.units[i];
    const double shift = unit.offset / unit.scale;
    const auto [low, high] = std::ranges::minmax(samples.inputs[i]);
    ranges.push_back({low + shift, high + shift});
    quantities_.push_back({shift == 0 ? Expression::variable(i) : Expression::variable(i) + Expression::literal(shift),
                           unit.dimension, unit.scale, low + shift >= 0});
  }
  const Unit& target = samples.units.back();
  target_shift_ = target.offset / target.scale;
  const std::vector<int>& divisors = divisors_ = choose_divisors(quantities_, ranges);
  const DimensionBasis any = basis_of(quantities_, divisors);
  if (const Dimension missing = any.split(target.dimension).rest; !is_pure(missing)) {
    throw InputError(
        fmt::format("constants.dimensionless is set, but no product of the inputs has the unit of {}, which is {}: "
                    "they lack {}. Add "
                    "the quantity that is missing as a column, even if it is constant, or leave that key out.",
                    quote(samples.target_name), quote(target.text), dimension_text(missing)));
  }

  const Samples few = stratified_sample(samples, {}, kRowsToChoose);
  std::vector<std::vector<double>> logs;
  logs.reserve(quantities_.size() + 1);
  for (const Quantity& quantity : quantities_) logs.push_back(evaluate(quantity.expression, few.inputs, few.rows()));
  logs.push_back(few.target);
  for (double& value : logs.back()) value += target_shift_;
  for (std::vector<double>& column : logs) {
    for (double& value : column) value = std::log(std::abs(value));
  }

  // Short groups are likelier to be the law's own, and a monomial that explains much leaves f little to undo.
  std::vector<DimensionBasis> bases;
  add_bases(quantities_, divisors, any.members.size(), DimensionBasis(quantities_.size()), bases);
  for (const DimensionBasis& basis : bases) {
    std::vector<Monomial> groups = groups_under(basis, quantities_, inputs_);
    Monomial leading = basis.split(target.dimension).exponents;
    double cost = std::log(spread_left_by(leading, logs) + 1e-3) + (std::ranges::all_of(leading, is_whole) ? 0 : 0.5);
    for (const Monomial& group : groups) cost += length_of(group);
    // The search needs a column, though f is then a constant.
    if (groups.empty()) groups.emplace_back(quantities_.size());
    choices_.push_back({basis.members, std::move(groups), std::move(leading), cost});
  }
  std::ranges::stable_sort(choices_, {}, &Choice::cost);
  basis_ = choices_.front().basis;
  groups_ = choices_.front().groups;
  leading_ = choices_.front().leading;
}

void Reduction::choose_anew(std::uint64_t seed) {
  constexpr std::size_t kMostChoices = 16;
  std::mt19937_64 random(seed);
  const auto draw = [&]() -> const Choice& { return choices_[random() % std::min(choices_.size(), kMostChoices)]; };
  const Choice& choice = draw();
  basis_ = choice.basis;
  groups_ = choice.groups;
  leading_ = random() % 2 == 0 ? choice.leading : draw().leading;
  if (random() % 3 != 0) return;
  // A group may be a factor of the law, if its inputs may divide.
  const Monomial& group = groups_[random() % groups_.size()];
  for (int i = 0; i < inputs_; ++i) {
    if (group[i] != 0 && std::ranges::count(divisors_, i) == 0) return;
  }
  const double power = random() % 2 == 0 ? 1 : -1;
  for (std::size_t i = 0; i < group.size(); ++i) leading_[i] += power * group[i];
}

/// Each group has an input that no other has, and the rest follows from the dimensions.
Expression Reduction::in_groups(const Monomial& exponents) const {
  Expression result = Expression::constant(1);
  for (int group = 0, input = 0; input < inputs_; ++input) {
    if (std::ranges::count(basis_, input) > 0) continue;
    const double power = exponents[input] / groups_[group][input];
    if (power != 0)
      result = std::move(result) * Expression::call(Op::kPow, Expression::variable(group), Expression::literal(power));
    ++group;
  }
  return result;
}

Expression Reduction::translated(const Expression& formula, const Reduction& other) const {
  std::vector<Expression> groups;
  groups.reserve(other.groups_.size());
  for (const Monomial& group : other.groups_) groups.push_back(in_groups(group));
  Monomial ratio = other.leading_;
  for (std::size_t i = 0; i < ratio.size(); ++i) ratio[i] -= leading_[i];
  return formula.substituted(groups) * in_groups(ratio) / conversion(ratio).value_or(Expression::literal(1));
}

std::optional<Expression> Reduction::conversion(const Monomial& exponents) const {
  double factor = 1;
  for (std::size_t i = 0; i < exponents.size(); ++i) factor *= std::pow(quantities_[i].scale, exponents[i]);
  factor = short_number_near(factor, 8, 1e-14).value_or(factor);
  return factor == 1 ? std::nullopt : std::optional(Expression::literal(factor));
}

Expression Reduction::product(const Monomial& exponents, std::optional<Expression> factor) const {
  std::optional<Expression> sides[2] = {std::move(factor)};
  for (std::size_t i = 0; i < exponents.size(); ++i) {
    const double size = std::abs(exponents[i]);
    if (size < kLeastExponent) continue;
    Expression power = quantities_[i].expression;
    if (size == 2 || size == 0.5) {
      power = Expression::call(size == 2 ? Op::kSquare : Op::kSqrt, std::move(power));
    } else if (size != 1) {
      power = Expression::call(Op::kPow, std::move(power), Expression::literal(size));
    }
    std::optional<Expression>& side = sides[exponents[i] < 0 ? 1 : 0];
    side = side ? *side * power : power;
  }
  const Expression above = sides[0].value_or(Expression::literal(1));
  return sides[1] ? above / *sides[1] : above;
}

std::vector<std::vector<double>> Reduction::columns(Columns inputs, std::size_t rows) const {
  std::vector<std::vector<double>> values;
  values.reserve(groups_.size() + 1);
  for (const Monomial& group : groups_) values.push_back(evaluate(product(group, conversion(group)), inputs, rows));
  values.push_back(evaluate(product(leading_, std::nullopt), inputs, rows));
  return values;
}

Reduction::Rows Reduction::reduce(const Samples& samples, const Objective& objective) const {
  Samples all{.inputs = columns(samples.inputs, samples.rows()),
              .target_name = samples.target_name,
              .has_error_bars = samples.has_error_bars,
              .groups = samples.groups,
              .classes = samples.classes};
  const std::vector<double> leading = std::move(all.inputs.back());
  all.inputs.pop_back();
  for (int i = 1; i <= groups(); ++i) all.variables.push_back({fmt::format("p{}", i), fmt::format("p{}", i)});
  // Error bars keep their meaning. Other weights only compare, and must stay within float64.
  const double size = size_quantile(leading, 0.5);
  const double unit = samples.has_error_bars ? 1 : size;
  std::vector<std::size_t> kept;
  double share = 0;
  const RowMean mean(samples.rows(), objective.weights);
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    all.target.push_back((samples.target[row] + target_shift_) / leading[row]);
    all.weights.push_back((objective.weights.empty() ? 1 : objective.weights[row]) * std::pow(leading[row] / unit, 2));
    const auto is_finite_here = [&](const std::vector<double>& column) { return std::isfinite(column[row]); };
    if (!std::isnormal(all.weights[row]) || !is_finite_here(all.target) ||
        !std::ranges::all_of(all.inputs, is_finite_here))
      continue;
    kept.push_back(row);
    share += mean.share(row) * std::pow(leading[row], 2);
  }
  if (kept.empty())
    throw InputError("constants.dimensionless is set, but on every row an input that must divide is zero.");
  Rows rows{take_rows(all, all.weights, kept)};
  // Where the law is m alone, only rounding varies, and nothing must be fitted to it.
  constexpr double kRounding = 1e-14;
  std::vector<double>& target = rows.samples.target;
  if (const auto [low, high] = std::ranges::minmax(target); high - low <= kRounding * std::abs(high)) {
    const double middle = std::midpoint(low, high);
    std::ranges::fill(target, short_number_near(middle, 10, kRounding).value_or(middle));
  }
  Loss loss = objective.loss.scaled(1 / size);
  if (info(loss.kind).is_relative) loss.kind = LossKind::kSquared;
  rows.objective = {loss, rows.samples.weights, objective.factor * share};
  return rows;
}

}  // namespace gpsr
