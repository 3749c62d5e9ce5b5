// Models whose constants may be each group's own: fitting them, their errors, and their values on rows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/data/samples.hpp"
#include "engine/fit/deadline.hpp"
#include "engine/fit/fitter.hpp"
#include "engine/fit/model.hpp"
#include "engine/fit/noise.hpp"
#include "solver/groups/solver.hpp"

namespace gpsr {

/// A formula with a value of each constant for each group. Its own constants are a typical group's.
struct GroupedFormula {
  Expression expression;
  std::uint64_t own = 0;           ///< A bit for each of `Expression::constants`.
  std::vector<double> values;      ///< For each of a fitter's groups, all constants. Empty before the first fit.
  double loss = kInfinity;         ///< The weighted mean.
  double priced_loss = kInfinity;  ///< What a formula without own constants would need, to have as much evidence.
  bool has_converged = false;
};

inline constexpr std::uint64_t kAnyConstant = ~std::uint64_t{0};

class GroupFitter {
 public:
  /// The weights of `rows` are those of the loss. They and the device must outlive it.
  GroupFitter(Device& device, const Samples& rows, Loss loss);

  /// The constants in `may_choose` become each group's own where that pays.
  void fit(GroupedFormula& formula, std::uint64_t may_choose, FitOptions options);

  /// Shares own constants again, for as long as that gives more evidence. A fit's first choices are made far from the
  /// optimum.
  void share_where_possible(GroupedFormula& formula, FitOptions options);

  /// A group may lie far from the typical one. So the `most` that fit worst are tried alone, from other starts.
  void rescue_worst(GroupedFormula& formula, FitOptions options, std::size_t most, Deadline deadline);
  static constexpr std::size_t kMostRescued = 24;

  /// Where groups differ widely in a frequency or a position, no gradient shows it. So if groups and constants are few,
  /// each constant is tried as the own one, with every group rescued.
  void try_each_as_own(GroupedFormula& formula, FitOptions options, Deadline deadline);

  /// Gives a model of this formula its groups. The rows must have had every group.
  static void add_groups(Model& model, const GroupedFormula& formula, std::size_t groups);

 private:
  Device& device_;
  const Samples& rows_;
  Loss loss_;
  GroupedDataset data_;
  GroupSolver solver_;
};

struct GroupedModel {
  Model model;
  bool has_converged;
};

/// From a model that was fitted to all groups as one. `own` and `may_choose` have a bit for each of its constants.
GroupedModel fit_groups(Model pooled, const FittedRows& rows, std::uint64_t own, std::uint64_t may_choose);

/// The model's expression, with a variable after the `inputs` for each own constant, in their order.
Expression with_own_as_variables(const Model& model, std::size_t inputs);

/// A column for each of those variables, on rows of these groups. It is NaN where the group is negative.
std::vector<std::vector<double>> own_columns(const Model& model, std::span<const int> groups);

/// For any model, with groups or without.
std::vector<double> values_of(const Model& model, const Samples& rows);
std::vector<double> residuals_of(const Model& model, const Samples& rows);

/// The constants that were fitted, with an own one once for each group.
std::size_t fitted_values(const Model& model);

/// As `estimate_errors`, for the model and each of its groups. In a group's covariance root, the first columns, one for
/// each own constant, are independent of every other group's, and the rest are the same random numbers in all groups.
void estimate_group_errors(Model& model, const Samples& rows, std::span<const double> weights, Loss loss);

}  // namespace gpsr
