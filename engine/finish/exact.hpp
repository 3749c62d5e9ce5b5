// Formulas that fit to rounding error.
#pragma once

#include <optional>
#include <vector>

#include "engine/data/samples.hpp"
#include "engine/finish/context.hpp"
#include "engine/fit/fitter.hpp"

namespace gpsr {

class ExactTest {
 public:
  /// `sample` is some of the samples' rows. Both must outlive it.
  ExactTest(const Samples& samples, const Samples& sample);

  /// Whether every residual is one that rounding the row's inputs and each step of the formula could cause, all are
  /// tiny beside the target's spread, and the rows are too many for the formula to pass through them by design.
  /// So are the phases that its waves take on them.
  [[nodiscard]] bool passes(const Expression& expression) const;

 private:
  /// Each residual over the size of the rounding error in its row.
  [[nodiscard]] std::vector<double> relative_errors(const Expression& expression, const Samples& rows) const;
  [[nodiscard]] bool has_spare_rows(const Expression& expression) const;

  const Samples& samples_;
  const Samples& sample_;
  double typical_;  ///< Size of the target.
  double spread_;
};

/// Looks for a form of a formula that fits to rounding error.
class Confirmer {
 public:
  /// `context` must outlive it.
  explicit Confirmer(const FinishContext& context);

  /// The shortest that it finds within the limits, in the raw columns.
  std::optional<Expression> confirm(const Candidate& candidate, Deadline deadline);

 private:
  std::optional<Expression> search(const Expression& start, Deadline deadline);
  [[nodiscard]] bool is_exact(const Expression& expression) const;
  /// If it is exact, perhaps once its jumps are placed between the right two of all rows.
  std::optional<Expression> if_exact(Expression expression, Deadline deadline);

  const FinishContext& context_;
  Samples sample_;
  FormulaFitter fitter_;
  ExactTest test_;
  std::optional<FormulaFitter> all_rows_;  ///< Only for formulas with jumps.
  /// The last success, since the finish is asked about the candidate that stopped the search.
  std::optional<std::pair<Expression, Expression>> known_;
};

}  // namespace gpsr
