#include "engine/study/sweep/one_run.hpp"

#include <chrono>
#include <cmath>
#include <new>

#include "engine/config/version.hpp"
#include "engine/data/samples.hpp"
#include "engine/data/statistics.hpp"
#include "engine/results/formats.hpp"
#include "engine/run/run.hpp"
#include "engine/study/sweep/unfinished.hpp"
#include "kernels/error.hpp"

namespace gpsr::study {
namespace {

using Clock = std::chrono::steady_clock;

/// Points of a curve are at least this ratio of generations apart, except for its last.
constexpr double kCurveSpacing = 1.15;

/// The weighted variance of the target, or `otherwise` if it has none.
double variance(const Samples& samples, double otherwise) {
  const double value = RowMean(samples.rows(), samples.weights).variance(samples.target);
  return std::isnormal(value) ? value : otherwise;
}

void extend(std::vector<CurvePoint>& curve, const CurvePoint& point) {
  if (!std::isfinite(point.nmse) || (!curve.empty() && point.nmse >= curve.back().nmse)) return;
  const std::size_t count = curve.size();
  if (count >= 2 && curve[count - 1].generation < kCurveSpacing * curve[count - 2].generation) curve.pop_back();
  curve.push_back(point);
}

/// The test rows are its validation rows.
std::shared_ptr<const LoadedSamples> rows_of(const SweepPlan& plan, RunKey key) {
  const Arm& arm = plan.arms[key.arm];
  if (!plan.has_laws()) return arm.table;
  const Problem& problem = plan.problems[key.problem];
  LoadedSamples rows{.samples = training_samples(problem, arm.sampling, plan.seeds[key.seed]),
                     .validation = test_samples(problem, plan.seeds[key.seed])};
  rows.hash = hash_samples(rows.samples);
  return std::make_shared<const LoadedSamples>(std::move(rows));
}

class OneRun {
 public:
  OneRun(const SweepPlan& plan, RunKey key, const Allocation& place, Record& record)
      : plan_(plan), key_(key), config_(plan.arms[key.arm].config), rows_(rows_of(plan, key)), record_(record) {
    config_.seed = record.seed;
    config_.threads = place.threads;
    if (place.gpu) {
      config_.device = {DeviceChoice::Kind::kCuda, *place.gpu};
    } else if (config_.device.kind == DeviceChoice::Kind::kAuto) {
      config_.device.kind = DeviceChoice::Kind::kCpu;
    }
  }

  /// Whether the run got to its end.
  bool complete(const UnfinishedRun& files, const std::atomic<bool>& interrupt) {
    const std::optional<SearchState> resumed = files.load(rows_->hash, record_);
    RunHooks hooks = make_hooks(files, interrupt);
    if (resumed) hooks.resume = &*resumed;
    const Clock::time_point start = Clock::now();
    const Outcome outcome = run_search(config_, rows_->samples, hooks);
    // Until the end, these two cover just the stretches whose share of fitting is known.
    record_.seconds += std::chrono::duration<double>(Clock::now() - start).count();
    record_.fit_seconds += outcome.fit_seconds;

    const Results results{outcome, *rows_};
    if (outcome.stopped_by == StopReason::kInterrupt) {
      files.save(rows_->hash, record_, std::move(last_state_));
      files.save_front(front_csv(results));
      return false;
    }
    if (resumed) record_.fit_seconds *= outcome.seconds / record_.seconds;
    score(results);
    return true;
  }

 private:
  RunHooks make_hooks(const UnfinishedRun& files, const std::atomic<bool>& interrupt) {
    RunHooks hooks{.interrupt = &interrupt};
    hooks.on_generation = [this](const Progress& progress) {
      extend(record_.curve, {progress.generations, progress.seconds, progress.best_mse / variance_});
    };
    hooks.on_warning = [this](const std::string& warning) { note(warning); };
    // Every run calls it at its end, which a short one need not store.
    hooks.on_checkpoint = [&, this](const Config&, const Progress& progress, const SearchState& state) {
      if (interrupt) {
        last_state_ = state;
      } else if (config_.checkpoint_seconds > 0 && progress.seconds >= config_.checkpoint_seconds / 2) {
        files.save(rows_->hash, record_, state);
      }
    };
    return hooks;
  }

  void note(const std::string& warning) {
    if (record_.warnings.find(warning) != std::string::npos) return;
    record_.warnings += (record_.warnings.empty() ? "" : " ") + warning;
  }

  void score(const Results& results) {
    const Outcome& outcome = results.outcome;
    const FrontRow& pick = outcome.front.rows.at(outcome.front.best);
    record_.expression = pick.text;
    record_.complexity = pick.complexity;
    record_.mse = pick.mse;
    record_.test_mse = results.review.pick().validation->mse.value_or(kInfinity);
    record_.test_nmse = record_.test_mse / variance(results.review.validation, variance_);
    record_.generations = outcome.progress.generations;
    record_.fit_generations = outcome.progress.fit_generations;
    record_.evaluations = outcome.progress.evaluations;
    record_.seconds = outcome.seconds;
    record_.stopped_by = stop_reason_name(outcome.stopped_by);
    record_.device = outcome.device;
    for (const std::string& warning : results.review.warnings) note(warning);
    if (!plan_.has_laws()) return;
    record_.judgement =
        judge(pick.text, plan_.problems[key_.problem], tolerance_for_noise(plan_.arms[key_.arm].sampling.noise));
  }

  const SweepPlan& plan_;
  RunKey key_;
  Config config_;
  std::shared_ptr<const LoadedSamples> rows_;
  double variance_ = variance(rows_->samples, 1);
  Record& record_;
  SearchState last_state_;
};

}  // namespace

std::optional<Record> run_one(const SweepPlan& plan, std::size_t run, const Allocation& place,
                              const std::filesystem::path& folder, const std::atomic<bool>& interrupt) {
  const RunKey key = plan.key(run);
  Record record{plan.problem_ids[key.problem], plan.seeds[key.seed], plan.arms[key.arm].label};
  record.version = version_line();
  const UnfinishedRun files(folder, plan, run, place.gpu.has_value());
  try {
    if (!OneRun(plan, key, place, record).complete(files, interrupt)) return std::nullopt;
    files.remove();
  } catch (const InputError& error) {
    // The checkpoint may be the cause. After any other failure, the next try goes on from it.
    files.remove();
    record.error = error.what();
  } catch (const GpuFault& error) {
    record.error = error.what();
    record.is_gpu_fault = true;
  } catch (const std::bad_alloc&) {
    record.error = "out of memory. Use fewer --jobs or rows, or a smaller population.size.";
  } catch (const std::exception& error) {
    record.error = *error.what() != '\0' ? error.what() : "an unknown error";
  }
  return record;
}

}  // namespace gpsr::study
