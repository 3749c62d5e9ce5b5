// In a coherent system of units, such as SI, a law's constants are often exactly 1. That is the one place where the
// data's units count, and only where the data pins such a constant down to about a percent.
#pragma once

#include "engine/forms/comparison.hpp"

namespace gpsr::forms {

/// The fitted form in the user's units, with some of the constants that are near 1 or -1 held there.
std::vector<Hypothesis> with_unit_constants(const Hypothesis& fitted, const UnitFreeSpace& space);

}  // namespace gpsr::forms
