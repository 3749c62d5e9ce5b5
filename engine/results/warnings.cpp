#include "engine/results/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/fit/groups.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/formula/domain/singularities.hpp"
#include "engine/results/knowledge_warnings.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

using Warning = std::optional<std::string>;

constexpr std::size_t kMostNamedReadings = 20;
constexpr double kOddsOfRival = 1.0 / 3;
constexpr double kImplausibleChance = 1e-3;
/// Below this share of the variance, a loss is rounding error.
constexpr double kRoundingShareOfVariance = 1e-16;

Warning of_bad_readings(std::span<const BadReading> readings, const LoadedSamples& data) {
  if (readings.empty()) return std::nullopt;
  std::vector<std::string> places;
  for (const auto& [line, value] : readings.first(std::min(readings.size(), kMostNamedReadings))) {
    places.push_back(fmt::format("{} {} ({:.6g})", data.config.path.empty() ? "row" : "line", line, value));
  }
  const std::size_t more = readings.size() - places.size();
  return fmt::format(
      R"({} of {} {} far off the others, and not fitted: {}{}. To fit every row, set loss to "squared".)",
      count_of(readings.size(), "reading"), quote(data.samples.target_name), readings.size() == 1 ? "is" : "are",
      fmt::join(places, ", "), more > 0 ? fmt::format(", and {} more that result.json lists", more) : "");
}

Warning of_validation_by_likelihood(const ReviewedRow& pick, std::size_t rows) {
  // A row's deviance is about 1, with a deviation of about 1.5.
  const double limit = 2 * pick.loss + 6 / std::sqrt(static_cast<double>(rows));
  if (*pick.validation->loss <= limit) return std::nullopt;
  return fmt::format(
      "The pick fails its validation: its loss is {:.3g} on the rows held out, and {:.3g} on those fitted. Do "
      "not trust it on new rows.",
      *pick.validation->loss, pick.loss);
}

/// The held-out rows are weighed as the fitted ones are.
Warning of_validation(const Review& review, const Samples& held_out) {
  const ReviewedRow& pick = review.pick();
  if (!pick.validation) return std::nullopt;
  if (!pick.validation->mse) return "The formula has no finite value on some of the validation rows.";
  if (pick.validation->loss) return of_validation_by_likelihood(pick, held_out.rows());
  const std::vector<double> residuals = residuals_of(pick.model, held_out);
  const std::optional<double> floor = review.mixture.proportional_floor;
  const double ratio = RowMean(held_out.rows(), {})([&](std::size_t row) {
    const double size = floor ? std::hypot(held_out.target[row] + residuals[row], *floor) : 1;
    const double weight = held_out.weights.empty() ? 1 : held_out.weights[row];
    return weight * std::pow(residuals[row] / size / pick.model.deviation, 2);
  });
  // Twice the noise, and more where few rows leave the ratio to chance.
  const double limit = 4 + 10 / static_cast<double>(held_out.rows()) + 20 / pick.model.freedom;
  if (!(ratio > limit) || pick.validation->r2.value_or(0) > 1 - kRoundingShareOfVariance) return std::nullopt;
  return fmt::format(
      "The pick fails its validation: it misses the rows held out by {:.2g} times the noise of those fitted. Do not "
      "trust it on new rows.",
      std::sqrt(ratio));
}

bool is_straight(const Expression& expression) {
  std::vector<int> degrees(expression.size());
  for (int i = 0; i < expression.size(); ++i) {
    const Op op = expression[i].op;
    if (is_leaf(op)) {
      degrees[i] = op == Op::kVariable ? 1 : 0;
      continue;
    }
    const int first = degrees[expression.first_argument(i)];
    const int last = degrees[i - 1];
    const bool keeps = op == Op::kAdd || op == Op::kSub || op == Op::kNeg || (op == Op::kDiv && last == 0) ||
                       (op == Op::kMul && first * last == 0);
    degrees[i] = std::max(first, last) * (keeps ? 1 : 2);
    if (degrees[i] > 1) return false;
  }
  return true;
}

/// Least squares in all inputs, judged by the residuals' mean square for each degree of freedom.
Warning of_straight_line(const ReviewedRow& pick, const FittedRows& rows) {
  constexpr std::size_t kMostRows = 2048;
  const auto inputs = std::ssize(rows.samples().inputs);
  if (inputs > kMaxNodes || rows.objective().loss.is_robust() || rows.objective().loss.is_likelihood() ||
      !pick.model.groups.empty() || pick.r2.value_or(1) > 1 - kRoundingShareOfVariance) {
    return std::nullopt;
  }
  const Samples sample = stratified_sample(rows.samples(), rows.objective().weights, kMostRows);
  Expression line = Expression::constant(0);
  for (int i = 0; i < inputs; ++i) line = std::move(line) + Expression::constant(0) * Expression::variable(i);
  const GaussNewton from_zero(line, sample, sample.weights);
  const GaussNewton straight(line.with_constants(from_zero.step()), sample, sample.weights);
  const GaussNewton own(pick.model.expression, sample, sample.weights);
  if (straight.freedom() == 0 || own.freedom() == 0) return std::nullopt;
  const auto freedom = static_cast<double>(own.freedom());
  const double ratio =
      std::pow(straight.residual() / own.residual(), 2) * freedom / static_cast<double>(straight.freedom());
  constexpr double kChanceGain = 4;  // In chi-squared.
  constexpr double kClearGain = 50;
  if (ratio < 1 - kClearGain / freedom && inputs > 1) {
    return fmt::format(
        "A straight line in all {} inputs fits these rows better than the pick, with {:.2g} times its error. A formula "
        "has at most limits.size nodes and {} constants.",
        inputs, std::sqrt(ratio), kMaxConstants);
  }
  if (is_straight(pick.model.expression) || !(ratio <= 1 + kChanceGain / freedom)) return std::nullopt;
  return fmt::format("A straight line in {} fits these rows as well as the pick does.",
                     inputs == 1 ? quote(sample.variables[0].column) : "the inputs");
}

/// A pick with no room for one more term has likely stopped short of where the evidence would.
Warning of_size_limit(const ReviewedRow& pick, const Outcome& outcome) {
  constexpr int kNodesOfTerm = 4;
  const int limit = outcome.config.limits.size;
  if (pick.complexity + kNodesOfTerm <= limit || outcome.stopped_by == StopReason::kExact ||
      pick.r2.value_or(0) > 1 - kRoundingShareOfVariance)
    return std::nullopt;
  return fmt::format(
      "The pick has complexity {}, and limits.size is {}, so that limit may be what holds it back. {}", pick.complexity,
      limit, limit < kMaxNodes ? "Raise it to see whether a longer formula fits better." : "It can be no higher.");
}

Warning of_rivals(const Review& review) {
  const std::optional<double> weight = review.pick().weight;
  const auto rivals = std::ranges::count_if(
      review.alternatives, [&](const ReviewedRow& row) { return weight && row.weight >= kOddsOfRival * *weight; });
  if (rivals == 0) return std::nullopt;
  return fmt::format("The data cannot tell the pick from {}. More rows, or a wider range, may decide.",
                     rivals == 1 ? "its first alternative" : fmt::format("its first {} alternatives", rivals));
}

Warning of_error_bars(const ReviewedRow& pick, std::size_t rows) {
  const double freedom = static_cast<double>(rows) - static_cast<double>(fitted_values(pick.model));
  if (!pick.chi2 || !std::isfinite(*pick.chi2) || freedom < 1 || *pick.chi2 < freedom ||
      chi_squared_tail(*pick.chi2, freedom) > kImplausibleChance) {
    return std::nullopt;
  }
  return fmt::format(
      "The formula does not fit within the error bars: chi-squared is {:.4g} for {} degrees of freedom. Either it "
      "misses "
      "something or they are too small, and so are its standard errors and intervals.",
      *pick.chi2, freedom);
}

}  // namespace

std::vector<std::string> warnings_about(const Review& review, const Outcome& outcome, const LoadedSamples& data,
                                        const FittedRows& rows) {
  const ReviewedRow& pick = review.pick();
  std::vector<std::string> warnings =
      SingularityCheck(pick.model.expression, data.samples.inputs).warnings(data.samples.variables);
  warnings.insert(warnings.begin(), outcome.warnings.begin(), outcome.warnings.end());
  const bool is_search = outcome.stopped_by != StopReason::kFit;
  std::ranges::move(knowledge_warnings(pick, outcome, rows.samples()), std::back_inserter(warnings));
  if (is_search && outcome.progress.generations == 0) {
    warnings.emplace_back(
        "No generation was completed, so no formula was searched for. Allow more time, or lower population.size or "
        "data.search_rows.");
  }
  for (const Warning& warning :
       {of_bad_readings(review.bad_readings, data), of_validation(review, review.validation),
        of_error_bars(pick, rows.samples().rows()),
        is_search && !outcome.config.constants.are_dimensionless ? of_straight_line(pick, rows) : std::nullopt,
        is_search ? of_size_limit(pick, outcome) : std::nullopt, of_rivals(review)}) {
    if (warning) warnings.push_back(*warning);
  }
  return warnings;
}

std::string describe_noise(const Results& results) {
  const Noise& noise = results.outcome.front.noise;
  const Samples& samples = results.data.samples;
  const Review& review = results.review;
  const double deviation = review.pick().model.deviation / std::sqrt(review.mixture.typical_weight);
  std::string text = "Noise: ";
  if (results.outcome.stopped_by == StopReason::kExact && review.pick().r2 > 1 - kRoundingShareOfVariance) {
    return text + "none beyond rounding.";
  }
  if (results.outcome.config.loss == LossKind::kLogistic) return text + "that of a yes or no with this chance.";
  if (results.outcome.config.loss == LossKind::kPoisson)
    return text + "that of counts with this mean, by Poisson's law.";
  if (samples.has_error_bars) {
    text += "as the error bars say";
  } else if (!std::isfinite(deviation)) {
    text += "unknown, with so few rows";
  } else if (review.mixture.proportional_floor) {
    text += fmt::format("proportional, {:.2g}% of the value", 100 * deviation);
    if (noise.floor > 0) text += fmt::format(" and at least {:.2g}", deviation * noise.floor);
  } else {
    text += fmt::format("even, with a deviation of {:.3g}", deviation);
  }
  if (!samples.has_error_bars && !samples.weights.empty()) text += " at the median weight";
  if (noise.serial.share > 0) {
    text += fmt::format("; correlated by {:.2f} along {}", noise.serial.correlation(),
                        samples.variables[noise.along].symbol);
  }
  if (!review.bad_readings.empty()) text += "; " + count_of(review.bad_readings.size(), "bad reading") + " left out";
  if (const std::optional<LossKind> loss = results.outcome.config.loss; loss && !samples.has_error_bars) {
    text += fmt::format(", as the {} loss assumes", info(*loss).name);
  }
  return text + ".";
}

}  // namespace gpsr
