// What a loss implies of the noise.
#pragma once

#include "engine/fit/fitter.hpp"

namespace gpsr {

/// The formula less the target.
std::vector<double> residuals_of(const Expression& expression, const Samples& rows);

/// Of a formula's values. NaN if one is not finite. A chance that has been rounded to 0 or 1 counts as just short of
/// it.
double mean_loss(std::span<const double> values, std::span<const double> target, std::span<const double> weights,
                 Loss loss);

/// Those under which least squares has the gradient of the loss at these values.
std::vector<double> working_weights(std::span<const double> values, std::span<const double> target,
                                    std::span<const double> weights, Loss loss);

/// The number of least loss. `weights` may be empty, here and below.
double centre_of(std::span<const double> target, std::span<const double> weights, Loss loss);

/// Under a robust loss the constants have the covariance unit^2 A^-1 B A^-1, where A and B are J'J under these two sets
/// of weights. With psi = rho' / 2, they are E psi' and E psi^2 (Huber, Robust Statistics, 1981, section 7.6).
struct SandwichWeights {
  std::vector<double> curvature;
  std::vector<double> variance;
  double unit = 0;
  double deviation = 0;  ///< Of the noise in an ordinary row of weight 1.
};
SandwichWeights sandwich_weights(std::vector<double> residuals, std::span<const double> weights, Loss loss);

/// The effective number of rows, over the real one. It is below 1 where a few residuals make up most of a squared loss,
/// and above 1 where outliers make up most of a robust one.
double effective_share(const Expression& expression, const Samples& rows, Loss loss);

}  // namespace gpsr
