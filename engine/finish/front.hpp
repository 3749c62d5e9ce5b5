#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/fit/model.hpp"
#include "engine/fit/noise.hpp"
#include "engine/formula/numbers.hpp"

namespace gpsr {

/// What the finish starts from: `scale * tree + offset`, on the search's scaled columns.
struct Candidate {
  Tree tree;
  double scale = 1;
  double offset = 0;
};

/// A finished formula, in the user's units.
struct FrontRow {
  Model model;
  std::string text;                  ///< Valid in Python and SymPy, with digits enough to give `mse` again.
  int readable_digits = kAllDigits;  ///< As few as show its fit, for tables.
  int complexity = 0;
  double mse = 0;                ///< Weighted, in float64, on the training rows that were fitted.
  double loss = 0;               ///< What the config minimizes. It is `mse` for squares under even noise.
  std::optional<double> r2;      ///< None where the target does not vary.
  std::optional<double> weight;  ///< Its posterior probability among the pick and the alternatives, if it is one.
};

struct Front {
  std::vector<FrontRow> rows;          ///< Never empty. Complexity rises and `loss` falls, both strictly.
  std::size_t best = 0;                ///< The pick.
  std::vector<FrontRow> alternatives;  ///< To the pick, by falling weight.
  std::vector<FrontRow> given;         ///< The user's own formulas.
  Noise noise;
};

/// The rows that no other matches with no more complexity. The last is its pick.
inline Front strict_front(std::vector<FrontRow> rows) {
  std::ranges::stable_sort(rows, {}, [](const FrontRow& row) { return std::pair(row.complexity, row.loss); });
  Front front;
  for (FrontRow& row : rows) {
    if (!front.rows.empty() && !(row.loss < front.rows.back().loss)) continue;
    front.best = front.rows.size();
    front.rows.push_back(std::move(row));
  }
  return front;
}

}  // namespace gpsr
