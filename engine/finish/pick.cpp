#include "engine/finish/pick.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/finish/edits.hpp"
#include "engine/finish/rounding.hpp"
#include "engine/fit/polish.hpp"
#include "engine/fit/thresholds.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kMostAlternatives = 8;
constexpr std::size_t kAlternativesInView = 5;
constexpr double kMostCostOfAlternative = 7;  ///< Odds of about 1 in 1,000.
constexpr FitOptions kPolishOnManyRows{3, 1e-9};
constexpr double kCostOfFewerDigits = 1e-10;  ///< As a share of the loss.
constexpr double kShareLeftByLeadingTerm = 1e-4;

/// With no more digits than its loss can tell apart.
Expression with_few_digits(const Expression& expression, const Samples& rows) {
  constexpr int kMostDigits = 12;
  const RowMean mean(rows.rows(), rows.weights);
  const double unit = size_quantile(rows.target, 0.5);
  const std::vector<double> values = evaluate(expression, rows.inputs, rows.rows());
  const auto distance_to = [&](std::span<const double> others) {
    return mean([&](std::size_t row) { return std::pow((others[row] - values[row]) / unit, 2); });
  };
  const double allowed = kCostOfFewerDigits * distance_to(rows.target);
  for (int digits = 4; digits <= kMostDigits; digits += 2) {
    Expression rounded = expression.with_digits(digits);
    if (distance_to(evaluate(rounded, rows.inputs, rows.rows())) <= allowed) return rounded;
  }
  return expression;
}

/// A peak or a decay is as small as those on most rows, so the loss must agree.
Expression without_rounding_terms(const Expression& expression, const FinishContext& context) {
  constexpr double kShareOfSum = 1e-13;
  constexpr double kShareOfLoss = 1e-18;  // Of the constant's.
  Expression lean = without_dead_terms(expression, context.sample(), context.algebra(), kShareOfSum);
  if (lean == expression) return lean;
  const double rise = context.score(lean).loss - context.score(expression).loss;
  return rise <= kShareOfLoss * context.score(context.constant_model()).loss ? lean : expression;
}

/// The solver knows nothing of correlation, so generalized least squares has the last word.
Expression with_correlation(Expression expression, const FinishContext& context, SerialNoise serial) {
  constexpr int kSteps = 4;
  if (serial.share == 0 || std::cmp_greater(context.samples().rows(), kManyRows)) return expression;
  return polish(std::move(expression), context.samples(), context.objective().weights,
                {.serial = serial, .most_steps = kSteps})
      .expression;
}

Expression rounded_pick(const Expression& start, const FinishContext& context, FormulaFitter& fitter,
                        SerialNoise serial, Deadline deadline) {
  const bool is_large = std::cmp_greater(fitter.rows(), kManyRows);
  ScoredFormula polished = fitter.fit(start, is_large ? kPolishOnManyRows : kFinalFit);
  if (!std::isfinite(polished.loss)) return start;
  const ThresholdOptions scan{.deadline = deadline, .stays_near = true};
  if (has_jumps(start)) polished = fit_thresholds(std::move(polished.expression), fitter, scan);
  const double independent_rows = serial.independent_rows(fitter.rows());
  Refiner refiner = context.refiner(
      fitter, context.description_length({&polished, 1}, polished.loss, independent_rows).rows, deadline);
  if (is_large) refiner.options = {2, kPolishOnManyRows.tolerance};
  ScoredFormula pick = refiner.snap(polished, true);
  if (!context.is_within_limits(pick.expression)) pick = polished;
  if (has_jumps(start)) {
    ScoredFormula rounded = round_thresholds(pick.expression, fitter, scan);
    if (context.is_within_limits(rounded.expression)) pick = std::move(rounded);
  }
  if (Expression spelled = with_pi(pick.expression); context.is_within_limits(spelled))
    pick.expression = std::move(spelled);
  return std::move(pick.expression);
}

}  // namespace

std::vector<FrontRow> likeliest_rows(const FinishContext& context, FormulaFitter& fitter,
                                     const forms::Selection& selection, std::span<const FrontRow> given,
                                     Deadline deadline) {
  const SerialNoise serial = selection.noise.serial;
  std::vector<FrontRow> rows;
  double least_cost = 0;
  double total = 0;
  for (const forms::Contender& contender : selection.contenders) {
    if (rows.empty()) least_cost = contender.cost;
    if (rows.size() > kMostAlternatives || contender.cost > least_cost + kMostCostOfAlternative) break;
    if (!rows.empty() && is_overdue(deadline) && fitter.rows() > context.sample().rows()) break;
    Expression expression = contender.expression;
    if (is_number(expression.root().op)) {
      expression = context.constant_model();
    } else if (!contender.given &&
               (!has_passed(deadline) || (rows.empty() && fitter.rows() == context.sample().rows()))) {
      expression = without_rounding_terms(expression, context);
      expression = rows.empty() ? rounded_pick(expression, context, fitter, serial, deadline)
                                : fitter.fit(expression, kRefitOnManyRows).expression;
      expression =
          with_few_digits(with_plain_signs(with_correlation(std::move(expression), context, serial)), context.sample());
    }
    FrontRow row = contender.given ? given[*contender.given] : context.front_row(expression, context.score(expression));
    const auto is_same = [&](const FrontRow& other) {
      return other.model.expression.has_shape_of(row.model.expression);
    };
    if (!std::isfinite(row.loss) || !context.is_within_limits(row.model.expression) ||
        std::ranges::any_of(rows, is_same)) {
      continue;
    }
    total += row.weight.emplace(std::exp(least_cost - contender.cost));
    rows.push_back(std::move(row));
  }
  for (FrontRow& row : rows) *row.weight /= total;
  return rows;
}

void replace_misled_pick(std::vector<FrontRow>& likeliest, const Front& front) {
  const auto longer = std::ranges::upper_bound(front.rows, likeliest.front().complexity, {}, &FrontRow::complexity);
  if (longer == front.rows.begin() || !(3 * std::prev(longer)->loss < likeliest.front().loss)) return;
  likeliest = {*std::prev(longer)};
  likeliest.front().weight = 1;
}

void insert_pick(Front& front, FrontRow pick) {
  std::erase_if(front.rows, [&](const FrontRow& row) {
    return !(row.complexity < pick.complexity && row.loss > pick.loss) &&
           !(row.complexity > pick.complexity && row.loss < pick.loss);
  });
  const auto place = std::ranges::upper_bound(front.rows, pick.complexity, {}, &FrontRow::complexity);
  front.best = place - front.rows.begin();
  front.rows.insert(place, std::move(pick));
}

void add_leading_term(Front& front) {
  const FrontRow& pick = front.rows[front.best];
  const auto leading = std::ranges::find_if(
      front.rows, [](const FrontRow& row) { return row.r2.value_or(0) > 1 - kShareLeftByLeadingTerm; });
  if (leading == front.rows.end() || 2 * leading->complexity > pick.complexity) return;
  std::vector<FrontRow>& others = front.alternatives;
  const auto is_as_short = [&](const FrontRow& other) { return other.complexity <= leading->complexity; };
  if (std::ranges::any_of(others, is_as_short)) return;
  double dropped = 0;
  for (; others.size() >= kAlternativesInView; others.pop_back()) dropped += *others.back().weight;
  for (FrontRow& row : others) *row.weight /= 1 - dropped;
  if (pick.weight) *front.rows[front.best].weight /= 1 - dropped;
  others.emplace_back(*leading).weight = 0;
}

}  // namespace gpsr
