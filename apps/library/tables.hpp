// A caller's columns in the engine's terms, for the library and the Python module. These throw InputError.
#pragma once

#include "engine/data/csv/table.hpp"
#include "engine/results/predict.hpp"
#include "gpsr/engine.hpp"

namespace gpsr::library {

std::size_t rows_of(std::span<const engine::Column> table);

/// As if it had been read from a file, with row 1 on line 1.
Table as_read(std::span<const engine::Column> columns);

/// Those of the model's equation, found by name.
std::vector<std::vector<double>> inputs_of(const SavedModel& model, std::span<const engine::Column> table);

/// NaN where they are not finite.
std::vector<double> values_on(const SavedModel& model, std::span<const engine::Column> table);

Band band_on(const SavedModel& model, std::span<const engine::Column> table, double level);

}  // namespace gpsr::library
