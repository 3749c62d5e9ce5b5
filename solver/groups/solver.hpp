// Fits trees to rows in groups, and finds which constants are each group's own. solver/groups/fit.hpp has the method.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "solver/groups/rows.hpp"
#include "solver/solver.hpp"

namespace gpsr {

/// One tree on the host, with a value of each constant for each of a dataset's groups.
struct GroupedTree {
  Tree tree;                   ///< Its constants are a typical group's.
  std::uint64_t own = 0;       ///< A bit for each constant that is each group's own.
  std::vector<double> values;  ///< For each group, all constants. If it is empty, every group starts from the tree's.
  double loss = kInfinity;     ///< The weighted mean.
  double priced_loss = kInfinity;  ///< What a tree without own constants would need, to have as much evidence.
  FitStatus status = FitStatus::kFailed;
};

/// Of the options it uses the loss, the iterations and the tolerance. It always works in float64.
class GroupSolver {
 public:
  /// `work.datasets` is not read.
  GroupSolver(Device& device, std::span<const GroupedDataset> datasets) : device_(device), datasets_(datasets) {}

  /// As Solver::run. The groups' own values are not kept, so kScore still fits the scale and the offset.
  void run(Action action, const Solver::Work& work, const SolverOptions& options);

  /// On the first dataset, and it waits. The constants in `may_choose` become each group's own where that pays.
  void fit(GroupedTree& fitted, std::uint64_t may_choose, const SolverOptions& options);

  /// For so many trees of so many numbers. It loads the kernel.
  static Footprint footprint(const Device& device, GroupedDataset::Size size, int trees, int numbers);

 private:
  void launch(Action action, const Solver::Work& work, const SolverOptions& options, struct GroupDetail* detail);

  Device& device_;
  std::span<const GroupedDataset> datasets_;
  Buffer<double> scratch_;
};

}  // namespace gpsr
