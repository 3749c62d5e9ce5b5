#include "engine/search/evaluator.hpp"

#include <algorithm>

#include "engine/search/composition_steps.hpp"
#include "engine/search/shape_steps.hpp"

namespace gpsr {
namespace {

/// Of the trees that the solver gets.
BatchBounds solved_bounds(const SearchPlan& plan, int trees) {
  const BatchBounds own = Population::bounds_of(trees, plan.tree_size(), plan.has_plain_constants());
  if (!plan.composition) return own;
  const int numbers = own.numbers + std::max(static_cast<int>(plan.composition->literals.size()), 1);
  return {kMaxNodes, numbers, false, static_cast<std::size_t>(trees) * numbers};
}

}  // namespace

Evaluator::Evaluator(Device& device, const SearchPlan& plan, std::span<const Samples> rows, int trees)
    : device_(device), plan_(plan) {
  for (const Samples& own : rows) {
    if (own.groups.is_set()) {
      grouped_.emplace_back(device, own.columns(), own.groups.of_row);
    } else {
      datasets_.emplace_back(device, own.columns());
    }
  }
  if (!grouped_.empty()) group_solver_.emplace(device, grouped_);
  if (plan.composition) {
    bodies_ = Buffer<Node>(device, plan.composition->nodes);
    literals_ = Buffer<double>(device, plan.composition->literals);
    ranges_ = Buffer<TreeRange>(device, trees);
    nodes_ = Buffer<Node>(device, static_cast<std::size_t>(trees) * kMaxNodes);
    numbers_ = Buffer<double>(device, solved_bounds(plan, trees).all_numbers);
  }
  if (plan.shape) {
    points_ = Buffer<double>(device, plan.shape->points);
    trends_ = Buffer<std::int8_t>(device, plan.shape->trends);
  }
}

Footprint Evaluator::footprint(const Device& device, const SearchPlan& plan, std::span<const Samples> rows, int trees) {
  const BatchBounds bounds = solved_bounds(plan, trees);
  Footprint total;
  GroupedDataset::Size most;
  for (const Samples& own : rows) {
    total.bytes += own.bytes_on_device();
    const GroupedDataset::Size size = GroupedDataset::size_of(own.groups.of_row);
    most = {std::max(most.strips, size.strips), std::max(most.groups, size.groups)};
  }
  if (most.groups > 0) total = total + GroupSolver::footprint(device, most, trees, bounds.numbers);
  if (plan.composition) {
    total.bytes += trees * (sizeof(TreeRange) + sizeof(Node) * kMaxNodes) + sizeof(double) * bounds.all_numbers;
    total = total + load_step<WriteOut>(device) + load_step<TakeBack>(device);
  }
  return plan.shape ? total + load_step<CheckShape>(device) : total;
}

Footprint Evaluator::solver_footprint(const Device& device, const SearchPlan& plan, Action action, int trees,
                                      int chosen, const Samples& rows, const SolverOptions& options) {
  if (rows.groups.is_set()) return {};
  return Solver::footprint(device, action, {trees, chosen, solved_bounds(plan, trees), std::ssize(rows.target)},
                           options);
}

BatchView Evaluator::write_out(Action action, const BatchView& trees, Subset subset) {
  const BatchView written{ranges_.data(), nodes_.data(), numbers_.data(), trees.trees,
                          solved_bounds(plan_, trees.trees)};
  CompositionView composition = plan_.composition->view;
  composition.nodes = bodies_.data();
  composition.literals = literals_.data();
  for_each(device_, trees.trees, WriteOut{composition, trees, subset, action, written});
  return written;
}

void Evaluator::check_shape(Action action, const BatchView& trees, const PopulationView& population, Subset subset) {
  ShapeView shape = plan_.shape->view;
  shape.points = points_.data();
  shape.trends = trends_.data();
  for_each(device_, trees.trees, CheckShape{shape, trees, subset, action, population.scaling, population.fits});
}

void Evaluator::run(Solver& solver, Action action, const PopulationView& population, Subset subset,
                    const std::uint8_t* dataset_of, const SolverOptions& options) {
  const BatchView trees = plan_.composition ? write_out(action, population.trees, subset) : population.trees;
  const Solver::Work work{trees, datasets_, population.fits, population.scaling, subset, dataset_of};
  group_solver_ ? group_solver_->run(action, work, options) : solver.run(action, work, options);
  if (plan_.shape) check_shape(action, trees, population, subset);
  if (plan_.composition) for_each(device_, trees.trees, TakeBack{trees, subset, action, population});
}

}  // namespace gpsr
