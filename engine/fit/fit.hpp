// Fits the named constants of a user's own formula. docs/fit.md describes the method.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/fit/model.hpp"
#include "engine/fit/noise.hpp"
#include "engine/fit/polish.hpp"
#include "engine/fit/starts.hpp"
#include "engine/formula/parse.hpp"

namespace gpsr {

struct FormulaFit {
  enum class Status : std::uint8_t { kConverged, kNotIdentifiable, kNotConverged };

  Model model;     ///< Its constants are in the order of their first appearance, and have no errors yet.
  double rss = 0;  ///< With the rows' own weights, whatever the loss.
  std::size_t freedom = 0;
  Status status = Status::kConverged;
  std::vector<std::string> warnings;
};

/// `start` has an entry for each parameter. Throws InputError if the formula is past the solver's limits, or is
/// invalid on some row at every start.
FormulaFit fit_formula(const ParametricFormula& formula, const FittedRows& rows, const Start& start,
                       const Bounds& bounds, int threads);

}  // namespace gpsr
