// The prior over forms: a grammar whose chances are counted in named equations of science, beside the general shapes.
#pragma once

#include "engine/forms/form.hpp"

namespace gpsr::forms {

/// Minus the logarithm of the prior probability of a normalized form, where there are so many inputs to choose from.
double prior_cost(const Sum& form, std::span<const InputAxis> axes, std::size_t inputs);

}  // namespace gpsr::forms
