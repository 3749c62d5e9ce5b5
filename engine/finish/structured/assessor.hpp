// Fits composites to one set of rows, within any shape constraints, and gives each its description length.
#pragma once

#include <optional>

#include "engine/finish/description_length.hpp"
#include "engine/finish/structured/composite.hpp"
#include "engine/fit/deadline.hpp"
#include "engine/fit/groups.hpp"

namespace gpsr {

struct Assessed {
  Composite composite;
  GroupedFormula formula;   ///< The composite written out, with its loss. Without groups it has no own constants.
  double cost = kInfinity;  ///< In twice the log-likelihood. Infinite if it is invalid, or breaks a constraint.
};

/// What all assessors of one finish share.
struct Structure {
  const Knowledge& knowledge;
  const Limits& limits;
  Device& device;
  Loss loss;

  /// A written composite through the inverse link.
  [[nodiscard]] Expression mean_of(Expression written) const {
    return loss.has_link ? Expression::call(info(loss.kind).inverse_link, std::move(written)) : written;
  }
};

class Assessor {
 public:
  /// The weights of `rows` are those of the loss. With `proves`, constraints are proven, and else sampled.
  Assessor(const Structure& structure, Samples rows, bool proves);
  Assessor(const Assessor&) = delete;
  Assessor& operator=(const Assessor&) = delete;

  /// With groups, those in `own` start as each group's own, and others become so where that pays. If the optimum breaks
  /// a constraint, it looks for the best constants on the edge of the range, and then falls back on the present ones.
  Assessed fit(const Composite& composite, FitOptions options, std::uint64_t own = 0);

  /// Gives its thresholds, or its groups, the effort that a formula which may be reported is worth.
  void settle(Assessed& assessed, FitOptions options, Deadline deadline);

  /// Whether its loss is rounding error.
  [[nodiscard]] bool seems_exact(const Assessed& assessed) const;

  [[nodiscard]] const Structure& structure() const { return structure_; }
  [[nodiscard]] const Samples& rows() const { return rows_; }
  /// Of all fits so far, in nodes times rows.
  [[nodiscard]] double work() const { return work_; }

 private:
  GroupedFormula solve(Expression expression, FitOptions options, std::uint64_t own);
  [[nodiscard]] Shape::Verdict verdict_on(const GroupedFormula& formula) const;
  [[nodiscard]] std::optional<Expression> pinned(Expression expression, Shape::Verdict verdict) const;
  [[nodiscard]] double cost_of(const Composite& composite, const GroupedFormula& formula) const;

  const Structure& structure_;
  Samples rows_;
  bool proves_;
  std::optional<FormulaFitter> fitter_;
  std::optional<GroupFitter> group_fitter_;
  double weight_;
  double null_loss_;
  double rounding_loss_;
  double work_ = 0;
};

}  // namespace gpsr
