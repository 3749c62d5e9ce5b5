// The last steps to a formula's optimum, and whether they got there.
#pragma once

#include "engine/fit/gauss_newton.hpp"
#include "solver/loss.hpp"

namespace gpsr {

/// A formula at the end of a descent on all rows.
struct Optimum {
  Expression expression;
  GaussNewton linear;
  std::vector<bool> is_at_bound;  ///< For each parameter.

  /// Whether what a further step could gain is negligible, or lost in rounding.
  [[nodiscard]] bool has_converged() const;
  /// Whether it has converged, and every parameter is identified.
  [[nodiscard]] bool is_sound() const;
  /// Whether its loss is lower than that of `other` by more than this share, and by more than rounding error.
  [[nodiscard]] bool beats(const Optimum& other, double share) const;
};

/// The limits of each parameter, by place. Empty means none.
using Bounds = std::vector<Interval>;

/// What is minimized, besides the rows and their weights.
struct FitGoal {
  Loss loss;
  Bounds bounds;
  SerialNoise serial;   ///< Only `polish` heeds it,
  int most_steps = 40;  ///< and this.
};

/// Gauss-Newton by QR, from a start near the optimum. It keeps the digits that the batched solver's normal equations
/// lose. Parameters that end at a bound count as not identified.
Optimum polish(Expression expression, const Samples& rows, std::span<const double> weights, const FitGoal& goal);

/// Moves values into their bounds and marks those. Returns whether it moved any.
bool clamp_to_bounds(std::span<double> values, const Bounds& bounds, std::vector<bool>& is_moved);

}  // namespace gpsr
