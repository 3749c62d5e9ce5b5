#include "engine/finish/informed.hpp"

#include <algorithm>
#include <cmath>

#include "engine/finish/given.hpp"
#include "engine/finish/pick.hpp"
#include "engine/finish/restored.hpp"
#include "engine/finish/structured/finish.hpp"
#include "engine/forms/selection.hpp"

namespace gpsr {
namespace {

/// The model with unnamed constants.
Expression as_found(const Model& model) {
  return model.expression.with_literals([&](int i) { return model.expression[i].op == Op::kLiteral; });
}

}  // namespace

/// The finish on one set of the user's rows.
class InformedFinisher::OnRows {
 public:
  OnRows(const InformedFinisher& owner, const Samples& samples, const Objective& objective)
      : knowledge_(owner.knowledge_),
        scaling_(owner.scaling_),
        config_(owner.config_),
        samples_(&samples),
        objective_(&objective) {
    if (knowledge_.reduction) {
      restorer_.emplace(samples, objective, owner.config_, *knowledge_.reduction);
      reduced_ = knowledge_.reduction->reduce(samples, objective);
      samples_ = &reduced_->samples;
      objective_ = &reduced_->objective;
      // The weights now hold the monomial, so the noise cannot be judged here.
      config_.loss = objective_->loss.kind;
      if (config_.loss_threshold) config_.loss_threshold = objective_->loss.threshold;
    }
    if (knowledge_.is_structured()) {
      structured_.emplace(*samples_, *objective_, scaling_, config_, knowledge_);
    } else {
      plain_.emplace(*samples_, *objective_, scaling_, config_);
    }
  }

  std::optional<FrontRow> confirm_exact(const Candidate& candidate, Deadline deadline) {
    std::optional<FrontRow> row =
        plain_ ? plain_->confirm_exact(candidate, deadline) : structured_->confirm_exact(candidate, deadline);
    if (!row || (plain_ && !is_proven(*row))) return std::nullopt;
    return restorer_ ? restorer_->restored(*row) : row;
  }

  /// Only a plain finish on the user's own inputs weighs their formulas.
  Front finish(std::span<const Candidate> candidates, Deadline deadline, std::span<const ParametricFormula> given) {
    constexpr double kShareBeforeProofs = 0.6;
    if (restorer_) given = {};
    Front front =
        structured_
            ? structured_->finish(candidates, {}, deadline)
            : plain_->finish(candidates, knowledge_.shape ? partway_to(deadline, kShareBeforeProofs) : deadline, given);
    if (plain_ && knowledge_.shape) front = constrained(std::move(front), candidates, deadline);
    return restorer_ ? restorer_->restored(std::move(front)) : front;
  }

 private:
  [[nodiscard]] bool is_proven(const FrontRow& row) const {
    return !knowledge_.shape || knowledge_.shape->prove(knowledge_.restored(row.model.expression)).holds;
  }

  /// A free pick that keeps to the constraints stands, as do its alternatives that do. The rest of the front is made
  /// anew.
  [[nodiscard]] Front constrained(Front free, std::span<const Candidate> candidates, Deadline deadline) const {
    const auto breaks = [&](const FrontRow& row) { return !is_proven(row); };
    std::vector<Expression> others;
    for (const std::vector<FrontRow>* rows : {&free.alternatives, &free.rows}) {
      for (const FrontRow& row : *rows) others.push_back(as_found(row.model));
    }
    std::erase_if(free.alternatives, breaks);
    FrontRow& pick = free.rows[free.best];
    double total = pick.weight.value_or(0);
    for (const FrontRow& row : free.alternatives) total += *row.weight;
    for (FrontRow& row : free.alternatives) *row.weight /= total > 0 ? total : 1;
    if (pick.weight) *pick.weight /= total;
    if (std::ranges::none_of(free.rows, breaks)) return free;

    const FittedRows rows(*samples_, free.noise, config_.loss_kind(), config_.loss_threshold);
    Front front = StructuredFinisher(rows.samples(), rows.objective(), scaling_, config_, knowledge_)
                      .finish(candidates, others, deadline);
    if (pick.weight && !breaks(pick)) {
      for (FrontRow& row : front.rows) row.weight.reset();
      insert_pick(front, std::move(pick));
      front.alternatives = std::move(free.alternatives);
    }
    front.given = std::move(free.given);
    front.noise = std::move(free.noise);
    return front;
  }

  const Knowledge& knowledge_;
  const ColumnScaling& scaling_;
  Config config_;
  std::optional<Reduction::Rows> reduced_;
  const Samples* samples_;  ///< As the search had them.
  const Objective* objective_;
  std::optional<FrontRestorer> restorer_;
  std::optional<Finisher> plain_;
  std::optional<StructuredFinisher> structured_;
};

InformedFinisher::InformedFinisher(const Samples& samples, const Objective& objective, const ColumnScaling& scaling,
                                   const Config& config, const Knowledge& knowledge)
    : samples_(samples),
      objective_(objective),
      scaling_(scaling),
      config_(config),
      knowledge_(knowledge),
      all_(std::make_unique<OnRows>(*this, samples, objective)) {}

InformedFinisher::~InformedFinisher() = default;

std::optional<FrontRow> InformedFinisher::confirm_exact(const Candidate& candidate, Deadline deadline) {
  return all_->confirm_exact(candidate, deadline);
}

Front InformedFinisher::finish(std::span<const Candidate> candidates, Deadline deadline,
                               std::span<const ParametricFormula> given) {
  constexpr double kShareBeforeDiagnosis = 0.6;
  constexpr double kExactShare = 1e-20;
  if (!knowledge_.is_structured() && !knowledge_.reduction) return all_->finish(candidates, deadline, given);
  // As in a fit of the user's own formula, the noise is judged by the pick as it is written.
  const bool diagnoses = !config_.loss && !knowledge_.has_groups && config_.experimental.polish;
  Front front = all_->finish(candidates, diagnoses ? partway_to(deadline, kShareBeforeDiagnosis) : deadline, {});
  Noise noise;
  if (const FrontRow& pick = front.rows[front.best]; diagnoses && pick.r2.value_or(1) < 1 - kExactShare) {
    forms::SelectionOptions options = forms::selection_options(config_, {}, deadline);
    options.may_add_constants = false;
    if (pick.model.expression.size() < kMaxNodes - 2)
      noise = forms::select_forms(samples_, objective_.weights, {}, {&pick.model.expression, 1}, options).noise;
  }
  const FittedRows rows(samples_, noise, config_.loss_kind(), config_.loss_threshold);
  if (!noise.weighs_evenly()) front = OnRows(*this, rows.samples(), rows.objective()).finish(candidates, deadline, {});
  front.noise = std::move(noise);
  if (given.empty()) return front;
  const FinishContext context(rows.samples(), rows.objective(), {}, config_);
  for (const ParametricFormula& formula : given) front.given.push_back(context.front_row(fit_given(formula, rows)));
  return front;
}

}  // namespace gpsr
