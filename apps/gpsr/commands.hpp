// The subcommands, a file each. main.cpp parses their options, so that only it includes CLI11.
// Each returns the exit status, and throws InputError for status 2.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/config/load.hpp"

namespace gpsr::app {

class Console;

struct RunArguments {
  std::string input;  ///< A config, or a table.
  std::vector<std::string> targets;
  std::vector<std::string> assignments;
  std::optional<std::string> output;
  bool overwrite = false;
  bool resume = false;
};

/// What --set, --target and --output say.
std::vector<Override> overrides_of(const RunArguments& options);

int run_command(const RunArguments& options, Console& console);

struct FitArguments {
  std::string input;
  std::string formula;
  std::optional<std::string> target;
  std::vector<std::string> starts;
  std::vector<std::string> bounds;
  std::vector<std::string> per_group;
  std::vector<std::string> assignments;
  std::optional<std::string> output;
  bool overwrite = false;
  bool json = false;
};

int fit_command(const FitArguments& options, Console& console);

/// Which formula of which run.
struct ModelChoice {
  std::string run;
  std::optional<int> complexity;
};

struct PredictArguments {
  ModelChoice model;
  std::string input;
  std::vector<std::string> assignments;
  std::optional<double> interval;
};

int predict_command(const PredictArguments& options, Console& console);

struct ExportArguments {
  ModelChoice model;
  std::string format;
};

int export_command(const ExportArguments& options, Console& console);

struct SweepArguments {
  RunArguments common;
  std::optional<int> jobs;
};

int sweep_command(const SweepArguments& options, Console& console);

struct ProblemsArguments {
  std::string suite;  ///< A built-in one, or a file. Empty lists all that are built in.
  std::string folder;
  std::optional<int> rows;
  double noise = 0;
  std::string seed = "1";
  bool overwrite = false;
};

int list_problems_command(const ProblemsArguments& options, Console& console);
int write_problems_command(const ProblemsArguments& options, Console& console);

int devices_command(Console& console);

/// For commands with no config: `base` with these KEY=VALUE. Throws InputError on any key but `other_keys` and those on
/// how a file is read.
Config reading_config(std::span<const std::string> assignments, std::vector<std::string> other_keys,
                      const Config& base);

}  // namespace gpsr::app
