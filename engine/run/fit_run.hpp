// `gpsr fit` as a run with one model, so that it has the same results as a search.
#pragma once

#include "engine/fit/fit.hpp"
#include "engine/run/run.hpp"

namespace gpsr {

struct FitOutcome {
  Outcome outcome;
  FormulaFit fit;
};

/// Of the config it uses the loss and the threads. Under "auto" it fits again until its diagnosis of the noise holds.
/// `per_group` has a bit for each constant that is each group's own.
FitOutcome run_fit(const Config& config, const Samples& samples, const ParametricFormula& formula, const Start& start,
                   const Bounds& bounds, std::uint64_t per_group = 0);

}  // namespace gpsr
