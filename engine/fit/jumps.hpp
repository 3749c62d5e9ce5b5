// Where a formula has jumps, and which of its constants place them.
#pragma once

#include <vector>

#include "engine/formula/evaluate.hpp"

namespace gpsr {

/// Whether it calls `step`, `sign`, `floor` or `mod`.
bool has_jumps(const Expression& expression);

/// The innermost such call that has `node` in an argument, or -1.
int jump_above(const Expression& expression, int node);

/// For each of `Expression::constants`, whether it is *flat*: it only places jumps, and so has no gradient. A constant
/// under `mod` has one, and so does a parameter that is also used elsewhere.
std::vector<bool> flat_constants(const Expression& expression);

/// A move of `Expression::constants`.
using Direction = std::vector<double>;

/// One for each constant that moves a jump. For each factor and term of one argument, such as a and b in
/// floor(a*x + b), there is also that which turns the argument about its mean: they are too correlated to move in turn.
std::vector<Direction> directions_of_jumps(const Expression& expression, Columns inputs, std::size_t rows);

/// The multiples of `direction` at which a row passes the jump before it or behind it, to first order. They rise.
std::vector<double> breakpoints(const Expression& expression, const Direction& direction, Columns inputs,
                                std::size_t rows);

}  // namespace gpsr
