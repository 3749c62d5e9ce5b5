// Forms on one set of rows, under one model of the noise, each with its cost: minus the logarithm of its posterior
// probability, up to a constant that all models of the noise on those rows share.
#pragma once

#include <map>
#include <optional>

#include "engine/fit/fitter.hpp"
#include "engine/forms/behaviour.hpp"
#include "engine/forms/evidence.hpp"
#include "engine/forms/shape_finder.hpp"
#include "engine/forms/unit_free.hpp"

namespace gpsr::forms {

/// A form, or a formula that must stay as it is written. The form of the latter is only where edits start from.
struct Hypothesis {
  Sum form;
  bool is_as_written = false;
  std::optional<std::size_t> given;  ///< Its place among the user's formulas.
  Expression expression;             ///< Fitted, on the unit-free rows.
  std::string key;
  std::size_t constants = 0;
  double prior = 0;
  double loss = kInfinity;
  double cost = kInfinity;
  int fits = 0;
  bool is_expanded = false;
};

struct NoiseModel {
  std::vector<double> sizes;  ///< For each row, what its deviation is in proportion to. Empty means even noise.
  double floor = 0;           ///< As in Noise.
  std::vector<std::size_t> outliers;
  std::optional<int> serial_input;  ///< Along which neighbouring rows are correlated.
};

/// With more inputs than this, residuals are mostly what the formula misses. Weights that follow a slight trend in
/// their size would cost accuracy, so proportional noise must gain something on each row.
inline constexpr std::size_t kFewInputs = 3;
inline double cost_of_proportion_on(std::size_t rows, std::size_t inputs) {
  constexpr double kCostOfRow = 0.12;
  return inputs > kFewInputs ? kCostOfRow * static_cast<double>(rows) : 0;
}

class Comparison {
 public:
  /// `rows` are some of those of `space`. Both must outlive it.
  Comparison(const UnitFreeSpace& space, const Samples& rows, NoiseModel noise);
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;

  [[nodiscard]] const NoiseModel& noise() const { return noise_; }

  /// Fits them, each from its own constants. Of those with one key it keeps the best.
  void add(std::vector<Hypothesis> hypotheses);
  /// Adds the neighbours of the best forms, until they bring no more or the fits have taken so much work, in nodes
  /// times rows. It always takes the first step, from the constant.
  void explore(double work);
  /// Drops terms of the leader for as long as that gives a new one.
  void prune_leader();

  /// By rising cost, one of each function. The first is the leader. There is always the constant.
  [[nodiscard]] std::vector<Hypothesis> best(std::size_t most) const;
  /// The best with each count of constants.
  [[nodiscard]] std::vector<Hypothesis> best_of_each_size(std::size_t most_constants) const;
  /// By rising prior, those that cost less than every plainer form.
  [[nodiscard]] std::vector<Hypothesis> best_of_each_prior() const;
  [[nodiscard]] double least_cost() const { return least_cost_; }

 private:
  [[nodiscard]] std::map<std::size_t, const Hypothesis*> best_by_constants() const;
  void expand(const std::string& key);
  [[nodiscard]] const Hypothesis* next_to_expand(bool prefers_simple) const;
  void solve_coefficients(Hypothesis& hypothesis) const;
  void keep(Hypothesis hypothesis);

  const UnitFreeSpace& space_;
  NoiseModel noise_;
  Samples kept_;
  double noise_cost_;
  FormulaFitter fitter_;
  Evidence evidence_;
  Behaviour behaviour_;
  ShapeFinder finder_;
  std::map<std::string, Hypothesis> hypotheses_;
  double least_cost_ = kInfinity;
  double work_ = 0;
};

/// Normalized, with its key and its prior. None if it is past the limits.
std::optional<Hypothesis> hypothesis_of(Sum form, const UnitFreeSpace& space);

}  // namespace gpsr::forms
