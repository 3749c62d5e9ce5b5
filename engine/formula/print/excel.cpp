#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <numbers>
#include <sstream>

#include "engine/formula/print/exports.hpp"
#include "engine/formula/print/groups/code.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

// Excel's limits.
constexpr std::size_t kLongestCellFormula = 8192;
constexpr int kDeepestCellCalls = 64;
constexpr std::size_t kSheetColumns = 16384;
constexpr std::size_t kLongestCellString = 255;

/// A2 for 0, Z2 for 25 and AA2 for 26.
std::string cell_at(std::size_t place) {
  std::string cell = "2";
  for (std::size_t rest = place + 1; rest > 0; rest = (rest - 1) / 26) {
    cell.insert(0, 1, static_cast<char>('A' + (rest - 1) % 26));
  }
  return cell;
}

/// In pieces around control characters, which would break the formula over several cells when it is pasted.
std::string cell_string(std::string_view text) {
  std::string literal = "\"";
  std::size_t count = 0;
  for (const char32_t c : code_points(text)) {
    // A character may count twice in UTF-16.
    if (++count % (kLongestCellString / 2) == 0) literal += "\"&\"";
    literal +=
        c < ' ' ? fmt::format("\"&CHAR({})&\"", static_cast<int>(c)) : to_utf8(std::u32string(c == '"' ? 2 : 1, c));
  }
  return literal + "\"";
}

std::string days_in_cell(const std::string& cell, const std::string& origin) {
  int year = 0;
  unsigned month = 0;
  unsigned day = 0;
  char dash = 0;
  std::istringstream(origin) >> year >> dash >> month >> dash >> day;
  // DATE misreads a year before the workbook's first, which is 1900 or 1904.
  if (year >= 1904) return fmt::format("({} - DATE({}, {}, {}))", cell, year, month, day);
  using std::chrono::sys_days;
  const auto earlier = sys_days(std::chrono::year(1904) / 1 / 1) - sys_days(std::chrono::year(year) / month / day);
  return fmt::format("({} - DATE(1904, 1, 1) + {})", cell, earlier.count());
}

/// Whether `=` minds the case of letters is a setting in LibreOffice, so both sides are in lower case.
std::string holds_text(const std::string& cell, std::string_view text) {
  const bool is_one_word = std::ranges::all_of(text, [](unsigned char c) { return c > ' ' && c < 0x80; });
  return fmt::format("LOWER(TRIM({}))={}", cell,
                     is_one_word ? cell_string(fold(text)) : "LOWER(TRIM(" + cell_string(text) + "))");
}

std::string number_in_cell(const Variable& input, const std::string& cell) {
  switch (input.kind) {
    case CellKind::kDate:
      return days_in_cell(cell, input.reference);
    case CellKind::kTime:
      return fmt::format("({}*86400)", cell);
    case CellKind::kBoolean:
      return fmt::format("IF(OR(N({})=1, {}, {}), 1, 0)", cell, holds_text(cell, "true"), holds_text(cell, "yes"));
    case CellKind::kCategory:
      return fmt::format("IF({}, 1, 0)", holds_text(cell, input.reference));
    case CellKind::kNumber:
      break;
  }
  return cell;
}

/// Brackets that only group do not count.
int depth_of_calls(std::string_view formula) {
  std::vector<int> depths{0};
  int deepest = 0;
  bool is_quoted = false;
  char last = 0;
  for (const char c : formula) {
    is_quoted = is_quoted != (c == '"');
    if (!is_quoted && c == '(') depths.push_back(depths.back() + (last >= 'A' && last <= 'Z' ? 1 : 0));
    if (!is_quoted && c == ')') depths.pop_back();
    deepest = std::max(deepest, depths.back());
    last = c;
  }
  return deepest;
}

void check_cell_limits(std::string_view formula) {
  constexpr const char* kWayOut = "Take one of less complexity, or another format.";
  if (const std::size_t length = code_points(formula).size(); length > kLongestCellFormula) {
    throw InputError(
        fmt::format("the formula has {} characters, and Excel takes {}. {}", length, kLongestCellFormula, kWayOut));
  }
  if (const int depth = depth_of_calls(formula); depth > kDeepestCellCalls) {
    throw InputError(
        fmt::format("the formula nests {} functions, and Excel takes {}. {}", depth, kDeepestCellCalls, kWayOut));
  }
}

std::map<std::string, std::size_t> places_of_columns(std::span<const Variable> variables) {
  std::map<std::string, std::size_t> places;
  for (const Variable& variable : variables) places.try_emplace(variable.column, places.size());
  return places;
}

}  // namespace

CellFormula excel_formula(const Equation& equation, std::span<const Variable> sheet) {
  std::map<std::string, std::size_t> places = places_of_columns(sheet);
  if (places.size() + (equation.own.empty() ? 0 : 1) > kSheetColumns) places = places_of_columns(equation.inputs);
  CellFormula formula;
  std::vector<std::string> numbers;
  for (const Variable& input : equation.inputs) {
    const std::string cell = cell_at(places.at(input.column));
    numbers.push_back(number_in_cell(input, cell));
    std::string line = cell + " is the column " + quote(input.column);
    if (std::ranges::count(formula.legend, line) == 0) formula.legend.push_back(std::move(line));
  }
  const Language excel{.functions = &Notations::excel,
                       .number = [](double size) { return size == std::numbers::pi ? "PI()" : format_number(size); },
                       .sign_binds_before_power = true};
  const auto print_with = [&](std::vector<std::string> own) {
    own.insert(own.begin(), numbers.begin(), numbers.end());
    return print(equation.expression, own, excel);
  };
  if (equation.own.empty()) {
    formula.text = "=" + print_with({});
  } else {
    const std::string cell = cell_at(places.try_emplace(equation.group_column, places.size()).first->second);
    add_groups_in_excel(formula, equation, cell, cell_string, kLongestCellFormula, print_with);
  }
  check_cell_limits(formula.text);
  return formula;
}

}  // namespace gpsr
