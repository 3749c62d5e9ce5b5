// Small changes that would shorten a formula, each with a forecast of its cost.
#pragma once

#include <vector>

#include "engine/fit/fitter.hpp"
#include "engine/formula/simplify/simplify.hpp"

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

/// The formula with c/(exp(±u) ± 1) in place of a tanh(u/2) or an exp(u) and the numbers around it. These are the
/// Bose-Einstein and Fermi-Dirac occupation numbers, which a search often finds in disguise, as in 1/tanh(u/2) - 1.
std::vector<Expression> occupation_forms(const Expression& expression);

/// Less each term that is under this share of its sum on most of the rows. A fit leaves such terms where they are,
/// or even has them follow rounding errors.
Expression without_dead_terms(const Expression& start, const Samples& rows, const SimplifyOptions& algebra,
                              double share);

}  // namespace gpsr
