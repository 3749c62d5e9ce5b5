#include "engine/run/run.hpp"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "engine/finish/informed.hpp"
#include "engine/run/coordinator.hpp"
#include "engine/run/job.hpp"
#include "engine/run/rare_rows.hpp"
#include "engine/run/reweighing.hpp"
#include "engine/run/setup.hpp"
#include "engine/run/side_search.hpp"
#include "engine/run/suspects.hpp"
#include "engine/run/watchdog.hpp"
#include "engine/search/search.hpp"

namespace gpsr {
namespace {

using Clock = std::chrono::steady_clock;

/// Of the time limit, however long it took to read and prepare the data.
constexpr double kLeastShareOfSearch = 0.25;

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
        samples_(samples),
        objective_(std::move(setup.objective)),
        sample_(std::move(setup.sample)),
        starts_(std::move(setup.starts)),
        given_(std::move(setup.given)),
        search_(std::in_place, *device_, plan_),
        side_searches_(plan_, samples),
        coordinator_(hooks.peers, plan_, *search_),
        suspicious_loss_(suspicious_loss(plan_)) {
    prepare_finish();
    start_ -= duration_of(hooks.loading_seconds);
    if (hooks.resume != nullptr) coordinator_.load(*hooks.resume);
    if (plan_.rank.index == 0) warn_of_large_islands();
    if (plan_.rank.index == 0 && hooks.peers != nullptr) {
      send_job(*hooks.peers, helpers_config(), samples, hooks.resume, seconds());
    }
    // Another rank may still be opening its GPU.
    const Clock::time_point before_wait = Clock::now();
    const std::int64_t furthest = coordinator_.await_all_ranks();
    if (device_->is_gpu()) start_ += Clock::now() - before_wait;
    // The recorded config must repeat the run, though a resume may name a limit that is already passed.
    if (auto& limit = plan_.config.stop.generations) limit = std::max(*limit, furthest);
    start_ -= duration_of(std::min(search_->progress().seconds, 1e9));
    if (const std::optional<double> limit = plan_.config.stop.seconds) {
      deadline_ = start_ + duration_of(*limit);
      if (hooks.resume == nullptr)
        deadline_ = std::max(*deadline_, Clock::now() + duration_of(kLeastShareOfSearch * *limit));
    }
  }

  Outcome complete() {
    const StopReason reason = evolve();
    write_checkpoint();
    if (hooks_.on_population) hooks_.on_population(search_->trees());
    // Only now, since a large checkpoint would take much of the finish's time.
    const Deadline deadline = finishing_deadline(reason);
    std::vector<Candidate> candidates = starts_;
    for (const Member& member : coordinator_.finalists()) candidates.push_back(candidate_of(member));
    Front front = finisher_->finish(candidates, deadline, given_);
    std::vector<std::string> warnings;
    if (sample_) warnings.push_back(extend_to_all(front, *sample_, samples_, plan_.config.stop.seconds));
    return {.config = plan_.config,
            .device = device_->name(),
            .ranks = plan_.rank.count,
            .stopped_by = reason,
            .progress = coordinator_.progress(),
            .seconds = seconds(),
            .fit_seconds = search_->stage_seconds().fit,
            .stage_seconds = search_->stage_seconds(),
            .front = std::move(front),
            .warnings = std::move(warnings),
            .sampled_rows = sample_ ? sample_->rows : std::vector<std::size_t>()};
  }

  void help() {
    evolve();
    write_checkpoint();
  }

 private:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  [[nodiscard]] bool is_interrupted() const { return hooks_.interrupt != nullptr && *hooks_.interrupt; }

  void prepare_finish() {
    finisher_.reset();
    const bool has_rare_rows = !plan_.data.rare_rows.empty();
    if (has_rare_rows) marked_ = with_rare_rows(samples_, sample_, plan_.data.rare_rows);
    finisher_.emplace(has_rare_rows ? marked_ : (sample_ ? sample_->samples : samples_),
                      sample_ ? sample_->objective : objective_, plan_.data.scaling, plan_.config, plan_.knowledge);
  }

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
    if (!device_->is_gpu() || trees <= kMostTrees) return;
    hooks_.on_warning("one block of GPU threads ranks each island, which is slow with " + std::to_string(trees) +
                      " trees. Raise population.islands.");
  }

  StopReason evolve() {
    const std::jthread watchdog = start_watchdog(*device_, deadline_, hooks_.interrupt);
    const double interval = plan_.config.checkpoint_seconds;
    double saved = seconds();
    for (std::optional<StopReason> reason = reason_to_stop();; reason = advance()) {
      if (!reason && !coordinator_.is_meeting_due()) continue;
      Decision proposal{reason};
      if (!reason && is_diagnosis_due(plan_, search_->progress())) {
        proposal.factors = diagnose_noise(plan_, shortlist(search_->archive().hall_of_fame()), deadline_);
        // One that was cut short would not repeat.
        if (has_passed(deadline_)) proposal = {StopReason::kSeconds};
      }
      if (!reason && is_resampling_due(plan_, search_->progress(), samples_))
        proposal.rare_rows = find_rare_rows(plan_, search_->archive().hall_of_fame(), samples_);
      proposal.checkpoint = interval > 0 && seconds() >= saved + interval;
      Decision decision = coordinator_.meet(std::move(proposal));
      if (decision.stop) return *decision.stop;
      if (decision.factors || decision.rare_rows) adopt(std::move(decision.factors), std::move(decision.rare_rows));
      if (!decision.checkpoint) continue;
      write_checkpoint();
      saved = seconds();
    }
  }

  /// The same trees go on under these factors of the rows' weights, or else on a sample with these rare rows.
  void adopt(std::optional<std::vector<double>> factors, std::optional<std::vector<std::size_t>> rare_rows) {
    search_->progress().diagnosed_at = search_->progress().generations;
    if (factors == plan_.data.factors || rare_rows == plan_.data.rare_rows) return;
    const SearchState state = search_->save();
    const StageSeconds stage_seconds = search_->stage_seconds();
    search_.reset();
    if (factors) reweigh(plan_, std::move(*factors));
    if (rare_rows) {
      resample(plan_, samples_, std::move(*rare_rows));
      prepare_finish();
    }
    search_.emplace(*device_, plan_).load(state);
    search_->rescore();
    if (is_interrupted() || has_passed(deadline_)) search_->mark_unscored();
    search_->stage_seconds() = stage_seconds;
    suspicious_loss_ = suspicious_loss(plan_);
  }

  /// In the units of the search's loss.
  [[nodiscard]] double variance_of_target() const {
    if (!plan_.knowledge.reduction) return plan_.data.variance;
    return objective_.factor * RowMean(samples_.rows(), objective_.weights).variance(samples_.target) /
           plan_.data.in_user_units(1);
  }

  /// `stop.mse` and `stop.r2` keep their meaning when the search's own loss has other weights.
  bool is_accurate_enough() {
    const StopConfig& stop = plan_.config.stop;
    if (!stop.mse && !stop.r2) return false;
    if (std::exchange(judged_loss_, search_->least_loss()) == search_->least_loss()) return false;
    const auto [loss, variance] = plan_.data.factors.empty() ? PlainFigures{search_->least_loss(), variance_of_target()}
                                                             : plain_figures(plan_, search_->archive().hall_of_fame());
    return (stop.mse && plan_.data.in_user_units(loss) <= *stop.mse) || (stop.r2 && loss <= (1 - *stop.r2) * variance);
  }

  /// One generation, and then any reason to stop.
  std::optional<StopReason> advance() {
    std::optional<SideSearches::Finds> finds(std::in_place);
    if (side_searches_.is_due(*search_)) finds = side_searches_.run(*device_, *search_);
    if (finds && takes_exact_find(*finds)) return StopReason::kExact;
    if (!finds || !search_->advance(finds->trees)) {
      return is_interrupted() ? StopReason::kInterrupt : StopReason::kSeconds;
    }
    search_->progress().evaluations += finds->evaluations;
    search_->progress().seconds = seconds();
    if (hooks_.on_generation) hooks_.on_generation(coordinator_.progress());
    return reason_to_stop();
  }

  std::optional<StopReason> reason_to_stop() {
    const StopConfig& stop = plan_.config.stop;
    const Progress& progress = search_->progress();
    if (stop.exact && has_exact_fit()) return StopReason::kExact;
    if (is_accurate_enough()) return StopReason::kLoss;
    if (stop.generations && progress.generations >= *stop.generations) return StopReason::kGenerations;
    if (stop.evaluations && progress.evaluations >= *stop.evaluations / plan_.rank.count)
      return StopReason::kEvaluations;
    if (is_interrupted()) return StopReason::kInterrupt;
    if (deadline_ && Clock::now() >= *deadline_) return StopReason::kSeconds;
    return std::nullopt;
  }

  bool is_exact(const Candidate& candidate) {
    const std::optional<FrontRow> exact = finisher_->confirm_exact(candidate, deadline_);
    return exact && (!sample_ || is_exact_on_all(*exact, samples_));
  }

  /// The answer depends on the archive alone, unless the deadline passes.
  bool has_exact_fit() {
    if (!(search_->least_loss() <= suspicious_loss_)) return false;
    std::set<double> suspects;
    for (const Member& member : suspects_in(search_->archive(), suspicious_loss_)) {
      if (!refuted_.contains(member.fit.loss) && is_exact(candidate_of(member))) return true;
      suspects.insert(member.fit.loss);
    }
    refuted_ = std::move(suspects);
    return false;
  }

  /// As a guest, a law would tie with its approximations. Only rank 0 can hand one straight to the finish.
  bool takes_exact_find(const SideSearches::Finds& finds) {
    if (!plan_.config.stop.exact || plan_.rank.index != 0) return false;
    const auto exact = std::ranges::find_if(finds.suspects, [&](const Tree& tree) { return is_exact({tree}); });
    if (exact != finds.suspects.end()) starts_.push_back({*exact});
    return exact != finds.suspects.end();
  }

  /// A run with a counted budget has none, so that its front repeats.
  [[nodiscard]] Deadline finishing_deadline(StopReason reason) const {
    constexpr double kGraceSeconds = 0.4;
    constexpr double kShareOfLimit = 0.05;
    if (reason == StopReason::kInterrupt) return Clock::now() + duration_of(kGraceSeconds);
    if (!deadline_) return std::nullopt;
    return std::max(*deadline_, Clock::now()) + duration_of(kShareOfLimit * *plan_.config.stop.seconds + kGraceSeconds);
  }

  void write_checkpoint() {
    if (!hooks_.on_checkpoint && hooks_.peers == nullptr) return;
    const SearchState state = coordinator_.save();
    if (hooks_.on_checkpoint) hooks_.on_checkpoint(plan_.config, coordinator_.progress(), state);
  }

  Clock::time_point start_;  ///< As if a resumed run had never stopped, and the device had opened at once.
  const RunHooks& hooks_;
  std::unique_ptr<Device> device_;
  SearchPlan plan_;
  const Samples& samples_;
  Objective objective_;
  std::optional<FinishSample> sample_;
  std::vector<Candidate> starts_;
  std::vector<ParametricFormula> given_;
  std::optional<Search> search_;  ///< Always there. It is made anew, in place, when the rows' weights change.
  SideSearches side_searches_;
  Coordinator coordinator_;
  Samples marked_;                            ///< If any rows are rare, the finish's with those marked.
  std::optional<InformedFinisher> finisher_;  ///< Always there.
  double suspicious_loss_;
  double judged_loss_ = kNaN;  ///< Of the last leader that was held against `stop.mse` and `stop.r2`.
  std::set<double> refuted_;   ///< By their losses, the archive's trees that proved not to be exact.
  Deadline deadline_;
};

}  // namespace

Outcome run_search(const Config& config, const Samples& samples, const RunHooks& hooks) {
  const Clock::time_point start = Clock::now();
  const std::optional<MergedSamples> merged = merge_copies(samples);
  const Samples& rows = merged ? merged->samples : samples;
  Outcome outcome = Run(set_up(config, rows, hooks), rows, hooks, start).complete();
  if (!merged) return outcome;
  // From places among the merged rows that the finish had, to those among the user's rows that they stand for.
  const std::vector<std::size_t> sampled = std::exchange(outcome.sampled_rows, {});
  const std::vector<std::size_t> outliers = std::exchange(outcome.front.noise.outliers, {});
  for (std::size_t row = 0, count = 0; row < samples.rows(); ++row) {
    std::size_t place = merged->places[row];
    if (!sampled.empty()) {
      if (!std::ranges::binary_search(sampled, place)) continue;
      place = std::ranges::lower_bound(sampled, place) - sampled.begin();
      outcome.sampled_rows.push_back(row);
    }
    if (std::ranges::binary_search(outliers, place)) outcome.front.noise.outliers.push_back(count);
    ++count;
  }
  return outcome;
}

void help_search(RunHooks hooks) {
  try {
    const SearchJob job = await_job(*hooks.peers);
    hooks.resume = job.resume ? &*job.resume : nullptr;
    const Clock::time_point start = Clock::now() - duration_of(job.seconds);
    Run(set_up(job.config, job.samples, hooks), job.samples, hooks, start).help();
  } catch (const Dismissed&) {  // NOLINT(bugprone-empty-catch): rank 0 says why.
  } catch (const std::exception& failure) {
    report_failure(*hooks.peers, failure);
  }
}

}  // namespace gpsr
