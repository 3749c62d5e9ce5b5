#include "engine/fit/likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/data/statistics.hpp"
#include "engine/formula/domain/interval.hpp"

namespace gpsr {
namespace {

/// Gaussian residuals have 3, and a sample of them seldom more than this.
constexpr double kOrdinaryKurtosis = 5;
constexpr double kLeastEffectiveShare = 0.25;
constexpr double kDeviationOfMedian = 1.4826;  ///< A Gaussian's deviation over its median absolute value.

/// A robust test weighs a change in the loss against the squares of psi / 2, the clipped residuals, and not against the
/// loss itself, most of which may be due to outliers (Schrader and Hettmansperger 1980).
double robust_share(const std::vector<double>& residuals, const Samples& rows, Loss loss) {
  const Loss unit_loss{loss.kind, 1};
  const RowMean mean(rows.rows(), rows.weights);
  const double value = mean([&](std::size_t row) { return unit_loss.value(residuals[row] / loss.threshold); });
  const double clipped =
      mean([&](std::size_t row) { return std::pow(unit_loss.derivative(residuals[row] / loss.threshold) / 2, 2); });
  const auto inliers = std::ranges::count_if(residuals, [&](double r) { return std::abs(r) < loss.threshold; });
  return clipped > 0 ? std::max(value / clipped * (1.0 + inliers) / (1.0 + residuals.size()), 1.0) : 1;
}

}  // namespace

std::vector<double> residuals_of(const Expression& expression, const Samples& rows) {
  std::vector<double> residuals = evaluate(expression, rows.inputs, rows.rows());
  for (std::size_t row = 0; row < residuals.size(); ++row) residuals[row] -= rows.target[row];
  return residuals;
}

double mean_loss(std::span<const double> values, std::span<const double> target, std::span<const double> weights,
                 Loss loss) {
  constexpr double kLeastChance = std::numeric_limits<double>::epsilon();
  const bool is_chance = loss.kind == LossKind::kLogistic && !loss.has_link;
  return RowMean(values.size(), weights)([&](std::size_t row) {
    const double value = values[row];
    const bool is_rounded = is_chance && value >= 0 && value <= 1;
    // The last term makes NaN of a value that is infinite.
    return loss.on_row(is_rounded ? std::clamp(value, kLeastChance, 1 - kLeastChance) : value, target[row]).loss +
           value * 0;
  });
}

std::vector<double> working_weights(std::span<const double> values, std::span<const double> target,
                                    std::span<const double> weights, Loss loss) {
  std::vector<double> result(values.size());
  for (std::size_t row = 0; row < values.size(); ++row)
    result[row] = loss.on_row(values[row], target[row]).weight * (weights.empty() ? 1 : weights[row]);
  return result;
}

// For a robust loss, by bisection on the sign of its derivative.
double centre_of(std::span<const double> target, std::span<const double> weights, Loss loss) {
  constexpr int kMostBisections = 80;
  constexpr double kLeastWidth = 1e-6;  // Both in units of the threshold.
  constexpr double kLeastPull = 1e-9;
  const RowMean mean(target.size(), weights);
  Interval range = range_of(target);
  double centre = mean.of(target);
  for (int step = 0;
       loss.is_robust() && step < kMostBisections && range.high - range.low > kLeastWidth * loss.threshold; ++step) {
    const double pull = mean([&](std::size_t row) { return loss.derivative(target[row] - centre) / 2; });
    if (std::abs(pull) <= kLeastPull * loss.threshold) break;
    (pull > 0 ? range.low : range.high) = centre;
    centre = std::midpoint(range.low, range.high);
  }
  return std::clamp(centre, range.low, range.high);
}

// A row of weight w has the residual e / sqrt(w), where e is drawn from all rows' residuals times the roots of their
// weights. psi' may be a step, and few residuals may lie within it. So E psi' is a difference quotient, over a width
// that shrinks as rows^(-1/3), as for the errors of a median (Hall and Sheather 1988).
SandwichWeights sandwich_weights(std::vector<double> residuals, std::span<const double> weights, Loss loss) {
  constexpr std::size_t kMostDraws = 4096;
  const std::size_t rows = residuals.size();
  for (std::size_t row = 0; row < weights.size(); ++row) residuals[row] *= std::sqrt(weights[row]);
  const double deviation = kDeviationOfMedian * size_quantile(residuals, 0.5);
  const double width = 2 * deviation / std::cbrt(rows);
  std::ranges::sort(residuals);
  const std::size_t draws = std::min(rows, kMostDraws);
  const RowMean mean(draws, {});
  const auto draw = [&](std::size_t i) { return residuals[(2 * i + 1) * rows / (2 * draws)]; };

  SandwichWeights result{.unit = width, .deviation = deviation};
  std::map<double, std::pair<double, double>> moments;  // By sqrt(w), to an eighth of an octave.
  for (std::size_t row = 0; row < rows; ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    const double root = std::exp2(std::rint(4 * std::log2(weight)) / 8);
    const auto psi = [&](double e) { return e * loss.weight(e / root); };
    const auto [found, is_new] = moments.try_emplace(root);
    if (is_new && weight > 0) {
      found->second = {mean([&](std::size_t i) { return (psi(draw(i) + width) - psi(draw(i) - width)) / (2 * width); }),
                       mean([&](std::size_t i) { return std::pow(psi(draw(i)) / width, 2); })};
    }
    result.curvature.push_back(weight * std::max(found->second.first, 0.0));
    result.variance.push_back(weight * found->second.second);
  }
  return result;
}

double effective_share(const Expression& expression, const Samples& rows, Loss loss) {
  std::vector<double> residuals = residuals_of(expression, rows);
  const auto is_outlier = [&](double residual) { return std::abs(residual) > loss.threshold; };
  if (loss.is_robust() && std::ranges::any_of(residuals, is_outlier)) return robust_share(residuals, rows, loss);
  double largest = 0;
  for (std::size_t row = 0; row < residuals.size(); ++row) {
    if (!rows.weights.empty()) residuals[row] *= std::sqrt(rows.weights[row]);
    largest = std::max(largest, std::abs(residuals[row]));
  }
  double squares = 0;
  double fourth_powers = 0;
  for (const double residual : residuals) {
    const double square = (residual / largest) * (residual / largest);
    squares += square;
    fourth_powers += square * square;
  }
  const double kurtosis = static_cast<double>(residuals.size()) * fourth_powers / (squares * squares);
  return kurtosis > kOrdinaryKurtosis ? std::max(kOrdinaryKurtosis / kurtosis, kLeastEffectiveShare) : 1;
}

}  // namespace gpsr
