#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace gpsr {

/// How many inputs a search on so many rows can have. It holds a dozen copies of each, and pads short columns.
inline std::size_t most_inputs(std::size_t rows) { return 500'000 / std::clamp<std::size_t>(rows, 250, 1000); }

/// The places, in order, of the `count` inputs that the target depends on most on these rows, as far as each shows
/// alone. It is sure independence screening (Fan and Lv 2008) with a piecewise linear fit, repeated on the residuals
/// so that a strong input does not hide a weak one. An input that acts only in a product shows in their spread.
std::vector<std::size_t> screen_inputs(std::span<const std::vector<double>> inputs, std::span<const double> target,
                                       std::span<const std::size_t> rows, std::size_t count);

}  // namespace gpsr
