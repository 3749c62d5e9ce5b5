#include "engine/forms/evidence.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/data/statistics.hpp"
#include "engine/fit/noise.hpp"
#include "engine/fit/sensitivity.hpp"
#include "engine/forms/outliers.hpp"

namespace gpsr::forms {
namespace {

/// A constant is typically one deviation from the centre of its prior, where the density is lower by this factor.
constexpr double kRootOfE = 1.6487;
/// Residuals below this share of the target are the rounding errors of a fit.
constexpr double kRoundingResidual = 1e-13;
/// A formula whose form and constants cost more than this is an empirical one and no law. The search sees so few of
/// those that it gains little on noise by choosing among them, so the rest of the cost counts by a third, provided that
/// the constants leave this share of the rows free.
constexpr double kCostOfLongestLaw = 80;
constexpr double kShareOfExcess = 1.0 / 3;
constexpr double kAmpleShare = 0.9;

/// Prais and Winsten's transformation, after which noise of this correlation is independent.
void whiten(std::vector<double>& column, double correlation) {
  for (std::size_t row = column.size(); row-- > 1;) column[row] -= correlation * column[row - 1];
  column[0] *= std::sqrt(1 - correlation * correlation);
}

}  // namespace

Evidence::Evidence(const Samples& rows, Loss loss, bool is_serial) : rows_(rows), loss_(loss), is_serial_(is_serial) {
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
}

// With the noise's variance s^2, the Jacobian J and the widths W of the constants' Gaussian priors,
//
//   cost = r'r / 2s^2 + n log(2 pi s^2) / 2 + log det(I + W J'J W / s^2) / 2.
//
// A width is the constant's own size, or else the change in it that would move the formula by the target's spread.
// Neither depends on units. The identity keeps a constant that the data leaves open from earning anything.
double Evidence::cost(const Expression& expression, double prior) const {
  const Linearization linear(expression, rows_, rows_.weights, 0, rows_.rows());
  std::vector<double> residuals = linear.residuals();
  std::vector<std::vector<double>> columns = linear.jacobian();
  const std::vector<double> values = expression.constants();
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
  if (freedom <= 0) return kInfinity;

  const double spread = std::sqrt(rows_.has_error_bars ? std::max(total_squares_, rows) : total_squares_);
  for (Eigen::Index k = 0; k < count; ++k) {
    const double length = std::sqrt(dot(columns[k], columns[k]));
    const double width = length > 0 ? kRootOfE * std::max(std::abs(values[k]), spread / length) : 0;
    for (double& entry : columns[k]) entry *= width;
  }
  if (is_serial_) {
    const double correlation = serial_correlation(residuals);
    whiten(residuals, correlation);
    for (std::vector<double>& column : columns) whiten(column, correlation);
    cost += std::log(rows / (1 - correlation * correlation)) / 2;
  }

  double squares = dot(residuals, residuals) + rounding_squares_;
  const auto variance = [&] { return rows_.has_error_bars ? 1 : squares / freedom; };
  Eigen::MatrixXd gram(count, count);
  Eigen::VectorXd gradient(count);
  for (Eigen::Index k = 0; k < count; ++k) {
    gradient[k] = dot(columns[k], residuals);
    for (Eigen::Index l = 0; l <= k; ++l) gram(k, l) = gram(l, k) = dot(columns[k], columns[l]);
  }
  const auto curvature = [&] {
    return Eigen::LDLT<Eigen::MatrixXd>(gram + variance() * Eigen::MatrixXd::Identity(count, count));
  };
  // The fit knew nothing of correlation or outliers, and one step of Gauss-Newton makes up for that.
  if (count > 0 && (is_serial_ || loss_.is_robust())) {
    constexpr double kLeastLeft = 0.25;
    squares = std::fmax(squares - gradient.dot(curvature().solve(gradient)), kLeastLeft * squares);
  }
  double charges = prior;
  if (count > 0) charges += (curvature().vectorD().array() / variance()).max(1.0).log().sum() / 2;
  if (charges > kCostOfLongestLaw && freedom >= kAmpleShare * rows) {
    charges = kCostOfLongestLaw + kShareOfExcess * (charges - kCostOfLongestLaw);
  }
  cost += charges + squares / variance() / 2 + rows * std::log(2 * std::numbers::pi * variance()) / 2;
  if (!rows_.has_error_bars) cost += std::log(freedom) / 2;  // From the integral over s.
  return std::isnan(cost) ? kInfinity : cost;
}

}  // namespace gpsr::forms
