// The rows that the plots of a fit show, and their marks.
#pragma once

#include <cstdint>
#include <span>

#include "engine/report/plot.hpp"
#include "engine/results/review.hpp"

namespace gpsr {

/// Some rows, and the pick's values on them, each with its own group's constants.
struct PlottedRows {
  enum class Role : std::uint8_t { kFitted, kHeldOut, kLeftOut };

  std::string label;
  int colour = 0;
  Role role = Role::kFitted;
  Samples rows;
  std::vector<double> values;
  std::optional<int> group;  ///< If all are of this one.
};

using RowSets = std::vector<PlottedRows>;

/// The fitted rows, then any held out and any bad readings, with at most `most` of each.
RowSets sets_by_role(const Results& results, std::size_t most);

/// The same for each group, in as many plots as give each a colour of its own. If `most_plots` cannot hold them all, it
/// takes groups that are evenly spaced in their order. `most` rows are shared among them.
std::vector<RowSets> sets_by_group(const Results& results, std::size_t most_plots, std::size_t most);

/// A point for each row, with any error bar. Bad readings would flatten the rest, so they go to the edge.
void add_points(Plot& plot, const PlottedRows& set, const std::vector<double>& x, const std::vector<double>& y);

/// For a target of 0 or 1, whose single rows show nothing: a point for the mean of `y` in each bin of `x`. Its stroke
/// has the width that would hold 95% of such means if the pick's chances were right, and stays within `limits`.
void add_binned_points(Plot& plot, const PlottedRows& set, std::span<const double> x, std::span<const double> y,
                       Interval limits);

}  // namespace gpsr
