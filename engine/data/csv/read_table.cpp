// Reads a table in one pass: the first lines settle its layout, and the rest stream through.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "engine/data/csv/decimals.hpp"
#include "engine/data/csv/header.hpp"
#include "engine/data/csv/numbers.hpp"
#include "engine/data/dates.hpp"
#include "engine/data/memory.hpp"
#include "engine/support/lines.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

// The layout is taken from so many lines, or fewer long ones. Comments and blank lines have an allowance of their own.
constexpr std::size_t kHeadRecords = 2000;
constexpr std::size_t kHeadBytes = std::size_t{256} << 10;
constexpr std::size_t kLeastHeadRecords = 8;
constexpr std::size_t kMostHeadRecords = 200'000;
constexpr std::size_t kMostFooterLines = 100;
constexpr int kMostLinesInQuotes = 1000;

/// Lines of one kind, for a note.
struct Lines {
  std::size_t count = 0;
  std::int64_t first = 0;

  void add(std::int64_t line) {
    if (count++ == 0) first = line;
  }
};

/// For comparing lines whatever their letter case, quotes and padding.
std::string folded(const Cells& cells) {
  std::string all;
  for (std::size_t i = 0; i < used_width(cells); ++i) all += fold(cells[i]) + '\n';
  return all;
}

class TableReader {
 public:
  TableReader(const std::filesystem::path& path, const FileFormat& format, const Wanted& wanted)
      : lines_(path, format.encoding), format_(format), wanted_(wanted), table_{.file = path.string()} {}

  Table read() {
    const std::vector<NumberedLine> head = read_head();
    const std::span<const NumberedLine> rows = lay_out(head);
    marks_.emplace(table_, format_.decimal, rows, grid_);
    std::size_t bytes = 1;
    for (const auto& [line, text] : rows) {
      take(line, text);
      bytes += text.size() + 1;
    }
    std::error_code unknown;  // As for a pipe.
    const std::uintmax_t file_bytes = std::filesystem::file_size(table_.file, unknown);
    if (!unknown && !lines_.is_gzip()) reserve(file_bytes * table_.rows() / bytes, 16);
    while (const std::optional<std::string_view> text = next_record()) take(record_line_, *text);
    for (const NumberedLine& record : held_) (is_filler(record.text) ? blank_ : footer_).add(record.line);
    write_notes();
    finish_columns();
    return std::move(table_);
  }

 private:
  [[noreturn]] void fail(std::int64_t line, std::string_view cause) const { throw InputError(table_.at(line, cause)); }

  /// Valid until the next call.
  std::optional<std::string_view> next_record() {
    std::optional<std::string_view> line = lines_.next();
    record_line_ = lines_.number();
    if (!line || !ends_in_quotes(*line, false) || as_comment(*line)) return line;
    joined_ = *line;
    do {
      line = lines_.next();
      if (!line || lines_.number() - record_line_ > kMostLinesInQuotes || joined_.size() > kMaxLineBytes) {
        fail(record_line_, "a quote opens here and is not closed. Close it or remove it.");
      }
      joined_.append("\n").append(*line);
    } while (ends_in_quotes(*line, true));
    return joined_;
  }

  std::vector<NumberedLine> read_head() {
    for (std::optional<std::string_view> line; lines_.number() + 1 < format_.header && (line = lines_.next());) {
      if (!is_filler(*line)) above_.add(lines_.number());
    }
    std::vector<NumberedLine> head;
    for (std::size_t records = 0, bytes = 0, all_bytes = 0;
         records < kHeadRecords && (bytes < kHeadBytes || records < kLeastHeadRecords) &&
         head.size() < kMostHeadRecords && all_bytes < 4 * kMaxLineBytes;) {
      const std::optional<std::string_view> text = next_record();
      if (!text) break;
      const std::string_view bare = text->substr(text->starts_with('"') ? 1 : 0);
      if (record_line_ == 1 && bare.size() > 4 && bare.size() < 7 && fold(bare.substr(0, 4)) == "sep=") {  // Excel's.
        format_.separator = format_.separator.value_or(bare[4]);
        above_.add(1);
        continue;
      }
      head.push_back({record_line_, std::string(*text)});
      all_bytes += text->size();
      records += Grid().is_content(*text) ? 1 : 0;
      bytes += Grid().is_content(*text) ? text->size() : 0;
    }
    return head;
  }

  /// Makes the columns, and returns the part of `head` that is rows.
  std::span<const NumberedLine> lay_out(std::span<const NumberedLine> head) {
    if (wanted_.every_row) locate_names(head, wanted_, format_);
    for (; !head.empty() && head.front().line < format_.header; head = head.subspan(1)) {
      if (!is_filler(head.front().text)) above_.add(head.front().line);
    }
    const bool is_given = format_.header > 0 && !head.empty();
    grid_ = detect_grid(head.subspan(is_given ? 1 : 0), format_.separator);
    if (grid_.width == 0 && !(wanted_.every_row && is_given && format_.separator)) refuse_without_numbers(head);
    grid_.separator = format_.separator.value_or(grid_.separator);
    Header header = find_header(head, grid_, format_.header, wanted_.names, table_);
    if (std::max(grid_.width, header.names.size()) > kMaxColumns) {
      fail(head.back().line, fmt::format("more than {} columns, the limit. Write one row on each line.", kMaxColumns));
    }
    make_columns(header.names);

    // Rows without numbers, or with an ID that starts with #, may stand above the first plain one.
    const auto is_row = [&](const NumberedLine& record) {
      const Cells cells = split_cells(record.text, grid_.separator);
      if (as_comment(record.text)) return is_marked_row(record.text);
      const bool is_dated = !grid_.is_numeric.front() && is_date_or_time(cells.front());
      const bool is_short = cells.size() < least_cells_ && grid_.is_numeric.front() && !is_filler(record.text);
      return (wanted_.every_row || is_dated) && table_.has_header && !is_short && !are_names(cells, 2) &&
             (!are_units(grid_.where_numeric(cells)) || std::ranges::all_of(grid_.where_numeric(cells), is_missing));
    };
    for (std::size_t i = header.first_row; i > 0 && head[i - 1].line > header.line; --i) {
      if (is_row(head[i - 1])) {
        header.first_row = i - 1;
      } else if (grid_.is_content(head[i - 1].text)) {
        break;
      }
    }
    Lines numbers_above;
    for (const auto& [line, text] : head.first(header.first_row)) {
      const Cells cells = split_cells(as_comment(text).value_or(text), grid_.separator);
      if (is_filler(text)) continue;
      headings_.insert(folded(cells));
      if (line != header.line) (table_.has_header && line > header.line ? below_ : above_).add(line);
      if (cells.size() > 1 && grid_.is_content(text) && std::ranges::all_of(cells, is_numeric)) numbers_above.add(line);
    }
    if (numbers_above.count > 2) {
      table_.warnings.push_back(table_.at(
          numbers_above.first,
          "rows of numbers above the table were skipped. If they are another table, give each a file of its own."));
    }
    if (table_.has_header) keep_unit_cells(head.first(header.first_row), header.line);
    return head.subspan(header.first_row);
  }

  /// Of the lines between the names and the rows, the first that looks like units, or else the first that is no
  /// comment.
  void keep_unit_cells(std::span<const NumberedLine> headings, std::int64_t header_line) {
    Cells units;
    for (const auto& [line, text] : headings) {
      // A row of units may start with %, which also marks a comment.
      const std::optional<std::string_view> comment =
          text.starts_with(std::string{'%', grid_.separator}) && grid_.separator != ' ' ? std::nullopt
                                                                                        : as_comment(text);
      const Cells cells = split_cells(comment.value_or(text), grid_.separator);
      const bool fits = cells.size() >= least_cells_ && used_width(cells) <= row_.size();
      if (line <= header_line || is_filler(text) || !fits || are_units(units)) continue;
      if (are_units(cells) || (units.empty() && !comment)) units = cells;
    }
    for (std::size_t i = 0; i < used_width(units); ++i) table_.columns[i].unit_cell = clean_name(units[i]);
  }

  void make_columns(const std::vector<std::string>& names) {
    table_.has_header = !names.empty();
    table_.columns.resize(std::max(grid_.width, names.size()));
    least_cells_ = grid_.width;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      table_.columns[i].name = i < names.size() ? names[i] : "";
      if (!table_.columns[i].name.empty()) least_cells_ = std::max(least_cells_, i + 1);
      if (!table_.columns[i].name.empty()) names_.insert(fold(names[i]));
    }
    row_.resize(table_.columns.size());
    grid_.is_numeric.resize(row_.size());
    const bool needs_text =
        !table_.has_header || std::cmp_less_equal(std::ranges::count(grid_.is_numeric, true), wanted_.most_numeric);
    for (std::size_t i = 0; i < row_.size(); ++i) {
      const auto has_name = [&](const std::string& name) { return fold(name) == fold(table_.columns[i].name); };
      if (std::ranges::any_of(wanted_.text_names, has_name)) grid_.is_numeric[i] = false;
      if (!grid_.is_numeric[i] && (needs_text || std::ranges::any_of(wanted_.names, has_name))) kept_.push_back(i);
    }
  }

  /// Growing by doubling alone would copy every column and touch twice the memory.
  void reserve(std::size_t rows, std::size_t slack) {
    check_memory(table_.file, rows, row_.size(), table_.rows());
    for (Column& column : table_.columns) column.values.reserve(rows + rows / slack + 1);
  }

  [[noreturn]] void refuse_without_numbers(std::span<const NumberedLine> head) const {
    const auto has_text = [](const NumberedLine& record) { return !is_filler(record.text); };
    const auto first = std::ranges::find_if(head, has_text);
    std::string cause = "no row has a number in it. Check that this is the table, or set data.separator";
    if (format_.separator) cause = "no row has a number in it when split at data.separator. Check that key";
    if (std::ranges::count_if(head, has_text) == 1) cause = "there are no rows of numbers under the header";
    if (first == head.end()) {
      cause = format_.header > 1 ? "nothing is on or after the line that data.header names" : "the file is empty";
    } else if (first->text.starts_with('{') || first->text.starts_with("[{")) {
      cause = "this is JSON, not a table. Save the data as CSV; a config's name must end in .json";
    }
    throw InputError(fmt::format("{}: {}.", table_.file, cause));
  }

  /// A full row whose first column is text and starts with #, unlike "# a remark" or a date that is commented out.
  [[nodiscard]] bool is_marked_row(std::string_view text) const {
    const Cells cells = split_cells(text, grid_.separator);
    return !grid_.is_numeric.front() && text.starts_with('#') && !text.starts_with("# ") &&
           cells.size() >= least_cells_ && used_width(cells) <= row_.size() &&
           !is_date_or_time(cells.front().substr(1)) && std::ranges::none_of(grid_.where_numeric(cells), is_word);
  }

  /// Whether it has at least so many words where rows have numbers, all different, and nothing else there.
  [[nodiscard]] bool are_names(const Cells& cells, std::size_t least) const {
    const Cells words = grid_.where_numeric(cells);
    return words.size() >= least && std::ranges::all_of(words, is_word) &&
           std::set(words.begin(), words.end()).size() == words.size();
  }

  /// One word alone may be a remark in place of a reading, unless a gap comes before it or it is a column's name.
  [[nodiscard]] bool is_other_header(std::int64_t line, const Cells& cells, bool is_comment) const {
    if (!are_names(cells, 1) || table_.stretches.empty()) return false;
    const auto is_name = [&](std::string_view cell) { return names_.contains(fold(cell)); };
    const bool has_name = std::ranges::any_of(cells, is_name);
    if (is_comment) return cells.size() == least_cells_ && std::ranges::all_of(cells, is_name);
    const bool follows_gap = line > last_line_ + 1 && least_cells_ > 1 && 2 * table_.stretches.size() < table_.rows();
    return has_name || are_names(cells, 2) || follows_gap;
  }

  void take(std::int64_t line, std::string_view text) {
    const char decimal = marks_->common() == grid_.separator ? '\0' : marks_->common();
    if (held_.empty() && kept_.empty() && parse_plain_row(text, grid_.separator, decimal, row_)) {
      start_row(line);
      for (std::size_t i = 0; i < row_.size(); ++i) table_.columns[i].values.push_back(row_[i]);
      return;
    }
    const std::optional<std::string_view> comment = grid_.has_comments ? as_comment(text) : std::nullopt;
    if (comment && !is_marked_row(text)) {
      cells_ = split_cells(*comment, grid_.separator);
      if (is_other_header(line, cells_, true) && !headings_.contains(folded(cells_))) other_header_ = line;
      return comments_.add(line);
    }
    if (comment) marked_.add(line);
    cells_ = split_cells(text, grid_.separator, std::move(cells_));
    if (is_filler(text)) {
      const bool is_rule =
          used_width(cells_) > 0 && (table_.stretches.empty() || least_cells_ == 1 || grid_.separator == ' ');
      if (!wanted_.every_row || is_rule || cells_.size() < least_cells_) return blank_.add(line);
      // In a file of one column a blank line is a row, but not at the end.
      if (trim(text).empty() && least_cells_ == 1) return held_.push_back({line, ""});
    }
    const std::size_t number = std::ranges::find(grid_.is_numeric, true) - grid_.is_numeric.begin();
    if (number >= cells_.size() || !resembles_number(cells_[number])) {
      if (used_width(cells_) > 0 && headings_.contains(folded(cells_))) return repeats_.add(line);
      if (other_header_ == 0 && is_other_header(line, cells_, false)) other_header_ = line;
    }
    if (allows_footer_ && may_be_footer()) {
      allows_footer_ = held_.size() < kMostFooterLines && !table_.stretches.empty();
      if (allows_footer_) return held_.push_back({line, std::string(text)});
    }
    // Lines that looked like a footer are rows after all when a row follows them, and so are any more of their kind.
    for (const NumberedLine& record : std::exchange(held_, {})) {
      allows_footer_ = allows_footer_ && record.text.empty();
      if (other_header_ == 0) add_row(record.line, split_cells(record.text, grid_.separator));
    }
    add_row(line, cells_);
  }

  /// Whether the first column has had this word before, or is an input of new rows that may have it.
  [[nodiscard]] bool is_category(std::string_view word) const {
    const Column& front = table_.columns.front();
    const auto has_it = [&](const NumberedLine& held) {
      return split_cells(held.text, grid_.separator).front() == word;
    };
    if (wanted_.every_row && std::ranges::count(wanted_.text_names, front.name) > 0)
      return !is_date_or_time(front.first_text);
    return std::ranges::any_of(held_, has_it) || front.cells.find(fmt::format("{0}{1}{0}", '\0', word)) != kNotFound;
  }

  /// A remark, or a spreadsheet's total.
  [[nodiscard]] bool may_be_footer() const {
    std::string_view first = cells_.front();
    if (first.empty() || is_digit(first.front()) || std::string_view("-+.$").find(first.front()) != kNotFound)
      return false;
    if (first.ends_with(':')) first.remove_suffix(1);
    if (is_among(fold(first), "total totals sum mean average")) return !is_category(first);
    // These are likelier to name a sample, unless they follow one or two such lines.
    if (!held_.empty() && is_among(fold(first), "sd std stdev stddev sem se")) return true;
    if (held_.size() > 1 && is_among(fold(first), "median min max count n")) return true;
    if (wanted_.every_row && cells_.size() >= least_cells_ && (!grid_.is_numeric.front() || !is_word(first)))
      return false;
    const bool is_ragged = grid_.separator == ' ' && grid_.is_numeric.front() && cells_.size() != least_cells_;
    return (is_ragged || (used_width(cells_) == 1 && least_cells_ > 1)) && !is_numeric(first) && !is_missing(first);
  }

  void start_row(std::int64_t line, bool is_ragged = false) {
    if (other_header_ > 0 && (line > other_header_ || is_ragged)) {
      fail(other_header_,
           "this line has names where the rows have numbers, so a second table seems to start here. Give each table a "
           "file of its own, or remove the line.");
    }
    const std::size_t row = table_.rows();
    if (row == table_.columns.front().values.capacity()) reserve(row, 1);
    if (row == 0 || line != last_line_ + 1) table_.stretches.push_back({row, line});
    last_line_ = line;
  }

  void add_row(std::int64_t line, const Cells& cells) {
    const bool is_short = cells.size() < least_cells_;
    const std::size_t used = used_width(cells);
    start_row(line, is_short || used > row_.size());
    if (is_short || used > row_.size()) {
      fail(line, fmt::format("a ragged row: it has {} where the {} {}. {}{}.",
                             count_of(is_short ? cells.size() : used, "cell"),
                             table_.has_header ? "header has" : "other rows have", least_cells_,
                             is_short ? "Complete the row or remove it"
                                      : "Remove the extra cells, or quote the one that holds a separator",
                             table_.rows() == 0 ? ", or set data.header to the header's line (0 for none)" : ""));
    }
    if (used == 0) table_.empty_rows.push_back(table_.rows());
    for (std::size_t i = 0; i < row_.size(); ++i) {
      const std::string_view cell = i < used ? cells[i] : "";
      table_.columns[i].add(cell, marks_->parse(i, line, cell), used == 0);
    }
    for (const std::size_t i : kept_)
      table_.columns[i].cells.append(unescaped(i < used ? cells[i] : "")).push_back('\0');
  }

  void finish_columns() {
    std::vector<Column>& columns = table_.columns;
    std::erase_if(columns,
                  [](const Column& column) { return column.name.empty() && column.missing == column.values.size(); });
    if (columns.empty() || table_.rows() == 0)
      throw InputError(table_.file + ": there are no rows of numbers under the header.");
    Column& front = columns.front();
    if (table_.has_header && (front.name.empty() || front.name == "Unnamed: 0" || front.name == "#")) {
      front.is_index = !has_fractions(front.values);
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!columns[i].name.empty()) continue;
      std::string name = fmt::format("x{}", i + 1);
      while (names_.contains(name)) name += '_';
      columns[i].name = name;
    }
  }

  void write_notes() {
    const char separator = grid_.separator;
    table_.note(lines_.is_gzip(), "gzip");
    table_.note(lines_.encoding() != "UTF-8", lines_.encoding());
    table_.note(separator != ',' && separator != kOneColumn,
                "separated by " + (separator == '\t'  ? "tabs"
                                   : separator == ' ' ? "spaces"
                                                      : quote({&separator, 1})));
    marks_->finish();
    table_.note(!table_.has_header, "no header");
    const auto skipped = [&](const Lines& lines, std::string_view noun, std::string_view where = "") {
      table_.note(lines.count > 0, fmt::format("skipped {}{} ({}line {})", count_of(lines.count, noun), where,
                                               lines.count > 1 ? "from " : "", lines.first));
    };
    skipped(above_, "line", " above the table");
    skipped(below_, "line", " under the header");
    skipped(comments_, "comment");
    skipped(repeats_, "repeated header");
    skipped(footer_, "line", " below the table");
    if (blank_.first < last_line_) skipped(blank_, "blank line");
    if (!lines_.is_sound()) {
      table_.warnings.push_back(fmt::format("{}: some bytes are no {}, and were read as \uFFFD. Check data.encoding.",
                                            table_.file, lines_.encoding()));
    }
    if (wanted_.every_row && footer_.count > 0) {
      table_.warnings.push_back(
          table_.at(footer_.first, "from here on are totals or remarks, which get no prediction."));
    }
    if (marked_.count == 0) return;
    table_.warnings.push_back(
        table_.at(marked_.first, fmt::format("this line starts with #, but is a full row and was read as one ({} in "
                                             "all). A comment has a space after the #.",
                                             marked_.count)));
  }

  LineReader lines_;
  FileFormat format_;
  const Wanted& wanted_;
  Table table_;
  Grid grid_;
  std::optional<DecimalMarks> marks_;
  std::size_t least_cells_ = 0;     ///< A row may leave out unnamed columns at its end.
  std::vector<std::size_t> kept_;   ///< The columns whose text is.
  std::set<std::string> names_;     ///< Folded, as are
  std::set<std::string> headings_;  ///< the lines above the rows, which come again where files were joined.
  std::string joined_;
  Cells cells_;
  std::vector<double> row_;
  std::vector<NumberedLine> held_;  ///< The last lines, while they may be a footer.
  bool allows_footer_ = true;
  std::int64_t record_line_ = 0;
  std::int64_t last_line_ = 0;
  std::int64_t other_header_ = 0;  ///< The line of one, which is a fault only if rows follow it.
  Lines above_, below_, blank_, comments_, repeats_, footer_, marked_;
};

}  // namespace

Table read_table(const std::filesystem::path& path, const FileFormat& format, const Wanted& wanted) {
  return TableReader(path, format, wanted).read();
}

}  // namespace gpsr
