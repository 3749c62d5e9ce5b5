// Undoes a formula from its root down to one of its nodes.
#pragma once

#include <vector>

#include "engine/formula/evaluate.hpp"

namespace gpsr {

/// Whether each function above the node has an inverse, at least up to a sign.
bool can_undo_above(const Expression& formula, int node);

/// On each row, the node's value at which the formula would be `target`. It is not finite where there is none. Of two
/// roots it is the one on the side of the present value.
std::vector<double> wanted_values(const Expression& formula, int node, Columns inputs, std::vector<double> target);

}  // namespace gpsr
