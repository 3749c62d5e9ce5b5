// Linear scaling by variable projection: the best scale and offset are solved for after each sweep, and the
// constants see only what those cannot explain.
#pragma once

#include "solver/cholesky.hpp"

namespace gpsr {
inline namespace GPSR_ISA {

template <class T>
inline constexpr T kEpsilon = sizeof(T) == 4 ? T(0x1p-23) : T(0x1p-52);

template <class T>
struct Projection {
  T loss;  ///< Summed over the rows. Until it is settled, it errs on the high side.
  /// False if the line moved so far that `loss` is a small difference of large sums, or a robust loss's weights are
  /// out of date. Another sweep with the new line mends both.
  bool is_settled;
};

/// Moves `line` to its optimum, and turns the rest of `gram` into that of the columns with the line projected out.
/// Every thread of the group must call it, each with its own `line`.
template <class Lanes, class T>
GPSR_INLINE Projection<T> project(T* gram, int count, int linear, Line<T>& line) {
  const T* const residual_row = gram + triangle(count - 1);
  const T before = residual_row[count - 1];
  const T remainder = gram[triangle(count)];
  if (linear == 0 || !is_finite(before)) return {before + remainder, true};

  const int value = linear - 1;
  const T raw_spread = gram[triangle(value) + value];
  if (!is_finite(raw_spread)) return {raw_spread, true};
  Lanes::sync();
  if (linear == 2) {
    const T mean = gram[1] / gram[0];
    line.offset += line.scale * mean - residual_row[0] * eliminate<Lanes>(gram, count, 0);
    line.pivot += mean;
  }
  constexpr T kCancellation = sizeof(T) == 4 ? 1e-3 : 1e-5;
  const T spread = gram[triangle(value) + value];
  const bool is_centred = spread >= kCancellation * raw_spread;
  // A tree that varies by no more than its own rounding is a constant, and gets no scale to amplify that.
  const T rounding = 16 * kEpsilon<T> * line.pivot;
  // Nor does one so small that its squares underflow on some rows: it would seem to explain more than there is.
  constexpr T kLeastSpread = sizeof(T) == 4 ? 1e-29 : 1e-290;
  T error = 16 * kEpsilon<T> * before;
  if (spread > kLeastSpread && spread > 16 * kEpsilon<T> * raw_spread &&
      spread > rounding * rounding * gram[0] * (linear - 1)) {
    line.scale -= residual_row[value] * eliminate<Lanes>(gram, count, value);
    error *= raw_spread / spread;
  } else if (is_centred || linear == 1) {
    line.scale = 0;
  }
  const T squares = residual_row[count - 1] < 0 ? 0 : residual_row[count - 1];
  if (!is_centred || squares < kCancellation * before) {
    // What is left of a line that was far too large is rounding, and each sweep would shed only a few digits of it.
    const T noise = 16 * kEpsilon<T> * error;
    if (line.scale * line.scale * raw_spread < noise) line.scale = 0;
    if (line.offset * line.offset * gram[0] < noise) line.offset = 0;
    return {squares + error + remainder, false};
  }
  return {squares + remainder, !(remainder > 0) || squares >= T(0.999) * before};
}

template <class T>
GPSR_INLINE void report(Fit& fit, T loss, double weight, const Line<T>& line) {
  const bool is_valid = is_finite(loss) && is_finite(line.scale) && is_finite(line.offset);
  fit.loss = is_valid ? loss / weight : __builtin_huge_val();
  fit.scale = is_valid ? line.scale : 1;
  fit.offset = is_valid ? line.offset - static_cast<double>(line.scale) * line.pivot : 0;
}

}  // namespace GPSR_ISA
}  // namespace gpsr
