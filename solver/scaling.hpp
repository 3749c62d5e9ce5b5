// Linear scaling (Keijzer 2003): the model is a f + b for the tree f, with a and b solved for in each pass.
//
// A pass gives the weighted Gram matrix of the columns [1, f - pivot, J, r], where r is the residual at the present a
// and b. The normal equations for the corrections to b and a are its first two rows:
//
//   [ 1'1  1'f ] [ db ]     [ 1'r ]
//   [ f'1  f'f ] [ da ] = - [ f'r ]
//
// Eliminating those two pivots solves them. It also leaves the Gram matrix of J and r with 1 and f projected out, which
// is Kaufman's form of variable projection (Golub and Pereyra 1973; Kaufman 1975), and whose last entry is the new
// loss.
#pragma once

#include "solver/cholesky.hpp"

namespace gpsr {
inline namespace GPSR_ISA {

template <class T>
inline constexpr T kEpsilon = sizeof(T) == 4 ? T(0x1p-23) : T(0x1p-52);

template <class T>
struct Projection {
  T loss;  ///< Summed over the rows. Until it is settled, it errs on the high side.
  /// False if the scaling moved so far that `loss` is a small difference of large sums, or a robust loss's weights are
  /// out of date. Another pass with the new scaling mends both.
  bool is_settled;
};

/// Moves `scaling` to its optimum, and projects it out of the rest of `gram`. `linear` is how many of a and b are
/// solved for. Every thread of the group must call it, each with its own `scaling`.
template <class Lanes, class T>
GPSR_INLINE Projection<T> project(T* gram, int count, int linear, LinearScaling<T>& scaling,
                                  bool is_likelihood = false) {
  // The relative rounding error of a sum in `gram`.
  constexpr T kRounding = 16 * kEpsilon<T>;
  // A difference below this share of its terms has lost too many digits, and is taken again in another pass.
  constexpr T kCancellation = sizeof(T) == 4 ? 1e-3 : 1e-5;
  // Below this, squares underflow on some rows, and the tree would seem to explain more than there is.
  constexpr T kLeastSpread = sizeof(T) == 4 ? 1e-29 : 1e-290;
  // The weights of a robust loss are up to date if the correction leaves this share of the squares.
  constexpr T kSettledShare = 0.999;

  const T* const residual_row = gram + triangle(count - 1);
  const T before = residual_row[count - 1];
  const T remainder = gram[triangle(count)];
  if (linear == 0 || !is_finite(before)) return {before + remainder < 0 ? 0 : before + remainder, true};
  const int value = linear - 1;
  const T raw_squares = gram[triangle(value) + value];
  if (!is_finite(raw_squares)) return {raw_squares, true};
  Lanes::sync();

  if (linear == 2) {
    const T mean = gram[1] / gram[0];
    scaling.offset += scaling.scale * mean - residual_row[0] * eliminate<Lanes>(gram, count, 0);
    scaling.pivot += mean;
  }
  const T spread = gram[triangle(value) + value];  // The sum of the squares of f about its mean.
  const bool is_centred = spread >= kCancellation * raw_squares;
  // A spread within the rounding of its own sum, or of the values of f, is that of a constant. A scale would amplify
  // it.
  const T value_error = kRounding * scaling.pivot;
  T loss_error = kRounding * before;
  if (spread > kLeastSpread && spread > kRounding * raw_squares &&
      spread > value_error * value_error * gram[0] * (linear - 1)) {
    scaling.scale -= residual_row[value] * eliminate<Lanes>(gram, count, value);
    loss_error *= raw_squares / spread;
  } else if (is_centred || linear == 1) {
    scaling.scale = 0;
  }

  const T squares = residual_row[count - 1] < 0 ? 0 : residual_row[count - 1];
  if (is_likelihood) {
    // The correction was one step of Newton's method, whose gain is to be trusted only if it is small.
    const T deviance = before + remainder < 0 ? 0 : before + remainder;
    const bool is_settled = is_centred && before - squares <= (1 - kSettledShare) * deviance;
    return {is_settled ? deviance - (before - squares) : deviance, is_settled};
  }
  if (!is_centred || squares < kCancellation * before) {
    // If a or b was far too large, the correction leaves its rounding error, of which each pass would shed only a few
    // digits. So one whose whole effect is below that error restarts from zero.
    const T noise = kRounding * loss_error;
    if (scaling.scale * scaling.scale * raw_squares < noise) scaling.scale = 0;
    if (scaling.offset * scaling.offset * gram[0] < noise) scaling.offset = 0;
    return {squares + loss_error + remainder, false};
  }
  return {squares + remainder, !(remainder > 0) || squares >= kSettledShare * before};
}

template <class T>
GPSR_INLINE void report(Fit& fit, T loss, double weight, const LinearScaling<T>& scaling) {
  const bool is_valid = is_finite(loss) && is_finite(scaling.scale) && is_finite(scaling.offset);
  fit.loss = is_valid ? loss / weight : kInfinity;
  fit.scale = is_valid ? scaling.scale : 1;
  fit.offset = is_valid ? scaling.offset - static_cast<double>(scaling.scale) * scaling.pivot : 0;
}

}  // namespace GPSR_ISA
}  // namespace gpsr
