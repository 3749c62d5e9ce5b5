#include "engine/run/fit_run.hpp"

#include <fmt/format.h>

#include <chrono>

#include "engine/finish/context.hpp"
#include "engine/fit/groups.hpp"
#include "engine/forms/selection.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr int kMostDiagnoses = 3;

/// From the fit to all groups as one.
FormulaFit fit_per_group(Model pooled, const FittedRows& rows, std::uint64_t own) {
  auto [model, has_converged] = fit_groups(std::move(pooled), rows, own, 0);
  const Samples& samples = rows.samples();
  estimate_errors(model, samples, rows.objective().weights, rows.objective().loss);
  FormulaFit fit{.model = std::move(model)};
  const std::vector<double> residuals = residuals_of(fit.model, samples);
  for (std::size_t row = 0; row < residuals.size(); ++row)
    fit.rss += (samples.weights.empty() ? 1 : samples.weights[row]) * residuals[row] * residuals[row];
  fit.freedom = samples.rows() - std::min(samples.rows(), fitted_values(fit.model));
  std::vector<std::string> open;
  for (const FittedValue& value : listed_values(fit.model, samples.groups.names)) {
    if (!value.parameter.is_identified) open.push_back(value.parameter.name);
  }
  if (!open.empty()) {
    fit.status = FormulaFit::Status::kNotIdentifiable;
    fit.warnings.push_back(
        fmt::format("{} {} not identifiable: other values fit these rows just as well. A group may have "
                    "too few rows, or two constants may act as one.",
                    quote_all(open, "and"), open.size() == 1 ? "is" : "are"));
  }
  if (has_converged) return fit;
  fit.status = FormulaFit::Status::kNotConverged;
  fit.warnings.emplace_back("The fit stopped short of an optimum. Some group's best values may lie at infinity.");
  return fit;
}

}  // namespace

FitOutcome run_fit(const Config& config, const Samples& samples, const ParametricFormula& formula, const Start& start,
                   const Bounds& bounds, std::uint64_t per_group) {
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
    if (per_group != 0) result.fit = fit_per_group(std::move(result.fit.model), rows, per_group);
    outcome.front.rows = {FinishContext(rows.samples(), rows.objective(), {}, config).front_row(result.fit.model)};
    if (rows.objective().loss.is_robust()) outcome.config.loss_threshold = rows.objective().loss.threshold;
    if (config.loss || per_group != 0 || round == kMostDiagnoses) break;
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
