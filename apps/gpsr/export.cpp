#include "engine/results/export.hpp"

#include "apps/gpsr/commands.hpp"
#include "apps/gpsr/console.hpp"

namespace gpsr::app {

int export_command(const ExportArguments& options, Console& console) {
  const SavedModel model = load_model(options.model.run, options.model.complexity);
  const Export result = export_model(model, options.format, "--format");
  for (const std::string& note : result.notes) console.info(note);
  console.print(result.text);
  return 0;
}

}  // namespace gpsr::app
