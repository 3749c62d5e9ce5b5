#include <fmt/format.h>

#include <algorithm>

#include "engine/formula/print/groups/code.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

/// A column of names, and one for each own constant.
using GroupColumns = std::vector<std::vector<std::string>>;

/// As in 007 or 7.0, which a cell of text may keep, and which no sheet would write for a number.
bool has_spare_zeros(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  const bool is_fraction =
      number.find('.') != std::string_view::npos && number.find_first_of("eE") == std::string_view::npos;
  return (number.size() > 1 && number[0] == '0' && is_digit(number[1])) || (is_fraction && number.ends_with('0'));
}

GroupColumns group_columns(const Equation& equation, TextLiteral literal) {
  constexpr double kLeastOfSixteenDigits = 1e15;  // A sheet would round it.
  GroupColumns columns(1 + equation.own.size());
  for (std::size_t group = 0; group < equation.groups.size(); ++group) {
    const auto add_row = [&](std::string name) {
      columns[0].push_back(std::move(name));
      for (std::size_t k = 0; k < equation.own.size(); ++k)
        columns[1 + k].push_back(format_number(equation.own[k].values[group]));
    };
    const std::string& name = equation.groups[group];
    const std::optional<double> number = number_in_name(name);
    const bool is_number = number && std::abs(*number) < kLeastOfSixteenDigits;
    if (is_number) add_row(format_number(*number));
    if (!is_number || has_spare_zeros(name)) add_row(literal(name));
  }
  return columns;
}

/// MATCH and VLOOKUP would take * and ? in a name for wildcards. Names that a sheet cannot tell apart give #N/A.
std::string with_look_ups(const std::string& cell, std::span<const std::string> arrays,
                          const std::function<std::string(std::vector<std::string>)>& print_with) {
  const std::string matches = fmt::format("EXACT(LOWER(TRIM({})), LOWER(TRIM({})))", cell, arrays.front());
  std::vector<std::string> own;
  for (const std::string& values : arrays.subspan(1)) own.push_back(fmt::format("SUMPRODUCT({}*{})", matches, values));
  return fmt::format("=IF(SUMPRODUCT(1*{})=1, {}, NA())", matches, print_with(std::move(own)));
}

std::vector<std::string> ranges_of_table(const GroupColumns& columns) {
  constexpr std::size_t kLetters = 26;
  std::vector<std::string> ranges;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::string letters(1, static_cast<char>('A' + i % kLetters));
    if (i >= kLetters) letters.insert(0, 1, static_cast<char>('A' + i / kLetters - 1));
    ranges.push_back(fmt::format("groups!${0}$1:${0}${1}", letters, columns[i].size()));
  }
  return ranges;
}

/// A name is a formula, so that pasting neither runs it nor takes it for a date.
std::string table_to_paste(const GroupColumns& columns) {
  std::string table;
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    table += "=";
    for (const std::vector<std::string>& column : columns)
      table += column[row] + (&column == &columns.back() ? "\n" : "\t");
  }
  return table;
}

}  // namespace

void add_groups_in_excel(CellFormula& formula, const Equation& equation, const std::string& cell, TextLiteral literal,
                         std::size_t longest, const std::function<std::string(std::vector<std::string>)>& print_with) {
  formula.legend.push_back(cell + " is the column " + quote(equation.group_column));
  const GroupColumns columns = group_columns(equation, literal);
  std::vector<std::string> arrays;
  for (const std::vector<std::string>& column : columns)
    arrays.push_back(fmt::format("{{{}}}", fmt::join(column, ",")));
  formula.text = with_look_ups(cell, arrays, print_with);
  // An array in a formula cannot hold text that is joined from pieces.
  const bool has_pieces = arrays.front().find("\"&") != std::string::npos;
  if (!has_pieces && code_points(formula.text).size() <= longest) return;
  formula.text = with_look_ups(cell, ranges_of_table(columns), print_with);
  formula.table = table_to_paste(columns);
  formula.legend.push_back(fmt::format(
      "The lines below the formula are each group's name and {}. Paste them first, at A1 of a sheet named groups",
      own_names(equation)));
}

}  // namespace gpsr
