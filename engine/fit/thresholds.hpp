// Thresholds are the constants that place the jumps of `step`, `sign`, `floor` and `mod`. The loss is a staircase in
// them, so they are fitted by scans and not by their gradient. A *plateau* is a range of values with one loss.
//
// Constants may be unnamed or parameters. A formula without jumps comes back as it is, at the cost of one score.
#pragma once

#include <span>

#include "engine/fit/deadline.hpp"
#include "engine/fit/fitter.hpp"
#include "engine/fit/jumps.hpp"

namespace gpsr {

struct ThresholdOptions {
  Deadline deadline;
  std::span<const Interval> bounds;  ///< Empty, or of each parameter. The scans keep to them, and the solver does not.
  bool stays_near = false;           ///< Only moves past a few rows. It saves most of the time.
};

/// Scans the breakpoints of each threshold and refits the other constants, in turn, for as long as the loss falls.
ScoredFormula fit_thresholds(Expression expression, FormulaFitter& fitter, const ThresholdOptions& options = {});

/// With each flat constant at the simplest number well inside its plateau, and no higher loss. An unnamed one becomes a
/// literal, and may become a divisor, as in floor((n + 2)/7). A parameter keeps its place.
ScoredFormula round_thresholds(Expression expression, FormulaFitter& fitter, const ThresholdOptions& options = {});

/// The values of one flat constant at which the loss is least, near its own. An end is infinite if no row is beyond it.
Interval plateau_of(const Expression& expression, std::size_t constant, FormulaFitter& fitter,
                    const ThresholdOptions& options = {});

}  // namespace gpsr
