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
  Samples samples;   ///< For the part. Each row counts relative to its own size.

  [[nodiscard]] Expression with_part(const Expression& part) const;
};

/// For a new term or factor of `fitted`, for one of its subtrees, or for all of it. The part may stand inside a
/// function and beside powers of the inputs. None if the draw has no value on many rows.
std::optional<Subproblem> draw_subproblem(const Expression& fitted, const Samples& rows, const OpSet& functions,
                                          std::mt19937_64& random);

}  // namespace gpsr
