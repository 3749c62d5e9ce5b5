#include "engine/forms/evidence.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/data/statistics.hpp"
#include "engine/fit/jumps.hpp"
#include "engine/fit/sensitivity.hpp"
#include "engine/fit/serial.hpp"
#include "engine/forms/outliers.hpp"

namespace gpsr::forms {
namespace {

/// A constant is typically one deviation from the centre of its prior, where the density is lower by this factor.
constexpr double kRootOfE = 1.6487;
/// A constant that the data leaves open marks a form that only imitates a simpler one, or a spike on one row. It
/// costs this much, times its standard error over its prior's width.
constexpr double kCostOfOpenConstant = 5;
/// Residuals below this share of the target are the rounding errors of a fit.
constexpr double kRoundingResidual = 3e-15;
/// A form that costs more than this is an empirical one and no law. The search sees so few of those that on many rows
/// it gains little on noise by choosing among them. So the rest of the cost counts by a share, which falls from 1 at so
/// many rows to the least. That is if the constants leave ample rows free, and the noise has no drift. Rows count as
/// many as Gaussian ones of the same fourth moment, so the share can be over 1: where a few rows hold most of the
/// noise, a formula gains much by passing through those.
constexpr double kCostOfLongestLaw = 70;
constexpr double kRowsOfFullCost = 500;
constexpr double kLeastShareOfExcess = 1.0 / 6;
constexpr double kMostShareOfExcess = 4;
constexpr double kAmpleShare = 0.9;
/// A real series drifts on more time scales than the one of SerialNoise, and a contrived form gains by following the
/// others. So there, what its prior costs beyond that of a plain form counts so many times more.
constexpr double kSerialSurcharge = 5;
constexpr double kCostOfPlainForm = 20;

}  // namespace

Evidence::Evidence(const Samples& rows, Loss loss, bool is_serial, double least_deviation)
    : rows_(rows), loss_(loss), is_serial_(is_serial) {
  const RowMean mean(rows.rows(), rows.weights);
  const double weight = std::accumulate(rows.weights.begin(), rows.weights.end(), 0.0);
  std::vector<double> target = rows.target;
  if (loss.is_robust()) {
    constexpr double kTrimmed = 0.15;
    const Interval bulk{quantile(target, kTrimmed), quantile(target, 1 - kTrimmed)};
    for (double& value : target) value = std::clamp(value, bulk.low, bulk.high);
  }
  total_squares_ = weight * mean.variance(target);
  rounding_squares_ = weight * mean([&](std::size_t row) { return std::pow(kRoundingResidual * target[row], 2); });
  if (!rows.has_error_bars) rounding_squares_ += weight * least_deviation * least_deviation;
}

// With the noise's variance s^2, the Jacobian J and the widths W of the constants' Gaussian priors,
//
//   cost = r'r / 2s^2 + n log(2 pi s^2) / 2 + log det(I + W J'J W / s^2) / 2.
//
// A width is the constant's own size, or else the change in it that would move the formula by the target's spread.
// Neither depends on units. The identity keeps a constant that the data leaves open from earning anything.
Evidence::Step Evidence::at(const Expression& expression, double prior) const {
  const Linearization linear(expression, rows_, rows_.weights, 0, rows_.rows());
  std::vector<double> residuals = linear.residuals();
  std::vector<std::vector<double>> columns = linear.jacobian();
  std::vector<double> values = expression.constants();
  const auto count = static_cast<Eigen::Index>(columns.size());

  const std::vector<std::size_t> outliers = loss_.is_robust() ? far_rows(residuals, count) : std::vector<std::size_t>();
  double cost = cost_of_outliers(outliers, rows_.target);
  for (const std::size_t row : outliers) {
    cost += std::log(rows_.weights[row]) / 2;
    residuals[row] = 0;
    for (std::vector<double>& column : columns) column[row] = 0;
  }
  const auto rows = static_cast<double>(rows_.rows() - outliers.size());
  const double freedom = rows - static_cast<double>(count);
  if (freedom <= 0) return {kInfinity, expression};

  const double spread =
      std::sqrt(rows_.has_error_bars ? std::max(total_squares_, rows) : total_squares_) / std::sqrt(count);
  std::vector<double> widths(count);
  for (Eigen::Index k = 0; k < count; ++k) {
    const double length = std::sqrt(dot(columns[k], columns[k]));
    widths[k] = length > 0 ? kRootOfE * std::max(std::abs(values[k]), spread / length) : 0;
    for (double& entry : columns[k]) entry *= widths[k];
  }
  if (is_serial_) {
    const SerialNoise serial = estimate_serial_noise(residuals);
    cost += whiten(residuals, serial) / 2;
    for (std::vector<double>& column : columns) whiten(column, serial);
  }

  const double squares = dot(residuals, residuals) + rounding_squares_;
  const double variance = rows_.has_error_bars ? 1 : squares / freedom;
  Eigen::MatrixXd gram(count, count);
  Eigen::VectorXd gradient(count);
  for (Eigen::Index k = 0; k < count; ++k) {
    gradient[k] = dot(columns[k], residuals);
    for (Eigen::Index l = 0; l <= k; ++l) gram(k, l) = gram(l, k) = dot(columns[k], columns[l]);
  }
  double charges = prior + (is_serial_ ? kSerialSurcharge * std::max(prior - kCostOfPlainForm, 0.0) : 0);
  if (prior > kCostOfLongestLaw && !is_serial_) {
    double fourths = 0;
    for (const double residual : residuals) fourths += std::pow(residual * residual / squares, 2);
    const double effective_rows = std::min(rows, 3 / fourths);
    const double share = std::clamp(std::min(rows, kRowsOfFullCost) / effective_rows,
                                    freedom >= kAmpleShare * rows ? kLeastShareOfExcess : 1, kMostShareOfExcess);
    charges = kCostOfLongestLaw + share * (prior - kCostOfLongestLaw);
  }
  if (count > 0) {
    const Eigen::LDLT<Eigen::MatrixXd> curvature(gram + variance * Eigen::MatrixXd::Identity(count, count));
    const Eigen::ArrayXd pivots = (curvature.vectorD().array() / variance).max(1.0);
    charges += pivots.log().sum() / 2 + kCostOfOpenConstant * pivots.rsqrt().sum();
    // A threshold has no column, and is not open: it takes one of about as many places as there are rows.
    const auto thresholds = static_cast<double>(std::ranges::count(flat_constants(expression), true));
    charges += thresholds * (std::log(rows) - kCostOfOpenConstant);
    const Eigen::VectorXd step = curvature.solve(gradient);
    for (Eigen::Index k = 0; k < count; ++k) values[k] -= widths[k] * step[k];
  }
  cost += charges + squares / variance / 2 + rows * std::log(2 * std::numbers::pi * variance) / 2;
  if (!rows_.has_error_bars) cost += std::log(freedom) / 2;  // From the integral over s.
  return {std::isnan(cost) ? kInfinity : cost, expression.with_constants(values)};
}

// The fit knew nothing of correlation, and a robust loss still lets outliers pull a little. A step or two make up for
// it.
double Evidence::cost(const Expression& expression, double prior) const {
  Step step = at(expression, prior);
  double least = step.cost;
  for (int steps = loss_.is_robust() ? 2 : (is_serial_ ? 1 : 0); steps > 0; --steps) {
    step = at(step.next, prior);
    least = std::min(least, step.cost);
  }
  return least;
}

}  // namespace gpsr::forms
