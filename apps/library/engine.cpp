#include "gpsr/engine.hpp"

#include <system_error>

#include "apps/library/errors.hpp"
#include "apps/library/tables.hpp"
#include "engine/config/load.hpp"
#include "engine/report/report.hpp"
#include "engine/report/target_files.hpp"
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

/// The library has no way to say that they may be replaced.
void refuse_old_results(const Config& config) {
  if (!config.output || !holds_results(*config.output)) return;
  throw InputError(config.output->string() + ": the folder already holds results. Choose another output.");
}

/// `whole` has the files of the list that this target is in, if there are any.
engine::Result search_one(Table table, Config config, const engine::Hooks& hooks, TargetFiles* whole = nullptr) {
  const LoadedSamples data = load_samples(std::move(table), config.data, config.typed_formulas());
  config.data = data.config;

  RunHooks own = private_hooks(hooks);
  std::optional<RunFiles> files;
  refuse_old_results(config);
  if (config.output) files.emplace(config, false).follow(own, data.hash);
  if (files && whole != nullptr) whole->follow(*files);
  const Outcome outcome = run_search(config, data.samples, own);
  Results results{outcome, data};
  try {
    if (files) save_with_report(results, *files);
    if (whole != nullptr) whole->save_page(own.on_warning);
  } catch (const std::system_error& error) {
    results.review.warnings.emplace_back(error.what());  // A full disk must not cost the caller the front.
  }
  engine::Result result{.best = results.review.best, .json = result_json(results)};
  for (const FrontRow& model : outcome.front.rows) result.front.push_back({model.text, model.complexity, model.mse});
  return result;
}

void check_target(const Table& table, Config config) {
  const LoadedSamples data = load_samples(table, config.data, config.typed_formulas());
  config.data = data.config;
  refuse_old_results(config);
  check_search(config, data.samples);
}

}  // namespace

engine::Result search(Table table, Config config, const engine::Hooks& hooks) {
  if (config.data.targets.size() > 1) {
    throw InputError(R"(config: "data.target" lists several columns, and this call gives one result. )"
                     "Name one, or call search_targets.");
  }
  return std::move(search_targets(std::move(table), std::move(config), hooks).front());
}

std::vector<engine::Result> search_targets(Table table, Config config, const engine::Hooks& hooks) {
  config.data.path.clear();
  if (!has_target_list(config)) return {search_one(std::move(table), std::move(config), hooks)};
  const std::vector<Target> targets = resolve_targets(table, config.data);
  refuse_old_results(config);
  for (const Target& target : targets) check_target(table, config_for_target(config, target));

  std::optional<TargetFiles> files;
  if (config.output) files.emplace(config, targets, TargetFiles::Old::kRefuse);
  std::vector<engine::Result> results;
  results.reserve(targets.size());
  for (const Target& target : targets) {
    results.push_back(search_one(table, config_for_target(config, target), hooks, files ? &*files : nullptr));
  }
  return results;
}

}  // namespace gpsr::library

namespace gpsr::engine {

Result search(std::span<const Column> table, std::string_view config, const Hooks& hooks) {
  return library::with_public_errors([&] {
    return library::search(library::as_read(table), config_from_text(std::string(config), {"config", {}}), hooks);
  });
}

std::vector<Result> search_targets(std::span<const Column> table, std::string_view config, const Hooks& hooks) {
  return library::with_public_errors([&] {
    return library::search_targets(library::as_read(table), config_from_text(std::string(config), {"config", {}}),
                                   hooks);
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
