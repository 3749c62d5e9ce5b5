#include "apps/library/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/data/memory.hpp"
#include "engine/support/strings.hpp"

namespace gpsr::library {

Table as_read(std::span<const engine::Column> columns, std::span<const std::string> texts) {
  if (columns.empty()) throw InputError("the table has no columns");
  const std::size_t rows = columns.front().values.size();
  Table table{.file = "the table", .stretches = {{0, 1}}, .has_header = true};
  check_memory(table.file, rows, columns.size(), 0);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& [name, values] = columns[i];
    if (values.size() != rows) {
      throw InputError(fmt::format("the column {} has {}, and {} has {}", quote(name), count_of(values.size(), "row"),
                                   quote(columns.front().name), rows));
    }
    Column& column = table.columns.emplace_back(Column{.name = name, .cells = i < texts.size() ? texts[i] : ""});
    if (!column.cells.empty() && std::cmp_not_equal(std::ranges::count(column.cells, '\0'), rows)) {
      throw InputError(fmt::format("the column {} holds text with a zero byte", quote(name)));
    }
    column.values.reserve(rows);
    const char* cell = column.cells.c_str();
    for (const double value : values) {
      const bool is_number = std::isfinite(value);
      const std::string_view text = !column.cells.empty() ? cell : is_number ? "" : std::isnan(value) ? "NaN" : "inf";
      column.add(trim(text), is_number ? value : kNaN);
      if (!column.cells.empty()) cell += text.size() + 1;
    }
  }
  return table;
}

NewRows new_rows(const SavedModel& model, Table table, Missing missing) {
  const auto require = [&](const std::string& name) {
    const auto count = std::ranges::count(table.columns, name, &Column::name);
    if (count == 1) return;
    throw InputError(
        fmt::format("the formula reads {}, and the table has {} of that name", quote(name), count_of(count, "column")));
  };
  for (const Variable& input : model.equation.inputs) require(input.column);
  if (!model.equation.own.empty()) require(model.equation.group_column);
  return {model, std::move(table), {.missing = missing, .date_order = model.date_order}};
}

}  // namespace gpsr::library
