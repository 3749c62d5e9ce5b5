// Warnings about what the user has said of the answer, or could say.
#pragma once

#include <string>
#include <vector>

#include "engine/results/review.hpp"

namespace gpsr {

/// `rows` are those that were fitted.
std::vector<std::string> knowledge_warnings(const ReviewedRow& pick, const Outcome& outcome, const Samples& rows);

}  // namespace gpsr
