#include "engine/run/fit_run.hpp"

#include <chrono>

#include "engine/finish/context.hpp"
#include "engine/forms/selection.hpp"

namespace gpsr {
namespace {

constexpr int kMostDiagnoses = 3;

}  // namespace

FitOutcome run_fit(const Config& config, const Samples& samples, const ParametricFormula& formula, const Start& start,
                   const Bounds& bounds) {
  const auto begin = std::chrono::steady_clock::now();
  FitOutcome result{{.config = config, .device = "cpu", .stopped_by = StopReason::kFit}};
  Outcome& outcome = result.outcome;
  outcome.config.seed = 0;
  forms::SelectionOptions options = forms::selection_options(config, {}, {});
  options.may_add_constants = false;
  for (int round = 0;; ++round) {
    Noise& noise = outcome.front.noise;
    const FittedRows rows(samples, noise, config.loss_kind(), config.loss_threshold);
    result.fit = fit_formula(formula, rows, start, bounds, config.threads.value_or(available_cores()));
    outcome.front.rows = {FinishContext(rows.samples(), rows.objective(), {}, config).front_row(result.fit.model)};
    if (rows.objective().loss.is_robust()) outcome.config.loss_threshold = rows.objective().loss.threshold;
    if (config.loss || round == kMostDiagnoses) break;
    Noise next = forms::select_forms(samples, samples.weights, {}, {&result.fit.model.expression, 1}, options).noise;
    if (!next.size && !noise.size && next.serial == noise.serial && next.outliers == noise.outliers) break;
    noise = std::move(next);
  }
  outcome.warnings = result.fit.warnings;
  outcome.fit_seconds = outcome.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
  return result;
}

}  // namespace gpsr
