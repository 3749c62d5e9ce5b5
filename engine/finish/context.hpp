// What every stage of the finish shares: the rows, the algebra, and the way back to the user's units.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/config/config.hpp"
#include "engine/data/objective.hpp"
#include "engine/data/scaling.hpp"
#include "engine/data/statistics.hpp"
#include "engine/finish/front.hpp"
#include "engine/finish/refine.hpp"

namespace gpsr {

/// A formula's figures on all rows, as a FrontRow has them.
struct Score {
  double mse = 0;
  double loss = 0;
};

/// An input that the search saw shifted, such as a timestamp, is one more variable here, since constants fitted to
/// the raw column would lose their digits. Formulas stay in those variables until `in_raw_columns`.
class FinishContext {
 public:
  /// `samples` and `objective` must outlive it.
  FinishContext(const Samples& samples, const Objective& objective, const ColumnScaling& scaling, const Config& config);

  [[nodiscard]] const Samples& samples() const { return samples_; }
  [[nodiscard]] const Objective& objective() const { return objective_; }
  [[nodiscard]] bool loss_is_mse() const { return loss_is_mse_; }
  [[nodiscard]] bool polishes() const { return polishes_; }
  [[nodiscard]] Device& device() const { return *device_; }
  /// The rows that formulas are tried on, with the shifted columns and the loss's weights. All of them, unless they are
  /// many.
  [[nodiscard]] const Samples& sample() const { return sample_; }
  [[nodiscard]] bool target_varies() const { return target_varies_; }
  [[nodiscard]] const SimplifyOptions& algebra() const { return algebra_; }

  /// The number of least loss.
  [[nodiscard]] const Expression& constant_model() const { return constant_; }

  [[nodiscard]] Refiner refiner(FormulaFitter& fitter, double rows, Deadline deadline) const;
  /// What so many rows are worth, by the residuals of the most plausible of `formulas`.
  [[nodiscard]] DescriptionLength description_length(std::span<const ScoredFormula> formulas, double null_loss,
                                                     double rows) const;

  /// The candidate in the user's units, as the search left it.
  [[nodiscard]] Expression translated(const Candidate& candidate) const;
  /// Simplified quickly. Where constants may be polished, a power of a number is also an `exp`, if the limits allow.
  [[nodiscard]] Expression tidied(const Expression& expression) const;
  /// The refiner's steps. An edit can leave a power of a number, which is then an `exp` as in `tidied`.
  [[nodiscard]] std::vector<ScoredFormula> shortened(const Refiner& refiner, ScoredFormula start) const;
  [[nodiscard]] bool is_shifted(const Expression& expression) const;
  /// With each shift spelled out.
  [[nodiscard]] Expression unshifted(const Expression& expression) const;
  /// With each shift spelled out, or multiplied out where that is shorter and the loss allows.
  [[nodiscard]] ScoredFormula in_raw_columns(const Refiner& refiner, ScoredFormula formula) const;
  [[nodiscard]] int complexity(const Expression& expression) const { return gpsr::complexity(expression, limits_); }
  [[nodiscard]] bool is_within_limits(const Expression& expression) const { return is_within(expression, limits_); }

  /// On all rows, from the expression just as it prints. NaN if it is invalid on any.
  [[nodiscard]] Score score(const Expression& expression) const;
  [[nodiscard]] FrontRow front_row(const Expression& expression, Score score) const;
  /// Of a formula whose constants have their names already.
  [[nodiscard]] FrontRow front_row(const Model& model) const;

 private:
  [[nodiscard]] Score score(std::span<const double> values) const;
  [[nodiscard]] Expression with_rates(Expression expression) const;

  const Samples& samples_;
  Limits limits_;
  const Objective& objective_;
  bool loss_is_mse_;
  bool polishes_;
  bool may_scale_;
  double target_factor_;
  std::unique_ptr<Device> device_;
  Samples sample_;
  std::vector<std::string> symbols_;
  std::vector<Expression> from_search_;  ///< What stands for each of the search's variables.
  std::vector<Expression> to_raw_;       ///< And for each of ours, in the raw columns.
  std::vector<Interval> ranges_;
  SimplifyOptions algebra_;
  RowMean mean_;  ///< With the user's weights.
  bool target_varies_ = false;
  Expression constant_;
  double variance_ = 0;
};

}  // namespace gpsr
