#include "engine/data/csv/numbers.hpp"

#include <fast_float/fast_float.h>

#include <cmath>
#include <string>

#include "engine/data/csv/cells.hpp"
#include "engine/support/strings.hpp"
#include "kernels/function_info.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kLongestNumber = 400;  // 1e308 written out in full, and more.

bool is_digits(std::string_view text) { return std::ranges::all_of(text, is_digit); }

/// Reads a finite number at the start of `text`, and returns its length, or 0.
std::size_t read_plain(std::string_view text, char decimal, double& value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const char* end = fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options).ptr;
  return end != text.data() && std::isfinite(value) && end[-1] != ',' ? end - text.data() : 0;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trim(text.substr(prefix.size()));
  return true;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text = trim(text.substr(0, text.size() - suffix.size()));
  return true;
}

/// With ASCII for the characters that stand in for it in typeset numbers.
std::string to_ascii(std::string_view cell) {
  if (std::ranges::all_of(cell, [](signed char c) { return c > 0; })) return std::string(cell);
  constexpr std::u32string_view kTypeset = U"\u2212\u2010\u2011\u2012\u2013\u00A0\u2007\u2009\u202F\u3000€£¥₹×·’";
  constexpr std::string_view kAscii = "-----     $$$$xx'";
  std::string ascii;
  for (char32_t code : code_points(cell)) {
    if (code >= 0xFF01 && code <= 0xFF5E) code -= 0xFEE0;  // The full-width forms.
    const std::size_t place = kTypeset.find(code);
    ascii += code < 0x80 ? static_cast<char>(code) : place != kNotFound ? kAscii[place] : '?';
  }
  return ascii;
}

/// Appends the digits of a whole part. One kind of mark may group them in threes, or as India does (12,34,567).
bool append_whole(std::string_view whole, std::string& plain, unsigned& spellings) {
  const std::size_t first = whole.find_first_not_of("0123456789");
  if (first == kNotFound) {
    plain += whole;
    return true;
  }
  const char mark = whole[first];
  if (first == 0 || first > 3 || whole[0] == '0' || std::string_view(".,' ").find(mark) == kNotFound) return false;
  plain += whole.substr(0, first);
  for (std::size_t at = first; at != kNotFound;) {
    const std::size_t next = whole.find(mark, at + 1);
    const std::string_view group = whole.substr(at + 1, next == kNotFound ? kNotFound : next - at - 1);
    const bool is_indian = group.size() == 2 && mark == ',' && first < 3 && next != kNotFound;
    if (!is_digits(group) || (group.size() != 3 && !is_indian)) return false;
    plain += group;
    at = next;
  }
  spellings |= kThousands;
  return true;
}

/// Removes the power of ten from the end of `text`, and returns it. What cannot be one stays, and fails later.
int take_exponent(std::string_view& text, char decimal) {
  const std::size_t last = text.find_last_not_of("0123456789");
  if (last == kNotFound || last + 1 == text.size() || text.size() - last > 6) return 0;
  int exponent = std::stoi(std::string(text.substr(last + 1)));
  std::string_view rest = text.substr(0, last + 1);
  const bool has_sign = rest.back() == '-' || rest.back() == '+';
  if (rest.back() == '-') exponent = -exponent;
  if (has_sign) rest.remove_suffix(1);

  const bool has_point = rest.find(decimal) != kNotFound;
  bool found = take_suffix(rest, "e") || take_suffix(rest, "E") || take_suffix(rest, "*^");
  // Without a sign or a point, 3D7 is likelier a label than a number.
  if (!found && (has_sign || has_point)) found = take_suffix(rest, "d") || take_suffix(rest, "D");
  if (!found && take_suffix(rest, "10^")) {
    if (!take_suffix(rest, "x") && !take_suffix(rest, "*")) return 0;
    found = true;
  }
  // Fortran drops the letter to make room for a third digit.
  if (!found) found = has_sign && has_point && text.size() - last == 4 && std::abs(exponent) >= 100;
  if (!found) return 0;
  text = rest;
  return exponent;
}

/// The same number in plain notation with a point, or nothing.
std::string respell(std::string_view cell, char decimal, unsigned& spellings) {
  const std::string ascii = to_ascii(cell);
  std::string_view text = trim(ascii);
  const auto take_currency = [&] { return take_prefix(text, "$") || take_suffix(text, "$"); };
  take_currency();
  bool negative = text.ends_with(')') && take_prefix(text, "(") && take_suffix(text, ")");
  if (negative) {
    spellings |= kBrackets;
  } else if (!take_prefix(text, "+")) {
    negative = take_prefix(text, "-") || take_suffix(text, "-");
  }
  take_currency();
  const bool is_percent = take_suffix(text, "%");
  if (is_percent) spellings |= kPercent;
  const int exponent = take_exponent(text, decimal) - (is_percent ? 2 : 0);

  const std::size_t point = text.find(decimal);
  const std::string_view fraction = point == kNotFound ? "" : text.substr(point + 1);
  std::string plain = negative ? "-" : "";
  if (!is_digits(fraction) || (fraction.empty() && point != kNotFound && decimal == ',')) return "";
  if (!append_whole(text.substr(0, point), plain, spellings)) return "";
  plain.append(".").append(fraction);
  return exponent == 0 ? plain : plain.append("e").append(std::to_string(exponent));
}

}  // namespace

double parse_number(std::string_view cell, char decimal, unsigned* spellings) {
  double value = 0;
  if (cell.empty() || cell.size() > kLongestNumber || (cell.front() >= 'A' && cell.front() <= 'z')) return kNaN;
  if (cell.size() > 1 && cell[0] == '+' && is_digit(cell[1])) cell.remove_prefix(1);
  if (read_plain(cell, decimal, value) == cell.size()) return value;
  unsigned met = 0;
  const std::string plain = respell(cell, decimal, met);
  if (read_plain(plain, '.', value) == 0) return kNaN;
  if (spellings != nullptr) *spellings |= met;
  return value;
}

bool parse_plain_row(std::string_view row, char separator, char decimal, std::span<double> values) {
  for (double& value : values) {
    if (&value != values.data() && !row.starts_with(separator)) return false;
    row.remove_prefix(&value != values.data() ? 1 : 0);
    while (row.starts_with(' ')) row.remove_prefix(1);
    const std::size_t size = read_plain(row, decimal, value);
    if (size == 0) return false;
    row.remove_prefix(size);
  }
  return trim(row).empty();
}

bool is_numeric(std::string_view cell) {
  return !std::isnan(parse_number(cell, '.')) || !std::isnan(parse_number(cell, ','));
}

}  // namespace gpsr
