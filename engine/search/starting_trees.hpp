#pragma once

#include <span>
#include <vector>

#include "engine/finish/finish.hpp"
#include "engine/search/plan.hpp"

namespace gpsr {

/// The config's starting formulas. Throws InputError on one that is malformed or past the limits.
std::vector<Candidate> given_formulas(const Plan& plan, const Samples& samples);

std::vector<Tree> trees_of(std::span<const Candidate> given);

}  // namespace gpsr
