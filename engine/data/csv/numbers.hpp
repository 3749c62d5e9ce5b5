// Numbers as people and programs spell them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace gpsr {

/// The spellings that a reader should be told about, as bits.
enum Spelling : std::uint8_t { kThousands = 1, kPercent = 2, kBrackets = 4 };

/// The finite number that `cell` spells with that decimal mark, or NaN. Beyond plain notation it reads thousands
/// marks, Fortran's exponents, `×10^`, typographic and trailing signs, accountants' brackets, currency signs, percent
/// and full-width digits. It adds to `spellings` those that it met.
double parse_number(std::string_view cell, char decimal, unsigned* spellings = nullptr);

/// The quick way through the usual row: exactly as many plain numbers as `values` holds. False for any other row.
/// A `decimal` of 0 allows no mark, and `decimal` must not be the separator.
bool parse_plain_row(std::string_view row, char separator, char decimal, std::span<double> values);

/// Whether it holds a point or a comma.
inline bool has_mark(std::string_view cell) {
  return std::ranges::any_of(cell, [](char c) { return c == '.' || c == ','; });
}

/// With either decimal mark.
bool is_numeric(std::string_view cell);

}  // namespace gpsr
