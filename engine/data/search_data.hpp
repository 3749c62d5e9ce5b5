// All that a search takes from the data, worked out once.
#pragma once

#include "engine/data/objective.hpp"
#include "engine/data/scaling.hpp"
#include "operators/sample_values.hpp"

namespace gpsr {

struct SearchDataOptions {
  // The most rows of each part of the search.
  std::size_t archive_rows;
  std::size_t main_rows;
  std::size_t exploring_rows;  ///< Zero if there are no such islands.
  bool checks_domain;          ///< A main island's tree must also have a value on points around the data.
  /// On the exploring islands a row with a large target weighs less. Where the target spans decades, a few such rows
  /// would hide the shape of the law.
  bool levels_weights;
  bool is_reduced = false;    ///< The target is the user's over a monomial, whose square is in the weights.
  bool keeps_inputs = false;  ///< Unscaled, as a template needs them.
  bool keeps_target = false;  ///< The same, as a likelihood needs too.
};

/// Its rows are scaled, and have the objective's weights.
struct SearchData {
  Objective objective;  ///< On all rows, before the scaling.
  ColumnScaling scaling;
  SearchDataOptions options;
  std::vector<std::size_t> rare_rows;  ///< Of the whole table, those that the sample has more than its share of.
  Samples sample;                      ///< Before `factors`.
  /// Empty, or for each row of the sample a factor of its weight that suits the noise. Zero leaves it out.
  std::vector<double> factors;
  Samples archive_rows;
  double variance = 0;               ///< Of their target.
  std::vector<Samples> island_rows;  ///< The main islands', and then those of any exploring ones.
  std::size_t search_rows = 0;       ///< The main islands' rows, less any domain-check points at their end.
  std::vector<SampleValues> inputs;

  [[nodiscard]] Loss scaled_loss() const { return objective.loss.scaled(scaling.target_factor); }
  [[nodiscard]] double in_user_units(double loss) const {
    const double root = std::sqrt(objective.factor) / scaling.target_factor;  // Its square may leave float64.
    return loss * root * root;
  }
};

SearchData prepare_search_data(const Samples& samples, Objective objective, const SearchDataOptions& options);

/// Takes the archive's and the islands' rows from the sample again, with these factors.
void reweigh(SearchData& data, std::vector<double> factors);

/// Draws the sample again from the same table, for these rare rows and with no factors. The scaling stays.
void resample(SearchData& data, const Samples& samples, std::vector<std::size_t> rare_rows);

}  // namespace gpsr
