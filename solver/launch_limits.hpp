// A GPU that drives a display ends any kernel after 2 s or so. There, a launch is given at most so many node
// evaluations in float32, counted for the largest tree and every pass that it may take. The bounds are meant to hold
// the smallest GPU that gpsr supports to a fraction of that time.
#pragma once

namespace gpsr {

inline constexpr double kMostWorkOfLaunch = 2e10;
inline constexpr double kMostWorkOfWarp = 2e8;
/// Such GPUs are mostly those with few float64 units.
inline constexpr double kCostOfFloat64 = 16;

}  // namespace gpsr
