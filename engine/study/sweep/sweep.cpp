#include "engine/study/sweep/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "engine/run/setup.hpp"
#include "engine/study/sweep/dispatch.hpp"
#include "engine/study/sweep/one_run.hpp"
#include "engine/study/sweep/text_summary.hpp"
#include "engine/support/strings.hpp"
#include "kernels/device.hpp"
#include "kernels/error.hpp"

namespace gpsr::study {
namespace {

using Clock = std::chrono::steady_clock;

/// More are in the summary and in runs.csv.
constexpr std::size_t kMostFailuresLogged = 3;

/// Whether an arm asks for a GPU, or leaves the choice and a solo run would take one.
bool wants_gpus(SweepPlan& plan) {
  const auto any_has = [&](DeviceChoice::Kind kind) {
    return std::ranges::any_of(plan.arms, [&](const Arm& arm) { return arm.config.device.kind == kind; });
  };
  if (any_has(DeviceChoice::Kind::kCuda)) return true;
  const RunHooks hooks{.on_warning = [&](const std::string& warning) { plan.warnings.push_back(warning); }};
  return any_has(DeviceChoice::Kind::kAuto) && choose_device({}, hooks)->is_gpu();
}

void count(SweepProgress& progress, const Record& record, Criterion criterion) {
  ++progress.finished;
  progress.failed += static_cast<std::size_t>(record.failed());
  if (is_recovered(record, criterion)) ++*progress.recovered;
}

/// What makes the finished runs unfit to compare.
std::vector<std::string> warnings_of(const SweepPlan& plan, const Records& records) {
  std::set<std::pair<std::size_t, bool>> arms_on_cpu;
  std::set<std::string> versions;
  bool mixes_devices = false;
  std::size_t unsearched = 0;
  for (std::size_t run = 0; run < records.size(); ++run) {
    if (!records[run] || records[run]->failed()) continue;
    const bool is_cpu = records[run]->device.starts_with("cpu");
    mixes_devices = mixes_devices || arms_on_cpu.contains({plan.key(run).arm, !is_cpu});
    arms_on_cpu.emplace(plan.key(run).arm, is_cpu);
    versions.insert(records[run]->version);
    unsearched += static_cast<std::size_t>(records[run]->generations == 0);
  }
  std::vector<std::string> warnings;
  if (mixes_devices) {
    warnings.emplace_back("some runs of one arm were on a CPU and others on a GPU. See ran_on in runs.csv.");
  }
  if (versions.size() > 1) {
    warnings.emplace_back(
        "the runs are from several versions of gpsr, whose searches may differ. --overwrite runs all with this one.");
  }
  if (unsearched > 0) {
    warnings.push_back(count_of(unsearched, "run") + " completed no generation. See message in runs.csv.");
  }
  return warnings;
}

}  // namespace

Sweep::Sweep(const SweepRequest& request) : jobs_(request.jobs) {
  if (!all_succeed([&] { plan_ = load_plan(request.config, request.overrides); })) return;
  const bool resumes = request.old == OldResults::kResume && plan_.output && ranks_.rank() == 0;
  keep_former_defaults(plan_, ranks_.exchange(resumes ? former_defaults(*plan_.output, plan_) : "").front());
  const std::vector<std::string> fingerprints = ranks_.exchange(fingerprint(plan_));
  const std::vector<View> views = views_of(ranks_, wants_gpus(plan_));
  const auto prepare = [&] {
    if (fingerprints[ranks_.rank()] != fingerprints.front()) {
      throw InputError("its config, data or version of gpsr is not that of rank 0. Give every rank the same.");
    }
  };
  const auto open_folder = [&] {
    if (ranks_.rank() != 0) return;
    check_devices(views);
    if (request.old == OldResults::kResume && !plan_.output) {
      throw InputError("--resume needs the sweep's folder. Name it with --output.");
    }
    folder_.emplace(plan_, request.old);
  };
  if (!all_succeed(prepare) || !all_succeed(open_folder)) return;
  for (std::size_t rank = 0; rank < views.size(); ++rank) shares_.push_back(share_of(views, rank));
}

bool Sweep::all_succeed(const std::function<void()>& step) {
  std::string fault;
  try {
    step();
  } catch (const InputError& error) {
    fault = error.what();
  }
  const std::vector<std::string> faults = ranks_.exchange(fault);
  const auto first = std::ranges::find_if(faults, [](const std::string& text) { return !text.empty(); });
  if (first == faults.end()) return true;
  ranks_.leave();
  if (ranks_.rank() != 0) return false;
  throw InputError(first == faults.begin() ? *first : fmt::format("rank {}: {}", first - faults.begin(), *first));
}

/// Where only some arms ask for a GPU that is missing, those fail and the others run.
void Sweep::check_devices(const std::vector<View>& views) const {
  const int gpus = views.front().gpus;
  const auto lacks_gpu = [&](const Arm& arm) {
    return arm.config.device.kind == DeviceChoice::Kind::kCuda && arm.config.device.index >= gpus;
  };
  if (std::ranges::all_of(plan_.arms, lacks_gpu)) open_gpu(plan_.arms.front().config.device.index);
}

void Sweep::announce(std::size_t done, const SweepHooks& hooks) const {
  for (const std::string& note : plan_.notes) hooks.on_info(note);
  for (const std::string& warning : plan_.warnings) hooks.on_warning(warning);
  int capacity = 0;
  int idle = 0;
  std::size_t gpus = 0;
  for (const Share& share : shares_) {
    const Machine machine(plan_, share, jobs_, ranks_.size());
    const int runs = machine.capacity();
    capacity += runs;
    idle += static_cast<int>(runs == 0);
    gpus += std::min(machine.gpus(), share.gpus.size());
  }
  hooks.on_info(fmt::format("Sweeping {} = {}{}, {} at a time{}{}, into {}", describe_size(plan_),
                            count_of(plan_.runs(), "run"), done > 0 ? fmt::format(" ({} already done)", done) : "",
                            capacity, gpus > 0 ? " on " + count_of(gpus, "GPU") : " on the CPU",
                            ranks_.size() > 1 ? " in " + count_of(ranks_.size(), "rank") : "",
                            folder_->path().string()));
  const bool is_timed = std::ranges::any_of(plan_.arms, &Arm::is_timed);
  if (is_timed && (idle > 0 || (jobs_ && capacity < *jobs_ * ranks_.size()))) {
    hooks.on_warning(
        "fewer runs go at a time than were asked for, since a timed run needs a core or a GPU of its own.");
  }
}

std::optional<SweepOutcome> Sweep::run(const std::atomic<bool>& interrupt, const SweepHooks& hooks) {
  if (shares_.empty()) return std::nullopt;
  const std::filesystem::path folder = ranks_.exchange(folder_ ? folder_->path().string() : "").front();
  WorkerPool workers(plan_, Machine(plan_, shares_[ranks_.rank()], jobs_, ranks_.size()),
                     [&](std::size_t run, const Allocation& place, const std::atomic<bool>& stop) {
                       return run_one(plan_, run, place, folder, stop);
                     });
  if (ranks_.rank() != 0) {
    follow(ranks_, workers, interrupt);
    ranks_.leave();
    return std::nullopt;
  }

  SweepOutcome outcome{.progress = {.runs = plan_.runs()}, .folder = folder_->path()};
  SweepProgress& progress = outcome.progress;
  if (plan_.has_laws()) progress.recovered = 0;
  const Records& records = folder_->records();
  std::deque<std::size_t> runs;
  for (std::size_t run = 0; run < records.size(); ++run) {
    records[run] ? count(progress, *records[run], plan_.criterion) : runs.push_back(run);
  }
  const std::size_t done_before = progress.finished;
  announce(done_before, hooks);

  const Clock::time_point start = Clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  std::optional<double> expected_end;
  DispatchHooks dispatch;
  dispatch.on_finished = [&](Finished finished) {
    count(progress, finished.record, plan_.criterion);
    // Arms and problems take turns, so the runs so far are a fair sample of the rest.
    expected_end = elapsed() * (progress.runs - done_before) / (progress.finished - done_before);
    if (finished.record.failed() && progress.failed <= kMostFailuresLogged) {
      hooks.on_warning(plan_.describe(finished.run) + " failed: " + finished.record.error);
    }
    folder_->add(finished.run, std::move(finished.record));
  };
  dispatch.on_tick = [&] {
    progress.seconds = elapsed();
    if (expected_end) progress.seconds_left = std::max(0.0, *expected_end - progress.seconds);
    hooks.on_progress(progress);
  };
  outcome.failure = lead(ranks_, workers, std::move(runs), interrupt, dispatch);

  for (const std::string& warning : warnings_of(plan_, records)) hooks.on_warning(warning);
  const Summary summary = summarize(plan_, records);
  outcome.summary_text = text_summary(plan_, records, summary);
  try {
    folder_->publish(summary);
  } catch (const std::exception&) {
    if (!outcome.failure) outcome.failure = std::current_exception();
  }
  ranks_.leave();
  return outcome;
}

}  // namespace gpsr::study
