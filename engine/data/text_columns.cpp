#include "engine/data/text_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "engine/data/csv/cells.hpp"
#include "engine/data/dates.hpp"
#include "engine/formula/domain/interval.hpp"
#include "engine/support/strings.hpp"
#include "kernels/function_info.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kMaxCategories = 100;

double parse_boolean(std::string_view cell) {
  return is_among(fold(cell), "true yes 1") ? 1 : is_among(fold(cell), "false no 0") ? 0 : kNaN;
}

/// The one order of day, month and year that reads every date which any order reads. None if no date needs one.
std::optional<DateOrder> prove_order(const Table& table, const Column& column) {
  DateParser parser;
  std::vector<DateOrder> orders{DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst};
  std::optional<std::string> doubt;
  std::map<DateOrder, Interval> ranges;
  bool has_dashes = false;
  std::string last_day;
  for_cells(column, [&](std::size_t row, std::string_view cell) {
    if (is_missing(cell) || (cell.size() > 3 && std::ranges::all_of(cell.substr(0, 4), is_digit))) return;
    // Rows of one day say the same.
    const std::string_view day = cell.substr(0, cell.find(':'));
    if (std::exchange(last_day, day) == day) return;
    std::map<DateOrder, double> dates;
    for (const DateOrder order : {DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst}) {
      if (const double date = parser.date(cell, order); !std::isnan(date)) dates[order] = date;
    }
    if (dates.empty()) return;
    for (const auto& [order, date] : dates) {
      Interval& range = ranges.try_emplace(order, date, date).first->second;
      range = {std::min(range.low, date), std::max(range.high, date)};
    }
    has_dashes = has_dashes || cell.find('-') <= 2;
    const auto place = [&] {
      return table.at(table.line_of(row), fmt::format("in column {}, {}", quote(column.name), quote(cell)));
    };
    std::erase_if(orders, [&](DateOrder order) { return !dates.contains(order); });
    if (orders.empty())
      throw InputError(place() + " has its day and month in another order than the dates above it. Correct it.");
    if (!doubt && dates[orders.front()] != dates[orders.back()]) doubt = place();
  });
  // A short year seldom comes first but between dashes. Days that are taken for years spread over decades.
  const auto span = [&](DateOrder order) { return ranges.at(order).high - ranges.at(order).low; };
  if (ranges.empty()) return std::nullopt;
  if (orders.size() == 2 && orders.back() == DateOrder::kYearFirst && !has_dashes &&
      span(orders.back()) >= span(orders.front()))
    orders.pop_back();
  if (orders.size() > 1 && doubt) {
    throw InputError(
        *doubt +
        R"( has two readings as a date. Set data.date_order to "dmy" (the day first), "mdy" (the month first) or "ymd".)");
  }
  return orders.front();
}

/// Without an origin, they count from the earliest day.
void convert_dates(const Table& table, Column& column, std::optional<DateOrder> order,
                   std::vector<std::string> origin) {
  DateParser parser;
  set_values(table, column, CellKind::kDate, std::move(origin), [&](std::string_view cell) {
    const double date = parser.date(cell, std::nullopt);
    return std::isnan(date) && order ? parser.date(cell, order) : date;
  });
  double least = kInfinity;
  for (const double seconds : column.values) least = std::fmin(least, seconds);
  if (column.references.empty()) column.references = {day_of(std::isfinite(least) ? least : 0)};
  const double start = parser.date(column.references.front(), std::nullopt);
  for (double& value : column.values) value = (value - start) / kSecondsPerDay;
}

void convert(const Table& table, Column& column, CellKind kind, const std::vector<std::string>& references) {
  DateParser parser;
  std::map<std::string, double> places;
  for (const std::string& category : references) places.emplace(fold(category), places.size());
  set_values(table, column, kind, references, [&](std::string_view cell) {
    if (kind != CellKind::kCategory) return kind == CellKind::kTime ? parser.time(cell) : parse_boolean(cell);
    const auto found = places.find(fold(cell));
    return found != places.end() && is_category(cell) ? found->second : kNaN;
  });
}

/// By the majority of its first cells, so that a damaged date is an error and not a category.
CellKind kind_of(const Column& column) {
  constexpr int kSampledCells = 100;
  DateParser parser;
  std::map<CellKind, int> votes;
  int sampled = 0;
  bool is_boolean = true;
  for_cells(column, [&](std::size_t, std::string_view cell) {
    is_boolean = is_boolean && (!is_category(cell) || !std::isnan(parse_boolean(cell)));
    if (sampled == kSampledCells || is_missing(cell)) return;
    ++sampled;
    if (parser.is_date(cell)) ++votes[CellKind::kDate];
    if (!std::isnan(parser.time(cell))) ++votes[CellKind::kTime];
  });
  for (const auto& [kind, count] : votes) {
    if (2 * count > sampled) return kind;
  }
  return is_boolean ? CellKind::kBoolean : CellKind::kCategory;
}

}  // namespace

void for_cells(const Column& column, const std::function<void(std::size_t row, std::string_view cell)>& visit) {
  const char* next = column.cells.data();
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    const std::string number = column.cells.empty() ? fmt::format("{}", column.values[row]) : "";
    const std::string_view cell = column.cells.empty() ? number.c_str() : next;
    visit(row, trim(cell));
    if (!column.cells.empty()) next += cell.size() + 1;
  }
}

void set_values(const Table& table, Column& column, CellKind kind, std::vector<std::string> references,
                const std::function<double(std::string_view cell)>& parse) {
  Column converted{.name = column.name, .kind = kind, .references = std::move(references)};
  converted.values.reserve(column.values.size());
  for_cells(column, [&](std::size_t row, std::string_view cell) {
    converted.add(cell, parse(cell), std::ranges::binary_search(table.empty_rows, row));
  });
  column = std::move(converted);
}

bool is_category(std::string_view cell) { return !is_missing(cell) || is_among(cell, "none None NONE nil - Na"); }

bool holds_readings(const Column& column) {
  if (is_among(column.cells.c_str(), "True False")) return false;
  std::set<double> distinct;
  for (std::size_t row = 0; row < column.values.size() && distinct.size() < 3; ++row) {
    if (!std::isnan(column.values[row])) distinct.insert(column.values[row]);
  }
  return column.kind == CellKind::kNumber && (column.is_numeric() || distinct.size() == 3);
}

std::optional<std::string> convert_text(Table& table, Column& column, std::optional<DateOrder>& order) {
  if (column.kind != CellKind::kNumber) return std::nullopt;
  if (column.missing == table.rows()) return "has no values";
  const CellKind kind = kind_of(column);
  if (kind == CellKind::kDate) {
    if (!order) order = prove_order(table, column);
    convert_dates(table, column, order, {});
    return std::nullopt;
  }
  std::vector<std::string> references;
  if (kind == CellKind::kTime) references = {"00:00:00"};
  if (kind == CellKind::kCategory) {
    std::map<std::string, std::string> spellings;
    std::vector<std::string> merged;
    for_cells(column, [&](std::size_t, std::string_view cell) {
      if (!is_category(cell) || spellings.size() > kMaxCategories) return;
      const std::string& first = spellings.try_emplace(fold(cell), cell).first->second;
      if (first != cell && merged.empty()) merged = {first, std::string(cell)};
    });
    const bool are_quantities = 2 * (column.near_numbers + column.numbers()) > table.rows() - column.missing;
    if (spellings.size() > std::min(kMaxCategories, are_quantities ? table.rows() / 2 : table.rows() - 1)) {
      return fmt::format(
          "holds text such as {}, which is no number, date or time, and has too many different values for categories "
          "(at most {}, and they must repeat)",
          quote(column.first_text), kMaxCategories);
    }
    for (const auto& spelling : spellings) references.push_back(spelling.second);
    if (!merged.empty()) {
      table.warnings.push_back(fmt::format("{}: in column {}, {} are one category. If they differ, rename one.",
                                           table.file, quote(column.name), quote_all(merged, "and")));
    }
    if (are_quantities) {
      table.warnings.push_back(fmt::format(
          "{}: column {} was read as categories, though {} resembles a number. For a quantity, keep only the numbers.",
          table.file, quote(column.name), quote(column.first_text)));
    }
  }
  convert(table, column, kind, references);
  for (std::size_t i = 0; kind == CellKind::kCategory && i < references.size(); ++i) {
    if (std::ranges::count(column.values, i) > 1) continue;
    const std::size_t row = std::ranges::find(column.values, i) - column.values.begin();
    table.warnings.push_back(
        table.at(table.line_of(row),
                 fmt::format("only this row has the category {}. Check its spelling.", quote(references[i]))));
    break;
  }
  return std::nullopt;
}

void convert_as(const Table& table, Column& column, const std::string& name, std::span<const Variable> variables,
                std::optional<DateOrder> order) {
  CellKind kind = CellKind::kNumber;
  std::vector<std::string> references;
  for (const Variable& variable : variables) {
    if (variable.column != name) continue;
    kind = variable.kind;
    references.push_back(variable.reference);
  }
  if (kind == CellKind::kNumber || column.kind != CellKind::kNumber) return;
  if (kind != CellKind::kDate) return convert(table, column, kind, references);
  convert_dates(table, column, order ? order : prove_order(table, column), references);
}

std::vector<Variable> variables_of(std::span<const Column* const> columns) {
  std::vector<Variable> variables;
  std::vector<std::string> names;
  for (const Column* column : columns) {
    int place = 0;
    for (const std::string& reference : column->references.empty() ? std::vector<std::string>(1) : column->references) {
      variables.push_back({column->name, "", column->kind, reference});
      const bool has_ascii =
          std::ranges::any_of(reference, [](unsigned char c) { return std::isalnum(c) != 0 && c < 0x80; });
      const std::string suffix = has_ascii ? reference : std::to_string(++place);
      names.push_back(column->kind == CellKind::kCategory ? column->name + " " + suffix : column->name);
    }
  }
  const std::vector<Variable> named = name_variables(names);
  for (std::size_t i = 0; i < named.size(); ++i) variables[i].symbol = named[i].symbol;
  return variables;
}

std::vector<double> values_of(const Variable& variable, const Column& column) {
  std::vector<double> values = column.values;
  if (variable.kind != CellKind::kCategory) return values;
  const auto place =
      static_cast<double>(std::ranges::find(column.references, variable.reference) - column.references.begin());
  for (double& value : values) value = std::isnan(value) ? kNaN : value == place ? 1 : 0;
  return values;
}

}  // namespace gpsr
