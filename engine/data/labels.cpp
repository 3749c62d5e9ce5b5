#include "engine/data/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/data/text_columns.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"
#include "kernels/function_info.hpp"

namespace gpsr {
namespace {

/// What two spellings of one name share. It also gives their order.
using LabelKey = std::pair<double, std::string>;

LabelKey key_of_label(std::string_view cell) {
  const std::optional<double> number = number_in_name(cell);
  return number ? LabelKey(*number, "") : LabelKey(kInfinity, fold(cell));
}

/// In order, each as it is first spelled. It stops at one past `most`.
std::vector<std::string> labels_of(const Column& column, std::size_t most) {
  std::map<LabelKey, std::string> spellings;
  for_cells(column, [&](std::size_t, std::string_view cell) {
    if (is_category(cell) && spellings.size() <= most) spellings.try_emplace(key_of_label(cell), cell);
  });
  std::vector<std::string> labels;
  labels.reserve(spellings.size());
  for (const auto& [key, spelling] : spellings) labels.push_back(spelling);
  return labels;
}

/// `other(row, cell)` is called for a name that is not among them.
void number_by(const Table& table, Column& column, std::vector<std::string> labels, const auto& other) {
  std::map<LabelKey, double> places;
  for (const std::string& label : labels) places.emplace(key_of_label(label), places.size());
  std::size_t row = 0;
  set_values(table, column, CellKind::kCategory, std::move(labels), [&](std::string_view cell) {
    const auto found = is_category(cell) ? places.find(key_of_label(cell)) : places.end();
    if (found == places.end() && is_category(cell)) other(row, cell);
    ++row;
    return found == places.end() ? kNaN : found->second;
  });
}

void number_by(const Table& table, Column& column, std::vector<std::string> labels) {
  number_by(table, column, std::move(labels), [](std::size_t, std::string_view) {});
}

void warn_of_spellings(Table& table, const Column& column, const std::vector<std::string>& labels) {
  std::map<LabelKey, std::string_view> spellings;
  for (const std::string& label : labels) spellings.emplace(key_of_label(label), label);
  std::vector<std::string> merged;
  for_cells(column, [&](std::size_t, std::string_view cell) {
    if (!merged.empty() || !is_category(cell)) return;
    if (const std::string_view first = spellings.at(key_of_label(cell)); first != cell)
      merged = {std::string(first), std::string(cell)};
  });
  if (merged.empty()) return;
  table.warnings.push_back(fmt::format("{}: in column {}, {} are one group. If they differ, rename one.", table.file,
                                       quote(column.name), quote_all(merged, "and")));
}

}  // namespace

void convert_to_groups(Table& table, Column& column) {
  std::vector<std::string> labels = labels_of(column, kMaxGroups);
  if (labels.size() > kMaxGroups) {
    throw InputError(fmt::format("{}: data.group is {}, which has more than the limit of {} groups.", table.file,
                                 quote(column.name), kMaxGroups));
  }
  warn_of_spellings(table, column, labels);
  number_by(table, column, std::move(labels));
}

void convert_to_classes(Table& table, Column& column) {
  constexpr std::size_t kMostShown = 5;
  std::vector<std::string> labels = labels_of(column, kMostShown);
  if (labels.size() != 2) {
    throw InputError(fmt::format(R"({}: the "loss" "logistic" needs a target with two values, and {} has {}{}.)",
                                 table.file, quote(column.name),
                                 labels.empty()       ? "none"
                                 : labels.size() == 1 ? "only "
                                                      : "more, such as ",
                                 quote_all(labels, "and")));
  }
  const auto is_positive = [](std::string_view label) {
    return key_of_label(label).first == 1 || is_among(fold(label), "true yes");
  };
  if (is_positive(labels[0]) && !is_positive(labels[1])) std::swap(labels[0], labels[1]);
  number_by(table, column, std::move(labels));
}

void convert_to_known_groups(const Table& table, Column& column, std::span<const std::string> names, bool refuses) {
  if (!refuses) return number_by(table, column, {names.begin(), names.end()});
  const std::string name = column.name;
  number_by(table, column, {names.begin(), names.end()}, [&](std::size_t row, std::string_view cell) {
    throw InputError(table.at(
        table.line_of(row),
        fmt::format(
            "column {} holds the group {}, which the run has not seen, so its constants are unknown. It knows {}.",
            quote(name), quote(cell), quote_all(names, "and", 8))));
  });
}

Groups groups_of(const Table& table, const Column& column, const std::vector<bool>& kept) {
  std::vector<int> places(column.references.size(), -1);
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (kept[row]) places[static_cast<std::size_t>(column.values[row])] = 0;
  }
  Groups groups{.column = column.name};
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i] < 0) continue;
    places[i] = static_cast<int>(groups.names.size());
    groups.names.push_back(column.references[i]);
  }
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (kept[row]) groups.of_row.push_back(places[static_cast<std::size_t>(column.values[row])]);
  }
  if (groups.names.size() > 1 && groups.names.size() == groups.of_row.size()) {
    throw InputError(
        fmt::format("{}: data.group is {}, but no two rows have the same value in it. A group needs several.",
                    table.file, quote(column.name)));
  }
  return groups;
}

void check_counts(const Table& table, const Column& column, const std::vector<bool>& kept) {
  for (std::size_t row = 0; row < kept.size(); ++row) {
    const double value = column.values[row];
    if (!kept[row] || (value >= 0 && value == std::floor(value))) continue;
    throw InputError(table.at(
        table.line_of(row), fmt::format(R"(column {} holds {}, and the "loss" "poisson" needs counts: whole numbers, )"
                                        "none of them negative.",
                                        quote(column.name), value)));
  }
}

}  // namespace gpsr
