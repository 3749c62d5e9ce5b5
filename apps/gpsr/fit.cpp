#include "apps/gpsr/commands.hpp"
#include "apps/gpsr/console.hpp"
#include "engine/fit/problem.hpp"
#include "engine/report/report.hpp"
#include "engine/results/formats.hpp"
#include "engine/results/run_files.hpp"
#include "engine/run/fit_run.hpp"

namespace gpsr::app {

int fit_command(const FitArguments& options, Console& console) {
  Config config = reading_config(options.assignments, {"data.weights", "data.sigma", "loss", "huber_delta"},
                                 {.loss = LossKind::kSquared});
  config.data.path = options.input;
  config.data.target = options.target;
  config.output = options.output;
  const FitProblem problem = load_fit_problem(read_table(config.data), config.data, options.formula);
  const LoadedSamples& data = problem.data;
  config.data = data.config;
  const Start start = parse_start(options.starts, problem.formula.parameters, "--start");
  const Bounds bounds = parse_bounds(options.bounds, problem.formula.parameters, start, "--bounds");
  std::optional<RunFiles> files;
  if (config.output) files.emplace(config, options.overwrite);
  console.info(data.summary);
  for (const std::string& warning : data.warnings) console.warn(warning);

  const auto [outcome, fit] = run_fit(config, data.samples, problem.formula, start, bounds);
  const Results results{outcome, data};
  for (const std::string& warning : results.review.warnings) console.warn(warning);
  console.print(options.json ? fit_json(fit, results) : fit_table(fit, results));
  if (!files) return 0;
  files->save(results, report_html(results, {}));
  console.info("Results are in " + files->folder().string());
  return 0;
}

}  // namespace gpsr::app
