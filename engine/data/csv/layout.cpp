#include "engine/data/csv/layout.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/data/csv/numbers.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

/// The evidence for one separator and one width.
struct WidthCount {
  std::size_t votes = 0;
  std::size_t texts = 0;     ///< Cells that are no numbers.
  std::vector<int> balance;  ///< For each column, its numbers less its texts.

  [[nodiscard]] bool beats(const WidthCount& other) const {
    return votes != other.votes ? votes > other.votes : texts < other.texts;
  }
};

/// `has_header` marks the lines that some separator has split just as it split a line of names above them. Spaces in
/// such a line are within its cells, unless they part nothing but numbers.
std::map<std::size_t, WidthCount> tally_widths(std::span<const NumberedLine> head, const Grid& grid,
                                               std::size_t least_cells, std::vector<bool>& has_header) {
  std::map<std::size_t, WidthCount> tallies;
  std::size_t header_width = 0;  // Of the last line that had no numbers.
  bool follows_words = false;
  for (std::size_t i = 0; i < head.size(); ++i) {
    if (!grid.is_content(head[i].text)) continue;
    if (grid.separator == kOneColumn && trim(head[i].text).find_first_of(", ") != kNotFound) continue;
    const Cells cells = split_cells(head[i].text, grid.separator);
    std::vector<int> kinds(used_width(cells));
    for (std::size_t k = 0; k < kinds.size(); ++k) kinds[k] = is_numeric(cells[k]) ? 1 : is_missing(cells[k]) ? 0 : -1;
    const auto numbers = std::ranges::count(kinds, 1);
    const auto texts = std::ranges::count(kinds, -1);
    if (numbers == 0) header_width = kinds.size();
    const bool follows_header = std::exchange(follows_words, numbers == 0) && header_width == kinds.size();
    if (numbers == 0 || cells.size() < least_cells || (grid.separator == ' ' && has_header[i] && texts > 0)) continue;
    if (header_width == cells.size()) has_header[i] = true;

    WidthCount& tally = tallies[kinds.size()];
    // A line with one number is as likely "Rate: 50" above the table as a row of it.
    tally.votes += (numbers > 1 ? 4 : 1) + (follows_header ? 1 : 0);
    tally.texts += texts;
    tally.balance.resize(kinds.size());
    for (std::size_t k = 0; k < kinds.size(); ++k) tally.balance[k] += kinds[k];
  }
  return tallies;
}

}  // namespace

Cells Grid::where_numeric(const Cells& cells) const {
  Cells chosen;
  for (std::size_t i = 0; i < std::min(cells.size(), width); ++i) {
    if (is_numeric[i]) chosen.push_back(cells[i]);
  }
  return chosen;
}

Grid detect_grid(std::span<const NumberedLine> head, std::optional<char> separator) {
  const std::string candidates = separator ? std::string(1, *separator) : std::string("\t;,| ") + kOneColumn;
  Grid grid;
  WidthCount best;
  for (const bool has_comments : {true, false}) {
    std::vector<bool> has_header(head.size());
    for (const char candidate : candidates) {
      // A line without the separator is no evidence for it.
      const std::size_t least_cells = separator || candidate == kOneColumn ? 1 : 2;
      for (const auto& [width, tally] : tally_widths(head, {candidate, 0, {}, has_comments}, least_cells, has_header)) {
        if (!tally.beats(best)) continue;
        best = tally;
        grid = {candidate == kOneColumn && !separator ? ',' : candidate, width, {}, has_comments};
      }
    }
    if (grid.width > 0) break;
  }
  for (const int balance : best.balance) grid.is_numeric.push_back(balance > 0);
  // Numbers in a comment are no table, unless the mark belongs to a column of labels.
  return grid.has_comments || (grid.separator != ' ' && !grid.is_numeric.front()) ? grid : Grid{};
}

}  // namespace gpsr
