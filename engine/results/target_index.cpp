#include "engine/results/target_index.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/config/load.hpp"
#include "engine/results/formats.hpp"
#include "engine/results/run_files.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// What is wrong with a file that is no index is for the reader of ordinary results to say.
Json json_or_null(const std::filesystem::path& file) {
  std::error_code ignored;
  try {
    return is_regular_file(file, ignored) ? read_json(file) : Json();
  } catch (const InputError&) {
    return {};
  }
}

TargetIndex index_in(const Json& document, const std::filesystem::path& file) {
  if (const int version = document.at("format_version").get<int>(); version > kResultFormatVersion) {
    throw InputError(fmt::format("{}: its format is version {}, and this gpsr reads up to {}. Use a newer gpsr.",
                                 file.string(), version, kResultFormatVersion));
  }
  TargetIndex index{.file = file, .config = dump(document.at("config"))};
  for (const Json& entry : document.at("targets")) {
    index.targets.push_back({entry.at("name").get<std::string>(), entry.at("folder").get<std::string>()});
  }
  return index;
}

}  // namespace

std::string index_json(std::span<const Target> targets, const Config& whole) {
  Json document;
  document["format_version"] = kResultFormatVersion;
  for (const Target& target : targets)
    document["targets"].push_back({{"name", target.name}, {"folder", target.folder}});
  document["config"] = config_to_json(whole);
  return json_text(document);
}

std::optional<TargetIndex> read_target_index(const std::filesystem::path& run) {
  std::error_code ignored;
  const std::filesystem::path file = is_directory(run, ignored) ? result_in(run) : run;
  const Json document = file.extension() == ".json" ? json_or_null(file) : Json();
  if (!document.contains("targets")) return std::nullopt;
  try {
    TargetIndex index = index_in(document, file);
    if (!index.targets.empty()) return index;
  } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): it is refused below.
  }
  throw InputError(file.string() + ": its list of targets is damaged. Name the subfolder of one target.");
}

SavedModel load_target_model(const TargetIndex& index, const Target& target, std::optional<int> complexity) {
  const std::filesystem::path folder = index.folder_of(target);
  if (std::error_code ignored; !exists(result_in(folder), ignored)) {
    throw InputError(
        fmt::format("{}: the target {} has no results yet. Finish the run with --resume, or name the "
                    "subfolder of another target.",
                    folder.string(), quote(target.name)));
  }
  SavedModel model = load_model(folder, complexity);
  if (model.equation.target == target.name) return model;
  throw InputError(fmt::format("{}: it should hold the run for {}, and holds one for {}. Name one subfolder.",
                               folder.string(), quote(target.name), quote(model.equation.target)));
}

void ask_for_one_target(const TargetIndex& index, const std::string& cause) {
  const Target& first = index.targets.front();
  throw InputError(fmt::format("{}: this run has the targets {}, and {}. Name the subfolder of one, such as {} for {}.",
                               index.file.string(), quote_all(target_names(index.targets), "and"), cause,
                               index.folder_of(first).string(), quote(first.name)));
}

}  // namespace gpsr
