#include "engine/finish/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/finish/rounding.hpp"

namespace gpsr {
namespace {

/// Above this loss, the solver's mse is the printed formula's to 1e-9, although it rounds differently.
constexpr double kSolverAgreesAbove = 1e-10;
/// A formula that loses by up to this factor on the sample may win on all rows.
constexpr double kSampleAllowance = 1.02;
constexpr double kLeastGain = 1e-7;  ///< A smaller share of the loss may be due to an unfinished fit.
constexpr double kRoundingError = 1e-15;

bool improves(double loss, double before) {
  return std::sqrt(loss) < std::sqrt(before * (1 - kLeastGain)) - kRoundingError;
}

/// Those that improve on all before them. `formulas` rise in complexity, and within one complexity in loss.
std::vector<ScoredFormula> pareto_front(const std::vector<ScoredFormula>& formulas) {
  std::vector<ScoredFormula> steps;
  for (const ScoredFormula& formula : formulas) {
    if (steps.empty() || improves(formula.loss, steps.back().loss)) steps.push_back(formula);
  }
  return steps;
}

}  // namespace

Front Ranking::ending_in(const Expression& exact) {
  const Expression spelled = with_pi(exact);
  const Expression& last = context_.is_within_limits(spelled) ? spelled : exact;
  std::vector<ScoredFormula> finalists = pool_.finalists();
  std::erase_if(finalists, [&](const ScoredFormula& formula) {
    return context_.complexity(formula.expression) >= context_.complexity(exact);
  });
  Front front;
  const Score least = context_.score(last);
  for (const ScoredFormula& formula : pareto_front(finalists)) {
    if (front.rows.empty() || !is_overdue(deadline_))
      append(front, formula.expression, context_.score(formula.expression));
  }
  // Where the target spans decades, a formula can miss the small rows and still have the lower loss.
  std::erase_if(front.rows, [&](const FrontRow& row) { return row.loss <= least.loss; });
  front.best = front.rows.size();
  front.rows.emplace_back(context_.front_row(last, least)).weight = 1;
  return front;
}

Front Ranking::of_pool() {
  std::vector<ScoredFormula> formulas = pool_.finalists();
  if (context_.samples().rows() > pool_.fitter().rows() && formulas.size() > 1) formulas = on_all_rows(formulas);
  Front front;
  for (const ScoredFormula& formula : pareto_front(formulas)) append(front, formula.expression, score(formula));
  if (front.rows.empty()) append(front, context_.constant_model(), context_.score(context_.constant_model()));
  front.best = front.rows.size() - 1;
  return front;
}

FormulaFitter& Ranking::fitter() {
  const Samples& samples = context_.samples();
  if (samples.rows() == pool_.fitter().rows()) return pool_.fitter();
  if (!all_rows_)
    all_rows_.emplace(context_.device(), samples, context_.objective().weights, context_.objective().loss);
  return *all_rows_;
}

void Ranking::append(Front& front, const Expression& expression, Score value) const {
  if (std::isnan(value.loss) || (!front.rows.empty() && !(value.loss < front.rows.back().loss))) return;
  if (!front.rows.empty() && front.rows.back().complexity == context_.complexity(expression)) front.rows.pop_back();
  front.rows.push_back(context_.front_row(context_.polishes() ? with_plain_signs(expression) : expression, value));
}

/// On many rows the solver gives the mse.
Score Ranking::score(const ScoredFormula& formula) {
  const bool is_costly = all_rows_ && std::cmp_greater(all_rows_->rows(), kManyRows) && formula.expression.size() > 1;
  if (!is_costly || formula.loss <= kSolverAgreesAbove || !context_.loss_is_mse())
    return context_.score(formula.expression);
  return {all_rows_->mean(formula.loss), all_rows_->mean(formula.loss)};
}

/// The best of each complexity on the sample that is valid on all rows, refitted there.
std::vector<ScoredFormula> Ranking::on_all_rows(const std::vector<ScoredFormula>& finalists) {
  const int most_accurate = context_.complexity(pareto_front(finalists).back().expression);
  std::vector<ScoredFormula> result;
  double least = kInfinity;
  int covered = 0;
  for (const ScoredFormula& formula : finalists) {
    const int complexity = context_.complexity(formula.expression);
    if (complexity == covered || formula.loss > kSampleAllowance * least) continue;
    if (is_overdue(deadline_) && complexity > 1 && complexity != most_accurate) continue;
    ScoredFormula refitted = formula;
    if (context_.polishes() && !has_passed(deadline_)) refitted = fitter().fit(formula.expression, kRefitOnManyRows);
    refitted = fitter().fit(std::move(refitted.expression), kScoreOnly);
    if (!std::isfinite(refitted.loss)) refitted = fitter().fit(formula.expression, kScoreOnly);
    if (!std::isfinite(refitted.loss)) continue;
    result.push_back(std::move(refitted));
    least = std::min(least, formula.loss);
    covered = complexity;
  }
  return result;
}

}  // namespace gpsr
