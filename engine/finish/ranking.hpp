// The strict front of a pool, on all rows.
#pragma once

#include <optional>

#include "engine/finish/pool.hpp"

namespace gpsr {

class Ranking {
 public:
  /// Both must outlive it.
  Ranking(const FinishContext& context, Pool& pool, Deadline deadline)
      : context_(context), pool_(pool), deadline_(deadline) {}

  /// The last row of each is its pick.
  Front ending_in(const Expression& exact);
  Front of_pool();

  /// On all rows.
  FormulaFitter& fitter();

 private:
  void append(Front& front, const Expression& expression, Score value) const;
  Score score(const ScoredFormula& formula);
  std::vector<ScoredFormula> on_all_rows(const std::vector<ScoredFormula>& finalists);

  const FinishContext& context_;
  Pool& pool_;
  Deadline deadline_;
  std::optional<FormulaFitter> all_rows_;  ///< If they are more than the pool's.
};

}  // namespace gpsr
