// The general shapes in which one quantity depends on another, `u`. docs/evidence.md lists them.
#pragma once

#include <span>
#include <vector>

#include "engine/forms/form.hpp"

namespace gpsr::forms {

struct Shape {
  Expression expression;  ///< Of the variable 0, with parameters.
  std::string letters;    ///< Of the parameters, by place. Each says what kind of number it is.
  double cost;            ///< Minus the logarithm of its prior probability.
  Sum form;
  std::string key;  ///< Of its factors, anonymous.

  /// It is found from a periodogram, and has no starts.
  [[nodiscard]] bool is_wave() const { return letters.starts_with('f'); }
  /// A power or a logarithm, as may stand inside another function.
  [[nodiscard]] bool is_simple() const { return letters.empty() || letters == "p"; }
};

/// The wave is the last.
std::span<const Shape> general_shapes();

/// Values of the parameters, spread so that one of them is near any curve of that shape over these values of `u`.
std::vector<std::vector<double>> starts_of(const Shape& shape, std::span<const double> sorted_u);

}  // namespace gpsr::forms
