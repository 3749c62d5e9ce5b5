#include "gpsr/engine.hpp"

#include <system_error>

#include "apps/library/errors.hpp"
#include "apps/library/tables.hpp"
#include "engine/config/load.hpp"
#include "engine/report/report.hpp"
#include "engine/results/formats.hpp"
#include "engine/results/run_files.hpp"
#include "engine/results/saved_model.hpp"

namespace gpsr::library {
namespace {

RunHooks private_hooks(const engine::Hooks& hooks) {
  RunHooks own{.interrupt = hooks.stop};
  own.on_generation = [&](const gpsr::Progress& now) {
    if (hooks.on_generation) hooks.on_generation({now.generations, now.seconds, now.best_mse, now.best_complexity});
  };
  if (hooks.on_warning) own.on_warning = hooks.on_warning;
  return own;
}

}  // namespace

engine::Result search(Table table, Config config, const engine::Hooks& hooks) {
  config.data.path.clear();
  const LoadedSamples data = load_samples(std::move(table), config.data, config.typed_formulas());
  config.data = data.config;

  RunHooks own = private_hooks(hooks);
  std::optional<RunFiles> files;
  if (config.output) {
    if (holds_results(*config.output)) {
      throw InputError(config.output->string() + ": the folder already holds results. Choose another output.");
    }
    files.emplace(config, false).follow(own, data.hash);
  }
  const Outcome outcome = run_search(config, data.samples, own);
  Results results{outcome, data};
  try {
    if (files) save_with_report(results, *files);
  } catch (const std::system_error& error) {
    results.review.warnings.emplace_back(error.what());  // A full disk must not cost the caller the front.
  }
  engine::Result result{.best = results.review.best, .json = result_json(results)};
  for (const FrontRow& model : outcome.front.rows) result.front.push_back({model.text, model.complexity, model.mse});
  return result;
}

}  // namespace gpsr::library

namespace gpsr::engine {

Result search(std::span<const Column> table, std::string_view config, const Hooks& hooks) {
  return library::with_public_errors([&] {
    return library::search(library::as_read(table), config_from_text(std::string(config), {"config", {}}), hooks);
  });
}

std::vector<double> predict(std::string_view result_json, std::span<const Column> table,
                            std::optional<int> complexity) {
  return library::with_public_errors([&] {
    const SavedModel model = model_from_text(std::string(result_json), complexity);
    return library::new_rows(model, library::as_read(table), Missing::kDrop).values();
  });
}

}  // namespace gpsr::engine
