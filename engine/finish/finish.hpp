// Turns the search's best trees into formulas fit to report, in float64 on the host.
#pragma once

#include "engine/finish/exact.hpp"
#include "engine/finish/pool.hpp"
#include "engine/forms/selection.hpp"
#include "engine/formula/parse.hpp"

namespace gpsr {

/// Its results depend on its arguments alone, unless a deadline passes. Those of the constructor must outlive it.
class Finisher {
 public:
  Finisher(const Samples& samples, const Objective& objective, const ColumnScaling& scaling, const Config& config)
      : scaling_(scaling), config_(config), context_(samples, objective, scaling, config), confirmer_(context_) {}

  /// The candidate's shortest form within the limits that fits every row to rounding error, if it has one.
  [[nodiscard]] std::optional<FrontRow> confirm_exact(const Candidate& candidate, Deadline deadline = {});

  /// The front of these candidates and the constant model, with the pick and its alternatives. Past the deadline it
  /// stops improving them.
  [[nodiscard]] Front finish(std::span<const Candidate> candidates, Deadline deadline = {},
                             std::span<const ParametricFormula> given = {});

 private:
  std::optional<Expression> find_exact(std::span<const Candidate> candidates, std::span<const ScoredFormula> formulas,
                                       Deadline deadline);

  [[nodiscard]] forms::Selection select(std::span<const Candidate> candidates, std::span<const ScoredFormula> formulas,
                                        std::span<const Expression> pruned, std::span<const ParametricFormula> given,
                                        Deadline deadline) const;
  [[nodiscard]] Front front_under(forms::Selection selection, Pool& plain, std::span<const Candidate> candidates,
                                  std::span<const ParametricFormula> given, Deadline deadline) const;

  const ColumnScaling& scaling_;
  const Config& config_;
  FinishContext context_;
  Confirmer confirmer_;
};

}  // namespace gpsr
