#pragma once

#include <span>
#include <vector>

namespace gpsr {

/// A search among more inputs than this would seldom draw the right one.
inline constexpr std::size_t kMostUnscreenedInputs = 500;

/// The places, in order, of the `count` inputs that the target depends on most on these rows, as far as each shows
/// alone. It is sure independence screening (Fan and Lv 2008) with a piecewise linear fit, repeated on the residuals
/// so that a strong input does not hide a weak one. An input that acts only in a product shows in their spread.
std::vector<std::size_t> screen_inputs(std::span<const std::vector<double>> inputs, std::span<const double> target,
                                       std::span<const std::size_t> rows, std::size_t count);

}  // namespace gpsr
