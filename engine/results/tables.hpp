// The results as people read them.
#pragma once

#include <string>
#include <vector>

#include "engine/fit/fit.hpp"
#include "engine/results/review.hpp"

namespace gpsr {

/// The variables in the results' formulas whose symbols are not their columns' names.
std::vector<Variable> renamed_variables(const Results& results);

/// A row of headings, then each model's complexity and scores. The first column is its weight, if `has_weights`.
std::vector<std::vector<std::string>> figures_of(std::span<const ReviewedRow> rows, bool has_weights = false);

/// A constant's value, to the digits that its standard error supports, and that error or why there is none.
std::pair<std::string, std::string> value_and_error(const Parameter& constant);

/// The room on a terminal. By default there is no limit.
struct Screen {
  std::size_t columns = SIZE_MAX;
  std::size_t lines = SIZE_MAX;
};

/// The front with its pick marked, the alternatives, the user's formulas, the noise, the pick's constants, and the pick
/// in full. To fit a screen it cuts long formulas, and leaves out rows of the front that add least.
std::string front_table(const Results& results, Screen screen = {});

/// For `gpsr fit`.
std::string fit_table(const FormulaFit& fit, const Results& results);

}  // namespace gpsr
