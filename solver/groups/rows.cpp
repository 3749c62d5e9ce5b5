#include "solver/groups/rows.hpp"

#include <algorithm>
#include <numeric>

namespace gpsr {
namespace {

struct Strips {
  std::vector<int> order;  ///< The rows, by group.
  std::vector<int> rows;
  std::vector<int> groups;
  std::vector<int> of_groups;
  std::vector<int> ids;
};

/// The cut depends on the rows alone, so the order of every sum does too.
Strips strips_of(std::span<const int> groups) {
  constexpr int kLeastRows = 8;
  constexpr int kEnoughStrips = 64;
  const auto rows = static_cast<int>(groups.size());
  const int length = kLeastRows * std::max(rows / (kLeastRows * kEnoughStrips), 1);
  Strips strips{.order = std::vector<int>(rows)};
  std::iota(strips.order.begin(), strips.order.end(), 0);
  std::ranges::stable_sort(strips.order, {}, [&](int row) { return groups[row]; });
  for (int i = 0; i < rows; ++i) {
    const int id = groups[strips.order[i]];
    const bool opens_group = i == 0 || id != strips.ids.back();
    if (opens_group) {
      strips.ids.push_back(id);
      strips.of_groups.push_back(static_cast<int>(strips.rows.size()));
    }
    if (!opens_group && i - strips.rows.back() < length) continue;
    strips.rows.push_back(i);
    strips.groups.push_back(static_cast<int>(strips.ids.size()) - 1);
  }
  strips.of_groups.push_back(static_cast<int>(strips.rows.size()));
  strips.rows.push_back(rows);
  return strips;
}

}  // namespace

GroupedDataset::Size GroupedDataset::size_of(std::span<const int> groups) {
  const Strips strips = strips_of(groups);
  return {static_cast<int>(strips.groups.size()), static_cast<int>(strips.ids.size())};
}

GroupedDataset::GroupedDataset(Device& device, const HostColumns& columns, std::span<const int> groups) {
  const Strips strips = strips_of(groups);
  const std::size_t rows = groups.size();
  std::vector<double> values;
  values.reserve(rows * (2 + columns.inputs.size()));
  for (const int row : strips.order) values.push_back(columns.weights.empty() ? 1 : columns.weights[row]);
  for (const int row : strips.order) values.push_back(columns.targets[0][row]);
  for (const std::span<const double> column : columns.inputs) {
    for (const int row : strips.order) values.push_back(column[row]);
  }
  double weight = 0;
  double squares = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    weight += values[row];
    squares += values[row] * values[rows + row] * values[rows + row];
  }
  std::vector<int> layout = strips.rows;
  layout.insert(layout.end(), strips.groups.begin(), strips.groups.end());
  layout.insert(layout.end(), strips.of_groups.begin(), strips.of_groups.end());

  ids_ = strips.ids;
  values_ = Buffer<double>(device, values);
  layout_ = Buffer<int>(device, layout);
  view_ = {.weights = values_.data(),
           .target = values_.data() + rows,
           .inputs = values_.data() + 2 * rows,
           .strip_rows = layout_.data(),
           .strip_groups = layout_.data() + strips.rows.size(),
           .group_strips = layout_.data() + strips.rows.size() + strips.groups.size(),
           .rows = static_cast<int>(rows),
           .strips = static_cast<int>(strips.groups.size()),
           .groups = static_cast<int>(ids_.size()),
           .weight = weight,
           .mean_square = squares / weight};
}

}  // namespace gpsr
