// Where a new reading will fall: the noise, the doubt about the constants, and the doubt about the form.
#pragma once

#include "engine/fit/model.hpp"
#include "engine/formula/evaluate.hpp"

namespace gpsr {

/// Models with their errors, each with its posterior probability. The first is the one whose values are predicted.
struct Mixture {
  struct Component {
    Model model;
    double weight;
  };

  std::vector<Component> components;
  /// If set, a model's deviation is a share of hypot(its value, this floor).
  std::optional<double> proportional_floor;
  double typical_weight = 1;  ///< Of a row, for new ones that come with none.
  LossKind loss = LossKind::kSquared;
};

struct Band {
  std::vector<double> lower;
  std::vector<double> upper;
};

/// The central interval with this share of the mixture's predictive distribution, widened if need be to hold the first
/// model's value. It is NaN where that model has no value or no errors. Another without a value is left out there.
/// `weights` are those of the new rows, and are empty or NaN where not known. `groups` are theirs too, and negative
/// where not known. Under the logistic loss the interval is that of the chance, since a new reading is 0 or 1.
Band prediction_band(const Mixture& mixture, Columns inputs, std::size_t rows, std::span<const double> weights,
                     double level, std::span<const int> groups = {});

/// The chance of a chi-squared above this one.
double chi_squared_tail(double value, double freedom);

}  // namespace gpsr
