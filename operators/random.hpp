// Counter-based random numbers: what an individual draws depends on nothing but who it is and when.
#pragma once

#include <Random123/philox.h>

#include <cmath>
#include <cstdint>

#include "kernels/portability.hpp"

namespace gpsr {

/// Keeps apart the streams that one individual uses in one generation.
enum class Purpose : std::uint8_t { kBreeding, kMatingPool, kFitting, kRanking, kRegression };

class Random {
 public:
  GPSR_INLINE Random(std::uint64_t seed, std::int64_t generation, int individual, Purpose purpose, int attempt = 0)
      : key_{{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)}},
        counter_{{static_cast<std::uint32_t>(attempt) << 24U, static_cast<std::uint32_t>(individual),
                  static_cast<std::uint32_t>(generation),
                  static_cast<std::uint32_t>(generation >> 32U) << 8U | static_cast<std::uint32_t>(purpose)}} {}

  GPSR_INLINE std::uint32_t bits() {
    if (used_ == 4) refill();
    return block_.v[used_++];
  }

  /// From 0 to below `count`.
  GPSR_INLINE int below(int count) { return static_cast<int>(bits() * static_cast<std::uint64_t>(count) >> 32U); }

  /// From 0 to below 1.
  GPSR_INLINE float uniform() { return static_cast<float>(bits() >> 8U) * 0x1p-24F; }

  GPSR_INLINE bool chance(double probability) { return uniform() < static_cast<float>(probability); }

  /// From -1 to 1.
  GPSR_INLINE float symmetric() { return 2 * uniform() - 1; }

  GPSR_INLINE float sign() { return (bits() & 1U) != 0 ? 1 : -1; }

  /// From 1 / ratio to ratio, evenly on a logarithmic scale.
  GPSR_INLINE float around_one(float ratio) { return std::exp(std::log(ratio) * symmetric()); }

  /// An index by its weight, from running totals whose last is positive.
  GPSR_INLINE int weighted(const float* totals, int count) {
    const float point = uniform() * totals[count - 1];
    int index = 0;
    for (int i = 0; i < count - 1; ++i) index += static_cast<int>(totals[i] <= point && totals[i] < totals[count - 1]);
    return index;
  }

 private:
  GPSR_OUTLINE void refill() {
    block_ = philox4x32(counter_, key_);
    ++counter_.v[0];
    used_ = 0;
  }

  philox4x32_key_t key_;
  philox4x32_ctr_t counter_;
  philox4x32_ctr_t block_{};
  int used_ = 4;
};

}  // namespace gpsr
