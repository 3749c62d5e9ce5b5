#pragma once

#include "engine/data/csv/layout.hpp"
#include "engine/data/csv/table.hpp"

namespace gpsr {

/// Reads a table's numbers with its decimal mark, or with each column's own where the columns prove that they differ.
/// Throws InputError where a mark may as well mark thousands.
class DecimalMarks {
 public:
  /// Settles the marks from the first rows, unless one is given. `table` takes the notes and warnings.
  DecimalMarks(Table& table, std::optional<char> given, std::span<const NumberedLine> rows, const Grid& grid);

  /// What all columns use. Zero if they differ, or while no number has had a mark.
  [[nodiscard]] char common() const { return differ_ ? '\0' : decimal_; }

  double parse(std::size_t column, std::int64_t line, std::string_view cell);

  /// For the whole table.
  void finish();

 private:
  /// The cells of some kind, and the first of them.
  struct Witnesses {
    std::size_t count = 0;
    NumberedLine first;

    void add(std::int64_t line, std::string_view cell) {
      if (count++ == 0) first = {line, std::string(cell)};
    }
  };

  /// For the point and for the comma, the cells that are numbers only by that mark, and those with two readings.
  struct Votes {
    Witnesses only[2], either[2];

    void add(std::int64_t line, std::string_view cell);
  };

  void settle(const Votes& votes);

  Table& table_;
  char separator_;
  char decimal_;
  std::vector<char> own_;  ///< Zero for a column that follows `decimal_`.
  bool differ_ = false;
  unsigned spellings_ = 0;
  bool trusts_thousands_;             ///< The mark was given, or some cell such as "1.234,5" has no other reading.
  std::vector<Witnesses> thousands_;  ///< In each column, until then.
};

}  // namespace gpsr
