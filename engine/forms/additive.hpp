// Additive models: sums of plain terms from a short, fixed list, by forward selection (Friedman 1991; McConaghy 2011).
//
// Where many inputs each matter a little, a search bends its formulas to the noise. These have no such freedom, so they
// cost only the choice of their terms from the list.
#pragma once

#include <span>
#include <vector>

#include "engine/forms/options.hpp"

namespace gpsr::forms {

struct AdditiveModel {
  Expression expression;  ///< Fitted. Its coefficients are constants, and its centres and widths literals.
  double prior;
};

/// Some that are straight in the inputs, and some with curves and products too. `weights` may be empty.
std::vector<AdditiveModel> additive_models(const Samples& samples, std::span<const double> weights,
                                           const SelectionOptions& options);

/// A straight line in the inputs that clearly matter, if any does. Each group has its own level, and bad readings have
/// little say. `samples` must have an input.
std::optional<Expression> straight_model(const Samples& samples, const Limits& limits);

}  // namespace gpsr::forms
