// The function table on single numbers, with the platform's own math library.
#pragma once

#include <cmath>

#include "kernels/functions.hpp"

namespace gpsr {

/// The `M` of the function table for `float` and `double`.
struct ScalarMath {
  // clang-format off
#define GPSR_FORWARD(name, ...) template <class T> GPSR_INLINE static T name(T a) { return std::name(a); }
  GPSR_LIBRARY_FUNCTIONS(GPSR_FORWARD)
  GPSR_FORWARD(abs, ) GPSR_FORWARD(sqrt, ) GPSR_FORWARD(exp, ) GPSR_FORWARD(log, ) GPSR_FORWARD(tanh, )
  GPSR_FORWARD(floor, )
#undef GPSR_FORWARD
  template <class T> GPSR_INLINE static T pow(T a, T b) { return std::pow(a, b); }
  template <class T> GPSR_INLINE static T fmod(T a, T b) { return std::fmod(a, b); }
  template <class T> GPSR_INLINE static T reciprocal(T a) { return 1 / a; }
  // clang-format on
};

template <class Function, class T>
GPSR_INLINE T apply(T a, [[maybe_unused]] T b) {
  if constexpr (Function::kInfo.arity == 2) {
    return Function::template value<ScalarMath>(a, b);
  } else {
    return Function::template value<ScalarMath>(a);
  }
}

/// The value of the function `op` in float64. A function of one argument ignores `b`. A defined one gives NaN.
GPSR_FN double apply(Op op, double a, double b = 0) {
  if (is_defined(op)) return kNaN;
  visit_function(op, [&]<class Function>(Function) GPSR_LAMBDA { a = apply<Function>(a, b); });
  return a;
}

}  // namespace gpsr
