// Relaxed atomics on integers. They commute, so the totals that they leave repeat.
#pragma once

#include "kernels/portability.hpp"

namespace gpsr {

/// The type of CUDA's 64-bit atomics.
using Counter = unsigned long long;

/// Reads a flag that the host may set while a kernel runs.
GPSR_INLINE bool is_raised(const int* flag) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile int*>(flag) != 0;
#else
  return __atomic_load_n(flag, __ATOMIC_RELAXED) != 0;
#endif
}

// NOLINTBEGIN(readability-non-const-parameter)
GPSR_INLINE int fetch_and_increment(int* count) {
#ifdef __CUDA_ARCH__
  return atomicAdd(count, 1);
#else
  return __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
#endif
}

GPSR_INLINE void atomic_add(Counter* total, Counter value) {
#ifdef __CUDA_ARCH__
  atomicAdd(total, value);
#else
  __atomic_fetch_add(total, value, __ATOMIC_RELAXED);
#endif
}

template <class T>
GPSR_INLINE void atomic_max(T* most, T value) {
#ifdef __CUDA_ARCH__
  atomicMax(most, value);
#else
  T seen = __atomic_load_n(most, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}
// NOLINTEND(readability-non-const-parameter)

}  // namespace gpsr
