#include "engine/fit/polish.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/fit/likelihood.hpp"

namespace gpsr {
namespace {

constexpr int kMostHalvings = 8;
constexpr int kMostReweightings = 50;
// A fit has converged, and polishing ends, when a step could remove only these shares of the residuals' length.
constexpr double kConvergedShare = 1e-5;
constexpr double kPolishedShare = 1e-10;
constexpr double kTimesRounding = 4;

/// A parameter is held where it is at a bound and the step would take it outside.
Optimum linearized(Expression point, const Samples& rows, std::span<const double> weights, const FitGoal& goal) {
  const std::vector<double> values = point.constants();
  GaussNewtonOptions options{.serial = goal.serial, .is_held = std::vector<bool>(values.size())};
  for (;;) {
    GaussNewton linear(point, rows, weights, options);
    bool holds_more = false;
    for (std::size_t k = 0; k < goal.bounds.size(); ++k) {
      const bool leaves = linear.step()[k] < 0 ? values[k] <= goal.bounds[k].low : values[k] >= goal.bounds[k].high;
      if (leaves && !options.is_held[k]) options.is_held[k] = holds_more = true;
    }
    if (!holds_more) return {std::move(point), std::move(linear), std::move(options.is_held)};
  }
}

/// It goes on by the gradient once the loss is too flat to tell two points apart.
Optimum descend(Optimum best, const Samples& rows, std::span<const double> weights, const FitGoal& goal) {
  for (int steps = 0, halvings = 0; steps < goal.most_steps && halvings <= kMostHalvings; ++steps) {
    const GaussNewton& linear = best.linear;
    if (linear.removable() <= kPolishedShare * linear.residual()) break;
    std::vector<double> values = best.expression.constants();
    for (std::size_t k = 0; k < values.size(); ++k) values[k] += std::ldexp(linear.step()[k], -halvings);
    std::vector<bool> is_moved(values.size());
    clamp_to_bounds(values, goal.bounds, is_moved);
    Optimum next = linearized(best.expression.with_constants(values), rows, weights, goal);
    const double rise = next.linear.residual() - linear.residual();
    const double blur = linear.rounding() + 1e-14 * linear.residual();
    if (rise < -blur || (rise <= blur && next.linear.removable() < linear.removable())) {
      best = std::move(next);
      halvings = std::max(halvings - 1, 0);
    } else if (best.has_converged() && halvings > 0) {
      break;
    } else {
      ++halvings;
    }
  }
  return best;
}

}  // namespace

bool Optimum::has_converged() const {
  return linear.removable() <= kConvergedShare * linear.residual() + kTimesRounding * linear.rounding();
}

bool Optimum::is_sound() const {
  for (std::size_t k = 0; k < linear.step().size(); ++k) {
    if (!linear.is_identified(k) && !is_at_bound[k]) return false;
  }
  return has_converged();
}

bool Optimum::beats(const Optimum& other, double share) const {
  return linear.residual() < std::sqrt(1 - share) * other.linear.residual() - kTimesRounding * linear.rounding();
}

bool clamp_to_bounds(std::span<double> values, const Bounds& bounds, std::vector<bool>& is_moved) {
  bool has_moved = false;
  for (std::size_t k = 0; k < bounds.size(); ++k) {
    if (!(values[k] < bounds[k].low || values[k] > bounds[k].high)) continue;
    values[k] = std::clamp(values[k], bounds[k].low, bounds[k].high);
    is_moved[k] = has_moved = true;
  }
  return has_moved;
}

// Any other loss is a least-squares problem for as long as its weights stay as they are.
Optimum polish(Expression expression, const Samples& rows, std::span<const double> weights, const FitGoal& goal) {
  if (!goal.loss.is_robust() && !goal.loss.is_likelihood())
    return descend(linearized(std::move(expression), rows, weights, goal), rows, weights, goal);
  for (int round = 0;; ++round) {
    const std::vector<double> own =
        working_weights(evaluate(expression, rows.inputs, rows.rows()), rows.target, weights, goal.loss);
    Optimum here = linearized(std::move(expression), rows, own, goal);
    if (here.has_converged() || round == kMostReweightings) return here;
    expression = descend(std::move(here), rows, own, goal).expression;
  }
}

}  // namespace gpsr
