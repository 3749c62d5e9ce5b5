#include "engine/fit/prediction.hpp"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

namespace gpsr {
namespace {

constexpr std::size_t kRowsOfBlock = 1024;
constexpr int kBisections = 24;

/// A gamma function that overflows on the way stands for a tail of 0 or 1.
using InDouble =
    boost::math::policies::policy<boost::math::policies::promote_double<false>,
                                  boost::math::policies::overflow_error<boost::math::policies::ignore_error>>;

/// One model's prediction on one row. Student's t stands in as the Gaussian with the same interval.
struct Bell {
  double centre;
  double deviation;
  double weight;
};

/// By the delta method, the deviation of the formula's value is the length of R' times its gradient.
void add_bells(const Mixture& mixture, const Mixture::Component& component, double widening, Columns inputs,
               std::size_t first, std::span<const double> weights, std::span<std::vector<Bell>> bells) {
  const Model& model = component.model;
  const Trace trace(model.expression, inputs, first, bells.size());
  const std::vector<int> places = model.expression.constant_places();
  std::vector<double> modes(model.covariance_root.size());
  for (std::size_t row = 0; row < bells.size(); ++row) {
    std::ranges::fill(modes, 0);
    for (int node = 0; node < model.expression.size(); ++node) {
      if (places[node] == kUnnamed) continue;
      const std::vector<double>& root = model.covariance_root[places[node]];
      for (std::size_t j = 0; j < root.size(); ++j) modes[j] += trace.derivatives(node)[row] * root[j];
    }
    const double value = trace.values(model.expression.size() - 1)[row];
    const double weight =
        weights.empty() || !(weights[first + row] > 0) ? mixture.typical_weight : weights[first + row];
    const double size = mixture.proportional_floor ? std::hypot(value, *mixture.proportional_floor) : 1;
    double deviation = model.deviation * size / std::sqrt(weight);
    for (const double mode : modes) deviation = std::hypot(deviation, mode);
    const bool is_valid = std::isfinite(value) && std::isfinite(deviation);
    if (is_valid || bells[row].empty())
      bells[row].push_back({is_valid ? value : kNaN, widening * deviation, component.weight});
  }
}

/// The value that `tail` of the mixture lies beyond, on the side of `score`: a Gaussian's value for that tail.
double end_of(std::span<const Bell> bells, double tail, double score) {
  Interval range{kInfinity, -kInfinity};
  double total = 0;
  for (const Bell& bell : bells) {
    const double own = bell.centre + score * bell.deviation;
    range = {std::min(range.low, own), std::max(range.high, own)};
    total += bell.weight;
  }
  // A wild model of little weight may be very far off, so the bisection is in a scale that grows with the distance.
  const double centre = bells[0].centre;
  const double unit = std::max(bells[0].deviation, 1e-15 * (range.high - range.low));
  if (range.low == range.high) return range.low;
  Interval steps{std::asinh((range.low - centre) / unit), std::asinh((range.high - centre) / unit)};
  for (int step = 0; step < kBisections; ++step) {
    const double middle = std::midpoint(steps.low, steps.high);
    const double at = centre + unit * std::sinh(middle);
    double beyond = 0;
    for (const Bell& bell : bells) {
      beyond +=
          bell.weight * std::erfc((at - bell.centre) / std::copysign(bell.deviation, score) / std::numbers::sqrt2) / 2;
    }
    ((beyond > tail * total) == (score > 0) ? steps.low : steps.high) = middle;
  }
  return centre + unit * std::sinh(std::midpoint(steps.low, steps.high));
}

}  // namespace

Band prediction_band(const Mixture& mixture, Columns inputs, std::size_t rows, std::span<const double> weights,
                     double level) {
  const double tail = (1 - level) / 2;
  const double score = -quantile(boost::math::normal_distribution<double, InDouble>(), tail);
  std::vector<double> widenings;
  for (const Mixture::Component& component : mixture.components) {
    const double freedom = component.model.freedom;
    widenings.push_back(
        freedom > 0 ? -quantile(boost::math::students_t_distribution<double, InDouble>(freedom), tail) / score : kNaN);
  }
  Band band;
  for (std::size_t first = 0; first < rows; first += kRowsOfBlock) {
    std::vector<std::vector<Bell>> bells(std::min(kRowsOfBlock, rows - first));
    for (std::size_t i = 0; i < widenings.size(); ++i) {
      add_bells(mixture, mixture.components[i], widenings[i], inputs, first, weights, bells);
    }
    for (const std::vector<Bell>& row : bells) {
      const double value = row[0].centre;
      band.lower.push_back(std::isnan(value) ? kNaN : std::min(end_of(row, tail, -score), value));
      band.upper.push_back(std::isnan(value) ? kNaN : std::max(end_of(row, tail, score), value));
    }
  }
  return band;
}

double chi_squared_tail(double value, double freedom) {
  return cdf(complement(boost::math::chi_squared_distribution<double, InDouble>(freedom), value));
}

}  // namespace gpsr
