// What `gpsr predict` shares between one target and a list of them.
#pragma once

#include <string>
#include <vector>

#include "apps/gpsr/commands.hpp"
#include "engine/results/target_index.hpp"

namespace gpsr::app {

using Columns = std::vector<std::vector<double>>;

/// The model's values on the rows of the file and, with --interval, their lower and upper bounds. Each line that it
/// logs starts with `label`.
Columns predict_columns(const SavedModel& model, const PredictArguments& options, const std::string& label,
                        Console& console);

/// `header`, and then a line for each row. The columns have one length.
std::string csv_text(const std::string& header, const Columns& columns);

/// The CSV with each target's columns.
std::string predict_targets(const TargetIndex& index, PredictArguments options, Console& console);

}  // namespace gpsr::app
