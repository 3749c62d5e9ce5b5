#include "engine/data/csv/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/data/csv/cells.hpp"
#include "engine/data/csv/numbers.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {

void Column::add(std::string_view cell, double value, bool is_row_empty) {
  values.push_back(value);
  has_percent_signs = has_percent_signs || (cell.ends_with('%') && !std::isnan(value));
  if (!std::isnan(value)) return;
  if (!first_bad_row && !is_row_empty) {
    first_bad_row = values.size() - 1;
    first_bad_cell = cell;
  }
  if (is_missing(cell)) {
    ++missing;
  } else {
    if (texts++ == 0) first_text = cell;
    near_numbers += resembles_number(cell) ? 1 : 0;
  }
}

bool has_fractions(std::span<const double> values) {
  return std::ranges::any_of(values, [](double value) { return value > std::floor(value); });
}

std::int64_t Table::line_of(std::size_t row) const {
  const Stretch& stretch = *std::prev(std::ranges::upper_bound(stretches, row, {}, &Stretch::row));
  return stretch.line + static_cast<std::int64_t>(row - stretch.row);
}

std::string Table::at(std::int64_t line, std::string_view message) const {
  return fmt::format("{}:{}: {}", file, line, message);
}

void Table::note(bool applies, std::string text) {
  if (applies) notes.push_back(std::move(text));
}

std::vector<std::size_t> Table::matches(const std::string& name) const {
  std::vector<std::size_t> found;
  for (const bool exactly : {true, false}) {
    const std::string wanted = exactly ? name : fold(clean_name(name));
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (exactly ? columns[i].name == wanted : fold(columns[i].name) == wanted) found.push_back(i);
    }
    if (!found.empty()) break;
  }
  return found;
}

std::size_t Table::find(const std::string& name, std::string_view role) const {
  const std::vector<std::size_t> found = matches(name);
  if (found.size() == 1) return found.front();
  if (found.size() > 1) {
    throw InputError(fmt::format("{}: duplicate name: columns {} and {} are both called {}. Rename one.", file,
                                 found[0] + 1, found[1] + 1, quote(name)));
  }
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  const std::optional<std::string> near = nearest(name, names);
  throw InputError(fmt::format("{}: there is no column {} for {}.{} {} {}.", file, quote(name), role,
                               near ? " Did you mean " + quote(*near) + "?" : "",
                               has_header ? "The columns are" : "No header was found, so the columns are",
                               quote_all(names, "and")));
}

std::vector<bool> Table::complete_rows(std::span<const std::size_t> wanted, Missing missing) const {
  std::vector<bool> complete(rows(), true);
  const Column* first = nullptr;
  for (const std::size_t index : wanted) {
    const Column& column = columns[index];
    if (column.numbers() == rows()) continue;
    if (column.first_bad_row && (first == nullptr || column.first_bad_row < first->first_bad_row)) first = &column;
    for (std::size_t row = 0; row < rows(); ++row) {
      if (std::isnan(column.values[row])) complete[row] = false;
    }
  }
  if (first == nullptr || missing == Missing::kDrop) return complete;

  const std::string& cell = first->first_bad_cell;
  const std::string kinds[] = {"a number", "a date", "a time of day", "true or false",
                               "one of " + quote_all(first->references, "or")};
  std::string fault = fmt::format("holds {}, which is not {}", quote(cell), kinds[static_cast<int>(first->kind)]);
  std::string way_out = R"(Set data.missing to "drop" to skip such rows)";
  if (cell.empty()) fault = "is empty";
  if (first->kind == CellKind::kDate && !is_missing(cell) && !is_numeric(cell)) {
    way_out += ", or check data.date_order";
  } else if (first->kind == CellKind::kNumber && is_numeric(cell)) {
    fault = fmt::format("holds {}, whose decimal mark is not that of the other numbers", quote(cell));
    way_out = "Correct it, or set data.decimal";
  } else if (first->kind == CellKind::kNumber && first->texts > first->numbers()) {
    way_out = first->numbers() > 0
                  ? way_out + ". Most of its cells are text"
                  : R"(Choose a column of numbers, or for a target of two classes set loss to "logistic")";
  } else if (!has_header && !is_missing(cell)) {
    way_out += ", or data.header to the line of the column names";
  } else if (2 * first->missing > rows()) {
    way_out += ". Most of its cells are so";
  }
  throw InputError(
      at(line_of(*first->first_bad_row), fmt::format("column {} {}. {}.", quote(first->name), fault, way_out)));
}

}  // namespace gpsr
