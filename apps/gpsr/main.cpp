#include <CLI/CLI.hpp>
#include <cstdio>
#include <new>

#include "apps/gpsr/commands.hpp"
#include "apps/gpsr/console.hpp"
#include "apps/gpsr/signals.hpp"
#include "engine/cluster/ranks.hpp"
#include "engine/config/version.hpp"
#include "engine/results/export.hpp"
#include "kernels/error.hpp"

namespace gpsr::app {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;
constexpr const char* kTargetHelp = "The column to explain (default: target, y, or the last)";

/// Unlike CLI11's own binding, it keeps an empty text apart from none.
template <class T>
void add_optional(CLI::App& command, const char* name, std::optional<T>& value, const char* type, const char* help) {
  command.add_option_function<T>(name, [&value](const T& given) { value = given; }, help)->type_name(type);
}

/// Those that `run` and `sweep` share.
void add_run_options(CLI::App* run, RunArguments& options, const std::string& file_help, const std::string& target_help,
                     const std::string& resume_help) {
  run->add_option("file", options.input, file_help)->type_name("")->required();
  // One value at a time, since CLI11 would read a column called {} as an empty list.
  const auto add_target = [&options](const std::string& name) { options.targets.push_back(name); };
  run->add_option_function<std::string>("--target", add_target, target_help)->type_name("COLUMN")->trigger_on_parse();
  run->add_option("--set", options.assignments, "Set a config key, such as stop.seconds=10; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_optional(*run, "--output", options.output, "DIR", "The folder for results (default: a new one under runs/)");
  CLI::Option* overwrite = run->add_flag("--overwrite", options.overwrite, "Replace the results that the folder holds");
  run->add_flag("--resume", options.resume, resume_help)->excludes(overwrite);
}

CLI::App* add_run(CLI::App& app, RunArguments& options) {
  CLI::App* run = app.add_subcommand("run", "Search for formulas that explain a column of a table");
  add_run_options(run, options, "A config (.json), or a table (.csv, .tsv, .gz, ...)",
                  std::string(kTargetHelp) + "; may be repeated",
                  "Go on from the folder's checkpoint, or start afresh if it has none");
  return run;
}

void add_reading_options(CLI::App& command, std::string& input, std::vector<std::string>& assignments,
                         const char* help) {
  command.add_option("file", input, "A table (.csv, .tsv, .gz, ...)")->type_name("")->required();
  command.add_option("--set", assignments, help)->type_name("KEY=VALUE")->allow_extra_args(false);
}

CLI::App* add_fit(CLI::App& app, FitArguments& options) {
  CLI::App* fit = app.add_subcommand("fit", "Fit the constants of your own formula to a table");
  fit->add_option("--formula", options.formula, "Such as 'b1*(1-exp(-b2*x))'; a name that is no column is a constant")
      ->required();
  add_optional(*fit, "--target", options.target, "COLUMN", kTargetHelp);
  fit->add_option("--start", options.starts, "Starting values for some or all constants, such as b1=500,b2=1e-4")
      ->type_name("NAME=VALUE,...")
      ->allow_extra_args(false);
  fit->add_option("--bounds", options.bounds, "Limits on some constants, such as b=-1.5:0,k=0:")
      ->type_name("NAME=LOW:HIGH,...")
      ->allow_extra_args(false);
  fit->add_option("--per-group", options.per_group,
                  "Constants that each group of data.group has its own of, such as top,k")
      ->type_name("NAME,...")
      ->allow_extra_args(false);
  add_reading_options(*fit, options.input, options.assignments,
                      "Set the loss, data.sigma or how to read the file; may be repeated");
  add_optional(*fit, "--output", options.output, "DIR",
               "Also write a folder of results, for predict, export and the report");
  fit->add_flag("--overwrite", options.overwrite, "Replace the results that the folder holds");
  fit->add_flag("--json", options.json, "Print the result as JSON");
  return fit;
}

void add_model_choice(CLI::App& command, ModelChoice& choice) {
  command.add_option("run", choice.run, "The folder of a run's results")->type_name("")->required();
  add_optional(command, "--complexity", choice.complexity, "N",
               "Take the front's formula of this complexity (default: the pick)");
}

CLI::App* add_predict(CLI::App& app, PredictArguments& options) {
  CLI::App* predict = app.add_subcommand("predict", "Apply a run's formula to the rows of a table");
  add_model_choice(*predict, options.model);
  add_reading_options(*predict, options.input, options.assignments,
                      "Say how to read it, such as data.missing=drop; may be repeated");
  add_optional(*predict, "--interval", options.interval, "LEVEL",
               "Add the bounds that hold this share of new readings, such as 0.95");
  return predict;
}

CLI::App* add_export(CLI::App& app, ExportArguments& options) {
  CLI::App* command = app.add_subcommand("export", "Write a run's formula as code, for a spreadsheet or for LaTeX");
  add_model_choice(*command, options.model);
  command->add_option("--format", options.format, kExportFormats)->type_name("FORMAT")->required();
  return command;
}

CLI::App* add_sweep(CLI::App& app, SweepArguments& options) {
  CLI::App* sweep = app.add_subcommand("sweep", "Compare settings over problems and seeds, or on your own table");
  add_run_options(sweep, options.common, "A sweep's config (.json)", kTargetHelp,
                  "Do only the runs that the folder lacks");
  sweep->add_option("--jobs", options.jobs, "Runs at a time in each process (default: enough to fill the machine)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096));
  return sweep;
}

CLI::App* add_problems(CLI::App& app, ProblemsArguments& options) {
  CLI::App* problems = app.add_subcommand("problems", "List known laws, or write their data as CSV");
  problems->require_subcommand(1);
  CLI::App* list = problems->add_subcommand("list", "List the problems of the built-in suites, or of SUITE");
  CLI::App* write = problems->add_subcommand("write", "Write a CSV for each problem, with the rows that a sweep uses");
  list->add_option("suite", options.suite, "inner18, multi15, or a problem file")->type_name("");
  write->add_option("suite", options.suite, "inner18, multi15, or a problem file")->type_name("")->required();
  write->add_option("dir", options.folder, "The folder for the files")->type_name("")->required();
  write->add_option("--rows", options.rows, "Rows of each file (default: 200)")->type_name("N");
  write->add_option("--noise", options.noise, "Gaussian, as a share of the target's RMS (default: 0)")
      ->type_name("SHARE");
  write->add_option("--seed", options.seed, "The seed of the rows and the noise (default: 1)")->type_name("N");
  write->add_flag("--overwrite", options.overwrite, "Replace files of the same names");
  return problems;
}

int dispatch(int argc, char** argv, Console& console) {
  CLI::App app("Symbolic regression: finds the formula behind a table of numbers.", "gpsr");
  app.set_version_flag(
      "--version",
      version_line() + "\n" + back_end_lines() + "\nmpi: " + (Ranks::is_built_with_mpi() ? "yes" : "not in this build"),
      "Print the version, the commit and the back ends");
  app.require_subcommand(0, 1);
  app.footer("Start with: gpsr run data.csv --target COLUMN");
  RunArguments run_options;
  const CLI::App* run = add_run(app, run_options);
  FitArguments fit_options;
  const CLI::App* fit = add_fit(app, fit_options);
  PredictArguments predict_options;
  const CLI::App* predict = add_predict(app, predict_options);
  ExportArguments export_options;
  const CLI::App* exporting = add_export(app, export_options);
  SweepArguments sweep_options;
  const CLI::App* sweep = add_sweep(app, sweep_options);
  ProblemsArguments problems_options;
  const CLI::App* problems = add_problems(app, problems_options);
  const CLI::App* devices = app.add_subcommand("devices", "List the CPU and the GPUs that a run can use");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    const std::string command = chosen.empty() ? "gpsr" : "gpsr " + chosen.front()->get_name();
    throw InputError(std::string(error.what()) + ". See `" + command + " --help`.");
  }
  if (run->parsed()) return run_command(run_options, console);
  if (fit->parsed()) return fit_command(fit_options, console);
  if (predict->parsed()) return predict_command(predict_options, console);
  if (exporting->parsed()) return export_command(export_options, console);
  if (sweep->parsed()) return sweep_command(sweep_options, console);
  if (problems->got_subcommand("list")) return list_problems_command(problems_options, console);
  if (problems->got_subcommand("write")) return write_problems_command(problems_options, console);
  if (devices->parsed()) return devices_command(console);
  std::fputs(app.help().c_str(), stderr);
  return kBadInput;
}

int report_failures(int argc, char** argv) {
  Console console;
  try {
    return dispatch(argc, argv, console);
  } catch (const InputError& error) {
    console.error(error.what());
    return kBadInput;
  } catch (const std::bad_alloc&) {
    console.error("out of memory. Use fewer rows or inputs, or a smaller population.size.");
  } catch (const std::exception& error) {
    console.error(error.what());
  }
  return kFailure;
}

}  // namespace
}  // namespace gpsr::app

int main(int argc, char** argv) {
  gpsr::app::occupy_closed_streams();
  gpsr::app::handle_signals();
  try {
    return gpsr::app::report_failures(argc, argv);
  } catch (...) {  // Not even the console works.
    return gpsr::app::kFailure;
  }
}
