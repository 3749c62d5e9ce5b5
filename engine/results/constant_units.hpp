// The physical unit of each constant of a formula, by dimensional analysis.
#pragma once

#include "engine/data/samples.hpp"
#include "engine/fit/model.hpp"

namespace gpsr {

/// Sets `Parameter::unit` of the constants of the model and of its groups, in the words of the columns' units. It does
/// nothing if the samples have no units.
///
/// Where constants could share a unit, the inner ones are pure numbers. Where no constant can make the units agree, as
/// in log(x), the formula is taken to hide a 1 with a unit. A constant's unit stays empty if it depends on where that 1
/// stands, as in c*(x + t), or if its occurrences need different units. So it does around a call of the user's own
/// function, unless that is written out.
void assign_constant_units(Model& model, const Samples& samples);

}  // namespace gpsr
