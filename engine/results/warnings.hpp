// What a careful person would want to be told about a pick.
#pragma once

#include "engine/results/review.hpp"

namespace gpsr {

/// `rows` are those that it was fitted to.
std::vector<std::string> warnings_about(const Review& review, const Outcome& outcome, const LoadedSamples& data,
                                        const FittedRows& rows);

/// One sentence on what was assumed of the noise, and how large it is.
std::string describe_noise(const Results& results);

}  // namespace gpsr
