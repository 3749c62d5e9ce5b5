#include "engine/finish/sawtooth.hpp"

#include <utility>

#include "engine/formula/numbers.hpp"
#include "kernels/scalar_math.hpp"

namespace gpsr {
namespace {

constexpr int kMostDigitsOfPhase = 8;

/// Whether node `i` is mod(u, p) for a number p.
bool is_sawtooth(const Expression& expression, int i) {
  return expression[i].op == Op::kMod && is_number(expression[i - 1].op);
}

bool take_if_as_good(ScoredFormula& formula, Expression rival, const Refiner& refiner) {
  if (!refiner.may_replace(formula.expression, rival)) return false;
  ScoredFormula fitted = refiner.fitter.fit(std::move(rival), refiner.options);
  if (!is_no_worse(fitted.loss, formula.loss, kFittingShare)) return false;
  formula = std::move(fitted);
  return true;
}

/// Off the jumps, mod(u, -p) is mod(u, p) - p.
void make_period_positive(ScoredFormula& formula, int node, const Refiner& refiner) {
  const Expression& expression = formula.expression;
  if (expression[node - 1].value > 0) return;
  const Expression period = Expression::constant(-expression[node - 1].value);
  const Expression positive = Expression::call(Op::kMod, expression.subtree(node - 2), period);
  take_if_as_good(formula, simplify(expression.with_subtree(node, positive - period), refiner.algebra), refiner);
}

/// Off the jumps, mod(c - u, p) is p - mod(u - c, p).
void turn_to_rise(ScoredFormula& formula, int node, const Refiner& refiner) {
  const Expression& expression = formula.expression;
  if (expression[node - 2].op != Op::kSub) return;
  const int first = expression.first_argument(node - 2);
  if (!is_number(expression[first].op)) return;
  const Expression period = expression.subtree(node - 1);
  const Expression rising =
      Expression::call(Op::kMod, expression.subtree(node - 3) - expression.subtree(first), period);
  take_if_as_good(formula, simplify(expression.with_subtree(node, period - rising), refiner.algebra), refiner);
}

void round_phase(ScoredFormula& formula, int node, const Refiner& refiner) {
  const Expression expression = formula.expression;
  const Op op = expression[node - 2].op;
  if ((op != Op::kAdd && op != Op::kSub) || expression[node - 3].op != Op::kConstant) return;
  const double sign = op == Op::kSub ? -1 : 1;
  const double phase = apply(Op::kMod, sign * expression[node - 3].value, expression[node - 1].value);
  const Expression u = expression.subtree(node - 4);
  for (int digits = 1; digits <= kMostDigitsOfPhase; ++digits) {
    const Expression shifted = u + Expression::literal(round_to_digits(phase, digits));
    if (take_if_as_good(formula, expression.with_subtree(node - 2, shifted), refiner)) return;
  }
}

}  // namespace

ScoredFormula with_simple_phases(ScoredFormula formula, const Refiner& refiner) {
  // The first two simplify, which would make constants of the literals again.
  for (const auto change : {make_period_positive, turn_to_rise, round_phase}) {
    for (int i = 0; i < formula.expression.size() && !has_passed(refiner.deadline); ++i) {
      if (is_sawtooth(formula.expression, i)) change(formula, i, refiner);
    }
  }
  return formula;
}

}  // namespace gpsr
