// The parts of a user's formula that are a straight line in an input, such as w*t + p or (x - c)/s, and which
// parameters set their slope and their level.
#pragma once

#include <optional>
#include <vector>

#include "engine/data/samples.hpp"
#include "engine/formula/expression.hpp"

namespace gpsr {

/// Parameters are given by place. `level` and `scale` occur nowhere else.
struct LinearPart {
  int node;  ///< Its root.
  int leaf;  ///< The input's node.
  int input;
  double period = 0;  ///< Of the function that it is the argument of, if that has one.
  std::optional<int> rate;
  double power_of_rate = 1;  ///< -1 if it divides.
  std::optional<int> level;
  /// If the part is an exponent, as in a*exp(b*t): a factor of that power.
  std::optional<int> scale;
  double power_of_scale = 1;
};

/// One for each use of an input. Every constant of `expression` must be a parameter.
std::vector<LinearPart> linear_parts(const Expression& expression);

// These look at the first of the rows.

double value_of(const Expression& expression, const LinearPart& part, const Samples& rows);
double slope_of(const Expression& expression, const LinearPart& part, const Samples& rows);
/// By its `level`, which it must have.
Expression with_value(const Expression& expression, const LinearPart& part, double value, const Samples& rows);
/// By its `rate`, which it must have. If it has a level, its value stays.
Expression with_slope(const Expression& expression, const LinearPart& part, double slope, const Samples& rows);

}  // namespace gpsr
