// Small changes that would shorten a formula, each with a forecast of its cost.
#pragma once

#include <vector>

#include "engine/fit/fitter.hpp"

namespace gpsr {

struct Edit {
  int node;
  Expression replacement;
  int nodes_saved;  ///< An estimate, since the simplifier has the last word.
  double rise;      ///< In the loss, after a refit.
};

/// Replaces a subtree by its mean, by an argument, or by a multiple of something inside it; or a constant by a value
/// at which it would vanish. `may_scale_root` allows a new scale and offset on the whole formula.
std::vector<Edit> propose_edits(const Expression& expression, const FormulaFitter& fitter, bool may_scale_root);

/// Where a tanh(u/2) or an exp(u) meets several numbers, the whole with c/(exp(u) - 1), c/(exp(u) + 1) and the same of
/// -u in their place. These are Bose's and Fermi's forms, which a search often finds in disguise: 1/tanh(u/2) - 1.
std::vector<Expression> occupation_forms(const Expression& expression);

}  // namespace gpsr
