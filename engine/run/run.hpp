// One search, from samples to a front.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "engine/config/config.hpp"
#include "engine/data/samples.hpp"
#include "engine/finish/front.hpp"
#include "engine/search/progress.hpp"
#include "engine/search/state.hpp"

namespace gpsr {

enum class StopReason : std::uint8_t { kSeconds, kGenerations, kEvaluations, kLoss, kExact, kInterrupt, kFit };

using MessageHook = std::function<void(const std::string&)>;

class Peers;

struct RunHooks {
  std::function<void(const Progress&)> on_generation;
  MessageHook on_info = [](const std::string&) {};
  MessageHook on_warning = [](const std::string&) {};
  /// Called every `checkpoint_seconds`, and before the front is finished. `config` is resolved, as in Outcome.
  std::function<void(const Config& config, const Progress&, const SearchState&)> on_checkpoint;
  /// Goes on from here. The samples must be those of the checkpoint, and so must the config, apart from `stop`,
  /// `checkpoint`, `threads`, `device`, `runner` and `output`. A damaged state throws InputError.
  const SearchState* resume = nullptr;
  /// For benchmarks: receives the last generation's trees, on the scaled columns.
  std::function<void(std::vector<Tree>)> on_population;
  /// Another thread or a signal handler sets it to stop the run, which still returns its front.
  const std::atomic<bool>* interrupt = nullptr;
  /// The other ranks, if there are any. This one is then rank 0, and they are in `help_search`.
  Peers* peers = nullptr;
  /// What reading the data took. It counts against `stop.seconds`, but leaves the search a quarter of that.
  double loading_seconds = 0;
};

struct Outcome {
  Config config;       ///< With the seed, the population, the precision and the time limit as they were resolved.
  std::string device;  ///< That of rank 0. All ranks have the same kind.
  int ranks = 1;
  StopReason stopped_by = StopReason::kGenerations;
  Progress progress;           ///< After the last whole generation.
  double seconds = 0;          ///< The whole call, with the finish but without opening the device.
  double fit_seconds = 0;      ///< The part spent optimizing constants.
  StageSeconds stage_seconds;  ///< Of this call alone.
  Front front;
  std::vector<std::string> warnings;  ///< About how it went.
  /// Those that the finish had, and that the noise's outliers count through. Empty if it had all.
  std::vector<std::size_t> sampled_rows;
};

/// Throws InputError, before any work, if the device is missing or the run would not fit in its memory.
/// It touches no file and no global, so many may run at once.
Outcome run_search(const Config& config, const Samples& samples, const RunHooks& hooks = {});

/// Evolves this rank's islands of the search that rank 0 runs. A failure is reported to rank 0, and not thrown.
/// Of the hooks it uses `on_warning`, `interrupt` and `peers`.
void help_search(RunHooks hooks);

}  // namespace gpsr
