#include "apps/gpsr/predict.hpp"

#include <fmt/core.h>

#include <iterator>
#include <utility>

#include "apps/gpsr/console.hpp"
#include "engine/results/predict.hpp"
#include "engine/support/strings.hpp"

namespace gpsr::app {

Columns predict_columns(const SavedModel& model, const PredictArguments& options, const std::string& label,
                        Console& console) {
  const Config base{.data = {.missing = model.missing, .date_order = model.date_order}};
  DataConfig config = reading_config(options.assignments, {}, base).data;
  config.path = options.input;
  NewRows rows = read_new_rows(model, config);
  Columns columns;
  columns.push_back(rows.values());
  if (options.interval) {
    Band band = rows.band(*options.interval);
    columns.push_back(std::move(band.lower));
    columns.push_back(std::move(band.upper));
  }

  const Table& table = rows.table();
  std::string summary = fmt::format("Read {} of {}", count_of(table.rows(), "row"), table.file);
  for (const std::string& note : table.notes) summary += "; " + note;
  console.info(label + summary);
  for (const std::string& warning : table.warnings) console.warn(label + warning);
  if (const auto outside = rows.outside_the_data())
    console.warn(label + table.at(table.line_of(outside->second), outside->first));
  return columns;
}

std::string csv_text(const std::string& header, const Columns& columns) {
  std::string text = header + "\n";
  for (std::size_t row = 0; row < columns.front().size(); ++row) {
    for (const std::vector<double>& column : columns) fmt::format_to(std::back_inserter(text), "{},", column[row]);
    text.back() = '\n';
  }
  return text;
}

int predict_command(const PredictArguments& options, Console& console) {
  if (const std::optional<TargetIndex> index = read_target_index(options.model.run)) {
    console.print(predict_targets(*index, options, console));
    return 0;
  }
  const SavedModel model = load_model(options.model.run, options.model.complexity);
  const char* header = options.interval ? "prediction,lower,upper" : "prediction";
  console.print(csv_text(header, predict_columns(model, options, "", console)));
  return 0;
}

}  // namespace gpsr::app
