// Small helpers for matching what users type, and for the messages that answer it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpsr {

constexpr bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }

/// Without the spaces and tabs at either end.
inline std::string_view trim(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

/// The characters of UTF-8 text, without any stray bytes.
std::u32string code_points(std::string_view text);
std::string to_utf8(std::u32string_view codes);

/// Trimmed, with ASCII letters in lower case.
std::string fold(std::string_view text);

/// The number that a group's name spells, if any. Such names match by value, and others by their `fold`.
std::optional<double> number_in_name(std::string_view name);

/// Whether `word` is one of `words`, which has a space between each two.
bool is_among(std::string_view word, std::string_view words);

/// UTF-8 text cut to a length that suits a message, with a space for each control character.
std::string excerpt(std::string_view text);

/// The excerpt in double quotes.
std::string quote(std::string_view text);

/// `"a", "b" or "c"`, or with `and`. Past `most` names, the rest are counted.
std::string quote_all(std::span<const std::string> names, std::string_view conjunction, std::size_t most = 12);

/// As text for HTML or XML, also within an attribute.
std::string escape_markup(std::string_view text);

/// "1 row" or "2 rows".
std::string count_of(std::size_t count, std::string_view noun);

/// The fewest insertions, deletions, changes and swaps of neighbours that turn one into the other.
std::size_t edit_distance(std::string_view from, std::string_view to);

/// The name that `word` most likely misspells, if any is close.
std::optional<std::string> nearest(std::string_view word, std::span<const std::string> names);

}  // namespace gpsr
