#include "engine/results/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/data/csv/table.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

struct Inputs {
  Table table;
  std::vector<std::size_t> columns;
  std::vector<bool> is_complete;
};

Inputs read_inputs(const SavedModel& model, const DataConfig& config, const FileFormat& format) {
  std::vector<std::string> names;
  names.reserve(model.equation.inputs.size());
  for (const Variable& input : model.equation.inputs) names.push_back(input.column);
  Inputs inputs{read_table(config.path, format, names)};
  for (const std::string& name : names) {
    const std::size_t column = inputs.table.find(name, "the formula");
    // Names match whatever their case, and so T might stand in for t as well.
    const std::string& found = inputs.table.columns[column].name;
    if (found != name && std::ranges::count(names, found) > 0) {
      throw InputError(fmt::format("{}: there is no column {} for the formula.", inputs.table.file, quote(name)));
    }
    if (found != name) {
      inputs.table.warnings.push_back(fmt::format("Took the column {} for {}.", quote(found), quote(name)));
    }
    inputs.columns.push_back(column);
  }
  inputs.is_complete = inputs.table.complete_rows(inputs.columns, config.missing);
  return inputs;
}

Inputs read_with_fallback(const SavedModel& model, const DataConfig& config) {
  try {
    return read_inputs(model, config, config.format);
  } catch (const InputError& first) {
    const FileFormat& given = config.format;
    const FileFormat& saved = model.format;
    if (!saved.separator && !saved.decimal && !saved.encoding && !saved.header) throw;
    try {
      return read_inputs(
          model, config,
          {given.separator ? given.separator : saved.separator, given.decimal ? given.decimal : saved.decimal,
           given.encoding ? given.encoding : saved.encoding, given.header ? given.header : saved.header});
    } catch (const InputError&) {
      throw InputError(first.what());
    }
  }
}

}  // namespace

Band saved_band(const SavedModel& model, const ColumnFinder& find, std::size_t rows, double level) {
  if (!(level > 0 && level < 1)) {
    throw InputError(fmt::format("the interval's level is {}, and must be between 0 and 1, such as 0.95.", level));
  }
  if (model.mixture.components.empty()) {
    throw InputError(
        "this result is from a gpsr that stored no errors, so it has no intervals. Run it again, or add --resume.");
  }
  const Mixture& mixture = model.mixture;
  if (!std::isfinite(mixture.components.front().model.deviation)) {
    throw InputError(
        "the formula has as many constants as there were rows, so the noise is unknown and there is no interval.");
  }
  std::vector<std::vector<double>> columns(model.variables.size());
  for (int i = 0; i < std::ssize(columns); ++i) {
    const auto reads_it = [&](const Mixture::Component& component) { return component.model.expression.reads(i); };
    if (std::ranges::none_of(mixture.components, reads_it)) continue;
    columns[i].assign(rows, kNaN);
    if (const auto column = find(model.variables[i].column)) std::ranges::copy(*column, columns[i].begin());
  }
  std::vector<double> weights;
  if (const auto name = model.sigma ? model.sigma : model.weights) {
    for (const double value : find(*name).value_or(std::span<const double>())) {
      weights.push_back(model.sigma ? (value > 0 ? 1 / (value * value) : kNaN) : value);
    }
  }
  return prediction_band(mixture, columns, rows, weights, level);
}

std::optional<std::pair<std::string, std::size_t>> outside_the_data(const SavedModel& model, Columns inputs) {
  // New rows that are drawn like the old ones pass the ends by a little.
  constexpr double kMargin = 0.02;
  std::size_t count = 0;
  std::optional<std::pair<std::string, std::size_t>> first;
  for (std::size_t row = 0; !model.ranges.empty() && row < inputs[0].size(); ++row) {
    for (std::size_t i = 0; i < model.ranges.size(); ++i) {
      const auto [low, high] = model.ranges[i];
      if (!(std::max(low - inputs[i][row], inputs[i][row] - high) > kMargin * (high - low))) continue;
      if (count++ == 0) {
        first = {fmt::format("{} is {}, outside the data's range of {:.6g} to {:.6g}",
                             quote(model.equation.inputs[i].column), inputs[i][row], low, high),
                 row};
      }
      break;
    }
  }
  if (first)
    first->first += fmt::format(", so the prediction is an extrapolation ({} in all).", count_of(count, "row"));
  return first;
}

Predictions predict(const SavedModel& model, const DataConfig& config, std::optional<double> level) {
  Inputs inputs = read_with_fallback(model, config);
  Table& table = inputs.table;
  const std::size_t rows = table.rows();
  std::vector<std::vector<double>> columns;
  columns.reserve(inputs.columns.size());
  for (const std::size_t column : inputs.columns) columns.push_back(table.columns[column].values);
  Predictions result{evaluate(model.equation.expression, columns, rows),
                     fmt::format("Read {} of {}", count_of(rows, "row"), table.file), std::move(table.warnings)};
  for (const std::string& note : table.notes) result.summary += "; " + note;

  const auto blank = [&](bool is_complete, std::string_view cause) {
    std::size_t count = 0;
    std::size_t first = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      if (inputs.is_complete[row] != is_complete || (is_complete && std::isfinite(result.values[row]))) continue;
      if (count++ == 0) first = row;
      result.values[row] = kNaN;
    }
    if (count == 0) return;
    result.warnings.push_back(fmt::format("{}:{}: {}, so the prediction is nan ({} in all).", table.file,
                                          table.line_of(first), cause, count_of(count, "row")));
  };
  blank(false, "an input is missing");
  blank(true, "the formula is not finite here");
  if (const auto outside = outside_the_data(model, columns)) {
    result.warnings.push_back(fmt::format("{}:{}: {}", table.file, table.line_of(outside->second), outside->first));
  }
  const ColumnFinder find = [&](const std::string& name) -> std::optional<std::span<const double>> {
    auto column = std::ranges::find(table.columns, name, &Column::name);
    if (column == table.columns.end()) {
      column = std::ranges::find(table.columns, fold(name), [](const Column& other) { return fold(other.name); });
    }
    return column == table.columns.end() ? std::nullopt : std::optional(std::span<const double>(column->values));
  };
  if (level) result.band = saved_band(model, find, rows, *level);
  return result;
}

}  // namespace gpsr
