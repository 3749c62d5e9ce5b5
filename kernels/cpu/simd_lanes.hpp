// The lanes of a CPU core: a tile is eight vectors of the widest kind that this file is compiled for.
#pragma once

#include <sleef.h>

#include "kernels/cpu/simd_exp.hpp"
#include "kernels/functions.hpp"
#include "kernels/tile.hpp"

#if defined(__AVX512F__)
#define GPSR_SLEEF_FLOAT(name, ulps) Sleef_##name##f16_##ulps##avx512f
#define GPSR_SLEEF_DOUBLE(name, ulps) Sleef_##name##d8_##ulps##avx512f
#define GPSR_SLEEF_EXACT_FLOAT(name) Sleef_##name##f16_avx512f
#define GPSR_SLEEF_EXACT_DOUBLE(name) Sleef_##name##d8_avx512f
#elif defined(__AVX2__)
#define GPSR_SLEEF_FLOAT(name, ulps) Sleef_##name##f8_##ulps##avx2
#define GPSR_SLEEF_DOUBLE(name, ulps) Sleef_##name##d4_##ulps##avx2
#define GPSR_SLEEF_EXACT_FLOAT(name) Sleef_##name##f8_avx2
#define GPSR_SLEEF_EXACT_DOUBLE(name) Sleef_##name##d4_avx2
#else
#define GPSR_SLEEF_FLOAT(name, ulps) Sleef_##name##f4_##ulps
#define GPSR_SLEEF_DOUBLE(name, ulps) Sleef_##name##d2_##ulps
#define GPSR_SLEEF_EXACT_FLOAT(name) Sleef_##name##f4
#define GPSR_SLEEF_EXACT_DOUBLE(name) Sleef_##name##d2
#endif

namespace gpsr {
inline namespace GPSR_ISA {

struct SimdMath {
#define GPSR_FROM_SLEEF(name, ulps)                                                    \
  GPSR_INLINE static Floats name(Floats a) { return GPSR_SLEEF_FLOAT(name, ulps)(a); } \
  GPSR_INLINE static Doubles name(Doubles a) { return GPSR_SLEEF_DOUBLE(name, u10)(a); }
  // clang-format off
  GPSR_LIBRARY_FUNCTIONS(GPSR_FROM_SLEEF)
#undef GPSR_FROM_SLEEF

  template <class V> GPSR_INLINE static V exp(V a) { return SimdExp<V>::exp(a); }
  template <class V> GPSR_INLINE static V log(V a) { return SimdExp<V>::log(a); }
  template <class V> GPSR_INLINE static V tanh(V a) { return SimdExp<V>::tanh(a); }
  template <class V> GPSR_INLINE static V pow(V a, V b) { return SimdExp<V>::pow(a, b); }
  // clang-format on

  GPSR_INLINE static Floats floor(Floats a) { return GPSR_SLEEF_EXACT_FLOAT(floor)(a); }
  GPSR_INLINE static Doubles floor(Doubles a) { return GPSR_SLEEF_EXACT_DOUBLE(floor)(a); }
  GPSR_INLINE static Floats fmod(Floats a, Floats b) { return GPSR_SLEEF_EXACT_FLOAT(fmod)(a, b); }
  GPSR_INLINE static Doubles fmod(Doubles a, Doubles b) { return GPSR_SLEEF_EXACT_DOUBLE(fmod)(a, b); }

  GPSR_INLINE static Floats abs(Floats a) { return Floats(Words(a) & 0x7fffffffU); }
  GPSR_INLINE static Doubles abs(Doubles a) { return Doubles(LongWords(a) & 0x7fffffffffffffffU); }

  /// Negates `a` where the lowest bit of `parity` is set.
  GPSR_INLINE static Floats flip_sign(Floats a, Floats parity) { return Floats(Words(a) ^ (Words(parity) << 31U)); }
  GPSR_INLINE static Doubles flip_sign(Doubles a, Doubles parity) {
    return Doubles(LongWords(a) ^ (LongWords(parity) << 63U));
  }

  template <class Mask>
  GPSR_INLINE static bool any(Mask mask) {
    return any_lane(mask);
  }

  /// For derivatives, which need not be right to the last bit.
  template <class V>
  GPSR_INLINE static V reciprocal(V a) {
    return 1 / a;
  }

#if defined(__AVX512F__)
  // The masked forms avoid a false warning in GCC 12's plain ones.
  GPSR_INLINE static Floats sqrt(Floats a) { return _mm512_maskz_sqrt_ps(0xffff, a); }
  GPSR_INLINE static Doubles sqrt(Doubles a) { return _mm512_maskz_sqrt_pd(0xff, a); }
  GPSR_INLINE static Floats reciprocal(Floats a) {
    const Floats rough = _mm512_maskz_rcp14_ps(0xffff, a);
    return rough + rough * (1 - a * rough);
  }
#elif defined(__AVX2__)
  GPSR_INLINE static Floats sqrt(Floats a) { return _mm256_sqrt_ps(a); }
  GPSR_INLINE static Doubles sqrt(Doubles a) { return _mm256_sqrt_pd(a); }
  GPSR_INLINE static Floats reciprocal(Floats a) {
    const Floats rough = _mm256_rcp_ps(a);
    return rough + rough * (1 - a * rough);
  }
#else
  GPSR_INLINE static Floats sqrt(Floats a) {
    return Floats{__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]), __builtin_sqrtf(a[3])};
  }
  GPSR_INLINE static Doubles sqrt(Doubles a) { return Doubles{__builtin_sqrt(a[0]), __builtin_sqrt(a[1])}; }
#endif
};

/// Adds the two halves of a vector until one number is left.
template <class T, int kBytes, class V>
GPSR_INLINE T sum_of_lanes(V whole) {
  if constexpr (kBytes == 2 * sizeof(T)) {
    return whole[0] + whole[1];
  } else {
    using Half [[gnu::vector_size(kBytes / 2)]] = T;
    Half low;
    Half high;
    __builtin_memcpy(&low, &whole, sizeof low);
    __builtin_memcpy(&high, reinterpret_cast<const char*>(&whole) + sizeof low, sizeof high);
    return sum_of_lanes<T, kBytes / 2>(low + high);
  }
}

template <class T>
struct SimdLanes {
  using Scalar = T;
  using Pack = std::conditional_t<sizeof(T) == 4, Floats, Doubles>;
  using Math = SimdMath;
  static constexpr int kPacks = 8;
  static constexpr int kRows = kPacks * sizeof(Pack) / sizeof(T);
  static constexpr int kSize = 1;
  static constexpr bool kCopiesOperands = false;
  static constexpr int kHeldColumns = 0;
  static constexpr int kSumsAtOnce = 1;
  /// Only the usual precision repays the build time.
  static constexpr int kMostUnrolled = sizeof(T) == 4 ? 9 : 0;

  GPSR_INLINE static constexpr int offset() { return 0; }
  GPSR_INLINE static constexpr int rank() { return 0; }
  GPSR_INLINE static T sum(Pack pack) { return sum_of_lanes<T, sizeof(Pack)>(pack); }
  template <int kCount>
  GPSR_INLINE static T sum_each(const Pack* packs) {
    return sum(packs[0]);
  }
  GPSR_INLINE static T total(T value) { return value; }
  GPSR_INLINE static bool any(bool flag) { return flag; }
  GPSR_INLINE static void sync() {}
  template <class Rows>
  GPSR_INLINE static const Rows& read_only(const Rows& tile) {
    return tile;  // NOLINT(bugprone-return-const-ref-from-parameter)
  }
};

/// Treats denormal numbers as zero while it lives, as the GPU does in float32. They can cost a hundred cycles each.
class FlushDenormals {
#ifdef __SSE2__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace GPSR_ISA
}  // namespace gpsr
