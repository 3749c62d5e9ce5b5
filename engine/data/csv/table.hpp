// A table from a text file, as people and programs save one. docs/data.md lists the forms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/data/options.hpp"
#include "engine/formula/symbols.hpp"
#include "kernels/error.hpp"

namespace gpsr {

struct Column {
  std::string name;              ///< `x1`, `x2` and so on, by position, where the file gives none.
  std::vector<double> values;    ///< NaN where a cell holds no finite number.
  std::string cells;             ///< Where its text may be needed, each cell with a zero byte after it.
  bool is_index = false;         ///< An unnamed first column of row numbers or row names.
  std::size_t missing = 0;       ///< Cells that are empty or say `NA` or the like.
  std::size_t texts = 0;         ///< Other cells that are no numbers.
  std::size_t near_numbers = 0;  ///< Those of the latter that resemble one.
  std::string first_text;
  std::optional<std::size_t> first_bad_row;  ///< Of a cell of either kind. Rows that are all empty do not count.
  std::string first_bad_cell;
  std::string unit_cell;           ///< What a row of units under the names has for it.
  bool has_percent_signs = false;  ///< On its numbers, which were therefore divided by 100.

  // Once its text has been turned into `values`.
  CellKind kind = CellKind::kNumber;
  std::vector<std::string> references;  ///< Its origin, or the categories that `values` count through.

  /// Adds a row whose cell has this value.
  void add(std::string_view cell, double value, bool is_row_empty = false);

  [[nodiscard]] std::size_t numbers() const { return values.size() - missing - texts; }
  [[nodiscard]] bool is_numeric() const { return kind == CellKind::kNumber && numbers() > 0 && numbers() >= texts; }
};

bool has_fractions(std::span<const double> values);

/// It has at least one row and one column. Two columns may have one name.
struct Table {
  /// From `row` on, rows are on consecutive lines.
  struct Stretch {
    std::size_t row;
    std::int64_t line;
  };

  std::string file;
  std::vector<Column> columns;
  std::vector<Stretch> stretches;
  std::vector<std::size_t> empty_rows;  ///< In order.
  bool has_header = false;
  std::vector<std::string> notes;     ///< Phrases on how the file was read and what was skipped.
  std::vector<std::string> warnings;  ///< Sentences on what may have been misread.

  [[nodiscard]] std::size_t rows() const { return columns.front().values.size(); }
  [[nodiscard]] std::int64_t line_of(std::size_t row) const;
  /// "file:line: message".
  [[nodiscard]] std::string at(std::int64_t line, std::string_view message) const;
  void note(bool applies, std::string text);

  /// The columns of that name, or else those whose name differs only in case or outer spaces.
  [[nodiscard]] std::vector<std::size_t> matches(const std::string& name) const;
  /// The one such column. Throws InputError, which says what it was wanted as (`role`), if there is none or several.
  [[nodiscard]] std::size_t find(const std::string& name, std::string_view role) const;

  /// For each row, whether all these columns have a value in it. With Missing::kError, throws InputError at the
  /// first cell that has none, unless it is in one of `empty_rows`.
  [[nodiscard]] std::vector<bool> complete_rows(std::span<const std::size_t> wanted, Missing missing) const;
};

/// What the caller will look for.
struct Wanted {
  std::vector<std::string> names;  ///< They tell the header from the lines around it, and their text is kept.
  std::size_t most_numeric = 0;    ///< So is all text, in a table with at most so many numeric columns.
  /// For predictions, which must line up with the file: a row counts though it has no number, or nothing at all.
  bool every_row = false;
  std::vector<std::string> text_names;  ///< Those of `names` that are text, even if they look like numbers.
};

/// Throws InputError on a file that is no table, has a ragged row, or has two readings that `format` does not settle.
Table read_table(const std::filesystem::path& path, const FileFormat& format = {}, const Wanted& wanted = {});

}  // namespace gpsr
