// What the search's kernels share with the shape constraints.
#pragma once

namespace gpsr {

/// Constraints are sampled along lines of so many points.
inline constexpr int kPointsOfLine = 8;

}  // namespace gpsr
