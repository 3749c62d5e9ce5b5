// The marginal likelihood of a fitted formula, by Laplace's approximation (MacKay 1992). docs/evidence.md has the
// equation. Costs are minus natural logarithms of probabilities.
#pragma once

#include "engine/data/samples.hpp"
#include "engine/formula/expression.hpp"
#include "solver/loss.hpp"

namespace gpsr::forms {

class Evidence {
 public:
  /// The weights of `rows` must be set, and the rows must outlive it. With `is_serial`, each row's noise may be
  /// correlated with that of the row before. No row's deviation is less than `least_deviation`.
  Evidence(const Samples& rows, Loss loss, bool is_serial, double least_deviation = 0);

  /// `prior` is the cost of the formula's form. Infinite if the formula has a constant for every row.
  [[nodiscard]] double cost(const Expression& expression, double prior) const;

  /// The weighted sum of the target's squares about its mean.
  [[nodiscard]] double total_squares() const { return total_squares_; }

 private:
  struct Step {
    double cost;
    Expression next;  ///< After a step of Gauss-Newton under this likelihood.
  };

  [[nodiscard]] Step at(const Expression& expression, double prior) const;

  const Samples& rows_;
  Loss loss_;
  bool is_serial_;
  double total_squares_ = 0;
  double rounding_squares_ = 0;
};

}  // namespace gpsr::forms
