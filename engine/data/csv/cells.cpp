#include "engine/data/csv/cells.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// The quote that closes a cell whose text starts at `from`. Two in a row stand for one in the text.
std::size_t closing_quote(std::string_view line, std::size_t from) {
  for (std::size_t at = from; at < line.size(); ++at) {
    if (line[at] != '"') continue;
    if (!line.substr(at + 1).starts_with('"')) return at;
    ++at;
  }
  return kNotFound;
}

bool is_spreadsheet_error(std::string_view cell) {
  if (!cell.starts_with('#')) return false;
  if (is_among(cell, "#N/A #NA #NV #N/B #N/D")) return true;
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  return cell.size() > 3 && (cell.back() == '!' || cell.back() == '?') && std::ranges::none_of(cell, is_lower) &&
         cell.find(' ') == kNotFound;
}

}  // namespace

[[gnu::flatten]] Cells split_cells(std::string_view line, char separator, Cells cells) {
  cells.clear();
  const bool by_blanks = separator == ' ';
  if (by_blanks) line = trim(line);
  const auto end_of_cell = [&](std::size_t from) {
    while (from < line.size() && line[from] != separator && !(by_blanks && line[from] == '\t')) ++from;
    return from;
  };
  for (std::size_t at = 0; at <= line.size() && cells.size() <= kMaxColumns;) {
    while (at < line.size() && is_blank(line[at]) && (by_blanks || line[at] != separator)) ++at;
    const std::size_t close = at < line.size() && line[at] == '"' ? closing_quote(line, at + 1) : kNotFound;
    const std::size_t end = end_of_cell(close == kNotFound ? at : close);
    std::string_view cell = trim({line.data() + at, end - at});
    if (close != kNotFound && at + cell.size() == close + 1) cell = trim(cell.substr(1, cell.size() - 2));
    cells.emplace_back(cell.data(), cell.size());
    at = end + 1;
  }
  return cells;
}

std::size_t used_width(const Cells& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool ends_in_quotes(std::string_view line, bool inside) {
  for (std::size_t at = 0;; ++at) {
    if (inside) {
      at = closing_quote(line, at);
      if (at == kNotFound) return true;
      ++at;
    }
    at = line.find('"', at);
    if (at == kNotFound) return false;
    // A quote in the middle of a cell is an inch or a second of arc.
    const std::size_t before = line.substr(0, at).find_last_not_of(' ');
    inside = before == kNotFound || std::string_view(",;\t|").find(line[before]) != kNotFound;
  }
}

std::optional<std::string_view> as_comment(std::string_view line) {
  line = trim(line);
  if (line.starts_with('#')) {
    const std::string_view first = line.substr(0, line.find_first_of(",;\t| "));
    const bool is_overflow = first.size() > 3 && first.find_first_not_of('#') == kNotFound &&
                             first.size() < line.size() && line[first.size()] != ' ';
    if (is_overflow || is_spreadsheet_error(first)) return std::nullopt;
    return line.substr(std::min(line.find_first_not_of('#'), line.size()));
  }
  if (line.starts_with("% ") || line.starts_with("! ") || line.starts_with("//")) return line.substr(2);
  return std::nullopt;
}

bool is_filler(std::string_view line) {
  if (line.find_first_not_of(" \t,;|\"\f") == kNotFound || line.starts_with("```")) return true;
  return line.find_first_not_of(" \t,;|-=+:_") == kNotFound &&
         (line.find("---") != kNotFound || line.find("===") != kNotFound);
}

std::string unescaped(std::string_view cell) {
  std::string text(cell);
  if (cell.find('"') != kNotFound) boost::algorithm::replace_all(text, R"("")", R"(")");
  return text;
}

std::string clean_name(std::string_view cell) {
  if (cell.size() > 2 && cell.front() == '\'' && cell.back() == '\'') cell = cell.substr(1, cell.size() - 2);
  std::u32string name;
  for (char32_t code : code_points(cell)) {
    if (code == 0x200B || code == 0xFEFF) continue;
    const bool is_control = code < ' ' || (code >= 0x7F && code <= 0xA0) || code == 0x3000;
    if (!is_control || !name.ends_with(' ')) name += is_control ? ' ' : code;
  }
  return unescaped(trim(to_utf8(name)));
}

bool is_missing(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(cell.size() > 1 ? 1 : 0);
  if (!cell.empty() && is_digit(cell.back())) return cell.starts_with("1.#") || is_spreadsheet_error(cell);
  return cell.find_first_not_of("-.?*#") == kNotFound || is_spreadsheet_error(cell) || cell.starts_with("1.#") ||
         (cell.size() < 9 &&
          is_among(fold(cell),
                   "na n/a n.a. <na> nan nan(ind) nat inf infinity null none nil missing \\n \u2013 \u2014 \u221E"));
}

bool resembles_number(std::string_view cell) {
  const auto digit = std::ranges::find_if(cell, is_digit);
  const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
  if (digit == cell.end()) return false;
  // After a word it takes a fraction, or "run 3" would count.
  const std::string_view rest(std::find_if_not(digit, cell.end(), is_digit), cell.end());
  const bool has_fraction = rest.size() > 1 && (rest[0] == '.' || rest[0] == ',') && is_digit(rest[1]);
  const std::string_view before(cell.begin(), digit);
  return before.size() < 8 &&
         (has_fraction || (before.size() < 5 && !before.starts_with('#') && std::ranges::none_of(before, is_letter)));
}

}  // namespace gpsr
