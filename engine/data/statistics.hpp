// Means, sizes and weights of rows.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace gpsr {

/// Takes weighted means over the rows.
class RowMean {
 public:
  /// `weights` is empty, or has an entry for each row.
  RowMean(std::size_t rows, std::span<const double> weights);

  /// The row's weight over the sum of all.
  [[nodiscard]] double share(std::size_t row) const { return shares_.empty() ? even_share_ : shares_[row]; }

  /// Of `term(row)`. Sums of blocks keep the rounding error of a million rows near that of a thousand.
  template <class Term>
  double operator()(const Term& term) const {
    constexpr std::size_t kBlock = 1024;
    double total = 0;
    for (std::size_t first = 0; first < rows_; first += kBlock) {
      double sum = 0;
      for (std::size_t row = first; row < std::min(rows_, first + kBlock); ++row) sum += share(row) * term(row);
      total += sum;
    }
    return total;
  }

  /// The mean, as a short number if that is within rounding of it.
  [[nodiscard]] double of(std::span<const double> column) const;
  /// Zero if all values are the same.
  [[nodiscard]] double variance(std::span<const double> column) const;

 private:
  std::size_t rows_;
  double even_share_;
  std::vector<double> shares_;
};

/// The value that this share of them are below.
double quantile(std::vector<double> values, double share);
/// The same for the magnitudes other than zero. It is 1 if all are zero.
double size_quantile(std::span<const double> values, double share);

/// Whether the middle half of these rows' values lies where under an eighth of the column's do.
bool lie_together(std::span<const std::size_t> rows, std::span<const double> column);

/// Weights in proportion to 1 / (|y| + floor)^2, under which each row counts relative to its own size. None is above 1.
/// If `floor` is zero, no y may be.
std::vector<double> relative_weights(std::span<const double> target, double floor);

}  // namespace gpsr
