// The lanes of a GPU: each thread holds 16 bytes of adjacent rows, so that one load fetches its share of a tile.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/cuda/gpu_device.cuh"
#include "kernels/scalar_math.hpp"
#include "kernels/tile.hpp"

namespace gpsr {

inline constexpr unsigned kWholeWarp = 0xffffffffU;

struct GpuMath : ScalarMath {
  GPSR_INLINE static bool any(bool flag) { return flag; }

#ifdef __CUDA_ARCH__
  /// The fast root of a perfect square can be a little off, and so outside another function's domain.
  GPSR_INLINE static float sqrt(float a) { return __fsqrt_rn(a); }
  GPSR_INLINE static double sqrt(double a) { return ::sqrt(a); }
#endif

  /// Negates `a` if the lowest bit of `parity` is set.
  template <class T>
  GPSR_INLINE static T flip_sign(T a, T parity) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    Bits bits = 0;
    Bits parity_bits = 0;
    std::memcpy(&bits, &a, sizeof a);
    std::memcpy(&parity_bits, &parity, sizeof parity);
    bits ^= parity_bits << (8 * sizeof(T) - 1);
    std::memcpy(&a, &bits, sizeof a);
    return a;
  }
};

/// A whole warp, or a single thread. Blocks are one-dimensional and made of whole warps.
template <class T, int kThreads>
struct GpuLanes {
  static_assert(kThreads == 1 || kThreads == kWarpSize);
  using Scalar = T;
  using Pack = T;
  using Math = GpuMath;
  static constexpr int kSize = kThreads;
  static constexpr int kPacks = 16 / sizeof(T);
  static constexpr int kRows = kSize * kPacks;
  static constexpr bool kCopiesOperands = true;
  static constexpr int kMostUnrolled = 0;
  /// With the sums of more columns in registers, a multiprocessor would hold under 16 warps.
  static constexpr int kHeldColumns = kSize == 1 ? 0 : (sizeof(T) == 4 ? 7 : 4);
  static constexpr int kSumsAtOnce = kSize == 1 ? 1 : 8;

  __device__ __forceinline__ static int rank() { return static_cast<int>(threadIdx.x % kSize); }
  __device__ __forceinline__ static int offset() { return rank() * kPacks; }

  __device__ __forceinline__ static T total(T value) { return sum_each<1>(&value); }
  __device__ __forceinline__ static T sum(T value) { return total(value); }

  /// Sums each of kCount values, a power of two, over the group: lane i receives that of `values[i % kCount]`.
  /// At each step a lane hands over half of its values, so it takes about one shuffle a value instead of five.
  template <int kCount>
  __device__ __forceinline__ static T sum_each(const T* values, int lanes_apart = kCount) {
    if constexpr (kCount == 1) {
      T whole = values[0];
      GPSR_UNROLL
      for (; lanes_apart < kSize; lanes_apart *= 2) whole += __shfl_xor_sync(kWholeWarp, whole, lanes_apart);
      return whole;
    } else {
      constexpr int kHalf = kCount / 2;
      const bool is_upper = (rank() & kHalf) != 0;
      T kept[kHalf];
      GPSR_UNROLL
      for (int i = 0; i < kHalf; ++i) {
        const T lower = values[i];
        const T upper = values[i + kHalf];
        kept[i] = (is_upper ? upper : lower) + __shfl_xor_sync(kWholeWarp, is_upper ? lower : upper, kHalf);
      }
      return sum_each<kHalf>(kept, lanes_apart);
    }
  }

  __device__ __forceinline__ static bool any(bool flag) {
    return kSize == 1 ? flag : __any_sync(kWholeWarp, static_cast<int>(flag)) != 0;
  }

  __device__ __forceinline__ static void sync() {
    if (kSize > 1) __syncwarp();
  }

  template <class Rows>
  GPSR_INLINE static Rows read_only(const Rows& tile) {
#ifdef __CUDA_ARCH__
    const uint4 bits = __ldg(reinterpret_cast<const uint4*>(&tile));
    Rows copy;
    std::memcpy(&copy, &bits, sizeof copy);
    return copy;
#else
    return tile;
#endif
  }
};

template <class T>
using WarpLanes = GpuLanes<T, kWarpSize>;
template <class T>
using ThreadLanes = GpuLanes<T, 1>;

}  // namespace gpsr
