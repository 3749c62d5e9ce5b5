#include "engine/data/csv/decimals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/data/csv/numbers.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {

void DecimalMarks::Votes::add(std::int64_t line, std::string_view cell) {
  if (!has_mark(cell)) return;
  const bool by_point = !std::isnan(parse_number(cell, '.'));
  const bool by_comma = !std::isnan(parse_number(cell, ','));
  if (by_point != by_comma) only[by_point ? 0 : 1].add(line, cell);
  if (by_point && by_comma) either[cell.find('.') != kNotFound ? 0 : 1].add(line, cell);
}

DecimalMarks::DecimalMarks(Table& table, std::optional<char> given, std::span<const NumberedLine> rows,
                           const Grid& grid)
    : table_(table),
      separator_(grid.separator),
      decimal_(given.value_or(0)),
      own_(table.columns.size()),
      trusts_thousands_(given),
      thousands_(own_.size()) {
  if (given) return;
  const auto count_votes = [&](const auto& votes_of) {
    for (const auto& [line, text] : rows) {
      const Cells cells = grid.is_content(text) ? split_cells(text, separator_) : Cells();
      for (std::size_t i = 0; i < std::min(cells.size(), grid.width); ++i) {
        if (grid.is_numeric[i] && own_[i] == 0) votes_of(i).add(line, cells[i]);
      }
    }
  };
  std::vector<Votes> columns(own_.size());
  count_votes([&](std::size_t i) -> Votes& { return columns[i]; });
  for (std::size_t i = 0; i < own_.size(); ++i) {
    const auto& [only, either] = columns[i];
    for (const int mark : {0, 1}) {
      if (only[mark].count > 0 && only[1 - mark].count + either[1 - mark].count == 0) own_[i] = ".,"[mark];
    }
  }
  differ_ = std::ranges::count(own_, '.') > 0 && std::ranges::count(own_, ',') > 0;
  if (!differ_) std::ranges::fill(own_, 0);
  Votes others;
  count_votes([&](std::size_t) -> Votes& { return others; });
  settle(others);
}

void DecimalMarks::settle(const Votes& votes) {
  const auto& [only, either] = votes;
  if (only[0].count + either[0].count + only[1].count + either[1].count == 0) return;
  const int own = only[1].count > only[0].count || only[0].count + either[0].count == 0 ? 1 : 0;
  const auto doubt = [&](int mark) {
    return table_.at(either[mark].first.line,
                     fmt::format("in {} the {} may be a decimal mark or may mark thousands. ",
                                 quote(either[mark].first.text), mark == 1 ? "comma" : "point"));
  };
  const char* const way_out = R"(Set data.decimal to "," or ".", whichever is the decimal mark.)";
  // Reading a mark as thousands takes firm evidence: one stray "1,5" must not multiply a file's "1.234"s by 1000.
  const std::size_t proofs = only[own].count;
  if (either[1 - own].count > 0 && (proofs <= 4 * only[1 - own].count || 4 * proofs < either[1 - own].count)) {
    throw InputError(doubt(1 - own) + way_out);
  }
  if (proofs == 0 && own == 1) throw InputError(doubt(own) + way_out);
  if (proofs == 0 && separator_ == ';') {
    table_.warnings.push_back(doubt(own) + R"(It was read as a decimal mark; otherwise set data.decimal to ",".)");
  }
  decimal_ = ".,"[own];
}

double DecimalMarks::parse(std::size_t column, std::int64_t line, std::string_view cell) {
  if (decimal_ == 0 && own_[column] == 0) {
    Votes votes;
    votes.add(line, cell);
    settle(votes);
  }
  unsigned met = 0;
  const double value = parse_number(cell, own_[column] != 0 ? own_[column] : decimal_ != 0 ? decimal_ : '.', &met);
  spellings_ |= met;
  if ((met & kThousands) != 0 && !trusts_thousands_ && has_mark(cell)) {
    trusts_thousands_ = std::isnan(parse_number(cell, '.')) || std::isnan(parse_number(cell, ','));
    thousands_[column].add(line, cell);
  }
  return value;
}

void DecimalMarks::finish() {
  // A number typed with the wrong decimal mark passes for thousands: "2.125" in a column of "1,5" and "3,25".
  for (std::size_t i = 0; i < thousands_.size() && !trusts_thousands_; ++i) {
    const auto& [count, first] = thousands_[i];
    if (count == 0 || !table_.columns[i].is_numeric()) continue;
    const std::vector<double>& values = table_.columns[i].values;
    const std::size_t large = std::ranges::count_if(values, [](double value) { return std::abs(value) >= 1000; });
    const std::size_t small = std::ranges::count_if(values, [](double value) { return std::abs(value) < 100; });
    // A large number without a mark shows that this column does not mark its thousands.
    if (large > count || (has_fractions(values) && small + count == values.size() && 2 * count < values.size())) {
      throw InputError(table_.at(
          first.line, quote(first.text) +
                          " has a thousands mark, or the wrong decimal mark; the rest of its column suggests the "
                          "latter. Correct it, or set data.decimal to read it as thousands."));
    }
  }
  table_.note(common() == ',', "decimal commas");
  table_.note(differ_, "decimal commas in some columns and points in others");
  table_.note((spellings_ & kThousands) != 0, "thousands marks");
  table_.note((spellings_ & kPercent) != 0, "5% read as 0.05");
  table_.note((spellings_ & kBrackets) != 0, "(5) read as -5");
}

}  // namespace gpsr
