// What a careful person would want to be told about a pick.
#pragma once

#include "engine/results/review.hpp"

namespace gpsr {

/// `rows` are those that it was fitted to.
std::vector<std::string> warnings_about(const Review& review, const Outcome& outcome, const LoadedSamples& data,
                                        const FittedRows& rows);

/// One sentence on what was assumed of the noise, and how large it is.
std::string describe_noise(const Results& results);

/// Of a row of `data.samples` in its file. A table that is no file counts its rows from 1.
std::int64_t line_of(const LoadedSamples& data, std::size_t row);

}  // namespace gpsr
