// Turns a config into the settings of a search, with every "auto" decided.
#pragma once

#include <cstddef>

#include "engine/search/survey.hpp"
#include "operators/breeder.hpp"

namespace gpsr {

/// Which of the ranks that share a search. Each has a range of the config's islands.
struct Seat {
  int rank = 0;
  int ranks = 1;
};

/// The first islands are the main ones: they evolve on all of the search's rows, up to the full size, and take in trees
/// of the front. The exploring islands after them try short trees on a few rows.
struct Plan {
  Config config;  ///< Resolved.
  Survey survey;
  SolverOptions solver;  ///< For the population.
  BreederSettings breeder;
  int main_islands = 0;
  Seat seat;

  /// Of this rank.
  [[nodiscard]] int trees() const { return breeder.trees; }
  [[nodiscard]] bool explores() const { return main_islands < breeder.islands().count; }
  /// The loss that rounding alone would leave on these rows.
  [[nodiscard]] double loss_floor(const RowSet& rows) const {
    return rows.mean_square * (solver.precision == Precision::kFloat32 ? 1e-13 : 1e-28);
  }
};

/// It depends on the kind of device, and never on the number of threads. Throws InputError if a rank would have no
/// island.
Plan make_plan(Config config, const Samples& samples, bool is_gpu, Seat seat = {});

}  // namespace gpsr
