#include "engine/finish/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/finish/refine.hpp"
#include "engine/finish/sawtooth.hpp"
#include "engine/fit/sensitivity.hpp"
#include "engine/formula/numbers.hpp"

namespace gpsr {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kLengthOfSnap = 6;  ///< A number may move by about two and a half standard errors.
/// That margin, over the distance between simple values, is about the chance of meeting one by accident. So the
/// distance must be this many margins for a value that has a meaning in a law, and this many for one that is only
/// short.
constexpr double kMarginsToMeaningful = 10;
constexpr double kMarginsToShort = 200;
constexpr int kMostSimpleDigits = 8;
constexpr double kSameNumber = 1e-14;
constexpr double kMultiplesOfPi[] = {1, 2, 4, 0.5, 8, 0.25, 3};

int count_long_numbers(const Expression& expression) {
  return static_cast<int>(std::ranges::count_if(expression.nodes(), [](const Expression::Node& node) {
    return is_number(node.op) && !short_number_near(node.value, kMostSimpleDigits, 0);
  }));
}

/// A factor of 1 leaves the formula, and a term of 1 stays in it.
bool is_term(const Expression& expression, int node) {
  int parent = node + 1;
  while (parent < expression.size() && parent - expression[parent].length >= node) ++parent;
  return parent < expression.size() && (expression[parent].op == Op::kAdd || expression[parent].op == Op::kSub);
}

/// The simplest value within `margin` of the number at `node`, among kinds that are too sparse for that to be chance.
std::optional<double> simple_value(const Expression& expression, int node, double margin) {
  const double value = expression[node].value;
  const double size = std::abs(value);
  if (!std::isnormal(size)) return std::nullopt;
  const auto fits = [&](double simple, double spacing, double margins) {
    return simple != 0 && std::abs(simple - size) <= margin && spacing >= margins * margin;
  };
  const auto with_sign = [&](double simple) { return std::optional(std::copysign(simple, value)); };
  for (const double parts : {1, 2, 3, 4}) {
    const double fraction = std::rint(parts * size) / parts;
    if (expression.is_exponent(node) && fits(fraction, 1 / parts, kMarginsToMeaningful)) return with_sign(fraction);
  }
  for (const double factor : {1.0, 2.0, 0.5, kPi, 2 * kPi}) {
    if (fits(factor, factor == 1 && !is_term(expression, node) ? 1 : factor / 4, kMarginsToMeaningful))
      return with_sign(factor);
  }
  const double decade = std::pow(10, std::floor(std::log10(size)));
  for (int digits = 1; digits <= kMostSimpleDigits; ++digits) {
    const double spacing = decade * std::pow(10, 1 - digits);
    if (const double rounded = round_to_digits(size, digits); fits(rounded, spacing, kMarginsToShort)) {
      return with_sign(rounded);
    }
    if (digits != 2) continue;
    std::vector<double> others{std::rint(3 * size) / 3, std::rint(4 * size) / 4, 1 / round_to_digits(1 / size, 2)};
    for (const double multiple : kMultiplesOfPi) others.insert(others.end(), {multiple * kPi, 1 / (multiple * kPi)});
    for (const double other : others) {
      if (size < 100 && fits(other, spacing / 4, kMarginsToShort)) return with_sign(other);
    }
  }
  return std::nullopt;
}

/// As 2*pi, pi/2 or 1/(4*pi).
std::optional<Expression> in_terms_of_pi(double value) {
  constexpr double kTolerance = 1e-13;
  const Expression pi = Expression::literal(kPi);
  for (const double multiple : kMultiplesOfPi) {
    const auto number = [&](double size) { return Expression::literal(std::copysign(size, value)); };
    if (is_close(std::abs(value), multiple * kPi, kTolerance)) {
      if (multiple == 1) return number(kPi);
      return multiple > 1 ? number(multiple) * pi : number(kPi) / Expression::literal(1 / multiple);
    }
    if (!is_close(std::abs(value), 1 / (multiple * kPi), kTolerance)) continue;
    return multiple > 1 ? number(1) / (Expression::literal(multiple) * pi) : number(1 / multiple) / pi;
  }
  return std::nullopt;
}

}  // namespace

Expression with_literals_of(const Expression& before, const Expression& after) {
  return after.with_literals([&](int i) {
    return after[i].op == Op::kLiteral || before.constants().empty() ||
           std::ranges::any_of(before.nodes(), [size = std::abs(after[i].value)](const Expression::Node& node) {
             const double old = std::abs(node.value);
             return node.op == Op::kLiteral &&
                    (is_close(size, old, kSameNumber) || is_close(size * old, 1, kSameNumber));
           });
  });
}

ScoredFormula Refiner::snap(ScoredFormula formula, bool keeps_form) const {
  // With precise constants the simplifier can tell which of several equally long forms has short numbers.
  const auto tidy = [&] {
    Expression rival = simplify(formula.expression, algebra);
    const bool is_tidier = complexity(rival) < complexity(formula.expression) ||
                           (!keeps_form && count_long_numbers(rival) <= count_long_numbers(formula.expression));
    if (!is_tidier || !may_replace(formula.expression, rival)) return;
    ScoredFormula scored = fitter.fit(std::move(rival), kScoreOnly);
    if (is_no_worse(scored.loss, formula.loss, kRoundingShare)) formula = std::move(scored);
  };
  if (!keeps_form) tidy();
  formula = with_simple_phases(std::move(formula), *this);
  const double first_loss = formula.loss;
  int snapped = 0;
  // Each round pins the numbers that it can, which narrows the margin of the rest.
  for (bool has_snapped = true; has_snapped && !has_passed(deadline);) {
    const Sensitivity sensitivity(formula.expression, fitter);
    std::vector<std::pair<int, double>> moves;
    for (int i = 0; i < formula.expression.size(); ++i) {
      if (formula.expression[i].op != Op::kConstant) continue;
      const double margin = sensitivity.margin(i, mdl.allowed_rise(first_loss, kLengthOfSnap));
      if (const auto simple = simple_value(formula.expression, i, margin)) moves.emplace_back(i, *simple);
    }
    const auto take = [&](std::span<const std::pair<int, double>> group) {
      Expression rival = formula.expression;
      for (const auto& [node, value] : group) rival = rival.with_subtree(node, Expression::literal(value));
      const int count = snapped + static_cast<int>(group.size());
      ScoredFormula fitted = fitter.fit(std::move(rival), options);
      if (fitted.loss > first_loss + mdl.allowed_rise(first_loss, kLengthOfSnap + 2 * (count - 1))) return false;
      formula = std::move(fitted);
      snapped = count;
      return true;
    };
    has_snapped = !moves.empty() && take(moves);
    for (std::size_t i = 0; !has_snapped && moves.size() > 1 && i < moves.size() && !has_passed(deadline); ++i) {
      has_snapped = take({&moves[i], 1});
    }
  }
  const auto has_one = [](const Expression::Node& node) { return is_number(node.op) && std::abs(node.value) == 1; };
  if (snapped == 0 || (keeps_form && snapped == 1 && std::ranges::none_of(formula.expression.nodes(), has_one))) {
    return formula;
  }
  const Expression untidy = formula.expression;
  tidy();
  formula.expression = with_literals_of(untidy, formula.expression);
  return formula;
}

Expression with_plain_signs(Expression expression) {
  for (int i = 1; i < expression.size(); ++i) {
    const Op op = expression[i].op;
    if (op != Op::kAdd && op != Op::kSub) continue;
    int lead = i - 1;
    while (expression[lead].op == Op::kMul || expression[lead].op == Op::kDiv) lead = expression.first_argument(lead);
    if (!is_number(expression[lead].op) || expression[lead].value >= 0) continue;
    expression = expression.with_subtree(lead, Expression::call(Op::kNeg, expression.subtree(lead)));
    expression = expression.with_subtree(
        i, Expression::call(op == Op::kAdd ? Op::kSub : Op::kAdd, expression.subtree(expression.first_argument(i)),
                            expression.subtree(i - 1)));
  }
  return expression;
}

Expression with_pi(Expression expression) {
  for (int i = expression.size() - 1; i >= 0; --i) {
    if (expression[i].op != Op::kLiteral) continue;
    if (const auto written = in_terms_of_pi(expression[i].value)) expression = expression.with_subtree(i, *written);
  }
  return expression;
}

}  // namespace gpsr
