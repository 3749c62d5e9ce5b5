// Rows that belong to groups, in device memory.
#pragma once

#include <span>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/dataset.hpp"

namespace gpsr {

/// What a kernel sees. The rows are sorted by group, and each group is cut into *strips*, which threads share out.
struct GroupedView {
  const double* weights;
  const double* target;
  const double* inputs;
  const int* strip_rows;    ///< Where each strip starts, and then the end.
  const int* strip_groups;  ///< The group of each.
  const int* group_strips;  ///< Where each group's strips start, and then the end.
  int rows;
  int strips;
  int groups;
  double weight;       ///< Of all rows.
  double mean_square;  ///< Of the target.
};

class GroupedDataset {
 public:
  /// `groups` has each row's, counted from 0. A group without rows is left out. Weights are taken at their word.
  GroupedDataset(Device& device, const HostColumns& columns, std::span<const int> groups);

  /// The most strips and groups that these rows will have.
  struct Size {
    int strips = 0;
    int groups = 0;
  };
  static Size size_of(std::span<const int> groups);

  [[nodiscard]] const GroupedView& view() const { return view_; }
  /// For each of its groups, the caller's number.
  [[nodiscard]] std::span<const int> ids() const { return ids_; }

 private:
  std::vector<int> ids_;
  Buffer<double> values_;
  Buffer<int> layout_;
  GroupedView view_{};
};

}  // namespace gpsr
