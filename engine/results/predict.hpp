#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/results/saved_model.hpp"

namespace gpsr {

struct Predictions {
  std::vector<double> values;  ///< One for each row of the file. NaN where an input or the formula has no finite value.
  std::string summary;         ///< One line on what was read.
  std::vector<std::string> warnings;
  Band band;  ///< Empty unless an interval was asked for.
};

/// Finds the model's inputs by name. It falls back on the model's own `format` if the file cannot be read with
/// `config.format`. Throws InputError on a fault in the file, and on a missing column.
Predictions predict(const SavedModel& model, const DataConfig& config, std::optional<double> level = {});

/// A column of the new rows by its name, if they have it.
using ColumnFinder = std::function<std::optional<std::span<const double>>(const std::string&)>;

/// Where so large a share of new readings will fall. Their weights or error bars count if they have the run's column of
/// them, and an alternative counts if they have its inputs. Throws InputError if the result stores no errors.
Band saved_band(const SavedModel& model, const ColumnFinder& find, std::size_t rows, double level);

/// A sentence on the rows that lie outside the run's, if any do, and the first of them. `inputs` are the equation's.
std::optional<std::pair<std::string, std::size_t>> outside_the_data(const SavedModel& model, Columns inputs);

}  // namespace gpsr
