// A caller's columns in the engine's terms, for the library and the Python module. These throw InputError.
#pragma once

#include "engine/config/config.hpp"
#include "engine/results/predict.hpp"
#include "gpsr/engine.hpp"

namespace gpsr::library {

/// As if it had been read from a file, with row 1 on line 1. `texts` has, for each of the first columns, either nothing
/// or each of its cells with a zero byte after it.
Table as_read(std::span<const engine::Column> columns, std::span<const std::string> texts = {});

/// Unlike a file's, its names must match the model's exactly.
NewRows new_rows(const SavedModel& model, Table table, Missing missing);

/// engine::search, with the engine's own errors.
engine::Result search(Table table, Config config, const engine::Hooks& hooks);

/// The same for engine::search_targets.
std::vector<engine::Result> search_targets(Table table, Config config, const engine::Hooks& hooks);

}  // namespace gpsr::library
