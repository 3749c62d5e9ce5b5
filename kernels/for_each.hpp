// Runs a step, a small function object, for each index on either back end.
//
// A plain step has `operator()(int index)`, and on a GPU each index gets a thread. A group step has a type `Shared` and
// `operator()(group, shared, int index)`, and each index gets a block of threads, which all call it. On a CPU the
// group is one thread.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/atomics.hpp"
#include "kernels/cpu/cpu_device.hpp"

namespace gpsr {

template <class Step>
concept GroupStep = requires { typename Step::Shared; };

/// What a group offers a step, here for a group of one. kernels/cuda/for_each.cuh has a block's.
struct SerialGroup {
  static constexpr int rank() { return 0; }
  static constexpr int size() { return 1; }
  /// A barrier, which makes each thread's writes visible to the others.
  static void sync() {}
  /// A barrier too.
  static bool any(bool flag) { return flag; }

  /// Atomic among the group's threads.
  static void add(Counter& total, Counter value) { total += value; }
  template <class T>
  static void raise(T& most, T value) {
    most = std::max(most, value);
  }

  // These two start and end with a barrier.
  static void sort(std::uint64_t* keys, int count) { std::sort(keys, keys + count); }
  /// Replaces each value by the sum of those up to and including it.
  static void scan(std::uint64_t* values, int count) {
    for (int i = 1; i < count; ++i) values[i] += values[i - 1];
  }
};

/// A layer's cuda/ folder instantiates these for its steps, with kernels/cuda/for_each.cuh.
template <class Step>
void for_each_on_gpu(Device& device, int count, const Step& step);
/// Loads the step's kernel, and returns the stack that a thread of it needs.
template <class Step>
std::size_t load_on_gpu(const Device& device);

/// The same on any device.
template <class Step>
Footprint load_step(const Device& device) {
  return {0, device.is_gpu() ? load_on_gpu<Step>(device) : 0};
}

template <class Step>
void for_each_on_cpu(Device& device, int count, const Step& step) {
  as_cpu(device).parallel_for(count, Step::kGrain, [&](std::int64_t begin, std::int64_t end) {
    for (auto i = static_cast<int>(begin); i < end; ++i) {
      if constexpr (GroupStep<Step>) {
        typename Step::Shared shared;
        step(SerialGroup{}, shared, i);
      } else {
        step(i);
      }
    }
  });
}

/// The indices run in any order and at once. It only queues the work.
template <class Step>
void for_each(Device& device, int count, const Step& step) {
  device.is_gpu() ? for_each_on_gpu(device, count, step) : for_each_on_cpu(device, count, step);
}

/// A step's `kGrain` is how many indices are worth waking a CPU thread for.
inline constexpr int kHeavyStep = 32;
inline constexpr int kLightStep = 16384;

}  // namespace gpsr
