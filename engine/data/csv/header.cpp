#include "engine/data/csv/header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/data/csv/numbers.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kMostHeaderLines = 8;

// Without T, t, a, d and F, which name a column more often than they give its unit.
constexpr std::string_view kUnits =
    "1 - m cm mm um nm km in ft s ms us ns sec min h hr hours day days yr years g kg mg ug lb N kN Pa kPa MPa GPa hPa "
    "bar mbar atm psi Torr J kJ eV keV MeV W kW mW kWh V mV kV A mA uA nA Ohm ohm Hz kHz MHz GHz K C degC degF deg "
    "degrees rad mol mmol mM L l mL ml dB rpm ppm ppb mT Nm m2 m3 a.u. au unit units count counts";

bool is_bracketed(std::string_view cell) {
  return (cell.starts_with('(') && cell.ends_with(')')) || (cell.starts_with('[') && cell.ends_with(']'));
}

bool is_unit(std::string_view cell) {
  return is_bracketed(cell) || is_among(cell.substr(0, cell.find_first_of("/^* ")), kUnits) || cell.starts_with('%') ||
         cell.starts_with("°") || cell.starts_with("µ") || cell.starts_with("Ω");
}

/// What stands in a row in place of a number, such as `NA` or `<0.1`.
bool is_gap(std::string_view cell) {
  return is_missing(cell) || (cell.find_first_of("<>") == 0 && resembles_number(cell));
}

std::size_t count_filled(const Cells& cells) { return cells.size() - std::ranges::count(cells, std::string_view{}); }

/// The units of a table without any.
bool are_dashes(const Cells& cells) {
  const std::size_t dashes = std::ranges::count(cells, "-");
  return cells.size() > 1 && dashes > 0 && dashes == count_filled(cells);
}

/// Joins each word to the one before it, if it is in brackets or else if only one space parts them.
Cells join_words(const Cells& words, bool by_brackets) {
  Cells joined;
  for (const std::string_view word : words) {
    if (!joined.empty() &&
        (by_brackets ? is_bracketed(word) : std::string_view(joined.back().end(), word.begin()) == " ")) {
      joined.back() = {joined.back().begin(), word.end()};
    } else {
      joined.push_back(word);
    }
  }
  return joined;
}

class Finder {
 public:
  Finder(std::span<const NumberedLine> head, const Grid& grid, std::span<const std::string> expected, Table& table)
      : head_(head), grid_(grid), table_(table) {
    for (const std::string& name : expected) expected_.insert(fold(name));
  }

  Header find(std::optional<int> line) {
    if (line > 0) {
      std::size_t first = 1;
      for (const std::size_t whole = first_whole_row(1); first < whole && (!is_content(first) || is_label(first));)
        ++first;
      if (names_of(0).size() < grid_.width && !lacks_index_name(names_of(0), first)) refuse(0);
      return make(0, first);
    }
    const std::size_t whole = first_whole_row(0);
    const std::size_t first = first_row(whole);
    if (line == 0) return {.first_row = first};
    if (std::optional<Header> header = above(whole)) return *header;
    if (const std::optional<std::size_t> comment = commented(first)) return make(*comment, first);
    if (is_numbered_header(first)) return make(first, first + 1);
    // Several words and nothing else are names, though too few for the rows.
    const bool follows_words = first > 0 && is_content(first - 1) && is_label(first - 1);
    const std::size_t words = follows_words ? count_filled(names_of(first - 1)) : 0;
    if (words > 1 && grid_.separator != ' ') refuse(first - 1);
    if (words > 1 && words + 1 == grid_.width) {
      warn(first - 1,
           "this line was taken for a title, since as a header it is one name short. If it is one, name every column.");
    }
    return {.first_row = first};
  }

 private:
  [[nodiscard]] Cells cells_of(std::size_t i) const { return split_cells(head_[i].text, grid_.separator); }
  [[nodiscard]] bool is_content(std::size_t i) const { return grid_.is_content(head_[i].text); }

  [[nodiscard]] bool has_expected(const Cells& cells) const {
    return std::ranges::any_of(grid_.where_numeric(cells), [&](auto cell) { return expected_.contains(fold(cell)); });
  }

  /// The first line from `start` on that has a number wherever the rows do, or failing that, any number.
  [[nodiscard]] std::size_t first_whole_row(std::size_t start) const {
    std::size_t fallback = head_.size();
    for (std::size_t i = start; i < head_.size(); ++i) {
      const Cells cells = cells_of(i);
      if (!is_content(i) || used_width(cells) != grid_.width || std::ranges::none_of(cells, is_numeric)) continue;
      if (std::ranges::all_of(grid_.where_numeric(cells), is_numeric)) return i;
      fallback = std::min(fallback, i);
    }
    return fallback;
  }

  /// Where the rows begin when no line of words marks it: at the first damaged one directly above `whole`.
  [[nodiscard]] std::size_t first_row(std::size_t whole) const {
    std::size_t first = whole;
    for (std::size_t i = whole; i-- > 0;) {
      if (!is_content(i)) continue;
      const Cells cells = cells_of(i);
      const bool starts_as_row = is_numeric(cells.front()) || is_missing(cells.front());
      if (is_label(i) || (used_width(cells) != grid_.width && (cells.size() == 1 || !starts_as_row))) break;
      first = i;
    }
    return first;
  }

  /// The best of the lines of words that stand together above the rows. Lines with numbers below it are damaged rows.
  std::optional<Header> above(std::size_t first) {
    std::optional<std::size_t> best;
    int best_score = 0;
    for (std::size_t i = first, labels = 0; i-- > 0 && labels < kMostHeaderLines;) {
      if (!is_content(i)) {
        const bool is_rule = is_filler(head_[i].text) && head_[i].text.find_first_of("-=") != kNotFound;
        if (best && !is_rule) break;
      } else if (!is_label(i)) {
        if (labels > 0) break;
        first = i;
      } else if (++labels; fits(names_of(i), first)) {
        // The nearest wins a tie, unless it looks like units.
        const int points = score(names_of(i));
        if (best && points <= best_score - (are_units(names_of(i)) ? 1 : 0)) continue;
        best = i;
        best_score = points;
      }
    }
    return best ? std::optional(make(*best, first)) : std::nullopt;
  }

  /// The last comment above the rows, if it has a name for each column. One of units in brackets may follow it.
  [[nodiscard]] std::optional<std::size_t> commented(std::size_t first) const {
    for (std::size_t below = first; below > 0 && !is_content(below - 1); --below) {
      const std::size_t i = below - 1;
      if (is_filler(as_comment(head_[i].text).value_or("")) || std::ranges::all_of(names_of(i), is_bracketed)) continue;
      if (used_width(names_of(i)) == grid_.width && is_label(i)) return i;
      break;
    }
    return std::nullopt;
  }

  /// Whether the first row is better read as names that include numbers: "400,410,y", or pandas's "0,1,2" or ",0,1"
  /// above rows of fractions.
  bool is_numbered_header(std::size_t first) {
    const Cells cells = cells_of(first);
    const std::size_t second = first_whole_row(first + 1);
    if (used_width(cells) != grid_.width || second == head_.size()) return false;
    const Cells next = cells_of(second);
    const std::size_t skip = cells.front().empty() ? 1 : 0;
    bool counts = grid_.width >= 3;
    for (std::size_t i = skip; i < grid_.width && counts; ++i) {
      counts = cells[i] == std::to_string(i - skip) && (skip == 1 || has_mark(next[i]));
    }
    const bool has_words =
        !std::ranges::all_of(grid_.where_numeric(cells), [](auto cell) { return is_numeric(cell) || is_gap(cell); });
    if (has_expected(cells) && has_words) return true;
    if (!has_expected(cells) && !has_words && !counts) return false;
    warn(first, "this line was taken for the header, though it has numbers. If it is a row, set data.header to 0.");
    return true;
  }

  /// Split so as to have a name for each column if any way does. Between spaces, a name may itself hold single
  /// ones, and a label such as "Data:" may come first.
  [[nodiscard]] Cells names_of(std::size_t i) const {
    const std::string_view text = is_content(i) ? head_[i].text : as_comment(head_[i].text).value_or("");
    Cells cells = split_cells(text, grid_.separator);
    if (grid_.separator != ' ' && (cells.size() > 1 || used_width(cells) == grid_.width)) return cells;
    const Cells words = split_cells(text, ' ');
    for (const Cells& other : {split_cells(text, ','), split_cells(text, '\t'), words,
                               Cells(words.begin() + (words.front().ends_with(':') ? 1 : 0), words.end()),
                               join_words(words, false), join_words(words, true)}) {
      if (other.size() == grid_.width && (grid_.width > 1 || words.size() == 1)) return other;
    }
    return cells;
  }

  /// Words, and no number but the unit 1.
  [[nodiscard]] bool is_label(std::size_t i) const {
    const Cells cells = names_of(i);
    if (std::ranges::all_of(cells, is_gap)) return are_dashes(cells);
    if (std::ranges::none_of(cells, is_numeric)) {
      // A row whose only numbers are missing still has its text columns.
      return cells.size() < grid_.width || count_filled(cells) == 1 ||
             !std::ranges::all_of(grid_.where_numeric(cells), is_gap);
    }
    const auto is_word_unit = [](std::string_view cell) { return cell != "1" && !is_missing(cell) && is_unit(cell); };
    const auto is_other_number = [](std::string_view cell) { return cell != "1" && is_numeric(cell); };
    return has_expected(cells) || (std::ranges::none_of(cells, is_other_number) &&
                                   std::ranges::any_of(grid_.where_numeric(cells), is_word_unit));
  }

  /// R leaves out the name above its column of row names, which are text or count from 1.
  [[nodiscard]] bool lacks_index_name(const Cells& names, std::size_t first) const {
    if (names.size() + 1 != grid_.width || count_filled(names) != names.size()) return false;
    const std::size_t row = first_whole_row(first);
    if (row == head_.size()) return false;
    if (head_[row].text.starts_with('"')) return true;
    const std::size_t next = first_whole_row(row + 1);
    const bool counts =
        next < head_.size() && is_among(fmt::format("{}>{}", cells_of(row)[0], cells_of(next)[0]), "0>1 1>2");
    return names.size() > 1 && (counts || !grid_.is_numeric.front());
  }

  [[nodiscard]] bool fits(const Cells& cells, std::size_t first) const {
    if (are_dashes(cells)) return false;
    if (lacks_index_name(cells, first)) return true;
    if (grid_.separator == ' ') return cells.size() == grid_.width;
    // A spreadsheet pads a title with separators.
    return cells.size() >= grid_.width && (count_filled(cells) > 1 || cells.front().empty() || grid_.width == 1);
  }

  [[nodiscard]] int score(const Cells& cells) const {
    const std::set<std::string_view> distinct(cells.begin(), cells.begin() + used_width(cells));
    int points = has_expected(cells) ? 16 : 0;
    if (std::ranges::any_of(cells, [](auto cell) { return is_among(fold(cell), "y target"); })) points += 4;
    if (distinct.size() < used_width(cells)) points -= 3;
    if (count_filled(cells) + (cells.front().empty() ? 1 : 0) < grid_.width) points -= 3;
    if (used_width(cells) > grid_.width || cells.front().ends_with(':')) points -= 3;
    return are_units(cells) ? points - 2 : points;
  }

  Header make(std::size_t i, std::size_t first) {
    const Cells cells = names_of(i);
    Header header{.line = head_[i].line, .first_row = first};
    if (lacks_index_name(cells, first)) {
      header.names.emplace_back();
      // Only row numbers in quotes are R's beyond doubt.
      if (!head_[first_whole_row(first)].text.starts_with('"') || !grid_.is_numeric.front()) {
        warn(i,
             "the header is one name short, so the first column was taken for row names, as R writes them. If another "
             "name is missing, every column is misnamed: add it.");
      }
    }
    for (const std::string_view cell : cells) header.names.push_back(clean_name(cell));
    return header;
  }

  void warn(std::size_t i, std::string_view message) { table_.warnings.push_back(table_.at(head_[i].line, message)); }

  [[noreturn]] void refuse(std::size_t i) const {
    throw InputError(table_.at(
        head_[i].line, fmt::format("the header has {} but the rows have {}. Name every column, or set data.header to "
                                   "the header's line (0 for none) or data.separator to the separator.",
                                   count_of(count_filled(names_of(i)), "name"), count_of(grid_.width, "cell"))));
  }

  std::span<const NumberedLine> head_;
  const Grid& grid_;
  Table& table_;
  std::set<std::string> expected_;
};

}  // namespace

bool are_units(const Cells& cells) {
  return 2 * static_cast<std::size_t>(std::ranges::count_if(cells, is_unit)) > count_filled(cells);
}

void locate_names(std::span<const NumberedLine> head, const Wanted& wanted, FileFormat& format) {
  if (head.empty() || format.header == 0) return;
  std::set<std::string> names;
  for (const std::string& name : wanted.names) names.insert(fold(name));
  const std::string separators = (format.separator ? std::string(1, *format.separator) : "\t;,|") + kOneColumn;
  std::ptrdiff_t most = 0;
  for (auto line = head.begin(), last = format.header ? line + 1 : head.end(); line != last; ++line) {
    const auto next = std::find_if(line + 1, head.end(), [](const auto& row) { return Grid().is_content(row.text); });
    if (next == head.end()) return;
    const bool may_be_one = !wanted.text_names.empty() || is_numeric(trim(next->text));
    for (const char separator : separators) {
      const Cells cells = split_cells(line->text, separator);
      const auto count = std::ranges::count_if(cells, [&](auto cell) { return names.contains(fold(cell)); });
      const bool fits = separator == kOneColumn
                            ? may_be_one
                            : cells.size() > 1 && split_cells(next->text, separator).size() == cells.size();
      if (count <= most || !fits || std::ranges::any_of(cells, is_numeric)) continue;
      most = count;
      format.separator = separator;
      format.header = line->line;
    }
  }
}

Header find_header(std::span<const NumberedLine> head, const Grid& grid, std::optional<int> line,
                   std::span<const std::string> expected, Table& table) {
  return Finder(head, grid, expected, table).find(line);
}

}  // namespace gpsr
