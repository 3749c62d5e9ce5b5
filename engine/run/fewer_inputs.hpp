// A problem of fewer inputs, as an approximation suggests it: where x and z enter only as x - z, or w only as a factor,
// the law likely does the same (Udrescu and Tegmark 2020).
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/data/samples.hpp"
#include "engine/formula/expression.hpp"

namespace gpsr {

/// The target is taken to be `factor` times a function of `columns`, which are formulas of the inputs.
struct FewerInputs {
  Expression factor;
  std::vector<Expression> columns;
  Samples samples;  ///< For that function.
};

/// `draw` chooses among the subtrees that could stand for their inputs. None if `formula` suggests nothing.
std::optional<FewerInputs> fewer_inputs(const Expression& formula, const Samples& rows, std::uint64_t draw);

}  // namespace gpsr
