// The models of the noise that a comparison's residuals suggest. The evidence decides among them.
#pragma once

#include "engine/forms/comparison.hpp"

namespace gpsr::forms {

/// Each differs from the present one in one respect: the deviations' sizes, the outliers or, if `may_be_serial`, the
/// correlation. `rows` are those of the comparison, with its outliers.
std::vector<NoiseModel> rival_noise_models(const Comparison& present, const UnitFreeSpace& space, const Samples& rows,
                                           bool may_be_serial);

/// The same kind of noise on other rows, with their sizes and outliers by this formula.
NoiseModel carried_over(const NoiseModel& noise, const Expression& formula, const Samples& rows);

}  // namespace gpsr::forms
