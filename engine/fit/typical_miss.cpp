#include "engine/fit/typical_miss.hpp"

#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/fit/fitter.hpp"
#include "engine/fit/likelihood.hpp"

namespace gpsr {

double miss_quantile(const Expression& formula, const Samples& rows, double share) {
  std::vector<double> misses = residuals_of(formula, rows);
  for (double& miss : misses) {
    if (!std::isfinite(miss)) return kInfinity;
    miss = std::abs(miss);
  }
  return quantile(std::move(misses), share);
}

Expression fit_typical_rows(Expression formula, const Samples& rows) {
  constexpr int kRounds = 4;
  constexpr FitOptions kRound{5, 1e-3};
  const std::unique_ptr<Device> cpu = open_cpu(1);
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<double> residuals = residuals_of(formula, rows);
    if (!std::ranges::all_of(residuals, [](double residual) { return std::isfinite(residual); })) break;
    std::vector<double> weights = relative_weights(residuals, size_quantile(residuals, 0.5));
    for (std::size_t row = 0; row < rows.weights.size(); ++row) weights[row] *= rows.weights[row];
    formula = FormulaFitter(*cpu, rows, weights).fit(std::move(formula), kRound).expression;
  }
  return formula;
}

}  // namespace gpsr
