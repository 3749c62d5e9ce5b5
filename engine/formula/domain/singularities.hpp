// Poles, gaps and overshoot between the rows that a formula was fitted to. It samples, so silence is no proof.
#pragma once

#include <optional>

#include "engine/formula/domain/points.hpp"
#include "engine/formula/symbols.hpp"

namespace gpsr {

/// A value for each variable. Those that the formula does not read are zero.
using Point = std::vector<double>;

/// What is zero at each place where the formula can have a pole. A product or a power counts by its factors. Inside
/// a bounded function, such as tanh, a pole leaves only a jump.
std::vector<Expression> divisors_of(const Expression& expression, bool skips_bounded);

/// The mean square of how far `values` stray from `target` by more than half its width, relative to that width squared.
/// Infinite if one is not finite.
double overshoot(std::span<const double> values, Interval target);

class SingularityCheck {
 public:
  /// Both must outlive it.
  SingularityCheck(const Expression& expression, Columns inputs);

  /// A point where the formula is not finite.
  [[nodiscard]] std::optional<Point> find_gap() const;
  /// A point beside each zero of a divisor where the formula is unbounded.
  [[nodiscard]] std::vector<Point> find_poles() const;
  /// A pole in the argument of a bounded function.
  [[nodiscard]] std::optional<Point> find_jump() const;

  /// A sentence for the poles, one for a jump and one for a gap, each with its places.
  [[nodiscard]] std::vector<std::string> warnings(std::span<const Variable> variables) const;

 private:
  [[nodiscard]] std::vector<Point> crossings(const Expression& divisor) const;
  [[nodiscard]] Point nearest_zero(const Expression& divisor) const;
  [[nodiscard]] std::string describe(const Point& point, std::span<const Variable> variables) const;

  const Expression& expression_;
  Columns inputs_;
  Points points_;
  std::vector<double> values_;
};

}  // namespace gpsr
