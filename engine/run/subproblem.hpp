// What one part of a formula should be, if the rest is right: the residual of its terms, or more generally the target
// with the functions above that part undone (Pawlak, Wieloch and Krawiec 2015).
#pragma once

#include <optional>
#include <random>

#include "engine/data/samples.hpp"
#include "engine/formula/expression.hpp"

namespace gpsr {

struct Subproblem {
  Expression outer;  ///< The variable after the inputs stands for the part.
  Samples samples;   ///< For the part.
};

/// The weights of `rows` times 1 / (|r| + its median)^2, for the formula's residuals r. Under them the few rows near a
/// pole cannot outweigh the rest.
std::vector<double> robust_weights(const Expression& formula, const Samples& rows);

/// Fitted under its own such weights, by iteratively reweighted least squares.
Expression fit_robustly(Expression formula, const Samples& rows);

/// For a new term or factor of `formula`, or for one of its subtrees. None if the draw has no value on many rows.
std::optional<Subproblem> draw_subproblem(const Expression& formula, const Samples& rows, const OpSet& functions,
                                          std::mt19937_64& random);

}  // namespace gpsr
