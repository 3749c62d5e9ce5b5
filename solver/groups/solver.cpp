#include "solver/groups/solver.hpp"

#include <algorithm>

#include "solver/groups/fit.hpp"
#include "solver/launch_limits.hpp"

namespace gpsr {
namespace {

struct Workers {
  int count;
  std::size_t scratch;  ///< Of each, in doubles.
};

/// Their number changes no result.
Workers workers_for(const Device& device, GroupedDataset::Size size, int trees, int numbers) {
  constexpr std::size_t kMostScratch = std::size_t{1} << 26U;
  constexpr int kOnGpu = 4096;
  constexpr int kOnCpu = 64;
  const std::size_t scratch = groups::scratch_needed(size.strips, size.groups, std::min(numbers, kMaxConstants) + 2);
  const auto fitting = static_cast<int>(std::max<std::size_t>(kMostScratch / scratch, 1));
  return {std::min({trees, fitting, device.is_gpu() ? kOnGpu : kOnCpu}), scratch};
}

/// The most trees of a launch on a GPU that limits its time. A pass evaluates each row and adds up its normal
/// equations, and eliminates each group's block.
int trees_in_time(const GroupTask& task, std::size_t datasets) {
  const BatchBounds& bounds = task.batch.bounds;
  const int parameters = (task.action == Action::kFit ? std::min(bounds.numbers, kMaxConstants) : 0) + 2;
  const double sums = groups::sums_for(parameters);
  double pass = 0;
  for (const GroupedView& data : std::span(task.datasets, datasets))
    pass = std::max(pass, data.rows * (bounds.nodes + sums) + data.groups * sums * parameters / 3);
  const double trees = kMostWorkOfLaunch / (kCostOfFloat64 * pass * (task.iterations + 1));
  return static_cast<int>(std::clamp<double>(trees, 1, task.batch.trees));
}

}  // namespace

Footprint GroupSolver::footprint(const Device& device, GroupedDataset::Size size, int trees, int numbers) {
  const Workers workers = workers_for(device, size, trees, numbers);
  return Footprint{sizeof(double) * workers.count * workers.scratch} + load_step<FitGroups>(device);
}

void GroupSolver::launch(Action action, const Solver::Work& work, const SolverOptions& options, GroupDetail* detail) {
  // A linear part takes a step for its shared values, one for each own one, and more under a likelihood.
  constexpr int kLinearSteps = 3;
  const int linear_steps = work.scaling == nullptr ? 0 : kLinearSteps * (options.loss.is_likelihood() ? 2 : 1);
  GroupTask task{.batch = work.trees,
                 .subset = work.subset,
                 .action = action,
                 .scaling = work.scaling,
                 .dataset_of = work.dataset_of,
                 .fits = work.fits,
                 .detail = detail,
                 .loss = options.loss,
                 .iterations = linear_steps + (action == Action::kFit ? options.iterations : 0),
                 .tolerance = options.tolerance,
                 .cancel_flag = device_.cancel_flag()};
  GroupedDataset::Size size;
  for (std::size_t i = 0; i < datasets_.size(); ++i) {
    const GroupedView& view = task.datasets[i] = datasets_[i].view();
    size = {std::max(size.strips, view.strips), std::max(size.groups, view.groups)};
  }
  const Workers workers = workers_for(device_, size, work.trees.trees, work.trees.bounds.numbers);
  scratch_.require(device_, workers.count * workers.scratch);
  task.scratch = scratch_.data();
  task.scratch_of_worker = workers.scratch;
  task.workers = workers.count;
  const int slice = device_.limits_kernel_time() ? trees_in_time(task, datasets_.size()) : work.trees.trees;
  for (; task.first_tree < work.trees.trees; task.first_tree += slice) {
    task.end_tree = std::min(task.first_tree + slice, work.trees.trees);
    for_each(device_, workers.count, FitGroups{task});
  }
}

void GroupSolver::run(Action action, const Solver::Work& work, const SolverOptions& options) {
  launch(action, work, options, nullptr);
}

void GroupSolver::fit(GroupedTree& fitted, std::uint64_t may_choose, const SolverOptions& options) {
  TreeBatch batch(device_, {&fitted.tree, 1});
  Buffer<double> values(device_, static_cast<std::size_t>(datasets_[0].view().groups) * fitted.tree.constant_count());
  values.upload(fitted.values);
  const GroupDetail start{fitted.own, may_choose, !fitted.values.empty(), values.data()};
  Buffer<GroupDetail> detail(device_, std::span(&start, 1));
  Buffer<Fit> fit(device_, 1);
  launch(Action::kFit, {.trees = batch.view(), .fits = fit.data()}, options, detail.data());
  const GroupDetail end = detail.download()[0];
  const Fit found = fit.download()[0];
  fitted = {batch.download()[0], end.own, values.download(), end.loss, found.loss, found.status};
}

}  // namespace gpsr
