#include <gtest/gtest.h>

#include <cstdint>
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
  EXPECT_EQ(used.waits, 2);  // The copy to pageable memory is one.
}

TEST(Runtime, APoolGivesFreedMemoryBackAtAWaitUnlessItsThresholdKeepsIt) {
  for (std::uint64_t threshold : {0, 1000}) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t pool = nullptr;
    ASSERT_EQ(cudaMemPoolCreate(&pool, &properties), cudaSuccess);
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
    const Counters before = counters();
    for (int i = 0; i < 2; ++i) {
      void* memory = nullptr;
      ASSERT_EQ(cudaMallocFromPoolAsync(&memory, 600, pool, nullptr), cudaSuccess);
      cudaFreeAsync(memory, nullptr);
      cudaStreamSynchronize(nullptr);
    }
    EXPECT_EQ((counters() - before).allocated_bytes, threshold == 0 ? 1200 : 600);
    cudaMemPoolDestroy(pool);
  }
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

}  // namespace
}  // namespace simt::test
