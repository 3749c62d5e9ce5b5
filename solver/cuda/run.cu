// The solver on a GPU: which jobs a task takes, on which runner, and in how many launches.
//
// Each runner has a `Launcher<Job>`. Its `footprint` loads the kernels. Its `run` takes scratch of that footprint's
// bytes, gives no launch more than `trees_at_once` trees, and never waits.
#include <algorithm>

#include "kernels/cuda/gpu_device.cuh"
#include "solver/backends.hpp"
#include "solver/cuda/hybrid.cuh"
#include "solver/cuda/inter.cuh"
#include "solver/cuda/intra.cuh"
#include "solver/launch_limits.hpp"

namespace gpsr {
namespace {

/// The trees of a default search. The driver reserves a kernel's stack for every thread that the GPU can hold, which
/// for AnyFit comes to gigabytes.
using SmallFit = Capacity<40, 20, 20, false>;

/// The most that one pass of one tree can cost.
template <class Job>
double work_of_pass(const Task& task) {
  const BatchBounds& bounds = task.batch.bounds;
  const double walks = Job::Room::kTaped && task.options.jacobian != Jacobian::kReverse ? 1 + bounds.numbers : 1;
  const double cost = sizeof(typename Job::Scalar) == 8 ? kCostOfFloat64 : 1;
  return cost * walks * bounds.nodes * static_cast<double>(task.most_rows);
}

bool is_small(const Task& task) {
  const BatchBounds& bounds = task.batch.bounds;
  return bounds.nodes <= SmallFit::kNodes && bounds.numbers <= SmallFit::kNumbers && bounds.has_plain_constants &&
         task.options.jacobian == Jacobian::kReverse;
}

/// Calls `visit(runner, trees_at_once)`.
template <class Job, class Visit>
void with_runner(const Device& device, const Task& task, const Visit& visit) {
  Runner runner = task.options.runner;
  double trees = task.most();
  if (device.limits_kernel_time()) {
    const double whole_job =
        work_of_pass<Job>(task) * Job::most_passes(task.options) * (runner == Runner::kInter ? kWarpSize : 1);
    if (whole_job > kMostWorkOfWarp) runner = Runner::kIntra;
    trees =
        std::clamp(kMostWorkOfLaunch / (runner == Runner::kIntra ? work_of_pass<Job>(task) : whole_job), 1.0, trees);
  }
  const auto trees_at_once = static_cast<int>(trees);
  if (runner == Runner::kIntra) return visit(intra::Launcher<Job>{}, trees_at_once);
  if (runner == Runner::kInter) return visit(inter::Launcher<Job>{}, trees_at_once);
  if constexpr (std::is_same_v<Job, FitJob<float, AnyFit>>) {
    if (is_small(task)) return visit(hybrid::Launcher<FitJob<float, SmallFit>>{}, trees_at_once);
  }
  visit(hybrid::Launcher<Job>{}, trees_at_once);
}

/// The same for each job of the task, in order.
template <class Visit>
void with_each_job(const Device& device, const Task& task, const Visit& visit) {
  const bool is_narrow = task.options.precision == Precision::kFloat32;
  if (task.action == Action::kScore) {
    is_narrow ? with_runner<ScoreJob<float>>(device, task, visit) : with_runner<ScoreJob<double>>(device, task, visit);
  } else if (is_narrow) {
    with_runner<FitJob<float, AnyFit>>(device, task, visit);
  } else {
    with_runner<FitJob<double, AnyFit>>(device, task, visit);
  }
  if (task.is_guarded()) with_runner<GuardJob>(device, task, visit);
}

}  // namespace

Footprint gpu_footprint(const Device& device, const Task& task) {
  Footprint most;
  with_each_job(device, task, [&](auto runner, int /*trees*/) { most = most.or_else(runner.footprint(device, task)); });
  return most;
}

void run_on_gpu(Device& device, const Task& task, std::byte* scratch) {
  with_each_job(device, task, [&](auto runner, int trees) { runner.run(device, task, trees, scratch); });
}

}  // namespace gpsr
