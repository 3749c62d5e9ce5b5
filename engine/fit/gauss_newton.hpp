// A formula's least-squares problem near its present constants, by QR and SVD in float64.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "engine/data/samples.hpp"
#include "engine/fit/serial.hpp"
#include "engine/formula/expression.hpp"

namespace gpsr {

struct GaussNewtonOptions {
  /// With these, the errors are those of the sandwich (J' W J)^-1 (J' V J) (J' W J)^-1.
  std::span<const double> variances;
  SerialNoise serial;
  /// Empty, or for each constant whether it stays as it is. Such a one counts as not identified.
  std::vector<bool> is_held;
};

/// Its vectors are in the order of `Expression::constants`. It takes one pass over the rows, and keeps none.
class GaussNewton {
 public:
  /// `weights` are of the squared residuals, and empty means all 1.
  GaussNewton(const Expression& expression, const Samples& rows, std::span<const double> weights,
              const GaussNewtonOptions& options = {});

  /// The root of the weighted sum of the squared residuals. Infinite if the formula is invalid on a row.
  [[nodiscard]] double residual() const { return residual_; }
  /// The length of the part of the residuals that `step` would remove.
  [[nodiscard]] double removable() const { return removable_; }
  /// The length of residuals that rounding the formula's steps could cause.
  [[nodiscard]] double rounding() const { return rounding_; }
  /// Gauss-Newton's, with no move along directions that the data leaves open.
  [[nodiscard]] std::span<const double> step() const { return step_; }
  /// The rows, less the combinations of constants that the data determines.
  [[nodiscard]] std::size_t freedom() const { return freedom_; }

  /// False if the constant has no effect, or if others can make up for a change in it.
  [[nodiscard]] bool is_identified(std::size_t constant) const { return !std::isnan(errors_[constant]); }
  /// The root of the constant's diagonal entry of (J'J)^-1: its standard error at a noise of 1. NaN unless identified.
  [[nodiscard]] double unit_error(std::size_t constant) const { return errors_[constant]; }
  /// A row for each constant of a matrix R, such that R R' is their covariance at a noise of 1. It leaves out the
  /// directions that the data leaves open, in which the formula does not move.
  [[nodiscard]] const std::vector<std::vector<double>>& covariance_root() const { return root_; }

 private:
  double residual_;
  double removable_ = 0;
  double rounding_ = 0;
  std::size_t freedom_;
  std::vector<double> step_;
  std::vector<double> errors_;
  std::vector<std::vector<double>> root_;
};

}  // namespace gpsr
