// What only the executor can see of the solver: its calls of CUDA, the order of threads, and faults of the GPU.
#include "solver/solver.hpp"

#include <gmock/gmock.h>

#include "kernels/error.hpp"
#include "solver/host.hpp"
#include "tests/simt/control.hpp"
#include "tests/support/reference.hpp"

namespace gpsr::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Rows decay_rows(int count) {
  Rows rows = random_rows(count, 3);
  rows.targets.push_back(noisy_values(postfix("x0 neg exp"), rows, 0.1));
  return rows;
}

/// What a fit costs once the solver has its scratch.
simt::Counters cost_of_fit(int trees, int rows, Runner runner, int iterations) {
  const std::unique_ptr<Device> gpu = open_gpu();
  const Dataset data = decay_rows(rows).on(*gpu);
  TreeBatch batch(*gpu, std::vector<Tree>(trees, postfix("c0 x0 * exp", {1})));
  Buffer<Fit> fits(*gpu, trees);
  Solver solver(*gpu);
  const simt::Counters cold = simt::counters();
  solver.fit({batch, data, fits.data()}, {.runner = runner, .iterations = 0});
  const simt::Counters warm = simt::counters();
  EXPECT_LE((warm - cold).allocated_bytes, Solver::bytes_needed(*gpu, trees, 1, rows, runner));
  solver.fit({batch, data, fits.data()}, {.runner = runner, .iterations = iterations});
  return simt::counters() - warm;
}

TEST(SolverBudget, LaunchesDoNotGrowWithTreesRowsOrIterations) {
  for (const Runner runner : {Runner::kHybrid, Runner::kInter}) {
    const std::int64_t launches = cost_of_fit(1, 10, runner, 1).launches;
    EXPECT_LE(launches, 7);
    EXPECT_EQ(cost_of_fit(40, 400, runner, 30).launches, launches);
  }
}

TEST(SolverBudget, IntraTakesTwoLaunchesAnIterationOnAnyRows) {
  const std::int64_t launches = cost_of_fit(1, 10, Runner::kIntra, 1).launches;
  EXPECT_EQ(cost_of_fit(5, 2100, Runner::kIntra, 1).launches, launches);
  EXPECT_EQ(cost_of_fit(1, 10, Runner::kIntra, 11).launches, launches + 20);
}

TEST(SolverBudget, AFitNeverWaitsCopiesOrAllocates) {
  for (const Runner runner : {Runner::kHybrid, Runner::kInter, Runner::kIntra}) {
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
  for (const Runner runner : {Runner::kHybrid, Runner::kInter, Runner::kIntra}) {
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

TEST(GpuFaults, AreReportedWithWhatWasBeingDone) {
  const std::unique_ptr<Device> gpu = open_gpu();
  const Dataset data = decay_rows(10).on(*gpu);
  const std::vector<Tree> trees{postfix("x0")};
  const auto score = [&] { score_trees(*gpu, trees, data, {}); };
  simt::fail_launch(2);
  EXPECT_THAT(score, ThrowsMessage<std::runtime_error>(HasSubstr("while launching a kernel")));
  simt::set_free_bytes(0);
  EXPECT_THAT(score, ThrowsMessage<std::runtime_error>(HasSubstr("out of memory")));
}

TEST(GpuFaults, AMissingGpuIsNamed) {
  EXPECT_THAT([] { open_gpu(3); }, ThrowsMessage<InputError>(HasSubstr("no GPU cuda:3")));
  simt::set_device_count(0);
  EXPECT_THAT([] { open_gpu(); }, ThrowsMessage<InputError>(HasSubstr("no NVIDIA driver")));
}

}  // namespace
}  // namespace gpsr::test
