// Works out from a file's first lines how its table is split into cells.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/data/csv/cells.hpp"

namespace gpsr {

inline constexpr char kOneColumn = '\0';  ///< As a separator: no line holds it.

/// A line, or several where a quoted cell holds line ends.
struct NumberedLine {
  std::int64_t line = 0;
  std::string text;
};

/// The shape of the rows of numbers.
struct Grid {
  char separator = ',';
  std::size_t width = 0;         ///< Of most rows, without empty cells at their ends. Zero if no line has a number.
  std::vector<bool> is_numeric;  ///< For each of those columns, by majority.
  bool has_comments = true;      ///< False where every row starts with a comment's mark.

  [[nodiscard]] bool is_content(std::string_view line) const {
    return !is_filler(line) && !(has_comments && as_comment(line));
  }

  /// Those of the cells that stand in numeric columns.
  [[nodiscard]] Cells where_numeric(const Cells& cells) const;
};

/// The separator under which the most lines are rows of one width with numbers in them.
Grid detect_grid(std::span<const NumberedLine> head, std::optional<char> separator);

}  // namespace gpsr
