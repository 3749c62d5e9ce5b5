#include "engine/search/run.hpp"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>

#include "engine/data/repeats.hpp"
#include "engine/search/briefing.hpp"
#include "engine/search/exact_watch.hpp"
#include "engine/search/search.hpp"
#include "engine/search/setup.hpp"
#include "engine/search/starting_trees.hpp"
#include "engine/search/team.hpp"
#include "engine/search/watchdog.hpp"

namespace gpsr {
namespace {

using Clock = std::chrono::steady_clock;

Clock::duration duration_of(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

/// Drives a search to its end. All that concerns the clock and the stop limits is here.
class Run {
 public:
  Run(Setup setup, const Samples& samples, const RunHooks& hooks, Clock::time_point start)
      : start_(start + setup.opening),
        hooks_(hooks),
        device_(std::move(setup.device)),
        plan_(std::move(setup.plan)),
        given_(given_formulas(plan_, samples)),
        search_(*device_, plan_, trees_of(given_)),
        team_(hooks.peers, plan_, search_),
        finisher_(samples, plan_.survey.units, plan_.config),
        exact_watch_(plan_, finisher_) {
    if (hooks.resume != nullptr) team_.load(*hooks.resume);
    if (plan_.seat.rank == 0) warn_of_large_islands();
    if (plan_.seat.rank == 0 && hooks.peers != nullptr) {
      brief_helpers(*hooks.peers, helpers_config(), samples, hooks.resume, seconds());
    }
    // Another rank may still be opening its GPU.
    const Clock::time_point before_roll = Clock::now();
    const std::int64_t furthest = team_.call_roll();
    if (device_->is_gpu()) start_ += Clock::now() - before_roll;
    // The recorded config must repeat the run, though a resume may name a limit that is already passed.
    if (auto& limit = plan_.config.stop.generations) limit = std::max(*limit, furthest);
    start_ -= duration_of(std::min(search_.progress().seconds, 1e9));
    if (plan_.config.stop.seconds) deadline_ = start_ + duration_of(*plan_.config.stop.seconds);
  }

  Outcome complete() {
    const StopReason reason = evolve();
    write_checkpoint();
    if (hooks_.on_population) hooks_.on_population(search_.trees());
    // Only now, since a large checkpoint would take much of the finish's time.
    const Finisher::Deadline deadline = finishing_deadline(reason);
    std::vector<Candidate> candidates = given_;
    for (const Member& member : team_.finalists()) candidates.push_back(candidate_of(member));
    Front front = finisher_.finish(candidates, deadline);
    return {.config = plan_.config,
            .device = device_->name(),
            .ranks = plan_.seat.ranks,
            .stopped_by = reason,
            .progress = team_.progress(),
            .seconds = seconds(),
            .fit_seconds = search_.stage_seconds().fit,
            .stage_seconds = search_.stage_seconds(),
            .front = std::move(front)};
  }

  void help() {
    evolve();
    write_checkpoint();
  }

 private:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  [[nodiscard]] bool is_interrupted() const { return hooks_.interrupt != nullptr && *hooks_.interrupt; }

  /// The population suits this rank's kind of device, and all would wait for a rank on a slower kind.
  [[nodiscard]] Config helpers_config() const {
    Config config = plan_.config;
    config.device.kind = device_->is_gpu() ? DeviceChoice::Kind::kCuda : DeviceChoice::Kind::kCpu;
    return config;
  }

  void warn_of_large_islands() const {
    constexpr int kMostTrees = 8192;
    const Config& config = plan_.config;
    const int trees = *config.population.size / *config.population.islands;
    if (!device_->is_gpu() || trees <= kMostTrees || !hooks_.on_message) return;
    hooks_.on_message(Severity::kWarning, "one block of GPU threads ranks each island, which is slow with " +
                                              std::to_string(trees) + " trees. Raise population.islands.");
  }

  StopReason evolve() {
    const Watchdog watchdog(*device_, deadline_, hooks_.interrupt);
    const double interval = plan_.config.checkpoint_seconds;
    double saved = seconds();
    for (std::optional<StopReason> reason = reason_to_stop();; reason = advance()) {
      if (!reason && !team_.is_meeting_due()) continue;
      const Decision decision = team_.meet({reason, interval > 0 && seconds() >= saved + interval});
      if (decision.stop) return *decision.stop;
      if (!decision.checkpoint) continue;
      write_checkpoint();
      saved = seconds();
    }
  }

  /// One generation, and then any reason to stop.
  std::optional<StopReason> advance() {
    if (!search_.advance()) {
      return is_interrupted() ? StopReason::kInterrupt : StopReason::kSeconds;
    }
    search_.progress().seconds = seconds();
    if (hooks_.on_generation) hooks_.on_generation(team_.progress());
    return reason_to_stop();
  }

  std::optional<StopReason> reason_to_stop() {
    const StopConfig& stop = plan_.config.stop;
    const Progress& progress = search_.progress();
    if (stop.exact && exact_watch_.is_exact(search_, deadline_)) return StopReason::kExact;
    if (stop.mse && progress.best_mse <= *stop.mse) return StopReason::kLoss;
    if (stop.r2 && search_.least_loss() <= (1 - *stop.r2) * plan_.survey.rows.variance) return StopReason::kLoss;
    if (stop.generations && progress.generations >= *stop.generations) return StopReason::kGenerations;
    if (stop.evaluations && progress.evaluations >= *stop.evaluations / plan_.seat.ranks)
      return StopReason::kEvaluations;
    if (is_interrupted()) return StopReason::kInterrupt;
    if (deadline_ && Clock::now() >= *deadline_) return StopReason::kSeconds;
    return std::nullopt;
  }

  /// A run with a counted budget has none, so that its front repeats.
  [[nodiscard]] Finisher::Deadline finishing_deadline(StopReason reason) const {
    constexpr double kGraceSeconds = 0.4;
    if (reason == StopReason::kInterrupt) return Clock::now() + duration_of(kGraceSeconds);
    if (!deadline_) return std::nullopt;
    return std::max(*deadline_, Clock::now()) + duration_of(0.05 * *plan_.config.stop.seconds + kGraceSeconds);
  }

  void write_checkpoint() {
    if (!hooks_.on_checkpoint && hooks_.peers == nullptr) return;
    const SearchState state = team_.save();
    if (hooks_.on_checkpoint) hooks_.on_checkpoint(plan_.config, team_.progress(), state);
  }

  Clock::time_point start_;  ///< As if a resumed run had never stopped, and the device had opened at once.
  const RunHooks& hooks_;
  std::unique_ptr<Device> device_;
  Plan plan_;
  std::vector<Candidate> given_;
  Search search_;
  Team team_;
  Finisher finisher_;
  ExactWatch exact_watch_;
  Finisher::Deadline deadline_;
};

}  // namespace

Outcome run_search(const Config& config, const Samples& samples, const RunHooks& hooks) {
  const Clock::time_point start = Clock::now();
  const std::optional<Samples> merged = merge_copies(samples);
  const Samples& rows = merged ? *merged : samples;
  return Run(set_up(config, rows, hooks), rows, hooks, start).complete();
}

void help_search(RunHooks hooks) {
  try {
    const Briefing briefing = await_briefing(*hooks.peers);
    hooks.resume = briefing.resume ? &*briefing.resume : nullptr;
    const Clock::time_point start = Clock::now() - duration_of(briefing.seconds);
    Run(set_up(briefing.config, briefing.samples, hooks), briefing.samples, hooks, start).help();
  } catch (const Dismissed&) {  // NOLINT(bugprone-empty-catch): rank 0 says why.
  } catch (const std::exception& failure) {
    report_failure(*hooks.peers, failure);
  }
}

}  // namespace gpsr
