#include "engine/data/units/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "engine/data/units/parse.hpp"
#include "engine/formula/numbers.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// Whether `head(inside)` is a function's value, such as log(m) or x(t).
bool is_call_in_name(const Table& table, std::string_view head, std::string_view inside) {
  if (head.ends_with(' ')) return false;
  return is_among(fold(head), "log ln lg log2 log10 exp sqrt sin cos tan") || inside == "t" ||
         std::ranges::count(table.columns, inside, &Column::name) > 0;
}

/// The K of "T (K)", "T [K]" or "T / K". Empty if there is none.
std::string_view unit_in_name(const Table& table, std::string_view name) {
  std::size_t open = 0;  // The last outer bracket.
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (depth == 0 && name.substr(i).starts_with(" / ")) return trim(name.substr(i + 3));
    if (name[i] == ')' || name[i] == ']') --depth;
    if (name[i] != '(' && name[i] != '[') continue;
    if (depth++ == 0) open = i;
  }
  if (open == 0 || depth != 0 || (name.back() != ')' && name.back() != ']')) return {};
  const std::string_view inside = trim(name.substr(open + 1, name.size() - open - 2));
  return name[open] == '(' && is_call_in_name(table, name.substr(0, open), inside) ? "" : inside;
}

/// An East Asian keyboard types the full-width ones.
std::string with_plain_brackets(std::string text) {
  for (const auto& [wide, plain] : {std::pair{"（", "("}, {"）", ")"}, {"［", "["}, {"］", "]"}})
    boost::replace_all(text, wide, plain);
  return text;
}

std::string unit_in_header(const Table& table, const Column& column) {
  std::string in_name(unit_in_name(table, with_plain_brackets(column.name)));
  if (!in_name.empty()) return in_name;
  std::string cell = with_plain_brackets(column.unit_cell);
  if (is_among(cell, "NA N/A n/a")) return {};
  const bool is_bracketed = cell.find_first_of("([") == 0 && cell.find_first_of(")]") == cell.size() - 1;
  if (is_bracketed) return std::string(trim(cell.substr(1, cell.size() - 2)));
  return cell;
}

/// The unit of the numbers that the reader makes of text.
Unit unit_of_kind(CellKind kind) {
  return parse_unit(kind == CellKind::kDate ? "d" : kind == CellKind::kTime ? "s" : "1");
}

class ColumnUnits {
 public:
  ColumnUnits(const Table& table, LoadedSamples& loaded)
      : table_(table), loaded_(loaded), is_in_header_(loaded.config.units.is_in_header) {
    for (const auto& [name, text] : loaded.config.units.of_columns) {
      const Column& column = table.columns[table.find(name, "data.units")];
      if (!given_.emplace(column.name, parse_unit(text, noun_of(column))).second)
        fail(fmt::format("data.units names the column {} twice. Keep one.", quote(column.name)));
    }
    const auto has_unit = [&](const Column& column) { return !unit_in_header(table, column).empty(); };
    if (is_in_header_ && std::ranges::none_of(table.columns, has_unit)) {
      fail(
          R"x(data.units is "header", but the header has no unit. Name columns like "T (K)", put a row of units under )x"
          R"(the names, or give data.units as {"T": "K"}.)");
    }
  }

  void assign() {
    Samples& samples = loaded_.samples;
    for (const Variable& variable : samples.variables) {
      const Column& column = column_named(variable.column);
      samples.units.push_back(variable.kind == CellKind::kNumber ? of_numbers(column) : of_text(column, variable));
    }
    samples.units.push_back(of_target(column_named(samples.target_name)));
    if (lacking_.empty()) return;
    if (!is_in_header_) {
      fail(fmt::format(R"(data.units has no unit for {}. Add it, and give "1" for a pure number.)",
                       quote_all(lacking_, "or")));
    }
    loaded_.summary += fmt::format("; no unit for {}, so taken as {}", quote_all(lacking_, "or"),
                                   lacking_.size() > 1 ? "pure numbers" : "a pure number");
  }

 private:
  [[noreturn]] void fail(std::string_view message) const {
    throw InputError(fmt::format("{}: {}", table_.file, message));
  }

  static std::string noun_of(const Column& column) { return "the unit of column " + quote(column.name); }

  [[nodiscard]] const Column& column_named(const std::string& name) const {
    return table_.columns[table_.find(name, "data.units")];
  }

  [[nodiscard]] std::optional<Unit> stated(const Column& column) const {
    if (const auto given = given_.find(column.name); given != given_.end()) return given->second;
    const std::string text = is_in_header_ ? unit_in_header(table_, column) : "";
    if (text.empty()) return std::nullopt;
    try {
      return parse_unit(text, noun_of(column));
    } catch (const InputError& error) {
      fail(fmt::format("{}\nCorrect the header, or give each column's unit in data.units.", error.what()));
    }
  }

  Unit of_numbers(const Column& column) {
    const std::optional<Unit> unit = stated(column);
    if (!unit) lacking_.push_back(column.name);
    // The reader has already made 0.25 of "25%".
    if (!unit || (column.has_percent_signs && unit->dimension == Dimension{})) return {};
    if (is_among(unit->text, "C F") &&
        (column.name.starts_with('T') || fold(column.name).find("temp") != std::string::npos)) {
      loaded_.warnings.push_back(fmt::format("{}: the unit of {} was read as the {}. For a temperature, write °{}.",
                                             table_.file, quote(column.name), unit->text == "C" ? "coulomb" : "farad",
                                             unit->text));
    }
    return *unit;
  }

  /// What a header has in brackets here is no unit, as in "Date (UTC)".
  [[nodiscard]] Unit of_text(const Column& column, const Variable& variable) const {
    Unit unit = unit_of_kind(variable.kind);
    const auto given = given_.find(column.name);
    if (given != given_.end() &&
        (given->second.dimension != unit.dimension || !is_close(given->second.scale, unit.scale, 1e-12))) {
      fail(fmt::format("the column {} is read as {}, so its unit is {}, not {}. Leave it out of data.units.",
                       quote(column.name), meaning_of(variable), quote(unit.text), quote(given->second.text)));
    }
    return unit;
  }

  Unit of_target(const Column& column) {
    const bool is_pure = loaded_.config.target_kind != TargetKind::kNumber && !given_.contains(column.name);
    return is_pure ? Unit() : of_numbers(column);
  }

  const Table& table_;
  LoadedSamples& loaded_;
  bool is_in_header_;
  std::map<std::string, Unit> given_;  ///< By the column's name as the table has it.
  std::vector<std::string> lacking_;
};

}  // namespace

void assign_units(const Table& table, LoadedSamples& loaded) {
  if (loaded.config.units.is_set()) ColumnUnits(table, loaded).assign();
}

}  // namespace gpsr
