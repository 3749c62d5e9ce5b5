// The units of a table's columns, from the config or the header.
#pragma once

#include "engine/data/load.hpp"

namespace gpsr {

/// Sets the units of the samples, if their config has any. Throws InputError on a mistake in one.
void assign_units(const Table& table, LoadedSamples& loaded);

}  // namespace gpsr
