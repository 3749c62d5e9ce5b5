#include "engine/finish/pool.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/fit/thresholds.hpp"

namespace gpsr {
namespace {

constexpr int kFormulasShortened = 3;
constexpr std::size_t kFormulasScanned = 6;
constexpr std::size_t kFitsBetweenClocks = 8;
constexpr double kSameFunction = 1e-4;  ///< Losses within this share are of one function in two forms.

}  // namespace

Pool::Pool(const FinishContext& context, Deadline deadline)
    : context_(context),
      deadline_(deadline),
      fitter_(context.device(), context.sample(), context.sample().weights, context.objective().loss),
      formulas_{fitter_.fit(context.constant_model(), kScoreOnly)} {}

void Pool::fit(std::span<ScoredFormula> formulas) {
  for (std::size_t first = 0; first < formulas.size(); first += kFitsBetweenClocks) {
    const bool polishes = context_.polishes() && !has_passed(deadline_);
    fitter_.fit(formulas.subspan(first, std::min(kFitsBetweenClocks, formulas.size() - first)),
                polishes ? kQuickFit : kScoreOnly);
  }
}

/// A scan costs as much as hundreds of fits. So it is for the shortest formulas with jumps that clearly improve on all
/// shorter ones, and for those of least description length.
void Pool::scan_thresholds(std::span<ScoredFormula> formulas) {
  constexpr double kClearGain = 0.5;
  std::vector<ScoredFormula*> order;
  for (ScoredFormula& formula : formulas) {
    if (has_jumps(formula.expression) && std::isfinite(formula.loss)) order.push_back(&formula);
  }
  if (order.empty()) return;
  const DescriptionLength mdl = context_.refiner(fitter_, static_cast<double>(fitter_.rows()), deadline_).mdl;
  std::ranges::stable_sort(order, {}, [&](const ScoredFormula* formula) {
    const int complexity = context_.complexity(formula->expression);
    const bool is_clear = formula->loss < kClearGain * least_loss_up_to(complexity - 1);
    return is_clear ? std::pair(0, static_cast<double>(complexity)) : std::pair(1, mdl.total(*formula, null_loss()));
  });
  for (ScoredFormula* const formula : std::span(order).first(std::min(order.size(), kFormulasScanned))) {
    *formula = fit_thresholds(formula->expression, fitter_, {.deadline = deadline_});
    formulas_.push_back(*formula);
  }
}

std::vector<ScoredFormula> Pool::add(std::span<const Candidate> candidates) {
  std::vector<ScoredFormula> given;
  std::vector<ScoredFormula> formulas;
  for (const Candidate& candidate : candidates) {
    given.push_back({context_.translated(candidate)});
    formulas.push_back({context_.tidied(given.back().expression)});
  }
  const std::vector<ScoredFormula> unfitted = formulas;
  fitter_.fit(given, kScoreOnly);
  fit(formulas);
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    // Algebra can cost digits, or overflow where the original did not.
    if (!is_no_worse(formulas[i].loss, given[i].loss, kFittingShare)) {
      formulas_.push_back(formulas[i]);
      formulas[i] = given[i];
      fit({&formulas[i], 1});
    } else if (fitter_.rows() < context_.samples().rows()) {
      // Constants fitted to the sample may be invalid on another row.
      formulas_.push_back({unfitted[i].expression, std::max(given[i].loss, formulas[i].loss)});
    }
    formulas_.push_back(formulas[i]);
  }
  if (context_.polishes()) scan_thresholds(formulas);
  return formulas;
}

void Pool::add(std::vector<ScoredFormula> formulas) {
  fit(formulas);
  formulas_.insert(formulas_.end(), formulas.begin(), formulas.end());
}

double Pool::least_loss_up_to(int complexity) const {
  double least = null_loss();
  for (const ScoredFormula& formula : formulas_) {
    if (formula.loss < least && context_.complexity(formula.expression) <= complexity &&
        context_.is_within_limits(formula.expression)) {
      least = formula.loss;
    }
  }
  return least;
}

void Pool::add_without_scaling(std::span<const Candidate> candidates, std::span<const ScoredFormula> formulas,
                               int below) {
  std::vector<ScoredFormula> forms;
  for (std::size_t i = 0; i < candidates.size() && !has_passed(deadline_); ++i) {
    const Candidate& full = candidates[i];
    const int complexity = context_.complexity(formulas[i].expression);
    // No form fits better than the one with both.
    const auto has_a_chance = [&](int size) { return size < below && formulas[i].loss < least_loss_up_to(size); };
    const std::size_t first = forms.size();
    const auto consider = [&](double scale, double offset, int most_saved) {
      if ((scale == full.scale && offset == full.offset) || !has_a_chance(complexity - most_saved)) return;
      Expression form = context_.tidied(context_.translated({full.tree, scale, offset}));
      const auto is_same = [&](const ScoredFormula& other) { return other.expression.has_shape_of(form); };
      const bool is_shorter = context_.complexity(form) < complexity || form.depth() < formulas[i].expression.depth();
      if (is_shorter && context_.is_within_limits(form) && has_a_chance(context_.complexity(form)) &&
          std::ranges::none_of(std::span(forms).subspan(first), is_same)) {
        forms.push_back({std::move(form)});
      }
    };
    const double sign = full.scale < 0 ? -1 : 1;
    consider(full.scale, 0, 2);
    consider(sign, full.offset, 2);
    consider(sign, 0, 4);
  }
  fit(forms);
  formulas_.insert(formulas_.end(), forms.begin(), forms.end());
}

std::vector<Expression> Pool::shorten_best() {
  const auto rows = static_cast<double>(fitter_.rows());
  Refiner refiner = context_.refiner(fitter_, rows, deadline_);
  std::vector<std::pair<double, ScoredFormula>> ranked;
  ranked.reserve(formulas_.size());
  refiner.mdl = context_.description_length(formulas_, null_loss(), rows);
  for (const ScoredFormula& formula : formulas_) ranked.emplace_back(refiner.mdl.total(formula, null_loss()), formula);
  std::ranges::stable_sort(ranked, {}, &std::pair<double, ScoredFormula>::first);

  std::vector<double> losses;
  std::vector<Expression> shortest;
  for (auto& [length, formula] : ranked) {
    if (losses.size() == kFormulasShortened || !std::isfinite(length)) break;
    const auto is_same = [loss = formula.loss](double other) {
      return std::abs(loss - other) <= kSameFunction * other;
    };
    if (std::ranges::any_of(losses, is_same)) continue;
    losses.push_back(formula.loss);
    std::vector<ScoredFormula> steps = context_.shortened(refiner, std::move(formula));
    if (context_.is_shifted(steps.back().expression)) {
      const std::vector<ScoredFormula> more =
          context_.shortened(refiner, context_.in_raw_columns(refiner, steps.back()));
      steps.insert(steps.end(), more.begin(), more.end());
    }
    formulas_.insert(formulas_.end(), steps.begin() + 1, steps.end());
    shortest.push_back(steps.back().expression);
  }
  return shortest;
}

std::vector<ScoredFormula> Pool::finalists() {
  const Refiner refiner = context_.refiner(fitter_, static_cast<double>(fitter_.rows()), deadline_);
  std::vector<ScoredFormula> result;
  for (const ScoredFormula& formula : formulas_) {
    if (!std::isfinite(formula.loss)) continue;
    // The pool's own constants are the sample's mean, and only the constant model has that of all rows.
    if (&formula != &formulas_.front() && is_number(formula.expression.root().op)) continue;
    ScoredFormula raw = context_.in_raw_columns(refiner, formula);
    if (context_.is_within_limits(raw.expression)) result.push_back(std::move(raw));
  }
  std::ranges::stable_sort(
      result, {}, [&](const ScoredFormula& t) { return std::pair(context_.complexity(t.expression), t.loss); });
  return result;
}

}  // namespace gpsr
