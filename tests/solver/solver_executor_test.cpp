// What only the executor can see of the solver: its calls of CUDA, the order of threads, and faults of the GPU.
#include <gmock/gmock.h>

#include <algorithm>

#include "kernels/error.hpp"
#include "solver/fit_job.hpp"
#include "solver/groups/solver.hpp"
#include "solver/host.hpp"
#include "solver/solver.hpp"
#include "tests/helpers/reference.hpp"
#include "tests/helpers/variants.hpp"
#include "tests/simt/control.hpp"

namespace gpsr::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Rows decay_rows(int count) { return rows_of(postfix("x0 neg exp"), count, 0.1); }

/// What a fit costs once the solver has its scratch.
simt::Counters cost_of_fit(int trees, int rows, Runner runner, int iterations) {
  const std::unique_ptr<Device> gpu = open_gpu();
  const Dataset data = decay_rows(rows).on(*gpu);
  TreeBatch batch(*gpu, std::vector<Tree>(trees, postfix("c0 x0 * exp", {1})));
  Buffer<Fit> fits(*gpu, trees);
  Solver solver(*gpu);
  const simt::Counters cold = simt::counters();
  const Solver::Work work{batch.view(), {&data, 1}, fits.data()};
  const SolverOptions options{.runner = runner, .iterations = iterations};
  solver.run(Action::kFit, work, {.runner = runner, .iterations = 0});
  const simt::Counters warm = simt::counters();
  EXPECT_LE((warm - cold).allocated_bytes,
            Solver::footprint(*gpu, Action::kFit, {trees, trees, work.trees.bounds, rows}, options).bytes);
  solver.run(Action::kFit, work, options);
  return simt::counters() - warm;
}

TEST(SolverBudget, LaunchesDoNotGrowWithTreesRowsOrIterations) {
  for (const Runner runner : {Runner::kHybrid, Runner::kInter}) {
    const std::int64_t launches = cost_of_fit(1, 10, runner, 1).launches;
    EXPECT_LE(launches, 4);
    EXPECT_EQ(cost_of_fit(40, 400, runner, 30).launches, launches);
  }
}

TEST(SolverBudget, IntraTakesTwoLaunchesAnIterationOnAnyRows) {
  const std::int64_t launches = cost_of_fit(1, 10, Runner::kIntra, 1).launches;
  EXPECT_EQ(cost_of_fit(5, 2100, Runner::kIntra, 1).launches, launches);
  EXPECT_EQ(cost_of_fit(1, 10, Runner::kIntra, 11).launches, launches + 20);
}

TEST(SolverBudget, AFitNeverWaitsCopiesOrAllocates) {
  for (const Runner runner : kRunners) {
    const simt::Counters cost = cost_of_fit(5, 100, runner, 10);
    EXPECT_EQ(cost.waits, 0);
    EXPECT_EQ(cost.copies, 0);
    EXPECT_EQ(cost.allocations, 0);
  }
}

TEST(SolverOnExecutor, TheOrderOfThreadsChangesNoBit) {
  const std::unique_ptr<Device> gpu = open_gpu();
  const Rows rows = decay_rows(140);
  std::mt19937 random(1);
  std::vector<Tree> starts(12);
  for (int nodes = 3; Tree& tree : starts) tree = tame_tree(random, nodes += 2, rows);
  for (const Runner runner : kRunners) {
    const auto fitted = [&](simt::Order order) {
      simt::set_order(order);
      std::vector<Tree> trees = starts;
      fit_trees(*gpu, trees, rows.on(*gpu), {.runner = runner, .iterations = 3}, Scaling::kScaleAndOffset);
      return trees;
    };
    const std::vector<Tree> forward = fitted(simt::Order::kForward);
    EXPECT_NE(forward, starts);
    EXPECT_EQ(fitted(simt::Order::kRandom), forward);
  }
}

/// All that a fit delivers.
Column results_of(const std::vector<Tree>& trees, const std::vector<Fit>& fits) {
  Column results;
  for (const Tree& tree : trees) results.insert(results.end(), tree.numbers.begin(), tree.numbers.end());
  for (const Fit& fit : fits) {
    results.insert(results.end(), {fit.loss, fit.scale, fit.offset, static_cast<double>(fit.work)});
  }
  return results;
}

constexpr int kWideRows = 400;
/// The fewest that start with a warp each.
constexpr int kManyTrees = 1025;

/// Fits that take many iterations, padded to 8 nodes or more, and one that takes few. The solver is told to expect up
/// to `most` trees.
std::pair<std::vector<Tree>, std::vector<Fit>> long_fits(int most, const SolverOptions& options) {
  const std::unique_ptr<Device> gpu = open_gpu();
  const Dataset data = decay_rows(kWideRows).on(*gpu);
  TreeBatch batch(*gpu,
                  std::vector{postfix("c0 x0 * exp x0 + x0 -", {8}), postfix("c0 x0 * exp c1 + x0 + x0 -", {7, 1}),
                              postfix("c0 x0 * exp x0 + x0 -", {6}), postfix("c0 x0 *", {1})});
  const Buffer<Action> actions(*gpu, std::vector<Action>(batch.size(), Action::kFit));
  Buffer<Fit> fits(*gpu, batch.size());
  Solver solver(*gpu);
  solver.run(Action::kFit, {batch.view(), {&data, 1}, fits.data(), nullptr, {actions.data(), most}}, options);
  return {batch.download(), fits.download()};
}

TEST(WideBlocks, TakeOverOnlyTheLongFitsAtTheCostOfOneSweep) {
  const SolverOptions options{.guard = Guard::kNone, .iterations = 12, .sample_first = false};
  const auto [trees, fits] = long_fits(kManyTrees, options);
  const auto [unmoved_trees, unmoved] = long_fits(4, options);
  for (int i = 0; i < 4; ++i) {
    const std::uint64_t pass = 2 * trees[i].nodes.size() * kWideRows;
    EXPECT_EQ(fits[i].iterations, unmoved[i].iterations) << i;
    EXPECT_EQ(fits[i].work, unmoved[i].work + (i < 3 ? pass : 0)) << i;
    EXPECT_NEAR(trees[i].numbers[0], unmoved_trees[i].numbers[0], 1e-3) << i;
  }
}

TEST(WideBlocks, LeaveAFitOnASampleAloneIfAMoveWouldLoseItsStartingPoint) {
  Task task{.action = Action::kFit, .options = {.guard = Guard::kNone}};
  task.datasets[0].stage_count = 2;
  FitJob<float, AnyFit> job{};
  EXPECT_FALSE(job.can_move(task));
  job.stage = 1;
  EXPECT_TRUE(job.can_move(task));
  job.stage = 0;
  task.options.guard = Guard::kChanged;
  EXPECT_TRUE(job.can_move(task));
}

TEST(WideBlocks, SlowlyGiveTheSameBitsInAnyOrderOfThreads) {
  const auto fitted = [](simt::Order order, std::uint64_t seed) {
    simt::set_order(order, seed);
    const auto [trees, fits] = long_fits(kManyTrees, {.sample_first = false});
    return results_of(trees, fits);
  };
  const Column forward = fitted(simt::Order::kForward, 1);
  EXPECT_EQ(fitted(simt::Order::kReverse, 1), forward);
  EXPECT_EQ(fitted(simt::Order::kRandom, 1), forward);
  EXPECT_EQ(fitted(simt::Order::kRandom, 2), forward);
}

struct TracedFit {
  Column results;
  std::vector<simt::Launch> launches;

  [[nodiscard]] std::int64_t launches_of(const std::string& kernel) const {
    return std::ranges::count_if(launches, [&](const simt::Launch& launch) {
      return launch.kernel.find(kernel + "<FitJob") != std::string::npos;
    });
  }
};

/// Launches are cut by what the largest tree could cost, so loose bounds make quick fits count as long ones.
TracedFit traced_fit(bool limits_kernel_time, int trees, int rows, const SolverOptions& options) {
  simt::set_model({.limits_kernel_time = limits_kernel_time});
  const std::unique_ptr<Device> gpu = open_gpu();
  const Dataset data = decay_rows(rows).on(*gpu);
  std::vector<Tree> starts(trees);
  for (int i = 0; i < trees; ++i) starts[i] = postfix("c0 x0 *", {1 + 0.01 * i});
  TreeBatch batch(*gpu, starts);
  Buffer<Fit> fits(*gpu, trees);
  Solver::Work work{batch.view(), {&data, 1}, fits.data()};
  work.trees.bounds.nodes = kMaxNodes;
  work.trees.bounds.numbers = kMaxNumbers;
  Solver solver(*gpu);
  std::vector<simt::Launch> launches = simt::trace_launches([&] { solver.run(Action::kFit, work, options); });
  return {results_of(batch.download(), fits.download()), std::move(launches)};
}

void expect_slices(const std::string& kernel, int rows, const SolverOptions& options) {
  const TracedFit whole = traced_fit(false, 150, rows, options);
  const TracedFit sliced = traced_fit(true, 150, rows, options);
  EXPECT_EQ(whole.launches_of(kernel), 1) << kernel;
  EXPECT_EQ(sliced.launches_of(kernel), 2) << kernel;
  EXPECT_EQ(sliced.results, whole.results) << kernel;
}

TEST(KernelTimeLimit, CutsALaunchIntoSlicesThatGiveTheSameBits) {
  expect_slices("hybrid_kernel", 32, {.runner = Runner::kHybrid, .iterations = 40000});
  expect_slices("inter_kernel", 32, {.runner = Runner::kInter, .iterations = 1250});
}

TEST(KernelTimeLimit, CutsSlowWavesIntoSlicesThatGiveTheSameBits) {
  expect_slices("wave_begin_kernel", 1100,
                {.jacobian = Jacobian::kForward,
                 .runner = Runner::kIntra,
                 .precision = Precision::kFloat64,
                 .guard = Guard::kNone,
                 .iterations = 1});
}

TEST(KernelTimeLimit, CutsTheFitsOfGroupsIntoSlicesThatGiveTheSameBits) {
  const auto fit = [](bool limits_kernel_time) {
    simt::set_model({.limits_kernel_time = limits_kernel_time});
    const std::unique_ptr<Device> gpu = open_gpu();
    const Rows rows = decay_rows(32);
    const GroupedDataset data(*gpu, {{rows.inputs[0]}, {rows.targets[0]}}, std::vector(32, 0));
    TreeBatch batch(*gpu, std::vector(7, postfix("c0 x0 *", {1})));
    Buffer<Fit> fits(*gpu, 7);
    GroupSolver solver(*gpu, {&data, 1});
    std::vector<simt::Launch> launches = simt::trace_launches(
        [&] { solver.run(Action::kFit, {.trees = batch.view(), .fits = fits.data()}, {.iterations = 1000000}); });
    return TracedFit{results_of(batch.download(), fits.download()), std::move(launches)};
  };
  const TracedFit whole = fit(false);
  const TracedFit sliced = fit(true);
  EXPECT_EQ(whole.launches.size(), 1);
  EXPECT_GT(sliced.launches.size(), 1);
  EXPECT_EQ(sliced.results, whole.results);
}

TEST(KernelTimeLimit, GivesEachPassOfAVeryLongFitALaunchOfItsOwn) {
  const SolverOptions options{
      .jacobian = Jacobian::kForward, .runner = Runner::kHybrid, .precision = Precision::kFloat64, .iterations = 5};
  EXPECT_EQ(traced_fit(false, 1, 200, options).launches_of("wave_pass_kernel"), 0);
  const TracedFit sliced = traced_fit(true, 1, 200, options);
  EXPECT_EQ(sliced.launches_of("hybrid_kernel"), 0);
  EXPECT_GT(sliced.launches_of("wave_pass_kernel"), options.iterations);
}

TEST(MemoryPool, KeepsFreedMemoryPastAWait) {
  const std::unique_ptr<Device> gpu = open_gpu();
  const auto newly_mapped = [&] {
    const simt::Counters before = simt::counters();
    gpu->release(gpu->allocate(1 << 20));
    gpu->synchronize();
    return (simt::counters() - before).allocated_bytes;
  };
  EXPECT_EQ(newly_mapped(), 1 << 20);
  EXPECT_EQ(newly_mapped(), 0);
}

TEST(GpuFaults, AreReportedWithWhatWasBeingDone) {
  const std::unique_ptr<Device> gpu = open_gpu();
  const Dataset data = decay_rows(10).on(*gpu);
  std::vector<Tree> trees{postfix("x0")};
  const auto score = [&] { score_trees(*gpu, trees, data, {}); };
  simt::fail_launch(2);
  EXPECT_THAT(score, ThrowsMessage<std::runtime_error>(HasSubstr("while launching a kernel")));
  simt::set_free_bytes(0);
  trees.resize(1000, postfix("x0"));  // More than the pool has kept.
  EXPECT_THAT(score, ThrowsMessage<std::runtime_error>(HasSubstr("out of memory")));
}

TEST(GpuFaults, AMissingGpuIsNamed) {
  EXPECT_THAT([] { open_gpu(3); }, ThrowsMessage<InputError>(HasSubstr("no GPU cuda:3")));
  simt::set_device_count(0);
  EXPECT_THAT([] { open_gpu(); }, ThrowsMessage<InputError>(HasSubstr("no NVIDIA driver")));
}

}  // namespace
}  // namespace gpsr::test
