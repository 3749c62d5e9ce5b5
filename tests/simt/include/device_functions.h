// What a kernel sees of CUDA on the fiber executor: qualifiers, indices, collectives, atomics and intrinsics.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "tests/simt/hooks.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the names are CUDA's.

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
// Empty, because libstdc++ writes __attribute__((__noinline__)).
#define __noinline__
// One block runs at a time, so a static serves. The executor finds these by the tag in their symbols' names.
#define __shared__ static __attribute__((used, abi_tag("simt_shared")))

struct uint3 {
  unsigned x;
  unsigned y;
  unsigned z;
};

struct dim3 {
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}

  unsigned x;
  unsigned y;
  unsigned z;
};

extern uint3 threadIdx;
extern uint3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;
inline constexpr int warpSize = 32;

inline void __syncthreads(simt::Site site = simt::Site::here()) {
  simt::meet(simt::Collective::kSyncThreads, ~0U, 0, 0, site);
}

inline int __syncthreads_or(int predicate, simt::Site site = simt::Site::here()) {
  return static_cast<int>(simt::meet(simt::Collective::kSyncThreads, ~0U, predicate != 0, 0, site));
}

inline void __syncwarp(unsigned mask = ~0U, simt::Site site = simt::Site::here()) {
  simt::meet(simt::Collective::kSyncWarp, mask, 0, 0, site);
}

inline unsigned __ballot_sync(unsigned mask, int predicate, simt::Site site = simt::Site::here()) {
  return static_cast<unsigned>(simt::meet(simt::Collective::kVote, mask, predicate != 0, 0, site));
}

inline int __any_sync(unsigned mask, int predicate, simt::Site site = simt::Site::here()) {
  return __ballot_sync(mask, predicate, site) != 0;
}

inline int __all_sync(unsigned mask, int predicate, simt::Site site = simt::Site::here()) {
  return __ballot_sync(mask, predicate == 0, site) == 0;
}

template <class T>
  requires std::is_arithmetic_v<T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize, simt::Site site = simt::Site::here()) {
  const auto within = static_cast<unsigned>(width - 1);
  const unsigned lane = (threadIdx.x % warpSize & ~within) | (static_cast<unsigned>(source) & within);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = simt::meet(simt::Collective::kShuffle, mask, bits, lane, site);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lanes, int width = warpSize, simt::Site site = simt::Site::here()) {
  const int lane = static_cast<int>(threadIdx.x % warpSize);
  const int source = lane ^ lanes;
  return __shfl_sync(mask, value, source > (lane | (width - 1)) ? lane : source, warpSize, site);
}

namespace simt {

/// Relaxed, as CUDA's atomics are: ThreadSanitizer draws no order from it. Another warp runs next, or the first
/// would take every item of a queue.
template <class T, class Change>
  requires std::is_integral_v<T>
T update_atomically(T* address, Change change) {
  const T old = __atomic_load_n(address, __ATOMIC_RELAXED);
  __atomic_store_n(address, change(old), __ATOMIC_RELAXED);
  yield_warp();
  return old;
}

}  // namespace simt

template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  using Wrapping = std::make_unsigned_t<T>;
  return simt::update_atomically(
      address, [=](T old) { return static_cast<T>(static_cast<Wrapping>(old) + static_cast<Wrapping>(value)); });
}

template <class T>
T atomicMin(T* address, std::type_identity_t<T> value) {
  return simt::update_atomically(address, [=](T old) { return value < old ? value : old; });
}

template <class T>
T atomicMax(T* address, std::type_identity_t<T> value) {
  return simt::update_atomically(address, [=](T old) { return value > old ? value : old; });
}

template <class T>
T atomicOr(T* address, std::type_identity_t<T> value) {
  return simt::update_atomically(address, [=](T old) { return old | value; });
}

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __clz(int bits) { return std::countl_zero(static_cast<unsigned>(bits)); }

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
