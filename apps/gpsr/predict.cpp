#include "engine/results/predict.hpp"

#include <fmt/core.h>

#include <iterator>

#include "apps/gpsr/commands.hpp"
#include "apps/gpsr/console.hpp"
#include "engine/support/strings.hpp"

namespace gpsr::app {

int predict_command(const PredictArguments& options, Console& console) {
  const SavedModel model = load_model(options.model.run, options.model.complexity);
  const Config base{.data = {.missing = model.missing, .date_order = model.date_order}};
  DataConfig config = reading_config(options.assignments, {}, base).data;
  config.path = options.input;
  NewRows rows = read_new_rows(model, config);
  const std::vector<double> values = rows.values();
  const auto [lower, upper] = options.interval ? rows.band(*options.interval) : Band();

  const Table& table = rows.table();
  std::string summary = fmt::format("Read {} of {}", count_of(table.rows(), "row"), table.file);
  for (const std::string& note : table.notes) summary += "; " + note;
  console.info(summary);
  for (const std::string& warning : table.warnings) console.warn(warning);
  if (const auto outside = rows.outside_the_data())
    console.warn(table.at(table.line_of(outside->second), outside->first));

  std::string text = options.interval ? "prediction,lower,upper\n" : "prediction\n";
  for (std::size_t row = 0; row < values.size(); ++row) {
    fmt::format_to(std::back_inserter(text), "{}", values[row]);
    if (options.interval) fmt::format_to(std::back_inserter(text), ",{},{}", lower[row], upper[row]);
    text += '\n';
  }
  console.print(text);
  return 0;
}

}  // namespace gpsr::app
