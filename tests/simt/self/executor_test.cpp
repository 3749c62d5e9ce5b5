#include <gtest/gtest.h>

#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thread>
#include <vector>

#include "tests/simt/control.hpp"
#include "tests/simt/executor/sanitizers.hpp"
#include "tests/simt/self/kernels.hpp"
#include "tests/simt/self/memory.hpp"

namespace simt::test {
namespace {

using Kernel = bool (*)(Bug);

// A suite whose name starts with Plain, Asan or Tsan runs only in that build.

TEST(SeededBugs, CorrectTwinsPassInEveryOrder) {
  const std::vector<Kernel> kernels{sum_over_warp,
                                    broadcast_last_lane,
                                    meet_in_branches,
                                    share_within_warp,
                                    share_within_block,
                                    count_in_shared_memory,
                                    count_atomically,
                                    count_in_device_memory,
                                    drain_queue,
                                    fill_array,
                                    read_array,
                                    fill_shared_array,
                                    follow_nested_pointer,
                                    use_before_free,
                                    read_result,
                                    index_far};
  for (const Order order : {Order::kForward, Order::kReverse, Order::kRandom}) {
    set_order(order);
    for (std::size_t k = 0; k < kernels.size(); ++k) EXPECT_TRUE(kernels[k](Bug::kNone)) << "kernel " << k;
  }
}

TEST(SeededBugs, DivergentCollectivesAreReportedWithTheirPlace) {
  EXPECT_DEATH(sum_over_warp(Bug::kSeeded), "kernels.cu:[0-9]+: .*divergent collective");
  EXPECT_DEATH(meet_in_branches(Bug::kSeeded), "divergent __syncthreads");
  EXPECT_DEATH(broadcast_last_lane(Bug::kSeeded), "reads a lane that has exited");
}

TEST(SeededBugs, UninitializedMemorySpoilsTheResult) {
  EXPECT_FALSE(count_in_device_memory(Bug::kSeeded));
  EXPECT_FALSE(count_in_shared_memory(Bug::kSeeded));
}

TEST(SeededBugs, PointersOnTheWrongSideAreReported) {
  EXPECT_DEATH(follow_nested_pointer(Bug::kSeeded), "argument 1 of a kernel holds, at byte 32, a host pointer");
  EXPECT_DEATH(use_before_free(Bug::kSeeded), "outside every device allocation");
  EXPECT_DEATH(read_result(Bug::kSeeded), "the host touched device memory");
}

TEST(PlainSeededBugs, MissingBarriersShowInReverseOrder) {
  set_order(Order::kReverse);
  EXPECT_FALSE(share_within_warp(Bug::kSeeded));
  EXPECT_FALSE(share_within_block(Bug::kSeeded));
}

TEST(PlainSeededBugs, ScratchSharedByWarpsShowsInRandomOrder) {
  set_order(Order::kRandom);
  EXPECT_FALSE(drain_queue(Bug::kSeeded));
}

TEST(PlainSeededBugs, AWritePastTheEndShowsWhenTheMemoryIsFreed) {
  EXPECT_DEATH(fill_array(Bug::kSeeded), "wrote out of bounds");
}

TEST(AsanSeededBugs, OverrunsAndOverflowsAreReported) {
  ASSERT_TRUE(under_asan());
  EXPECT_DEATH(fill_array(Bug::kSeeded), "WRITE of size 4");
  EXPECT_DEATH(read_array(Bug::kSeeded), "READ of size 4");
  EXPECT_DEATH(fill_shared_array(Bug::kSeeded), "global-buffer-overflow");
  EXPECT_DEATH(index_far(Bug::kSeeded), "signed integer overflow");
}

TEST(TsanSeededBugs, RacesAreReportedEvenWhenTheResultIsRight) {
  ASSERT_TRUE(under_tsan());
  set_order(Order::kForward);
  EXPECT_DEATH(share_within_warp(Bug::kSeeded), "data race");
  EXPECT_DEATH(count_atomically(Bug::kSeeded), "data race");
  EXPECT_DEATH(drain_queue(Bug::kSeeded), "data race");
}

// ThreadSanitizer remembers four accesses to a word, so in forward order the first warp's reads hide the write.
TEST(TsanSeededBugs, AMissingBlockBarrierIsReportedInTheDefaultOrder) {
  EXPECT_DEATH(share_within_block(Bug::kSeeded), "data race");
}

TEST(Kernels, VotesCountOnlyTheLanesThatExist) { EXPECT_TRUE(vote_in_partial_warps()); }
TEST(Kernels, GroupsOfLanesShuffleApart) { EXPECT_TRUE(shuffle_doubles_in_groups()); }
TEST(Kernels, AtomicsKeepSixtyFourBits) { EXPECT_TRUE(find_extremes_atomically()); }
TEST(Kernels, EachThreadHasADeepStackOfItsOwn) { EXPECT_TRUE(use_deep_stack()); }
TEST(Kernels, AnotherHostThreadCanCancelOne) { EXPECT_TRUE(cancel_running_kernel()); }

TEST(Kernels, SeveralHostThreadsCanLaunchAtOnce) {
  const auto work = [] {
    for (int i = 0; i < 10; ++i) EXPECT_TRUE(drain_queue(Bug::kNone));
  };
  const std::jthread other(work);
  work();
}

void do_nothing() {}

TEST(Runtime, CountsLaunchesCopiesAndAllocations) {
  const Array<int> earlier(std::vector{1});
  const Counters before = counters();
  ASSERT_TRUE(count_atomically(Bug::kNone));
  cudaStreamSynchronize(nullptr);
  const Counters used = counters() - before;
  EXPECT_EQ(used.launches, 1);
  EXPECT_EQ(used.copies, 2);
  EXPECT_EQ(used.copied_bytes, 8);
  EXPECT_EQ(used.allocations, 1);
  EXPECT_EQ(used.releases, 1);
  EXPECT_EQ(used.waits, 1);
}

TEST(Runtime, FailsTheChosenLaunchAndAnEmptyGrid) {
  fail_launch(2);
  EXPECT_EQ(launch(1, 1, do_nothing), cudaSuccess);
  EXPECT_EQ(launch(1, 1, do_nothing), cudaErrorLaunchFailure);
  EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchFailure);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(launch(0, 1, do_nothing), cudaErrorInvalidConfiguration);
}

TEST(Runtime, RunsOutOfMemoryAndOfDevices) {
  set_free_bytes(1000);
  const Array<char> fits(600);
  EXPECT_NE(fits.data(), nullptr);
  void* memory = nullptr;
  EXPECT_EQ(cudaMalloc(&memory, 600), cudaErrorMemoryAllocation);

  set_device_count(0);
  int count = -1;
  EXPECT_EQ(cudaGetDeviceCount(&count), cudaErrorInsufficientDriver);
  EXPECT_EQ(count, -1);
}

TEST(Runtime, RejectsACopyThatOverrunsItsAllocation) {
  const Array<int> small(1);
  const std::vector large{1, 2};
  EXPECT_DEATH(cudaMemcpyAsync(small.data(), large.data(), 8, cudaMemcpyHostToDevice), "not within a device alloc");
}

/// Asks for the scratch's size, checks that less is refused, and then makes the real call, as one launch.
template <class Call>
void call_cub(const Call& call) {
  std::size_t bytes = 0;
  ASSERT_EQ(call(nullptr, bytes), cudaSuccess);
  const Array<char> scratch(bytes);
  std::size_t too_few = bytes - 1;
  EXPECT_EQ(call(scratch.data(), too_few), cudaErrorInvalidValue);
  EXPECT_EQ(call(scratch.data(), bytes), cudaSuccess);
  EXPECT_EQ(counters().launches, 1);
}

TEST(Cub, SortIsStableAndSeesOnlyTheGivenBits) {
  const Array<std::uint64_t> keys(std::vector<std::uint64_t>{0x121, 0x01f, 0x020, 0x210});
  const Array<int> values(std::vector{0, 1, 2, 3});
  const Array<std::uint64_t> sorted_keys(4);
  const Array<int> sorted_values(4);
  call_cub([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.data(), sorted_keys.data(), values.data(),
                                           sorted_values.data(), 4, 4, 8);
  });
  EXPECT_EQ(sorted_values.read(), (std::vector{1, 3, 0, 2}));
  EXPECT_EQ(sorted_keys.read(), (std::vector<std::uint64_t>{0x01f, 0x210, 0x121, 0x020}));
}

TEST(Cub, ScanWorksInPlace) {
  const Array<int> values(std::vector{3, 1, 4});
  call_cub([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values.data(), values.data(), 3);
  });
  EXPECT_EQ(values.read(), (std::vector{0, 3, 4}));
}

TEST(Cub, SelectionKeepsOrderAndLeavesItsCountOnTheDevice) {
  const Array<int> values(std::vector{5, 6, 7});
  const Array<char> flags(std::vector<char>{1, 0, 1});
  const Array<int> kept(2);
  const Array<int> count(1);
  call_cub([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(scratch, bytes, values.data(), flags.data(), kept.data(), count.data(), 3);
  });
  EXPECT_EQ(kept.read(), (std::vector{5, 7}));
  EXPECT_EQ(count.read()[0], 2);
}

}  // namespace
}  // namespace simt::test
