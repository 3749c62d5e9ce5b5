#include "apps/gpsr/commands.hpp"
#include "apps/gpsr/console.hpp"
#include "apps/gpsr/deliver.hpp"
#include "engine/fit/problem.hpp"
#include "engine/results/formats.hpp"
#include "engine/results/run_files.hpp"
#include "engine/run/fit_run.hpp"

namespace gpsr::app {

int fit_command(const FitArguments& options, Console& console) {
  Config config =
      reading_config(options.assignments, {"data.weights", "data.sigma", "data.units", "loss", "huber_delta"},
                     {.loss = LossKind::kSquared});
  config.data.path = options.input;
  config.data.target = options.target;
  config.output = options.output;
  const FitProblem problem = load_fit_problem(read_table(config.data, true), config.data, options.formula);
  const LoadedSamples& data = problem.data;
  config.data = data.config;
  const Start start = parse_start(options.starts, problem.formula.parameters, "--start");
  const Bounds bounds = parse_bounds(options.bounds, problem.formula.parameters, start, "--bounds");
  std::optional<RunFiles> files;
  if (config.output) files.emplace(config, options.overwrite);
  console.info(data.summary);
  for (const std::string& warning : data.warnings) console.warn(warning);

  const auto run = run_fit(config, data.samples, problem.formula, start, bounds);
  Results results{run.outcome, data};
  const auto table = [&](const Screen& /*screen*/) {
    return options.json ? fit_json(run.fit, results) : fit_table(run.fit, results);
  };
  deliver(results, files ? &*files : nullptr, table, console);
  return 0;
}

}  // namespace gpsr::app
