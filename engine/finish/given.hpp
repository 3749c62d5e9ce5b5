// The user's own formulas, from `initialization.formulas`.
#pragma once

#include "engine/fit/model.hpp"
#include "engine/fit/noise.hpp"
#include "engine/formula/parse.hpp"

namespace gpsr {

/// Named constants are fitted as `gpsr fit` does, on a sample of the rows. Numbers go to the nearest optimum. With
/// groups, constants become each group's own where that pays. Throws
/// InputError if a formula with names has no value on some row at any start.
Model fit_given(const ParametricFormula& formula, const FittedRows& rows);

}  // namespace gpsr
