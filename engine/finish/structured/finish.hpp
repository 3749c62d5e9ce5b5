// The finish for formulas whose structure must stay: those with a template, definitions, groups or a likelihood. It
// also brings any formulas within shape constraints. It prunes and weighs the search's own forms, and tries no others.
#pragma once

#include <span>
#include <vector>

#include "engine/finish/context.hpp"
#include "engine/finish/structured/pruning.hpp"

namespace gpsr {

/// Its results depend on its arguments alone, unless a deadline passes. Those of the constructor must outlive it.
class StructuredFinisher {
 public:
  StructuredFinisher(const Samples& samples, const Objective& objective, const ColumnScaling& scaling,
                     const Config& config, const Knowledge& knowledge);

  /// As Finisher's.
  [[nodiscard]] std::optional<FrontRow> confirm_exact(const Candidate& candidate, Deadline deadline);

  /// `others` are further formulas of the inputs, for a search without a structure. Throws InputError if nothing keeps
  /// to the constraints.
  [[nodiscard]] Front finish(std::span<const Candidate> candidates, std::span<const Expression> others,
                             Deadline deadline);

 private:
  [[nodiscard]] Composite translated(const Candidate& candidate) const;
  [[nodiscard]] Composite plainest() const;
  [[nodiscard]] int complexity(const Composite& composite) const;
  [[nodiscard]] bool is_exact(const Assessed& assessed) const;
  [[nodiscard]] bool is_singular(const Assessed& assessed) const;
  [[nodiscard]] FrontRow row_of(const Assessed& assessed) const;
  Assessed first_fit(const Composite& composite, const Pruner& pruner);
  std::optional<Assessed> exact_form(const Assessed& start, Pruner& pruner);
  std::vector<Assessed> pool_of(std::span<const Composite> composites, Deadline deadline);
  std::vector<Assessed> on_all_rows(std::vector<Assessed> pool, Deadline deadline);
  [[nodiscard]] Front front_of(std::vector<Assessed> finalists) const;

  const Config& config_;
  FinishContext context_;
  Structure structure_;
  Assessor sample_;
  Assessor all_;
  /// The last success, since the finish is asked about the candidate that stopped the search.
  std::optional<Assessed> exact_;
};

}  // namespace gpsr
