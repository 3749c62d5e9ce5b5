// What is assumed of a target's noise beyond the loss, and the rows and weights that follow from it.
#pragma once

#include <optional>

#include "engine/data/objective.hpp"
#include "engine/fit/serial.hpp"
#include "engine/formula/expression.hpp"

namespace gpsr {

/// By default the noise is even and independent, and no reading is bad.
struct Noise {
  /// If there is one, a row's deviation is in proportion to hypot(this formula, floor).
  std::optional<Expression> size;
  double floor = 0;
  SerialNoise serial;                 ///< In the order of
  int along = 0;                      ///< this input.
  std::vector<std::size_t> outliers;  ///< The bad readings, by rising row.

  /// Whether it leaves the rows and their weights as they are.
  [[nodiscard]] bool weighs_evenly() const { return !size && outliers.empty(); }
};

/// For each row, what proportional noise is in proportion to, given a formula's values.
std::vector<double> noise_sizes(std::span<const double> values, std::span<const double> target, double floor);

/// The rows that are not among `outliers`, which must be sorted.
std::vector<std::size_t> rows_without(std::span<const std::size_t> outliers, std::size_t rows);

/// The rows' numbers in the order of one input.
void sort_along(std::vector<std::size_t>& rows, std::span<const double> input);

/// The rows that constants are fitted to, and the objective on them.
class FittedRows {
 public:
  /// Without the outliers, and in order if the noise is correlated. `samples` must outlive it.
  FittedRows(const Samples& samples, const Noise& noise, LossKind loss, std::optional<double> threshold);

  [[nodiscard]] const Samples& samples() const { return kept_ ? *kept_ : all_; }
  [[nodiscard]] const Objective& objective() const { return objective_; }
  [[nodiscard]] SerialNoise serial() const { return serial_; }
  /// Where the noise is proportional, the size at which it leaves a row's weight as it is.
  [[nodiscard]] std::optional<double> unit_size() const { return unit_size_; }

 private:
  const Samples& all_;
  std::optional<Samples> kept_;
  Objective objective_;
  SerialNoise serial_;
  std::optional<double> unit_size_;
};

}  // namespace gpsr
