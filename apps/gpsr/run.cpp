#include "apps/gpsr/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

#include "apps/gpsr/commands.hpp"
#include "apps/gpsr/console.hpp"
#include "apps/gpsr/deliver.hpp"
#include "apps/gpsr/signals.hpp"
#include "engine/cluster/cluster.hpp"
#include "engine/config/load.hpp"
#include "engine/config/version.hpp"
#include "engine/data/load.hpp"
#include "engine/results/formats.hpp"
#include "engine/results/resume.hpp"
#include "engine/results/run_files.hpp"
#include "engine/results/target_index.hpp"
#include "engine/run/run.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr::app {
namespace {

/// The index of a list of targets stands in for one, with a config and no state: their subfolders have the states.
std::optional<Checkpoint> find_checkpoint(const Config& config, Console& console) {
  if (!config.output) throw InputError("--resume needs the folder of the run. Name it with --output.");
  std::optional<Checkpoint> checkpoint = read_checkpoint(checkpoint_in(*config.output));
  if (checkpoint) return checkpoint;
  if (const std::optional<TargetIndex> index = read_target_index(*config.output)) {
    return Checkpoint{.file = index->file.string(), .header = {.config = index->config}};
  }
  console.info(config.output->string() + " holds no checkpoint, so the run starts afresh");
  return std::nullopt;
}

std::string describe(const Progress& progress, const Config& config) {
  const StopConfig& stop = config.stop;
  std::string line = fmt::format("{:.1f}{} s  generation {}{}", progress.seconds,
                                 stop.seconds ? fmt::format("/{:g}", *stop.seconds) : "", progress.generations,
                                 stop.generations ? fmt::format("/{}", *stop.generations) : "");
  if (!std::isfinite(progress.best_mse)) return line;
  const bool is_mse = config.loss ? config.loss == LossKind::kSquared : progress.diagnosed_at == 0;
  return line + fmt::format("  best {} {:.3e} at complexity {}", is_mse ? "mse" : "loss", progress.best_mse,
                            progress.best_complexity);
}

RunHooks make_hooks(const Config& config, Console& console) {
  RunHooks hooks;
  hooks.on_info = [&](const std::string& message) { console.info(message); };
  hooks.on_warning = [&](const std::string& message) { console.warn(message); };
  hooks.on_generation = [&](const Progress& progress) {
    if (console.is_progress_due(progress.seconds)) console.progress(progress.seconds, describe(progress, config));
  };
  return hooks;
}

/// After a failure such as a GPU's, the user is told what can be saved.
Outcome search(const Config& config, const Samples& samples, const RunHooks& hooks, const RunFiles& files,
               const std::filesystem::path& whole) {
  try {
    return run_search(config, samples, hooks);
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    if (!files.has_checkpoint()) throw;
    throw std::runtime_error(
        fmt::format("{}. The last checkpoint is whole: go on with --resume --output {}", error.what(), whole.string()));
  }
}

/// Ranks that were given different commands were not meant to share a search.
std::string identity_of(const RunArguments& options) {
  std::string text = fmt::format("{}\n{}\n{}\n{}\n{}{}", version_line(), options.input, dump(options.targets),
                                 options.output.value_or(""), options.overwrite, options.resume);
  for (const std::string& assignment : options.assignments) text += "\n" + assignment;
  return text;
}

void warn_of_silence(int rank, const std::string& folder, Console& console) {
  console.warn(
      fmt::format("rank {} does not answer. If it has died, this job ends. To go on from the last checkpoint, "
                  "repeat the command with --resume --output {}",
                  rank, folder));
}

/// Rank 0 speaks for all, and a launcher would end it on any other status.
int help(const RunArguments& options, Cluster& cluster, Console& console) {
  RunHooks hooks{.interrupt = &defer_signals(), .peers = &cluster};
  if (cluster.rank() == 1) {
    cluster.watch(*hooks.interrupt, [&](int rank) { warn_of_silence(rank, options.output.value_or("DIR"), console); });
  }
  hooks.on_warning = [&](const std::string& message) {
    console.warn(fmt::format("rank {}: {}", cluster.rank(), message));
  };
  for (bool is_needed = true; is_needed; is_needed = cluster.await_next_search()) help_search(hooks);
  return 0;
}

int lead(const RunArguments& options, Cluster& cluster, Console& console) {
  Config config = configure(options, {});
  std::optional<Checkpoint> checkpoint = options.resume ? find_checkpoint(config, console) : std::nullopt;
  if (checkpoint) config = resumed_config(*checkpoint, [&](const Config& base) { return configure(options, base); });
  if (has_target_list(config)) return run_targets(std::move(config), options, cluster, console);
  const LoadedRun run = load_run(std::move(config), std::move(checkpoint));
  defer_signals();
  RunFiles files(run.config, options.overwrite || options.resume, run.checkpoint ? &run.checkpoint->header : nullptr);
  return complete_run(run, files, files.folder(), cluster, console);
}

}  // namespace

Config configure(const RunArguments& options, const Config& base) {
  const std::filesystem::path input = options.input;
  const bool is_config = is_among(fold(input.extension().string()), ".json .jsonc");
  std::vector<Override> overrides = overrides_of(options);
  if (!is_config) overrides.insert(overrides.begin(), {"data.path", options.input, {"gpsr run", {}}, true});
  return is_config ? load_config(input, overrides, base) : make_config(overrides, base);
}

LoadedRun load_run(Config config, std::optional<Checkpoint> checkpoint, const Table* table) {
  const auto before_loading = std::chrono::steady_clock::now();
  LoadedSamples data =
      load_samples(table != nullptr ? Table(*table) : read_table(config.data), config.data, config.typed_formulas());
  const std::chrono::duration<double> loading = std::chrono::steady_clock::now() - before_loading;
  config.data = data.config;
  if (checkpoint) check_same_data(*checkpoint, data);
  return {std::move(config), std::move(checkpoint), std::move(data), loading.count()};
}

int complete_run(const LoadedRun& run, RunFiles& files, const std::filesystem::path& whole, Cluster& cluster,
                 Console& console) {
  const auto& [config, checkpoint, data, loading_seconds] = run;
  const std::atomic<bool>& interrupt = defer_signals();
  console.info(data.summary);
  for (const std::string& warning : data.warnings) console.warn(warning);
  if (checkpoint) console.info("Resuming after " + count_of(checkpoint->header.generations, "generation"));

  RunHooks hooks = make_hooks(config, console);
  hooks.interrupt = &interrupt;
  hooks.loading_seconds = checkpoint ? 0 : loading_seconds;
  files.follow(hooks, data.hash);
  hooks.resume = checkpoint ? &checkpoint->state : nullptr;
  hooks.peers = cluster.size() > 1 ? &cluster : nullptr;
  cluster.watch(interrupt, [&](int rank) { warn_of_silence(rank, whole.string(), console); });
  const Outcome outcome = search(config, data.samples, hooks, files, whole);
  Results results{outcome, data};
  const auto table = [&](const Screen& screen) {
    console.info(describe_end(outcome));
    return front_table(results, screen);
  };
  deliver(results, &files, table, console);
  if (signal_status() != 0) return signal_status();
  return outcome.stopped_by == StopReason::kInterrupt ? 128 + SIGTERM : 0;  // Another rank got the signal.
}

std::vector<Override> overrides_of(const RunArguments& options) {
  std::vector<Override> overrides;
  std::ranges::transform(options.assignments, std::back_inserter(overrides), parse_override);
  if (const std::vector<std::string>& names = options.targets; !names.empty()) {
    const bool is_one = names.size() == 1;
    overrides.push_back({"data.target", is_one ? names.front() : dump(names), {"--target", {}}, is_one});
  }
  if (options.output) overrides.push_back({"output", *options.output, {"--output", {}}, true});
  return overrides;
}

int run_command(const RunArguments& options, Console& console) {
  Cluster cluster;
  const bool is_one_search = cluster.all_agree(identity_of(options));
  if (cluster.rank() != 0) return help(options, cluster, console);
  if (!is_one_search) {
    throw InputError(
        "the ranks differ in their options or their version of gpsr. Give them all the same, or, for separate runs, "
        "set GPSR_MPI=off in their environment.");
  }
  return lead(options, cluster, console);
}

}  // namespace gpsr::app
