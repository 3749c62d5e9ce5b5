// What a change to a formula would cost once its constants are refitted, from its linearization and with no fit.
#pragma once

#include <span>
#include <vector>

#include "engine/fit/fitter.hpp"
#include "engine/fit/linearization.hpp"

namespace gpsr {

class Sensitivity {
 public:
  /// On the fitter's few rows. Each constant of `expression` must be unnamed, and it must outlive this.
  Sensitivity(const Expression& expression, const FormulaFitter& fitter);

  [[nodiscard]] const Linearization& linear() const { return linear_; }

  /// The rise in loss if the subtree at `node` took the values `replacement` and lost its constants, except those
  /// of the subtree at `kept`, if that is not negative.
  [[nodiscard]] double rise(int node, std::span<const double> replacement, int kept = -1) const;

  /// How far the constant at `node` can move, with the others refitted, before the loss rises by `rise`.
  [[nodiscard]] double margin(int node, double rise) const;

 private:
  [[nodiscard]] double rise_under_jump(int node, std::span<const double> replacement, int jump) const;
  /// The squared length of what the constants `free` cannot make up of `vector`.
  [[nodiscard]] double unexplained(std::span<const double> vector, std::span<const int> free) const;
  [[nodiscard]] std::vector<int> constants_outside(int node, int kept) const;

  const Expression& expression_;
  Linearization linear_;
  std::vector<int> nodes_;                    ///< Of the constants.
  std::vector<std::vector<double>> columns_;  ///< Of the Jacobian, with length 1 or 0.
  std::vector<double> gram_;
  double least_loss_ = 0;
};

double dot(std::span<const double> a, std::span<const double> b);

}  // namespace gpsr
