// What `gpsr run` shares between one target and a list of them. All of it is for rank 0.
#pragma once

#include <optional>

#include "apps/gpsr/commands.hpp"
#include "engine/cluster/cluster.hpp"
#include "engine/data/load.hpp"
#include "engine/results/run_files.hpp"

namespace gpsr::app {

/// The command's settings on top of `base`.
Config configure(const RunArguments& options, const Config& base);

/// All that is read before a search.
struct LoadedRun {
  Config config;
  std::optional<Checkpoint> checkpoint;
  LoadedSamples data;
  double loading_seconds = 0;
};

/// From the config's file, or else from a copy of `table`. Throws InputError, also if the checkpoint has other data.
LoadedRun load_run(Config config, std::optional<Checkpoint> checkpoint, const Table* table = nullptr);

/// Searches, saves and prints, and returns the exit status. `whole` is the folder to name for a resume.
int complete_run(const LoadedRun& run, RunFiles& files, const std::filesystem::path& whole, Cluster& cluster,
                 Console& console);

/// A run for each target of the list, until one is interrupted. Returns the exit status.
int run_targets(Config whole, const RunArguments& options, Cluster& cluster, Console& console);

}  // namespace gpsr::app
