// Simple values for fitted numbers. `Refiner::snap` is defined here too.
#pragma once

#include "engine/data/samples.hpp"
#include "engine/formula/expression.hpp"

namespace gpsr {

/// A fit can turn a + 2*x into a + (-2)*x, which is then written a - 2*x.
Expression with_plain_signs(Expression expression);

/// The simplifier makes constants of all numbers. Those of `after` become literals again that were literals of
/// `before`, as they stand or inverted, and all do if it had no constant.
Expression with_literals_of(const Expression& before, const Expression& after);

/// `0.67**x` as `exp(-0.4*x)`, which is how a rate is published. The simplifier undoes it for a base such as 2.
/// A negative base counts as positive if there are `rows`, and its exponent is even on every one.
Expression with_exponentials(Expression expression, const Samples* rows = nullptr);

/// With each literal that is a simple multiple of pi or of 1/pi written as such. The simplifier would undo it.
Expression with_pi(Expression expression);

}  // namespace gpsr
