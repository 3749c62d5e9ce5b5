// Bounds on a formula and its slope over a box of inputs, by interval arithmetic in forward mode (Moore 1966).
#pragma once

#include <optional>
#include <span>

#include "engine/formula/expression.hpp"

namespace gpsr {

struct Enclosure {
  Interval value;
  Interval slope;  ///< A jump counts as an infinite one.
};

/// `box` has an interval for each variable, and the slope is along `input`, if that is one. None unless the formula is
/// sure to be finite all over the box.
std::optional<Enclosure> enclose(const Expression& expression, std::span<const Interval> box, int input = -1);

}  // namespace gpsr
