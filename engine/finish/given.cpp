#include "engine/finish/given.hpp"

#include "engine/data/subsample.hpp"
#include "engine/finish/refine.hpp"
#include "engine/fit/fit.hpp"
#include "engine/fit/groups.hpp"

namespace gpsr {

namespace {

Model fit_as_one_group(const ParametricFormula& formula, const FittedRows& rows) {
  constexpr std::size_t kRowsOfGiven = 4096;
  const Loss loss = rows.objective().loss;
  const Samples sample = sample_with_extremes(rows.samples(), rows.objective().weights, kRowsOfGiven);
  if (formula.parameters.empty()) {
    const std::unique_ptr<Device> device = open_cpu(1);
    const Expression fitted =
        FormulaFitter(*device, sample, sample.weights, loss).fit(formula.expression, kFinalFit).expression;
    return model_of(fitted, symbols_of(sample.variables));
  }
  // The sample's weights are the objective's already.
  const FittedRows few(sample, {}, info(loss.kind).is_relative ? LossKind::kSquared : loss.kind, loss.threshold);
  return fit_formula(formula, few, Start(formula.parameters.size()), {}, 1).model;
}

}  // namespace

Model fit_given(const ParametricFormula& formula, const FittedRows& rows) {
  Model model = fit_as_one_group(formula, rows);
  return rows.samples().groups.is_set() ? fit_groups(std::move(model), rows, 0, kAnyConstant).model : model;
}

}  // namespace gpsr
