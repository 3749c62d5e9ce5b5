#pragma once

#include "engine/data/load.hpp"
#include "engine/data/subsample.hpp"

namespace gpsr {

/// Of more inputs than a search can have, keeps those on which the target depends most, with a warning. Held-out rows
/// have no say. An input that one of the `formulas` may name stays.
void keep_promising_inputs(LoadedSamples& loaded, const RowSplit& split, std::span<const std::string> formulas);

}  // namespace gpsr
