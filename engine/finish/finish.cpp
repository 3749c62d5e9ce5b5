#include "engine/finish/finish.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/finish/given.hpp"
#include "engine/finish/pick.hpp"
#include "engine/finish/ranking.hpp"

namespace gpsr {
namespace {

/// The rest of the time is for the pick and the front.
constexpr double kShareOfSelection = 0.75;

/// A formula without a value on some row keeps its place, with no figures.
std::vector<FrontRow> given_rows(std::span<const ParametricFormula> given, const FinishContext& context,
                                 const FittedRows& rows, bool refits) {
  std::vector<FrontRow> result;
  for (const ParametricFormula& formula : given) {
    const bool is_fitted = !formula.parameters.empty() && !refits;
    result.push_back(
        context.front_row(is_fitted ? named_model(formula.expression, formula.parameters) : fit_given(formula, rows)));
  }
  return result;
}

}  // namespace

/// The shortest exact form of the few candidates that may have one. `formulas` are their fits.
std::optional<Expression> Finisher::find_exact(std::span<const Candidate> candidates,
                                               std::span<const ScoredFormula> formulas, Deadline deadline) {
  constexpr double kPromisingLoss = 1e-10;
  constexpr double kExactLoss = 1e-24;
  constexpr int kShortestTried = 3;
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    if (formulas[i].loss < kPromisingLoss) order.push_back(i);
  }
  // Those that are exact already come first, and then the closest.
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return std::pair(std::max(formulas[i].loss, kExactLoss), context_.complexity(formulas[i].expression));
  });
  std::optional<Expression> best;
  int tried = 0;
  for (const std::size_t i : order) {
    if (tried > 0 && has_passed(deadline)) break;
    if (++tried > (best ? kShortestTried : 2 * kShortestTried)) break;
    std::optional<Expression> form = confirmer_.confirm(candidates[i], deadline);
    if (form && (!best || context_.complexity(*form) < context_.complexity(*best))) best = std::move(form);
  }
  return best;
}

std::optional<FrontRow> Finisher::confirm_exact(const Candidate& candidate, Deadline deadline) {
  const std::optional<Expression> exact = confirmer_.confirm(candidate, deadline);
  return exact ? std::optional(context_.front_row(*exact, context_.score(*exact))) : std::nullopt;
}

/// The candidates go in with the search's own constants, which a fit to bad readings would spoil.
forms::Selection Finisher::select(std::span<const Candidate> candidates, std::span<const ScoredFormula> formulas,
                                  std::span<const Expression> pruned, std::span<const ParametricFormula> given,
                                  Deadline deadline) const {
  std::vector<std::size_t> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return formulas[i].loss; });
  std::vector<Expression> found(pruned.begin(), pruned.end());
  int shortest = kMaxNodes + 1;
  for (const std::size_t i : order) {
    // A long formula is costly to weigh, and has no chance unless it is shorter than all that fit better.
    constexpr int kLongFormula = 24;
    const int complexity = context_.complexity(formulas[i].expression);
    if (complexity > kLongFormula && complexity >= shortest) continue;
    shortest = std::min(shortest, complexity);
    found.push_back(context_.tidied(context_.translated(candidates[i])));
  }
  for (Expression& formula : found) formula = context_.unshifted(formula);
  std::erase_if(found, [&](const Expression& formula) { return !context_.is_within_limits(formula); });
  std::vector<Expression> own;
  for (const ParametricFormula& formula : given) own.push_back(formula.expression);
  const Objective& objective = context_.objective();
  return forms::select_forms(
      context_.samples(), objective.weights, found, own,
      forms::selection_options(config_, objective.loss, partway_to(deadline, kShareOfSelection)));
}

Front Finisher::front_under(forms::Selection selection, Pool& plain, std::span<const Candidate> candidates,
                            std::span<const ParametricFormula> given, Deadline deadline) const {
  const Noise& noise = selection.noise;
  const FittedRows rows(context_.samples(), noise, config_.loss_kind(), config_.loss_threshold);
  const bool is_plain = noise.weighs_evenly() && noise.serial.share == 0;
  std::optional<FinishContext> own_context;
  std::optional<Pool> own_pool;
  const FinishContext& context =
      is_plain ? context_ : own_context.emplace(rows.samples(), rows.objective(), scaling_, config_);
  Pool& pool = is_plain ? plain : own_pool.emplace(context, deadline);
  Ranking ranking(context, pool, deadline);
  const std::vector<FrontRow> own = given_rows(given, context, rows, !noise.weighs_evenly());
  std::vector<FrontRow> likeliest = likeliest_rows(context, ranking.fitter(), selection, own, deadline);

  if (!is_plain) pool.add_without_scaling(candidates, pool.add(candidates), kMaxNodes + 1);
  std::vector<ScoredFormula> contenders;
  for (const forms::Contender& contender : selection.contenders) {
    if (!contender.given) contenders.push_back({contender.expression});
  }
  pool.add(std::move(contenders));
  Front front = ranking.of_pool();
  if (selection.is_cut_short && noise.serial.share == 0 && !likeliest.empty()) replace_misled_pick(likeliest, front);
  if (config_.pick == Pick::kEvidence && !likeliest.empty()) {
    insert_pick(front, std::move(likeliest.front()));
    likeliest.erase(likeliest.begin());
  }
  front.alternatives = std::move(likeliest);
  front.given = own;
  front.noise = std::move(selection.noise);
  return front;
}

Front Finisher::finish(std::span<const Candidate> candidates, Deadline deadline,
                       std::span<const ParametricFormula> given) {
  const auto with_given = [&](Front front) {
    if (given.empty()) return front;
    const FittedRows rows(context_.samples(), {}, config_.loss_kind(), config_.loss_threshold);
    front.given = given_rows(given, context_, rows, false);
    return front;
  };
  if (!context_.target_varies()) return with_given({{context_.front_row(context_.constant_model(), {})}});
  Pool pool(context_, deadline);
  const std::vector<ScoredFormula> formulas = pool.add(candidates);
  if (!context_.polishes()) return with_given(Ranking(context_, pool, deadline).of_pool());

  const std::optional<Expression> exact = find_exact(candidates, formulas, deadline);
  pool.add_without_scaling(candidates, formulas, exact ? context_.complexity(*exact) : kMaxNodes + 1);
  std::optional<forms::Selection> selection;
  if (!exact) {
    std::vector<Expression> pruned = pool.shorten_best();
    // Near the limit on size, a candidate may fit only without its scale or its offset.
    constexpr int kNodesOfScaling = 4;
    int covered = config_.limits.size - kNodesOfScaling;
    for (ScoredFormula& formula : pool.finalists()) {
      const int complexity = context_.complexity(formula.expression);
      if (complexity > std::exchange(covered, std::max(covered, complexity)))
        pruned.push_back(std::move(formula.expression));
    }
    selection = select(candidates, formulas, pruned, given, deadline);
  } else if (context_.objective().loss.is_robust() || context_.samples().has_error_bars) {
    // A formula can be exact by having a spike on each outlier, or terms that are lost in the error bars.
    constexpr double kExactLoss = 1e-16;
    selection = select(candidates, formulas, {&*exact, 1}, given, deadline);
    if (pool.fitter().fit(selection->contenders.front().expression, kQuickFit).loss < kExactLoss) selection.reset();
  }
  Front front = selection ? front_under(std::move(*selection), pool, candidates, given, deadline)
                          : with_given(Ranking(context_, pool, deadline).ending_in(*exact));
  if (config_.pick == Pick::kEvidence) add_leading_term(front);
  return front;
}

}  // namespace gpsr
