#include "engine/fit/prediction.hpp"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "engine/data/subsample.hpp"
#include "engine/formula/domain/interval.hpp"
#include "kernels/scalar_math.hpp"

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
    double deviation = Loss{mixture.loss}.is_likelihood() ? 0 : model.deviation * size / std::sqrt(weight);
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

/// Of a count whose mean is in doubt. With a gamma distribution for that, it is negative binomial.
Interval ends_of_count(double mean, double deviation, double tail) {
  constexpr double kMostShape = 1e6;
  constexpr double kLargeMean = 1e7;
  if (!(mean > 0 && std::isfinite(deviation))) return {mean, mean};
  if (mean + deviation > kLargeMean || deviation > kMostShape * mean) {
    const double reach =
        -quantile(boost::math::normal_distribution<double, InDouble>(), tail) * std::sqrt(mean + deviation * deviation);
    return {std::max(std::floor(mean - reach), 0.0), std::ceil(mean + reach)};
  }
  const double shape = std::min(std::pow(mean / deviation, 2), kMostShape * (1 + mean));
  const auto least_with = [&](double share) {
    double high = 1;
    const auto is_enough = [&](double count) {
      return boost::math::ibetac(count + 1, shape, mean / (shape + mean), InDouble()) >= share;
    };
    while (!is_enough(high)) high *= 2;
    for (double low = -1; high - low > 1;) {
      const double middle = std::floor((low + high) / 2);
      (is_enough(middle) ? high : low) = middle;
    }
    return high;
  };
  return {least_with(tail), least_with(1 - tail)};
}

/// From the interval of the mean, whose ends are `score` deviations from it.
Interval under_loss(LossKind loss, double value, Interval ends, double tail, double score) {
  if (loss == LossKind::kPoisson) return ends_of_count(value, (ends.high - ends.low) / (2 * score), tail);
  if (loss != LossKind::kLogistic || !(value > 0 && value < 1))
    return loss == LossKind::kLogistic ? clamp(ends, {0, 1}) : ends;
  // An error is nearer to Gaussian in the log-odds.
  const auto moved = [&](double end) {
    return apply(Op::kLogistic, std::log(value / (1 - value)) + (end - value) / (value * (1 - value)));
  };
  return {std::min(moved(ends.low), value), std::max(moved(ends.high), value)};
}

Band band_of_one_group(const Mixture& mixture, Columns inputs, std::size_t rows, std::span<const double> weights,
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
      Interval ends{kNaN, kNaN};
      if (!std::isnan(value)) {
        ends = {std::min(end_of(row, tail, -score), value), std::max(end_of(row, tail, score), value)};
        ends = under_loss(mixture.loss, value, ends, tail, score);
      }
      band.lower.push_back(ends.low);
      band.upper.push_back(ends.high);
    }
  }
  return band;
}

}  // namespace

Band prediction_band(const Mixture& mixture, Columns inputs, std::size_t rows, std::span<const double> weights,
                     double level, std::span<const int> groups) {
  const auto is_grouped = [](const Mixture::Component& component) { return !component.model.groups.empty(); };
  if (std::ranges::none_of(mixture.components, is_grouped))
    return band_of_one_group(mixture, inputs, rows, weights, level);
  std::map<int, std::vector<std::size_t>> members;
  for (std::size_t row = 0; row < rows; ++row) members[groups.empty() ? -1 : groups[row]].push_back(row);
  Band band{std::vector(rows, kNaN), std::vector(rows, kNaN)};
  for (const auto& [group, own] : members) {
    if (group < 0 && is_grouped(mixture.components.front())) continue;
    Mixture one{{}, mixture.proportional_floor, mixture.typical_weight, mixture.loss};
    for (const auto& [model, weight] : mixture.components) {
      if (model.groups.empty() || group >= 0)
        one.components.push_back({model.groups.empty() ? model : model.groups[group], weight});
    }
    std::vector<std::vector<double>> columns;
    for (const std::vector<double>& column : inputs) columns.push_back(take<double>(column, own));
    const Band part = band_of_one_group(one, columns, own.size(), take(weights, own), level);
    for (std::size_t i = 0; i < own.size(); ++i) {
      band.lower[own[i]] = part.lower[i];
      band.upper[own[i]] = part.upper[i];
    }
  }
  return band;
}

double chi_squared_tail(double value, double freedom) {
  return cdf(complement(boost::math::chi_squared_distribution<double, InDouble>(freedom), value));
}

}  // namespace gpsr
