#include "engine/data/csv/numbers.hpp"

#include <fast_float/fast_float.h>

#include <array>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <cmath>
#include <optional>

#include "engine/data/csv/cells.hpp"
#include "engine/support/strings.hpp"
#include "kernels/function_info.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kLongestNumber = 400;  // 1e308 written out in full, and more.

/// Reads a finite number at the start of `text`, and returns its length, or 0.
std::size_t read_plain(std::string_view text, char decimal, double& value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const char* end = fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options).ptr;
  return end != text.data() && std::isfinite(value) && end[-1] != ',' ? end - text.data() : 0;
}

bool take_prefix(std::string_view& text, char prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trim(text.substr(1));
  return true;
}

bool take_suffix(std::string_view& text, char suffix) {
  if (!text.ends_with(suffix)) return false;
  text = trim(text.substr(0, text.size() - 1));
  return true;
}

using Buffer = std::array<char, kLongestNumber + 16>;

/// With ASCII for the characters that stand in for it in typeset numbers.
std::string_view to_ascii(std::string_view cell, Buffer& buffer) {
  constexpr std::u32string_view kTypeset = U"€\u2212\u00A0£¥₹×·’\u2010\u2011\u2012\u2013\u2007\u2009\u202F\u3000";
  constexpr std::string_view kAscii = "$- $$$xx'----    ";
  char* end = buffer.data();
  for (const char* at = cell.begin(); at != cell.end();) {
    char32_t code = boost::locale::utf::utf_traits<char>::decode(at, cell.end());
    if (code >= 0xFF01 && code <= 0xFF5E) code -= 0xFEE0;  // The full-width forms.
    const std::size_t place = code < 0x80 ? kNotFound : kTypeset.find(code);
    *end++ = code < 0x80 ? static_cast<char>(code) : place != kNotFound ? kAscii[place] : '?';
  }
  return trim({buffer.data(), end});
}

/// Of what follows a number's digits, such as "D+04" or "x 10^3". None if that is anything else.
std::optional<int> exponent_of(std::string_view text, bool has_point) {
  const bool is_product = take_prefix(text, 'x') || take_prefix(text, '*');
  if (is_product && text.starts_with("10^")) text.remove_prefix(2);
  const bool is_marked = is_product ? take_prefix(text, '^') : take_prefix(text, 'e') || take_prefix(text, 'E');
  const bool is_double = !is_product && !is_marked && (take_prefix(text, 'd') || take_prefix(text, 'D'));
  const bool is_negative = take_prefix(text, '-');
  const bool has_sign = is_negative || take_prefix(text, '+');
  std::uint16_t size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  // Without a sign or a point, 3D7 is likelier a label. Fortran drops the letter to make room for a third digit.
  const bool is_fortran = is_double ? has_sign || has_point : has_sign && has_point && text.size() == 3 && size >= 100;
  return is_marked || (is_fortran && !is_product) ? std::optional(is_negative ? -size : size) : std::nullopt;
}

/// The same number in plain notation, in the buffer. Empty if it is none.
std::string_view respell(std::string_view text, char decimal, unsigned& spellings, Buffer& buffer) {
  const auto take_currency = [&] { return take_prefix(text, '$') || take_suffix(text, '$'); };
  char* end = buffer.data();
  take_currency();
  if (text.ends_with(')') && take_prefix(text, '(') && take_suffix(text, ')')) spellings |= kBrackets;
  if (spellings != 0 || (!take_prefix(text, '+') && (take_prefix(text, '-') || take_suffix(text, '-')))) *end++ = '-';
  take_currency();
  if (take_suffix(text, '%')) spellings |= kPercent;

  const auto copy_digits = [&] {
    const char* const first = end;
    for (; !text.empty() && is_digit(text.front()); text.remove_prefix(1)) *end++ = text.front();
    return end - first;
  };
  // One kind of mark may group the digits in threes, or as India does (12,34,567).
  const bool may_group = !text.starts_with('0');
  const auto leading = copy_digits();
  const char mark = text.empty() ? decimal : text.front();
  const bool is_mark = mark != decimal && (mark == '.' || mark == ',' || mark == '\'' || mark == ' ');
  while (is_mark && text.size() > 1 && text[0] == mark && is_digit(text[1])) {
    text.remove_prefix(1);
    const auto group = copy_digits();
    const bool is_indian = group == 2 && mark == ',' && leading < 3 && text.starts_with(mark);
    if (!may_group || leading == 0 || leading > 3 || (group != 3 && !is_indian)) return {};
    spellings |= kThousands;
  }
  const bool has_point = text.starts_with(decimal);
  if (has_point) text.remove_prefix(1);
  *end++ = '.';
  if (has_point && copy_digits() == 0 && decimal == ',') return {};

  const std::optional<int> exponent = text.empty() ? 0 : exponent_of(trim(text), has_point);
  if (!exponent) return {};
  *end++ = 'e';
  return {buffer.data(), std::to_chars(end, buffer.end(), *exponent - ((spellings & kPercent) != 0 ? 2 : 0)).ptr};
}

}  // namespace

[[gnu::flatten]] double parse_number(std::string_view cell, char decimal, unsigned* spellings) {
  double value = 0;
  if (cell.empty() || cell.size() > kLongestNumber || (cell.front() >= 'A' && cell.front() <= 'z')) return kNaN;
  if (cell.front() != '$' && is_digit(cell.back()) && read_plain(cell, decimal, value) == cell.size()) return value;
  unsigned met = 0;
  Buffer ascii;
  Buffer plain;
  if (read_plain(respell(to_ascii(cell, ascii), decimal, met, plain), '.', value) == 0) return kNaN;
  if (spellings != nullptr) *spellings |= met;
  return value;
}

[[gnu::flatten]] bool parse_plain_row(std::string_view row, char separator, char decimal, std::span<double> values) {
  while (row.ends_with(' ')) row.remove_suffix(1);
  if (row.empty() || !is_digit(row.back())) return false;
  for (double& value : values) {
    if (&value != values.data() && !row.starts_with(separator)) return false;
    row.remove_prefix(&value != values.data() ? 1 : 0);
    while (row.starts_with(' ')) row.remove_prefix(1);
    if (row.size() > 1 && row[0] == '+' && is_digit(row[1])) row.remove_prefix(1);
    const std::size_t size = read_plain(row, decimal, value);
    if (size == 0) return false;
    row.remove_prefix(size);
  }
  return row.empty();
}

bool is_numeric(std::string_view cell) {
  return !std::isnan(parse_number(cell, '.')) || !std::isnan(parse_number(cell, ','));
}

}  // namespace gpsr
