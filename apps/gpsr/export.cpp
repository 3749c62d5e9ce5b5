#include "engine/results/export.hpp"

#include "apps/gpsr/commands.hpp"
#include "apps/gpsr/console.hpp"
#include "engine/results/target_index.hpp"

namespace gpsr::app {
namespace {

SavedModel model_to_export(const ModelChoice& choice) {
  const std::optional<TargetIndex> index = read_target_index(choice.run);
  if (!index) return load_model(choice.run, choice.complexity);
  if (index->targets.size() > 1) ask_for_one_target(*index, "an export holds one formula");
  return load_target_model(*index, index->targets.front(), choice.complexity);
}

}  // namespace

int export_command(const ExportArguments& options, Console& console) {
  const SavedModel model = model_to_export(options.model);
  const Export result = export_model(model, options.format, "--format");
  for (const std::string& note : result.notes) console.info(note);
  console.print(result.text);
  return 0;
}

}  // namespace gpsr::app
