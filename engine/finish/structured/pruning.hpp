// Shortens a composite and simplifies its numbers, one part at a time, so that its structure stays.
#pragma once

#include <vector>

#include "engine/finish/structured/assessor.hpp"
#include "engine/fit/deadline.hpp"
#include "engine/formula/simplify/simplify.hpp"

namespace gpsr {

class Pruner {
 public:
  /// `assessor` must outlive it.
  Pruner(Assessor& assessor, SimplifyOptions algebra, Deadline deadline);

  /// With each part simplified quickly, and not fitted.
  [[nodiscard]] Composite tidied(Composite composite) const;

  /// `start`, and then ever simpler composites, each of less cost, until the assessor has done `most_work`.
  std::vector<Assessed> shorten(Assessed start, double most_work);

  /// An exact fit, with short numbers wherever it stays exact.
  Assessed snap(Assessed exact);

 private:
  /// The subtree at `node` of a part gives way to `replacement`.
  struct Change {
    std::size_t part;
    int node;
    Expression replacement;
    /// If that drops a constant, its node, and the value at which it would have no effect.
    std::optional<std::pair<int, double>> dropped;
  };

  [[nodiscard]] std::vector<Change> changes_of(const Composite& composite) const;
  [[nodiscard]] std::vector<std::vector<double>> arguments_of(const Composite& composite, std::size_t part) const;
  [[nodiscard]] Composite changed(Composite composite, const Change& change) const;
  std::optional<Assessed> rewritten(const Assessed& present);
  std::optional<Assessed> with_fewer_own(const Assessed& present);
  std::optional<Assessed> edited(const Assessed& present, double most_work);
  Assessed walked(const Assessed& present, const Change& change);

  Assessor& assessor_;
  SimplifyOptions algebra_;
  Deadline deadline_;
};

}  // namespace gpsr
