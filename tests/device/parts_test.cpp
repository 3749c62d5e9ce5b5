// Sort, scan and bins, and the parts of the back ends and the solver that need no device.
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "kernels/cpu/thread_governor.hpp"
#include "kernels/program.hpp"
#include "solver/cholesky.hpp"
#include "solver/damping.hpp"
#include "solver/solver.hpp"
#include "tests/device/steps.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/reference.hpp"

namespace gpsr::test {
namespace {

GPSR_ON_EVERY_DEVICE(Steps);

TEST_P(Steps, AGroupSortsAndScansAnyLengthAsTheStandardLibraryDoes) {
  const std::unique_ptr<Device> team = open(2);
  std::vector<int> starts{0};
  for (const int count : {0, 1, 2, 3, 33, 256, 511, 512, 513, 3000}) starts.push_back(starts.back() + count);
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> keys(starts.back());
  for (std::uint64_t& key : keys) key = random() & 0xc000'0001'0000'003f;  // Many ties, and bits in both halves.
  keys[100] = ~std::uint64_t{0};

  const Buffer<int> device_starts(*team, starts);
  Buffer<std::uint64_t> sorted(*team, keys);
  Buffer<std::uint64_t> scanned(*team, keys);
  const int segments = static_cast<int>(starts.size()) - 1;
  for_each(*team, segments, SortAndScan{device_starts.data(), sorted.data(), scanned.data()});

  std::vector<std::uint64_t> sums(keys.size());
  for (int i = 0; i < segments; ++i) {
    std::inclusive_scan(keys.begin() + starts[i], keys.begin() + starts[i + 1], sums.begin() + starts[i]);
    std::sort(keys.begin() + starts[i], keys.begin() + starts[i + 1]);
  }
  EXPECT_EQ(sorted.download(), keys);
  EXPECT_EQ(scanned.download(), sums);
}

TEST_P(Steps, BinsListEachItemOnceAndBinByBin) {
  constexpr int kItems = 1000;
  constexpr int kBins = 6;
  const std::unique_ptr<Device> team = open(2);
  std::mt19937 random(1);
  // The first has empty bins at both ends and in the middle, and the second fills one.
  for (const std::vector<int>& choices : {std::vector{-1, 1, 2, 2, 4}, {kBins - 1}, {-1}}) {
    std::vector<int> bin_of(kItems);
    std::vector<int> expected;
    for (int item = 0; item < kItems; ++item) {
      bin_of[item] = choices[random() % choices.size()];
      if (bin_of[item] >= 0) expected.push_back(item);
    }
    const auto bin = [&](int item) { return bin_of.at(item); };
    std::ranges::stable_sort(expected, {}, bin);

    const Buffer<int> device_bin_of(*team, bin_of);
    Buffer<int> sizes(*team, std::vector<int>(kBins + 1));
    Buffer<int> items(*team, std::size_t{kBins} * kItems);
    Buffer<int> listed(*team, kItems + 1);
    const Bins bins{sizes.data(), items.data(), kBins, kItems};
    for_each(*team, kItems, FillBins{device_bin_of.data(), bins});
    for_each(*team, kItems + 1, ListBins{bins, listed.data()});

    std::vector<int> found = listed.download();
    EXPECT_TRUE(std::all_of(found.begin() + std::ssize(expected), found.end(), [](int item) { return item == -1; }));
    found.resize(expected.size());
    EXPECT_TRUE(std::ranges::is_sorted(found, {}, bin));
    std::ranges::sort(found, {}, [&](int item) { return std::pair(bin(item), item); });
    EXPECT_EQ(found, expected);
  }
}

TEST(Governor, KeepsEveryThreadWhileTheTeamIsFasterOrHardlySlower) {
  ThreadGovernor governor(8);
  governor.record(0, 0.002, 0.001);
  EXPECT_EQ(governor.threads(0), 8);
  for (int i = 1; i <= 100; ++i) {
    governor.record(i, 0.001, 0.006);
    governor.record(i, 0.005, 0.001);
    ASSERT_EQ(governor.threads(i), 8);
  }
}

TEST(Governor, HalvesATeamThatLosesTimeHoweverWellItDidBefore) {
  ThreadGovernor governor(8);
  governor.record(0, 100, 800);
  for (const int expected : {4, 2, 1, 1}) {
    governor.record(0, 0.031, 0.001);
    EXPECT_EQ(governor.threads(0), expected);
  }
}

TEST(Governor, TriesMoreThreadsAfterAPauseThatGrowsWithTheLoss) {
  for (const auto& [loss, pause] : {std::pair{0.004, 0.4}, {0.02, 2.0}, {60.0, 5.0}}) {
    ThreadGovernor governor(6);
    for (int i = 0; i < 4; ++i) governor.record(100, 1 + loss, 1);
    EXPECT_EQ(governor.threads(100 + 0.9 * pause), 1);
    EXPECT_EQ(governor.threads(100 + 1.1 * pause), 2);
    EXPECT_EQ(governor.threads(100 + 1.2 * pause), 2);
    EXPECT_EQ(governor.threads(100 + 2.2 * pause), 4);
    EXPECT_EQ(governor.threads(100 + 3.3 * pause), 6);
  }
}

TEST(Governor, SoonForgivesALoneStallButNotThoseThatFollowIt) {
  ThreadGovernor governor(2);
  for (const double start : {0.0, 100.0}) {
    governor.record(start, 1, 0.001);
    EXPECT_EQ(governor.threads(start + 0.09), 1);
    EXPECT_EQ(governor.threads(start + 0.11), 2);
    governor.record(start + 2, 1, 0.001);
    EXPECT_EQ(governor.threads(start + 2.39), 1);
    EXPECT_EQ(governor.threads(start + 2.41), 2);
    governor.record(start + 4, 1, 2);
  }
}

TEST(Hoisting, LeavesLaterTilesOnlyTheFunctionsThatReadAnInput) {
  const auto later_functions = [](const std::string& tokens, bool hoists) {
    Compiler<kMaxNodes, kMaxNumbers, true> compiler{};
    Program<kMaxNodes, true> program{};
    compiler.compile(postfix(tokens, {1, 2}).view(), hoists, program);
    std::vector<Op> functions;
    for (int i = program.hoisted; i < program.instructions; ++i) {
      if (!is_leaf(program.code[i].op())) functions.push_back(program.code[i].op());
    }
    return functions;
  };
  using testing::ElementsAre;
  EXPECT_THAT(later_functions("c0 exp x0 * c1 sin c0 / +", true), ElementsAre(Op::kMul, Op::kAdd));
  EXPECT_THAT(later_functions("c0 exp x0 * c1 +", false), ElementsAre(Op::kExp, Op::kMul, Op::kAdd));
  EXPECT_THAT(later_functions("c0 x0 * exp c1 +", true), ElementsAre(Op::kMul, Op::kExp, Op::kAdd));
}

TEST(Damper, ThePapersRuleMovesTenfoldAndFailsPastItsLimit) {
  Damper<double> damper{};
  damper.reset();
  EXPECT_EQ(damper.lambda, 1e-3);
  damper.accept(Damping::kPaper, 0.01);
  EXPECT_DOUBLE_EQ(damper.lambda, 1e-4);
  for (int i = 0; i < 15; ++i) damper.reject(Damping::kPaper, 1);
  EXPECT_DOUBLE_EQ(damper.lambda, 1e11);
  EXPECT_TRUE(damper.allows(1e30));
  EXPECT_FALSE(damper.has_failed());
  for (int i = 0; i < 2; ++i) damper.raise(Damping::kPaper);
  EXPECT_TRUE(damper.has_failed());
}

TEST(Damper, TheAdaptiveRuleFollowsTheGainAndShortensARejectedStep) {
  Damper<float> damper{};
  damper.reset();
  damper.accept(Damping::kAdaptive, 0.4F);
  EXPECT_EQ(damper.lambda, 1e-3F);
  damper.accept(Damping::kAdaptive, 0.1F);
  EXPECT_GT(damper.lambda, 1e-3F);
  damper.reject(Damping::kAdaptive, 8);
  EXPECT_FALSE(damper.allows(4));
  EXPECT_TRUE(damper.allows(1));
  for (int i = 0; i < 60; ++i) damper.accept(Damping::kAdaptive, 1);
  EXPECT_TRUE(damper.allows(4));
  EXPECT_LT(damper.lambda, 1e-5F);
  EXPECT_GT(1 + damper.lambda, 1);
}

struct OneLane {
  static constexpr int kSize = 1;
  static int rank() { return 0; }
  static void sync() {}
};

TEST(Cholesky, SolvesTheDampedSystemAndHoldsAConstantWithNoEffect) {
  // With the damping, the free part is [[5, 2], [2, 4]] step = [9, 10].
  const double normal[] = {4, 0, 0, 2, 0, 3, -9, 0, -10, 0};
  const double metric[] = {2, 2, 2};
  double factor[10];
  double step[3];
  ASSERT_TRUE(solve_damped<OneLane>(normal, 3, 0.5, metric, factor, step));
  EXPECT_DOUBLE_EQ(step[0], 1);
  EXPECT_EQ(step[1], 0);
  EXPECT_DOUBLE_EQ(step[2], 2);
  EXPECT_DOUBLE_EQ(factor[9], -9 * 1 - 10 * 2);

  const double indefinite[] = {1, 3, 1, 1, 1, 0};
  EXPECT_FALSE(solve_damped<OneLane>(indefinite, 2, 0.5, metric, factor, step));
}

TEST(AutoRunner, SplitsRowsOnlyWhenTreesAreFewAndRowsMany) {
  for (const bool is_gpu : {false, true}) {
    EXPECT_EQ(Solver::choose_runner(is_gpu, 16, 1000000), Runner::kIntra);
    EXPECT_EQ(Solver::choose_runner(is_gpu, 16, 1000), Runner::kHybrid);
    EXPECT_EQ(Solver::choose_runner(is_gpu, 16000, 1000000), Runner::kHybrid);
  }
  EXPECT_EQ(Solver::choose_runner(true, 256000, 4), Runner::kInter);
}

}  // namespace
}  // namespace gpsr::test
