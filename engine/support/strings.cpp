#include "engine/support/strings.hpp"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <cmath>
#include <numeric>
#include <vector>

namespace gpsr {
namespace {

constexpr std::size_t kExcerptBytes = 60;

}  // namespace

std::u32string code_points(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char32_t>(text.data(), text.data() + text.size());
}

std::string to_utf8(std::u32string_view codes) {
  return boost::locale::conv::utf_to_utf<char>(codes.data(), codes.data() + codes.size());
}

std::string fold(std::string_view text) {
  std::string folded(trim(text));
  for (char& c : folded) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return folded;
}

std::optional<double> number_in_name(std::string_view name) {
  constexpr double kLargestExact = 0x1p53;  // Longer serial numbers differ in digits that a double lacks.
  double number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  const bool is_number = error == std::errc() && end == name.data() + name.size() && std::abs(number) < kLargestExact;
  return is_number ? std::optional(number) : std::nullopt;
}

bool is_among(std::string_view word, std::string_view words) {
  if (word.empty() || word.find(' ') != std::string_view::npos) return false;
  for (std::size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

std::string excerpt(std::string_view text) {
  std::size_t size = std::min(text.size(), kExcerptBytes);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  std::string shown(text.substr(0, size));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return size < text.size() ? shown + "..." : shown;
}

std::string quote(std::string_view text) { return '"' + excerpt(text) + '"'; }

std::string quote_all(std::span<const std::string> names, std::string_view conjunction, std::size_t most) {
  const std::string last_joint = " " + std::string(conjunction) + " ";
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i) {
    if (i > 0) list += i + 1 == names.size() ? last_joint : ", ";
    list += quote(names[i]);
  }
  return names.size() > most ? list + last_joint + std::to_string(names.size() - most) + " more" : list;
}

std::string escape_markup(std::string_view text) {
  std::string markup;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      markup += "&#" + std::to_string(c) + ";";
    } else {
      markup += static_cast<unsigned char>(c) < ' ' && c != '\n' ? ' ' : c;
    }
  }
  return markup;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> old(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> names) {
  const std::string typed = fold(excerpt(word));
  std::optional<std::string> best;
  std::size_t least = (typed.size() + 1) / 3 + 1;
  for (const std::string& name : names) {
    const std::size_t distance = edit_distance(typed, fold(excerpt(name)));
    if (distance < least) {
      least = distance;
      best = name;
    }
  }
  return best;
}

}  // namespace gpsr
