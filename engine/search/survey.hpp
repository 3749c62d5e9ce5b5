// The host's one look at the data: the rows that the search will see, and what it should know of them.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/config/config.hpp"
#include "engine/data/units.hpp"
#include "operators/grammar.hpp"

namespace gpsr {

/// Rows in the search's units, with the weights of its loss.
struct RowSet {
  Samples samples;
  double mean_square = 0;  ///< Of the target, weighted.
  double variance = 0;

  [[nodiscard]] HostColumns columns() const;
  [[nodiscard]] std::size_t bytes_on_device() const;
};

struct Survey {
  Units units;
  RowSet rows;  ///< The archive's.
  /// The main islands', and then those of any exploring ones. Beside those, the first end in a fence: weightless rows
  /// around the data, on which a tree must have a value.
  std::vector<RowSet> island_rows;
  std::size_t search_rows = 0;  ///< The real rows among the main islands'.
  std::vector<Probe> inputs;
  double huber_delta = 0;   ///< In the search's units.
  double to_user_loss = 1;  ///< The root of the factor from the search's loss to the user's.
  double user_huber_delta = 0;
};

/// How many rows each part of the search may see.
struct RowLimits {
  std::size_t archive;
  std::size_t main;
  std::size_t exploring;  ///< Zero if there are no such islands.
};

/// A sample holds each column's extremes, so that a tree that is valid on it is nearly always valid on the rest.
Survey survey_samples(const Samples& samples, const Config& config, RowLimits limits);

}  // namespace gpsr
