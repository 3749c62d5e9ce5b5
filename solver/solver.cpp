#include "solver/solver.hpp"

#include <algorithm>
#include <string>

#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cpu/entries.hpp"
#include "kernels/error.hpp"
#include "solver/backends.hpp"
#include "solver/runner.hpp"

namespace gpsr {
namespace {

constexpr int kMostIterations = 60000;

void check(const Solver::Work& work, const SolverOptions& options) {
  for (const Dataset& data : work.datasets) {
    if (data.targets() == 1 || data.targets() == work.trees.trees) continue;
    throw InputError("the data has " + std::to_string(data.targets()) + " targets for " +
                     std::to_string(work.trees.trees) + " trees; give one for all, or one a tree");
  }
  if (options.iterations < 0 || options.iterations > kMostIterations) {
    throw InputError("the solver's iterations must be from 0 to " + std::to_string(kMostIterations));
  }
  if (std::min(options.rows, options.fit_rows) < 0 || (options.rows | options.fit_rows) % kRowPadding != 0) {
    throw InputError("the solver's rows must be a multiple of " + std::to_string(kRowPadding));
  }
}

/// Samples of 128, 2,048 and 32,768 rows, as far as each is at most a third of the whole.
StagedData in_stages(const Dataset& data, const SolverOptions& options) {
  const std::int64_t all = options.rows > 0 ? std::min(options.rows, data.rows()) : data.rows();
  const std::int64_t rows = options.fit_rows > 0 ? std::min(options.fit_rows, all) : all;
  StagedData staged{
      .narrow = data.view<float>(), .wide = data.view<double>(), .all_rows = {all, data.weight_of_first(all)}};
  if (options.sample_first && options.method == Method::kLevenbergMarquardt && options.damping == Damping::kAdaptive) {
    for (std::int64_t sample = kRowPadding; 3 * sample <= rows && staged.stage_count < kMaxStages - 1; sample *= 16) {
      staged.stages[staged.stage_count++] = {sample, data.weight_of_first(sample)};
    }
  }
  staged.stages[staged.stage_count++] = {rows, data.weight_of_first(rows)};
  return staged;
}

void choose_runner_of(Task& task, const Device& device) {
  Runner& runner = task.options.runner;
  if (runner == Runner::kAuto) runner = Solver::choose_runner(device.is_gpu(), task.most(), task.most_rows);
}

std::size_t aligned(std::size_t bytes) { return (bytes + 255) / 256 * 256; }

/// The scratch starts with the proposals and the untried steps.
std::size_t proposal_bytes(const Task& task) {
  return task.is_guarded() ? aligned(2 * sizeof(double) * task.batch.bounds.all_numbers) : 0;
}

Footprint footprint_of(const Device& device, const Task& task) {
  const Footprint proposals{proposal_bytes(task)};
  if (device.is_gpu()) return proposals + gpu_footprint(device, task);
  const bool has_waves = task.options.runner == Runner::kIntra;
  return proposals + Footprint{cpu_queue_bytes(task) + (has_waves ? WavePlan(task, WavePlan::kCpuItems).bytes() : 0)};
}

}  // namespace

std::size_t cpu_queue_bytes(const Task& task) { return aligned(sizeof(int) * task.most()); }

Runner Solver::choose_runner(bool is_gpu, std::int64_t trees, std::int64_t rows) {
  // Too few trees to fill the device with a block or a core each, and rows enough to pay for the extra steps.
  if (is_gpu ? trees < 256 && rows > 65536 : trees < 64 && rows >= 32768) return Runner::kIntra;
  // A warp's tile has 128 rows, so on a handful nearly all its lanes would idle.
  return is_gpu && rows <= 8 && trees >= 16384 ? Runner::kInter : Runner::kHybrid;
}

Footprint Solver::footprint(const Device& device, Action action, const Shape& shape, const SolverOptions& options) {
  Task task{.batch = {.trees = shape.trees, .bounds = shape.bounds},
            .subset = {&action, shape.chosen},
            .action = action,
            .most_rows = shape.rows,
            .options = options};
  choose_runner_of(task, device);
  return footprint_of(device, task);
}

void Solver::reserve(Footprint footprint) {
  // A GPU copies whole structs, whose unused ends compute-sanitizer would report as uninitialized.
  if (scratch_.require(device_, footprint.bytes) && device_.is_gpu()) scratch_.clear();
}

void Solver::run(Action action, const Work& work, const SolverOptions& options) {
  check(work, options);
  Task task{.batch = work.trees,
            .subset = work.subset,
            .action = action,
            .scaling = work.scaling,
            .dataset_of = work.dataset_of,
            .fits = work.fits,
            .options = options,
            .cancel_flag = device_.cancel_flag()};
  if (task.most() == 0) return;
  for (std::size_t i = 0; i < work.datasets.size(); ++i) {
    task.datasets[i] = in_stages(work.datasets[i], options);
    task.most_rows = std::max(task.most_rows, task.datasets[i].all_rows.rows);
  }
  choose_runner_of(task, device_);
  reserve(footprint_of(device_, task));
  task.proposed = task.is_guarded() ? reinterpret_cast<double*>(scratch_.data()) : work.trees.numbers;
  // The guard can tell whether a step has helped only on the rows of the fit.
  const bool has_same_rows = options.fit_rows == 0 || options.fit_rows >= task.most_rows;
  task.untried = task.is_guarded() && has_same_rows ? task.proposed + work.trees.bounds.all_numbers : nullptr;
  std::byte* const rest = scratch_.data() + proposal_bytes(task);
  if (device_.is_gpu()) {
    run_on_gpu(device_, task, rest);
  } else {
    GPSR_CPU_ENTRY(as_cpu(device_).isa())(as_cpu(device_), task, rest);
  }
}

}  // namespace gpsr
