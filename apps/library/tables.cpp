#include "apps/library/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr::library {

std::size_t rows_of(std::span<const engine::Column> table) {
  if (table.empty()) throw InputError("the table has no columns");
  for (const engine::Column& column : table) {
    if (column.values.size() == table.front().values.size()) continue;
    throw InputError(fmt::format("the column {} has {}, and {} has {}", quote(column.name),
                                 count_of(column.values.size(), "row"), quote(table.front().name),
                                 table.front().values.size()));
  }
  return table.front().values.size();
}

Table as_read(std::span<const engine::Column> columns) {
  const std::size_t rows = rows_of(columns);
  if (rows == 0) throw InputError("the table has no rows");
  Table table{.file = "the table", .stretches = {{0, 1}}, .has_header = true};
  for (const auto& [name, values] : columns) {
    Column& column = table.columns.emplace_back(Column{name, {values.begin(), values.end()}});
    for (std::size_t row = 0; row < rows; ++row) {
      if (std::isfinite(values[row])) continue;
      column.values[row] = kNaN;
      if (column.missing++ > 0) continue;
      column.first_bad_row = row;
      column.first_bad_cell = fmt::format("{}", values[row]);
    }
  }
  return table;
}

std::vector<std::vector<double>> inputs_of(const SavedModel& model, std::span<const engine::Column> table) {
  std::vector<std::vector<double>> inputs;
  for (const Variable& input : model.equation.inputs) {
    const auto count = std::ranges::count(table, input.column, &engine::Column::name);
    if (count != 1) {
      throw InputError(fmt::format("the formula reads {}, and the table has {} of that name", quote(input.column),
                                   count_of(count, "column")));
    }
    const std::span<const double> values = std::ranges::find(table, input.column, &engine::Column::name)->values;
    inputs.emplace_back(values.begin(), values.end());
  }
  return inputs;
}

std::vector<double> values_on(const SavedModel& model, std::span<const engine::Column> table) {
  const std::size_t rows = rows_of(table);
  std::vector<double> values = evaluate(model.equation.expression, inputs_of(model, table), rows);
  std::ranges::replace_if(values, [](double value) { return !std::isfinite(value); }, kNaN);
  return values;
}

Band band_on(const SavedModel& model, std::span<const engine::Column> table, double level) {
  const ColumnFinder find = [&](const std::string& name) {
    const auto column = std::ranges::find(table, name, &engine::Column::name);
    return column == table.end() ? std::nullopt : std::optional(column->values);
  };
  return saved_band(model, find, rows_of(table), level);
}

}  // namespace gpsr::library
