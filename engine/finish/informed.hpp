// The finish under all that the user knows. It chooses the finish that suits, and takes its front back to the user's
// inputs.
#pragma once

#include <memory>
#include <span>

#include "engine/finish/finish.hpp"
#include "engine/knowledge/knowledge.hpp"

namespace gpsr {

/// As Finisher, which it is where nothing is known. `samples` and `objective` are the user's, and those of the whole
/// model.
class InformedFinisher {
 public:
  InformedFinisher(const Samples& samples, const Objective& objective, const ColumnScaling& scaling,
                   const Config& config, const Knowledge& knowledge);
  ~InformedFinisher();

  [[nodiscard]] std::optional<FrontRow> confirm_exact(const Candidate& candidate, Deadline deadline);

  /// Throws InputError if no formula keeps to the constraints.
  [[nodiscard]] Front finish(std::span<const Candidate> candidates, Deadline deadline,
                             std::span<const ParametricFormula> given);

 private:
  class OnRows;

  const Samples& samples_;
  const Objective& objective_;
  const ColumnScaling& scaling_;
  const Config& config_;
  const Knowledge& knowledge_;
  std::unique_ptr<OnRows> all_;
};

}  // namespace gpsr
