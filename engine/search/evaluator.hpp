// Scores and fits a population on its rows, under all that the user knows.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/search/plan.hpp"
#include "operators/population.hpp"
#include "solver/groups/solver.hpp"
#include "solver/solver.hpp"

namespace gpsr {

/// In a plain search it is the solver alone. A template or definitions add a launch before it and one after, and shape
/// constraints one after. Groups have a solver of their own.
class Evaluator {
 public:
  /// For populations of so many trees. `plan` must outlive it.
  Evaluator(Device& device, const SearchPlan& plan, std::span<const Samples> rows, int trees);

  /// Without the scratch of the plain solver. It loads the kernels.
  static Footprint footprint(const Device& device, const SearchPlan& plan, std::span<const Samples> rows, int trees);

  /// That scratch, for a call on `chosen` of the trees.
  static Footprint solver_footprint(const Device& device, const SearchPlan& plan, Action action, int trees, int chosen,
                                    const Samples& rows, const SolverOptions& options);

  /// It only queues work. `dataset_of` is as in Solver::Work.
  void run(Solver& solver, Action action, const PopulationView& population, Subset subset,
           const std::uint8_t* dataset_of, const SolverOptions& options);

  /// Empty with groups.
  [[nodiscard]] std::span<const Dataset> datasets() const { return datasets_; }

 private:
  [[nodiscard]] BatchView write_out(Action action, const BatchView& trees, Subset subset);
  void check_shape(Action action, const BatchView& trees, const PopulationView& population, Subset subset);

  Device& device_;
  const SearchPlan& plan_;
  std::vector<Dataset> datasets_;
  std::vector<GroupedDataset> grouped_;
  std::optional<GroupSolver> group_solver_;
  // The plan's composition, and the trees as it writes them out.
  Buffer<Node> bodies_;
  Buffer<double> literals_;
  Buffer<TreeRange> ranges_;
  Buffer<Node> nodes_;
  Buffer<double> numbers_;
  // The plan's shape.
  Buffer<double> points_;
  Buffer<std::int8_t> trends_;
};

}  // namespace gpsr
