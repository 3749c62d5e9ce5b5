#include "engine/finish/refine.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "engine/finish/edits.hpp"
#include "engine/fit/thresholds.hpp"

namespace gpsr {
namespace {

constexpr int kMostFailedFits = 5;  ///< Before the search for one more edit gives up.
constexpr int kMostEditsTried = 16;
constexpr double kMostRelativeCost = 4;  ///< An edit's forecast rise in loss, over that which it may have.
constexpr double kLengthOfNode = 4;      ///< A generous guess, for edits that have not been written out yet.
constexpr double kLeastLengthSaved = 0.1;
// The relative distances within which numbers are tried as equal, above and below this loss.
constexpr double kNoisyLoss = 1e-12;
constexpr std::array kNoisyTolerances{0.1, 0.02};
constexpr std::array kCleanTolerances{1e-3, 1e-9};

bool is_shorter(const Refiner& refiner, const Expression& a, const Expression& b) {
  return std::pair(refiner.complexity(a), count_numbers(a)) < std::pair(refiner.complexity(b), count_numbers(b));
}

/// Whether `rival` has a jump that `current` has not.
bool moves_a_jump(const Expression& current, const Expression& rival) {
  for (int i = 0; i < rival.size(); ++i) {
    if (is_leaf(rival[i].op) || !info(rival[i].op).has_jumps) continue;
    if (std::ranges::search(current.nodes(), rival.nodes().subspan(i + 1 - rival[i].length, rival[i].length)).empty())
      return true;
  }
  return false;
}

/// One edit that passes, if any does.
std::optional<ScoredFormula> edited(const Refiner& refiner, const ScoredFormula& formula) {
  std::vector<Edit> edits = propose_edits(formula.expression, refiner.fitter, refiner.may_scale);
  const double loss = formula.loss;
  const auto relative_cost = [&](const Edit& edit) {
    const double length = kLengthOfNode * edit.nodes_saved + std::log(refiner.mdl.rows);
    return edit.rise / refiner.mdl.allowed_rise(loss, length);
  };
  // The forecast is linear and from few rows, so it only orders the edits and rules out the hopeless.
  std::erase_if(edits, [&](const Edit& edit) { return relative_cost(edit) > kMostRelativeCost; });
  std::ranges::stable_sort(
      edits, {}, [&](const Edit& edit) { return std::pair(std::max(relative_cost(edit), 0.5), -edit.nodes_saved); });
  SimplifyOptions quick = refiner.algebra;
  quick.thorough = false;
  std::vector<Expression> failed;
  for (const Edit& edit : std::span(edits).first(std::min<std::size_t>(edits.size(), kMostEditsTried))) {
    if (failed.size() == kMostFailedFits || has_passed(refiner.deadline)) break;
    Expression rival = simplify(formula.expression.with_subtree(edit.node, edit.replacement), quick);
    const auto is_same = [&](const Expression& other) { return other.has_shape_of(rival); };
    if (!is_shorter(refiner, rival, formula.expression) || std::ranges::any_of(failed, is_same)) continue;
    if (auto result = refiner.try_replacing(formula, rival)) return result;
    failed.push_back(std::move(rival));
  }
  return std::nullopt;
}

/// The algebra that becomes possible once numbers that are nearly equal count as equal.
std::optional<ScoredFormula> rewritten(const Refiner& refiner, const ScoredFormula& formula) {
  const auto [wide, narrow] = formula.loss > kNoisyLoss ? kNoisyTolerances : kCleanTolerances;
  SimplifyOptions loose = refiner.algebra;
  for (const double tolerance : {wide, narrow, refiner.algebra.tolerance}) {
    if (has_passed(refiner.deadline)) break;
    loose.tolerance = tolerance;
    Expression rival = simplify(formula.expression, loose);
    // A tighter tolerance would find no more.
    if (!is_shorter(refiner, rival, formula.expression)) break;
    if (auto result = refiner.try_replacing(formula, std::move(rival))) return result;
  }
  return std::nullopt;
}

}  // namespace

bool Refiner::may_replace(const Expression& current, const Expression& rival) const {
  const Limits& limits = *mdl.limits;
  return complexity(rival) <= complexity(current) && (is_within(rival, limits) || !is_within(current, limits));
}

std::optional<ScoredFormula> Refiner::try_replacing(const ScoredFormula& formula, Expression rival) const {
  if (!may_replace(formula.expression, rival)) return std::nullopt;
  const double saved = mdl.formula_length(formula.expression) - mdl.formula_length(rival);
  const bool may_scan = moves_a_jump(formula.expression, rival);
  ScoredFormula result = fitter.fit(std::move(rival), kQuickFit);
  const double most = formula.loss + mdl.allowed_rise(formula.loss, std::max(saved, kLeastLengthSaved));
  // An edit under a jump moves it, and the solver cannot move it back.
  if (result.loss > most && may_scan) {
    result = fit_thresholds(std::move(result.expression), fitter, {.deadline = deadline, .stays_near = true});
  }
  if (result.loss > most) return std::nullopt;
  return result;
}

std::vector<ScoredFormula> Refiner::shorten(ScoredFormula start) const {
  std::vector<ScoredFormula> steps{std::move(start)};
  while (std::isfinite(steps.back().loss) && !has_passed(deadline)) {
    std::optional<ScoredFormula> next = edited(*this, steps.back());
    if (!next) next = rewritten(*this, steps.back());
    if (!next) break;
    steps.push_back(std::move(*next));
  }
  return steps;
}

}  // namespace gpsr
