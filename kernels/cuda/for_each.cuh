#pragma once

#include "kernels/cuda/gpu_device.cuh"
#include "kernels/for_each.hpp"

namespace gpsr {

inline constexpr int kStepThreads = 64;
inline constexpr int kGroupThreads = 256;

/// The size of a step's blocks. A group step may name its own.
template <class Step>
inline constexpr int kThreadsOf = GroupStep<Step> ? kGroupThreads : kStepThreads;
template <class Step>
  requires requires { Step::kThreads; }
inline constexpr int kThreadsOf<Step> = Step::kThreads;

/// A block of threads, with the interface of SerialGroup. Arrays may be of any length, in shared or global memory.
template <int kThreads>
struct BlockGroup {
  __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  __device__ static constexpr int size() { return kThreads; }
  __device__ static void sync() { __syncthreads(); }
  __device__ static bool any(bool flag) { return __syncthreads_or(static_cast<int>(flag)) != 0; }

  __device__ static void add(Counter& total, Counter value) { atomic_add(&total, value); }
  template <class T>
  __device__ static void raise(T& most, T value) {
    atomic_max(&most, value);
  }

  /// Batcher's bitonic network, in the form whose comparators all point one way, so that places past the end can stand
  /// for the greatest key. CUB's block sorts need a length that is known at compile time.
  __device__ static void sort(std::uint64_t* keys, int count) {
    sync();
    for (int run = 1; run < count; run *= 2) {
      for (int distance = run; distance > 0; distance /= 2) {
        const int partner_bits = distance == run ? 2 * run - 1 : distance;
        for (int pair = rank(); lower_of(pair, distance) < count; pair += size()) {
          const int low = lower_of(pair, distance);
          const int high = low ^ partner_bits;
          if (high >= count || keys[low] <= keys[high]) continue;
          const std::uint64_t greater = keys[low];
          keys[low] = keys[high];
          keys[high] = greater;
        }
        sync();
      }
    }
  }

  /// Sklansky's scan: each round adds the total of a run's first half to all of its second.
  __device__ static void scan(std::uint64_t* values, int count) {
    sync();
    for (int half = 1; half < count; half *= 2) {
      for (int pair = rank(); lower_of(pair, half) + half < count; pair += size()) {
        const int low = lower_of(pair, half);
        values[low + half] += values[low | (half - 1)];
      }
      sync();
    }
  }

 private:
  /// The places whose bit `distance` is clear, in order.
  __device__ static int lower_of(int pair, int distance) { return 2 * pair - (pair & (distance - 1)); }
};

/// A multiprocessor must hold so many threads, which allows 128 registers each. Told nothing, ptxas spills to use
/// fewer.
inline constexpr int kLeastResidentThreads = 512;

template <class Step>
__global__ void __launch_bounds__(kThreadsOf<Step>, kLeastResidentThreads / kThreadsOf<Step>)
    for_each_kernel(int count, const __grid_constant__ Step step) {
  if constexpr (GroupStep<Step>) {
    __shared__ typename Step::Shared shared;
    step(BlockGroup<kThreadsOf<Step>>{}, shared, static_cast<int>(blockIdx.x));
  } else if (thread_in_grid() < count) {
    step(static_cast<int>(thread_in_grid()));
  }
}

template <class Step>
void for_each_on_gpu(Device& device, int count, const Step& step) {
  if constexpr (GroupStep<Step>) {
    as_gpu(device).launch(for_each_kernel<Step>, count, kThreadsOf<Step>, count, step);
  } else {
    as_gpu(device).launch(for_each_kernel<Step>, blocks_for(count, kStepThreads), kStepThreads, count, step);
  }
}

template <class Step>
std::size_t load_on_gpu(const Device& device) {
  return as_gpu(device).load(for_each_kernel<Step>);
}

}  // namespace gpsr

#define GPSR_INSTANTIATE_STEP(Step)                         \
  template void for_each_on_gpu(Device&, int, const Step&); \
  template std::size_t load_on_gpu<Step>(const Device&);
