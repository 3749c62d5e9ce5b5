// Noise that is correlated from row to row: a slow drift, which is autoregressive of order 1, plus independent noise.
// Together they are ARMA(1, 1). The drift keeps a formula from earning much for following the wiggles of a series.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace gpsr {

struct SerialNoise {
  double share = 0;        ///< The drift's, of the variance. Zero means independent noise.
  double persistence = 0;  ///< The drift's correlation from a row to the next.

  [[nodiscard]] double correlation() const { return share * persistence; }
  /// How many independent rows would pin down a mean as well as so many of these.
  [[nodiscard]] double independent_rows(std::size_t rows) const;
  /// As seen on one row in so many.
  [[nodiscard]] SerialNoise thinned(double stride) const;

  friend bool operator==(const SerialNoise&, const SerialNoise&) = default;
};

/// Turns such noise into independent noise of the same variance, by Kalman's filter.
class Whitener {
 public:
  explicit Whitener(SerialNoise noise) : noise_(noise), doubt_(noise.share) {}

  /// For the rows of one column, in order.
  double next(double value);
  /// Of the rows' correlation matrix, so far.
  [[nodiscard]] double log_determinant() const { return log_determinant_; }

 private:
  SerialNoise noise_;
  double drift_ = 0;  ///< The forecast for the next row,
  double doubt_;      ///< and its variance.
  // Of the last row. They settle after a while.
  double gain_ = 0;
  double scale_ = 1;
  double log_variance_ = 0;
  bool has_settled_ = false;
  double log_determinant_ = 0;
};

/// Whitens a whole column, and returns the log determinant.
double whiten(std::span<double> column, SerialNoise noise);

/// The likeliest of some twenty, for these residuals in their order. Each refinement tries its neighbours at half the
/// distance.
SerialNoise estimate_serial_noise(std::span<const double> residuals, int refinements = 0);

}  // namespace gpsr
