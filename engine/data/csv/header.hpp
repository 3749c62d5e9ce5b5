// Tells a table's column names from the titles, units and rows around them.
#pragma once

#include "engine/data/csv/layout.hpp"
#include "engine/data/csv/table.hpp"

namespace gpsr {

struct Header {
  std::vector<std::string> names;  ///< None without a header. An unnamed column's is empty.
  std::int64_t line = 0;
  std::size_t first_row = 0;  ///< The place in `head` where the rows with numbers begin.
};

/// Whether most of those that are filled are units.
bool are_units(const Cells& cells);

/// New rows may have no number at all. Their header is the first line with the most of the wanted names, split as the
/// next line is. If there is one, this sets the format's header and separator.
void locate_names(std::span<const NumberedLine> head, const Wanted& wanted, FileFormat& format);

/// If `line` is above 0, `head` must start with that line; if 0, there are no names. A line that has one of the
/// `expected` names is preferred. `table` takes the warnings. Throws InputError if the names do not fit the rows.
Header find_header(std::span<const NumberedLine> head, const Grid& grid, std::optional<int> line,
                   std::span<const std::string> expected, Table& table);

}  // namespace gpsr
