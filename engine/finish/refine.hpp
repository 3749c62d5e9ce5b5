// Makes a fitted formula shorter and its numbers simpler, as far as its loss allows.
#pragma once

#include <optional>
#include <vector>

#include "engine/finish/description_length.hpp"
#include "engine/fit/deadline.hpp"
#include "engine/fit/fitter.hpp"
#include "engine/formula/simplify/simplify.hpp"

namespace gpsr {

/// Near enough to an optimum to compare formulas.
inline constexpr FitOptions kQuickFit{20, 1e-5};
inline constexpr FitOptions kFinalFit{60, 1e-12};
/// Formulas other than the pick are polished on at most so many rows.
inline constexpr std::int64_t kManyRows = 32768;
inline constexpr FitOptions kRefitOnManyRows{6, 1e-5, kManyRows};

/// So long after the deadline, only the formulas that matter most are still measured on all rows.
inline bool is_overdue(const Deadline& deadline) {
  constexpr std::chrono::milliseconds kGrace{300};
  return deadline && has_passed(*deadline + kGrace);
}

/// The loss of every formula that it takes or gives is that on `fitter`.
struct Refiner {
  FormulaFitter& fitter;
  SimplifyOptions algebra;
  DescriptionLength mdl;
  bool may_scale;  ///< Whether the whole formula may gain a scale and an offset.
  Deadline deadline;
  FitOptions options = kFinalFit;  ///< Of the refit after a snap.

  /// `start`, and then ever shorter formulas, each of which costs no more loss than its shorter length makes up for.
  [[nodiscard]] std::vector<ScoredFormula> shorten(ScoredFormula start) const;

  /// With simple numbers where they fit as well, and where the data pins them down so closely that this is unlikely
  /// to be chance. With `keeps_form`, it is rewritten only if that makes it shorter.
  [[nodiscard]] ScoredFormula snap(ScoredFormula formula, bool keeps_form = false) const;

  [[nodiscard]] int complexity(const Expression& expression) const { return gpsr::complexity(expression, *mdl.limits); }
  /// Whether `rival` is no longer than `current`, and is within the limits if that is.
  [[nodiscard]] bool may_replace(const Expression& current, const Expression& rival) const;

  /// The refitted `rival`, if it may replace `formula` and its length makes up for its loss.
  [[nodiscard]] std::optional<ScoredFormula> try_replacing(const ScoredFormula& formula, Expression rival) const;
};

}  // namespace gpsr
