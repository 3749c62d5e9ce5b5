// Takes formulas of the dimensionless groups back to the user's inputs.
#pragma once

#include <optional>

#include "engine/finish/context.hpp"
#include "engine/knowledge/reduction.hpp"

namespace gpsr {

/// No constant is fitted again, so each formula stays consistent.
class FrontRestorer {
 public:
  /// The rows and the objective are the user's. All must outlive it.
  FrontRestorer(const Samples& samples, const Objective& objective, const Config& config, const Reduction& reduction)
      : context_(samples, objective, {}, config), reduction_(reduction) {}

  /// None if it has no value on a row that the groups lacked.
  [[nodiscard]] std::optional<FrontRow> restored(const FrontRow& row) const;

  [[nodiscard]] Front restored(Front front) const;

 private:
  [[nodiscard]] Expression simplified(const Expression& expression, std::size_t own) const;

  FinishContext context_;
  const Reduction& reduction_;
};

}  // namespace gpsr
