// Starting values for the constants of a formula, where nothing is known of their sizes.
#pragma once

#include <cstddef>
#include <optional>
#include <random>
#include <vector>

#include "engine/fit/fitter.hpp"

namespace gpsr {

/// A value for each parameter, by place. None leaves it open.
using Start = std::vector<std::optional<double>>;

/// Each draw takes a random row and works down from the root. It gives each open parameter a value at which the
/// formula is near the target there, terms of a sum are alike in size, and functions have arguments where they are
/// not flat. So the draws follow the data's units.
class StartDrawer {
 public:
  /// Every constant of `expression` must be a parameter. Both must outlive it.
  StartDrawer(const Expression& expression, const Samples& rows) : expression_(expression), rows_(rows) {}

  /// The formula with the values of `fixed`, and drawn ones for the rest.
  Expression draw(Start fixed);
  /// `parent` with new values for a few neighbouring parameters, which often make up one term.
  Expression redraw(const Expression& parent);

 private:
  /// In the order in which the two sides of an operator are drawn.
  enum class Freedom : std::uint8_t { kNone, kWithInputs, kOnlyParameters };

  /// Draws the open parameters of the subtree at `node` for a value near `wanted`, and returns its value.
  double aim(int node, double wanted);
  double aim_sum(int node, double wanted);
  double aim_product(int node, double wanted);
  double aim_power(int node, double wanted);
  double argument_for(Op op, double wanted);
  [[nodiscard]] Freedom freedom(int node) const;

  double uniform(double low, double high);
  double magnitude(double low_decade, double high_decade);
  /// Of a floor or a mod, up to the present row.
  double count_of_periods();
  double sign(double chance_of_plus) { return uniform(0, 1) < chance_of_plus ? 1 : -1; }
  double any() { return sign(0.75) * magnitude(-1, 1); }
  std::size_t below(std::size_t count) { return random_() % count; }

  const Expression& expression_;
  const Samples& rows_;
  std::mt19937 random_;
  Start values_;
  std::size_t row_ = 0;
};

}  // namespace gpsr
