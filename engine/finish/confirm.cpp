#include "engine/finish/confirm.hpp"

#include <cmath>
#include <ranges>
#include <utility>

namespace gpsr {
namespace {

constexpr std::size_t kSampleRows = 256;
/// A formula that reaches the law only in a limit, as sin(c*x)/c does, stalls at about this loss or below.
constexpr double kPromisingLoss = 1e-11;
constexpr double kPlausibleLoss = 1e-22;
/// Rounding error is not independent from row to row, so it counts as only a few rows of evidence.
constexpr double kEvidenceRows = 8;

}  // namespace

Confirmer::Confirmer(const Workshop& workshop)
    : workshop_(workshop),
      sample_(sample_rows(workshop.sample().inputs, workshop.sample().target, {}, kSampleRows)),
      bench_(workshop.device(), sample_.inputs, sample_.target, relative_weights(sample_.target)),
      test_(workshop.samples(), sample_) {}

bool Confirmer::is_exact(const Expression& expression) const {
  return workshop_.is_within_limits(expression) && test_.passes(expression);
}

std::optional<Expression> Confirmer::confirm(const Candidate& candidate, Deadline deadline) {
  if (!workshop_.target_varies()) return workshop_.constant_model();
  Expression start = workshop_.translated(candidate);
  if (known_ && known_->first == start) return known_->second;
  std::optional<Expression> result = search(start, deadline);
  if (result && !has_passed(deadline)) known_.emplace(std::move(start), *result);
  return result;
}

std::optional<Expression> Confirmer::search(const Expression& start, Deadline deadline) {
  const Refiner refiner = workshop_.refiner(bench_, kEvidenceRows, deadline);
  const Effort effort = workshop_.polishes() ? Effort{30, 1e-2} : kScoreOnly;
  Trial trial = bench_.fit(workshop_.tidied(start), effort);
  if (!std::isfinite(trial.loss)) trial = bench_.fit(start, effort);
  if (!(trial.loss < kPromisingLoss)) return std::nullopt;
  if (!workshop_.polishes()) {
    Expression raw = workshop_.in_raw_columns(refiner, std::move(trial)).expression;
    return is_exact(raw) ? std::optional(std::move(raw)) : std::nullopt;
  }

  // A step may have dropped a term that is real but nearly lost in rounding, so the earlier ones are fallbacks.
  const std::vector<Trial> steps = workshop_.shortened(refiner, std::move(trial));
  for (const Trial& step : steps | std::views::reverse) {
    if (!(step.loss < kPlausibleLoss)) continue;
    Trial form = bench_.fit(step.expression, kFinalEffort);
    if (workshop_.is_shifted(form.expression)) {
      form = workshop_.in_raw_columns(refiner, refiner.snap(std::move(form)));
      Trial shortest = refiner.snap(workshop_.shortened(refiner, form).back());
      const bool is_shorter = refiner.complexity(shortest.expression) < refiner.complexity(form.expression);
      if (is_shorter && is_exact(shortest.expression)) return std::move(shortest.expression);
    }
    Trial snapped = refiner.snap(form);
    if (is_exact(snapped.expression)) return std::move(snapped.expression);
    if (snapped.expression != form.expression && is_exact(form.expression)) return std::move(form.expression);
  }
  return std::nullopt;
}

}  // namespace gpsr
