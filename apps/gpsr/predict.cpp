#include "engine/results/predict.hpp"

#include <fmt/core.h>

#include <iterator>

#include "apps/gpsr/commands.hpp"
#include "apps/gpsr/console.hpp"

namespace gpsr::app {

int predict_command(const PredictArguments& options, Console& console) {
  const SavedModel model = load_model(options.model.run, options.model.complexity);
  DataConfig config = reading_config(options.assignments, {}, {.data = {.missing = model.missing}}).data;
  config.path = options.input;
  const Predictions predictions = predict(model, config, options.interval);
  console.info(predictions.summary);
  for (const std::string& warning : predictions.warnings) console.warn(warning);

  const auto& [lower, upper] = predictions.band;
  std::string text = options.interval ? "prediction,lower,upper\n" : "prediction\n";
  for (std::size_t row = 0; row < predictions.values.size(); ++row) {
    fmt::format_to(std::back_inserter(text), "{}", predictions.values[row]);
    if (options.interval) fmt::format_to(std::back_inserter(text), ",{},{}", lower[row], upper[row]);
    text += '\n';
  }
  console.print(text);
  return 0;
}

}  // namespace gpsr::app
