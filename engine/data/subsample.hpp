// Some of the rows, in their order and the same on every platform. A sample has at most `most`, and takes its weights
// from `weights`, which may be empty.
#pragma once

#include "engine/data/options.hpp"
#include "engine/data/samples.hpp"

namespace gpsr {

/// These rows, in this order.
Samples take_rows(const Samples& samples, std::span<const double> weights, std::span<const std::size_t> rows);

/// A stratified sample, for estimates: a random row from each of so many equal stretches of the data.
Samples stratified_sample(const Samples& samples, std::span<const double> weights, std::size_t most);

/// A random sample of which up to half are the extremes of the inputs, so that a formula that is valid on it is nearly
/// always valid on the rest.
Samples sample_with_extremes(const Samples& samples, std::span<const double> weights, std::size_t most);

/// Moves the rows that `data.validation` asks for out of `samples` and `lines`, and returns them: at least one and
/// never all, or none for a share of 0. Both parts keep their order. Random rows depend on the number of rows and the
/// share alone, so runs with different seeds can be compared. There must be two rows or more to share out.
Samples hold_out(Samples& samples, std::vector<std::int64_t>& lines, const DataConfig& config);

}  // namespace gpsr
