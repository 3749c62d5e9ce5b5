// On a grid, a wave may take only a few phases. Enough waves then pass through any table with that period, on any
// number of rows, so the rows that repeat a phase confirm nothing.
#pragma once

#include "engine/data/samples.hpp"
#include "engine/formula/expression.hpp"

namespace gpsr {

/// False if the formula has waves that repeat on the rows, with too few distinct values for the numbers that shape
/// them.
bool has_spare_phases(const Expression& expression, const Samples& samples);

}  // namespace gpsr
