// Bad readings: rows whose residuals no noise like that of the others would give.
#pragma once

#include <span>
#include <vector>

#include "engine/data/samples.hpp"

namespace gpsr::forms {

/// Where many targets are equal, as counts or coarse readings are, the deviation that rounding to their least step
/// gives. No noise is less, however many rows a formula passes through. Otherwise zero.
double step_deviation(std::span<const double> target);

// `deviations` are the residuals of a formula with so many constants, each over its row's share of the noise. The rows
// come back in rising order.

/// Those far out in the tails, for a robust loss.
std::vector<std::size_t> far_rows(std::span<const double> deviations, std::size_t constants);

/// Only those that a gap sets apart from the rest, and that lie scattered among the rows. Heavy tails, and a region
/// that the formula misses, are no bad readings.
std::vector<std::size_t> bad_readings(std::span<const double> deviations, std::size_t constants, const Samples& rows);

/// Minus the logarithm of the chance that just these rows are bad, and hold these values.
double cost_of_outliers(std::span<const std::size_t> outliers, std::span<const double> target);

}  // namespace gpsr::forms
