#pragma once

#include <string>
#include <vector>

#include "engine/data/csv/table.hpp"
#include "engine/data/options.hpp"
#include "engine/data/samples.hpp"

namespace gpsr {

struct LoadedSamples {
  Samples samples;
  Samples validation;   ///< The rows held out of `samples`, of which there may be none.
  std::string hash;     ///< Of both together.
  DataConfig config;    ///< With the target and the inputs as they were resolved.
  std::string summary;  ///< One line: the rows, the inputs, the target, and whatever was skipped.
  std::vector<std::string> warnings;
  std::vector<std::int64_t> lines;  ///< Of each row of `samples` in its file. Empty for rows that were generated.
  std::vector<std::int64_t> validation_lines;
};

/// The config's file, whose header is known by the columns that the config names.
Table read_table(const DataConfig& config, bool with_all_text = false);

/// Reads the file and takes its target, inputs, and weights or error bars. Throws InputError on any fault in the file
/// or the choice. Of very many inputs that the config does not name, it keeps the most promising and those of
/// `formulas`.
LoadedSamples load_samples(const DataConfig& config, std::span<const std::string> formulas = {});

/// The same with this table in place of the file.
LoadedSamples load_samples(Table table, const DataConfig& config, std::span<const std::string> formulas = {});

}  // namespace gpsr
