// Between its jumps, a change in the phase of a `mod` is one in the offset outside it. So the rows leave both open
// within a plateau, and a fit ends anywhere on it, and any number of periods away.
#pragma once

#include "engine/finish/refine.hpp"

namespace gpsr {

/// With each mod(u + c, p) rising in u, its p positive, and its c the simplest literal below p that fits as well.
ScoredFormula with_simple_phases(ScoredFormula formula, const Refiner& refiner);

}  // namespace gpsr
