#include <fmt/core.h>

#include <utility>

#include "apps/gpsr/console.hpp"
#include "apps/gpsr/run.hpp"
#include "apps/gpsr/signals.hpp"
#include "engine/report/target_files.hpp"
#include "engine/results/resume.hpp"
#include "engine/support/strings.hpp"

namespace gpsr::app {
namespace {

LoadedRun load_target(const Config& whole, const Target& target, const Table& table, const RunArguments& options) {
  Config config = config_for_target(whole, target);
  std::optional<Checkpoint> checkpoint;
  if (options.resume && config.output) checkpoint = read_checkpoint(checkpoint_in(*config.output));
  if (checkpoint) {
    config = resumed_config(*checkpoint,
                            [&](const Config& base) { return config_for_target(configure(options, base), target); });
    // An earlier resume may have changed the limits, and been interrupted before it came to this target.
    config.stop = whole.stop;
    config.data.targets = whole.data.targets;
  }
  return load_run(std::move(config), std::move(checkpoint), &table);
}

TargetFiles::Old old_results(const RunArguments& options) {
  if (options.resume) return TargetFiles::Old::kResume;
  return options.overwrite ? TargetFiles::Old::kOverwrite : TargetFiles::Old::kRefuse;
}

int run_target(const LoadedRun& run, TargetFiles& whole, Cluster& cluster, Console& console) {
  // TargetFiles has refused whatever may not be replaced.
  RunFiles files(run.config, true, run.checkpoint ? &run.checkpoint->header : nullptr);
  whole.follow(files);
  const int status = complete_run(run, files, whole.folder(), cluster, console);
  whole.save_page([&](const std::string& message) { console.warn(message); });
  return status;
}

}  // namespace

int run_targets(Config whole, const RunArguments& options, Cluster& cluster, Console& console) {
  // The file may be a pipe, so it is read once. Samples are made twice, so that only one target's are held at a time.
  const Table table = read_table(whole.data);
  const std::vector<Target> targets = resolve_targets(table, whole.data);
  for (const Target& target : targets) {
    const LoadedRun run = load_target(whole, target, table, options);
    check_search(run.config, run.data.samples, cluster.size() > 1 ? &cluster : nullptr,
                 run.checkpoint ? &run.checkpoint->state : nullptr);
  }

  defer_signals();
  TargetFiles files(whole, targets, old_results(options));
  whole.output = files.folder();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    console.info(fmt::format("Target {} of {}: {}", i + 1, targets.size(), quote(targets[i].name)));
    console.restart_progress();
    if (i > 0) cluster.begin_next_search();
    const int status = run_target(load_target(whole, targets[i], table, options), files, cluster, console);
    if (status == 0) continue;
    console.info(fmt::format("Stopped at target {} of {}. To go on, repeat the command with --resume --output {}",
                             i + 1, targets.size(), files.folder().string()));
    return status;
  }
  console.info("The results of all targets are in " + files.folder().string());
  return 0;
}

}  // namespace gpsr::app
