// One function of a template as a plain regression problem, with all else held as it is (backfitting).
//
// If the model m has the slope d = dm/dF in a row, then changing F there to F - (m - y)/d would fit that row, and an
// error in F costs d^2 times its square. Both are exact where the template is linear in F.
#pragma once

#include <optional>

#include "engine/finish/structured/composite.hpp"
#include "solver/loss.hpp"

namespace gpsr {

/// Its inputs are the arguments of `part`, which the template must call once. Rows on which the model does not depend
/// on it are left out. None if that leaves no row.
std::optional<Samples> part_samples(const Composite& model, int part, const Knowledge& knowledge, const Samples& rows,
                                    Loss loss);

}  // namespace gpsr
