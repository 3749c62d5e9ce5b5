// An orthonormal basis of some columns, by Gram-Schmidt.
#pragma once

#include <cmath>
#include <vector>

#include "engine/fit/sensitivity.hpp"

namespace gpsr::forms {

class Basis {
 public:
  /// Of a column's squares. With less outside the basis, it adds only rounding error.
  static constexpr double kLeastNewShare = 1e-10;

  void add(std::vector<double> column) {
    const double before = dot(column, column);
    project_out(column);
    const double after = dot(column, column);
    if (!(after > kLeastNewShare * before) || std::isinf(after)) return;
    for (double& entry : column) entry /= std::sqrt(after);
    units_.push_back(std::move(column));
  }

  [[nodiscard]] std::size_t size() const { return units_.size(); }

  void project_out(std::vector<double>& column) const {
    for (const std::vector<double>& unit : units_) {
      const double along = dot(column, unit);
      for (std::size_t row = 0; row < column.size(); ++row) column[row] -= along * unit[row];
    }
  }

  /// The squared length of the column's part within the basis.
  [[nodiscard]] double squares_within(std::span<const double> column) const {
    double sum = 0;
    for (const std::vector<double>& unit : units_) sum += std::pow(dot(column, unit), 2);
    return sum;
  }

  /// How far a fit of these columns follows a change in this row, from 0 to 1.
  [[nodiscard]] double leverage(std::size_t row) const {
    double sum = 0;
    for (const std::vector<double>& unit : units_) sum += unit[row] * unit[row];
    return sum;
  }

 private:
  std::vector<std::vector<double>> units_;
};

}  // namespace gpsr::forms
