// What a formula does away from its rows. A law seldom has a pole among them, or a pole or a turn just beyond them.
#pragma once

#include "engine/data/samples.hpp"
#include "engine/formula/domain/points.hpp"

namespace gpsr::forms {

class Behaviour {
 public:
  /// The first half of the inputs are varied. Each of the second half is one of those times its entry in `factors`.
  /// `rows` must outlive it.
  Behaviour(const Samples& rows, std::span<const double> factors);

  /// To be added to the cost of the formula's evidence. `unexplained` is the share of the variance that it leaves.
  [[nodiscard]] double cost(const Expression& expression, double unexplained) const;

 private:
  [[nodiscard]] double cost_between(const Expression& expression, double unexplained) const;
  [[nodiscard]] double cost_beyond(const Expression& expression) const;
  [[nodiscard]] double cost_of_waves(const Expression& expression) const;

  const Samples& rows_;
  Interval target_;
  Points between_;  ///< The rows' extremes, and points between rows.
  Points lines_;    ///< Each runs along one input, from below its range to above it.
};

}  // namespace gpsr::forms
