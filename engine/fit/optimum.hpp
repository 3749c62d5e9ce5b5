// The least-squares optimum of a formula's parameters.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/data/samples.hpp"
#include "engine/fit/linear_parts.hpp"
#include "engine/fit/polish.hpp"
#include "engine/fit/starts.hpp"

namespace gpsr {

/// Its results are none where the formula is invalid at every start. They do not depend on the number of cores.
class OptimumSearch {
 public:
  /// Every constant of `expression` must be a parameter. It and `samples` must outlive this.
  OptimumSearch(const Expression& expression, const Samples& samples, FitGoal goal, int threads);

  /// Where `start` leads. If it leaves parameters open, the best of many draws for those.
  std::optional<Optimum> from(const Start& start);
  /// The best of many starts. Of optima that tie it takes the one most like `hint`, or else with small, positive
  /// values.
  std::optional<Optimum> anywhere(const Start& hint);

 private:
  std::vector<ScoredFormula> explore(const Start& fixed);
  std::optional<Optimum> settle(std::vector<ScoredFormula> formulas, const Start& hint);
  void prefer_likeness(ScoredFormula& formula, const Start& hint);
  void take_slowest_aliases(ScoredFormula& formula, const Start& hint);
  void fit(FormulaFitter& fitter, std::span<ScoredFormula> formulas, FitOptions options) const;
  void scan_thresholds(FormulaFitter& fitter, ScoredFormula& formula, bool stays_near) const;
  void tune_waves(std::span<ScoredFormula> formulas, const Start& fixed, const Expression& background);

  const Samples& samples_;
  FitGoal goal_;
  std::vector<LinearPart> waves_;  ///< The angles whose frequencies can be set.
  std::unique_ptr<Device> device_;
  Samples few_rows_;
  Samples many_rows_;
  FormulaFitter coarse_;
  FormulaFitter fine_;
  StartDrawer drawer_;
};

}  // namespace gpsr
