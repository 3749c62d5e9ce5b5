// What a line of a table is made of.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpsr {

inline constexpr std::size_t kNotFound = std::string_view::npos;
inline constexpr std::size_t kMaxColumns = 100'000;

using Cells = std::vector<std::string_view>;

/// Trimmed and without their outer quotes. A space as the separator stands for any run of spaces and tabs. It stops one
/// past the limit on columns. `cells` lends its memory.
Cells split_cells(std::string_view line, char separator, Cells cells = {});

/// How many cells there are up to the last that is not empty.
std::size_t used_width(const Cells& cells);

/// Whether a cell in quotes runs on into the next line. `inside` says that one ran on into this.
bool ends_in_quotes(std::string_view line, bool inside);

/// The text after the mark, if the line is a comment. A row that starts with `#N/A` is none.
std::optional<std::string_view> as_comment(std::string_view line);

/// A line of nothing but spaces and separators, a rule such as `---|---`, or a Markdown fence.
bool is_filler(std::string_view line);

/// With one quote for each two.
std::string unescaped(std::string_view cell);

/// A header's cell as a name on one line.
std::string clean_name(std::string_view cell);

/// Empty, or a program's way to say that there is no finite value: `NA`, `nan`, `inf`, `#DIV/0!`, `****` and so on.
bool is_missing(std::string_view cell);

/// Such as `2.0 N`, `<0.1` or `ca. 2.5`, and unlike a name or a remark.
bool resembles_number(std::string_view cell);

/// Neither of those.
inline bool is_word(std::string_view cell) { return !is_missing(cell) && !resembles_number(cell); }

}  // namespace gpsr
