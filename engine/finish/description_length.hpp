// Minimum description length (Rissanen 1978), by which the finish decides what to prune. Lengths are in units of twice
// the log-likelihood, as BIC is.
#pragma once

#include <cstddef>

#include "engine/fit/fitter.hpp"
#include "engine/formula/limits.hpp"

namespace gpsr {

/// The numbers that a description must spell out, and that each use up a row: all but whole exponents.
int count_numbers(const Expression& expression);

struct DescriptionLength {
  double rows;  ///< How many independent residuals the loss stands for.
  std::size_t variables;
  const Limits* limits;  ///< For the functions' costs.

  /// The length of the formula itself: its structure and its parameters.
  [[nodiscard]] double formula_length(const Expression& expression) const;

  /// The same plus that of the residuals. `null_loss` is the constant model's loss. Infinite if the formula has a
  /// parameter for every row.
  [[nodiscard]] double total(const ScoredFormula& formula, double null_loss) const;

  /// The rise in `loss` that rounding, or a saving of so much length, makes up for.
  [[nodiscard]] double allowed_rise(double loss, double length) const;
};

}  // namespace gpsr
