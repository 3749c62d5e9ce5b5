// The forms one step from a form that need no new curve: with a part less, or a constant more or fewer.
#pragma once

#include "engine/forms/form.hpp"

namespace gpsr::forms {

/// Each starts from the constants of `form`, and is not yet normalized.
std::vector<Sum> edits_of(const Sum& form, std::span<const InputAxis> axes);

}  // namespace gpsr::forms
