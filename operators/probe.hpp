// A glance at a subtree's values, so that a new constant can start on the right scale and side.
#pragma once

#include <cmath>

#include "kernels/scalar_math.hpp"
#include "operators/draft.hpp"

namespace gpsr {

inline constexpr int kProbeRows = 8;

/// One input, or one subtree, on a few rows of the data.
struct Probe {
  float values[kProbeRows];
};

/// About where a subtree's values lie. `reach` is positive.
struct Extent {
  float centre;
  float reach;

  /// The size of its largest values.
  [[nodiscard]] GPSR_INLINE float magnitude() const { return std::abs(centre) + reach; }
};

/// `a = op(a, b)`. A function of one argument ignores `b`.
GPSR_INLINE void apply_to_rows(Op op, Probe& a, const Probe& b) {
  switch (op) {
#define GPSR_CASE(name)                                                                                             \
  case Op::k##name:                                                                                                 \
    GPSR_SHORT_FOR (int i = 0; i < kProbeRows; ++i) a.values[i] = apply<functions::name>(a.values[i], b.values[i]); \
    return;
    GPSR_FUNCTIONS(GPSR_CASE)
#undef GPSR_CASE
    default:
      return;
  }
}

/// Of the subtree that ends at `root`. One that is constant, invalid or too deep counts as running from -1 to 1.
GPSR_OUTLINE inline Extent extent_of(const Draft& draft, int root, const Probe* inputs) {
  constexpr int kDeepest = 12;
  constexpr Extent kUnknown{0, 1};
  if (draft.spoiled) return kUnknown;
  Probe stack[kDeepest];
  int top = -1;
  for (int i = draft.first_of(root); i <= root; ++i) {
    const Node node = draft.nodes[i];
    if (is_leaf(node.op) && ++top == kDeepest) return kUnknown;
    const Probe& b = stack[top];
    if (is_binary(node.op)) --top;
    Probe& a = stack[top];
    if (node.op == Op::kVariable) {
      a = inputs[node.index];
    } else if (is_leaf(node.op)) {
      for (float& value : a.values) value = static_cast<float>(draft.value(i));
    } else {
      apply_to_rows(node.op, a, b);
    }
  }
  if (top != 0) return kUnknown;
  float low = stack[0].values[0];
  float high = low;
  for (const float value : stack[0].values) {
    if (!(std::abs(value) < 1e30F)) return kUnknown;
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  // So few rows miss the ends.
  const float reach = 0.6F * (high - low);
  return reach > 1e-30F ? Extent{(low + high) / 2, reach} : kUnknown;
}

}  // namespace gpsr
