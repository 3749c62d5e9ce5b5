#pragma once

#include <span>
#include <vector>

#include "engine/finish/context.hpp"

namespace gpsr {

/// Every form of the candidates that may earn a place on the front, fitted to the context's sample.
class Pool {
 public:
  /// It starts with the constant model. `context` must outlive it.
  Pool(const FinishContext& context, Deadline deadline);

  /// Returns each candidate, simplified and polished.
  std::vector<ScoredFormula> add(std::span<const Candidate> candidates);

  /// Adds formulas in the raw columns, fitted and not simplified.
  void add(std::vector<ScoredFormula> formulas);

  /// Adds the forms that lack the scale, the offset or both, where they could be best of a complexity below
  /// `below`. `formulas` are what `add` returned.
  void add_without_scaling(std::span<const Candidate> candidates, std::span<const ScoredFormula> formulas, int below);

  /// Prunes the few formulas of least description length, and adds every step. Returns where each ends.
  std::vector<Expression> shorten_best();

  /// Those within the limits, in the raw columns, by complexity and then by loss.
  [[nodiscard]] std::vector<ScoredFormula> finalists();

  [[nodiscard]] FormulaFitter& fitter() { return fitter_; }
  /// The constant model's loss.
  [[nodiscard]] double null_loss() const { return formulas_.front().loss; }

 private:
  void fit(std::span<ScoredFormula> formulas);
  void scan_thresholds(std::span<ScoredFormula> formulas);
  [[nodiscard]] double least_loss_up_to(int complexity) const;

  const FinishContext& context_;
  Deadline deadline_;
  FormulaFitter fitter_;
  std::vector<ScoredFormula> formulas_;
};

}  // namespace gpsr
