// Judges and fits a formula by its typical row. Under squares, the few rows near a pole outweigh all the others.
#pragma once

#include "engine/data/samples.hpp"
#include "engine/formula/expression.hpp"

namespace gpsr {

/// The size that this share of the residuals are below. Infinite if the formula has no value on a row.
double miss_quantile(const Expression& formula, const Samples& rows, double share);

/// By iteratively reweighted least squares, where a row with the residual r weighs 1 / (|r| + the median of that)^2.
Expression fit_typical_rows(Expression formula, const Samples& rows);

}  // namespace gpsr
