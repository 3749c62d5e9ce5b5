#include "engine/finish/given.hpp"

#include "engine/data/subsample.hpp"
#include "engine/finish/refine.hpp"
#include "engine/fit/fit.hpp"

namespace gpsr {

Model fit_given(const ParametricFormula& formula, const FittedRows& rows) {
  constexpr std::size_t kMostRows = 4096;
  const Loss loss = rows.objective().loss;
  const Samples sample = sample_with_extremes(rows.samples(), rows.objective().weights, kMostRows);
  if (formula.parameters.empty()) {
    const std::unique_ptr<Device> device = open_cpu(1);
    const Expression fitted =
        FormulaFitter(*device, sample, sample.weights, loss).fit(formula.expression, kFinalFit).expression;
    return model_of(fitted, symbols_of(sample.variables));
  }
  // The sample's weights are the objective's already.
  const FittedRows few(sample, {}, loss.is_robust() ? loss.kind : LossKind::kSquared, loss.threshold);
  return fit_formula(formula, few, Start(formula.parameters.size()), {}, 1).model;
}

}  // namespace gpsr
