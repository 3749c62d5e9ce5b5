// The settings of one search, with every "auto" decided.
#pragma once

#include <algorithm>

#include "engine/config/config.hpp"
#include "engine/data/search_data.hpp"
#include "engine/data/statistics.hpp"
#include "engine/knowledge/knowledge.hpp"
#include "engine/search/composition_steps.hpp"
#include "engine/search/shape_steps.hpp"
#include "engine/search/state.hpp"
#include "operators/breeder.hpp"

namespace gpsr {

/// Which of the processes that share a search. Each has a range of the config's islands.
struct Rank {
  int index = 0;
  int count = 1;
};

// These two are what their views are to point to.

struct Composition {
  std::vector<Node> nodes;
  std::vector<double> literals;
  CompositionView view{};
};

struct ShapePoints {
  std::vector<double> points;
  std::vector<std::int8_t> trends;
  ShapeView view{};
};

/// The first islands are the main ones: they evolve on all of the search's rows, up to the full size, and take in trees
/// of the front. The exploring islands after them try short trees on a few rows.
struct SearchPlan {
  Config config;  ///< Resolved.
  SearchData data;
  SolverOptions solver;  ///< For the population.
  BreederSettings breeder;
  int main_islands = 0;
  Rank rank;
  std::vector<Tree> starting_trees;  ///< They open generation 0. Their literals and shared constants stay so.
  Knowledge knowledge;
  PartSettings parts;
  std::optional<Composition> composition;  ///< If trees must be written out for the solver.
  std::optional<ShapePoints> shape;

  /// The most nodes that a tree has.
  [[nodiscard]] int tree_size() const { return parts.layout.most_nodes(config.limits.size); }
  /// Of the trees in a saved state, or from another rank.
  [[nodiscard]] MemberLimits member_limits(int count, bool may_be_empty) const {
    const auto inputs = static_cast<int>(data.inputs.size());
    MemberLimits limits{count, tree_size(), config.limits.size, inputs, may_be_empty, has_plain_constants(), parts};
    for (const Op op : ops_of(config.definitions)) {
      if (config.functions[static_cast<int>(op)] > 0) limits.defined.add(op);
    }
    return limits;
  }

  /// Of this rank.
  [[nodiscard]] int trees() const { return breeder.trees; }
  [[nodiscard]] bool explores() const { return main_islands < breeder.islands().count; }
  [[nodiscard]] bool has_plain_constants() const {
    return std::ranges::all_of(starting_trees, &Tree::has_plain_constants);
  }
  /// The loss that rounding alone would leave on these rows.
  [[nodiscard]] double loss_floor(const Samples& rows) const {
    const double mean_square =
        RowMean(rows.rows(), rows.weights)([&](std::size_t i) { return rows.target[i] * rows.target[i]; });
    return mean_square * (solver.precision == Precision::kFloat32 ? 1e-13 : 1e-28);
  }
};

}  // namespace gpsr
