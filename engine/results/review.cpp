#include "engine/results/review.hpp"

#include <algorithm>
#include <cmath>

#include "engine/data/loss.hpp"
#include "engine/data/symbols.hpp"
#include "engine/finish/poles.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/formula/parse.hpp"

namespace gpsr {
namespace {

/// The weighted mean of `term(row)`. The wider type keeps squares in range.
template <class Term>
long double mean(const Samples& samples, Term term) {
  long double sum = 0;
  long double total = 0;
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    const long double weight = samples.weights.empty() ? 1 : samples.weights[row];
    sum += weight * term(row);
    total += weight;
  }
  return sum / total;
}

long double square(long double value) { return value * value; }

std::vector<Scores> score(const Front& front, const Samples& samples) {
  const std::vector<std::string> symbols = symbols_of(samples.variables);
  const std::vector<double>& target = samples.target;
  const bool varies = std::ranges::min(target) < std::ranges::max(target);
  const long double centre = mean(samples, [&](std::size_t row) { return target[row]; });
  const long double variance = mean(samples, [&](std::size_t row) { return square(target[row] - centre); });
  std::vector<Scores> all;
  for (const Model& model : front.models) {
    const std::vector<double> values = evaluate(parse(model.expression, symbols), samples.inputs, samples.rows());
    const long double mse = mean(samples, [&](std::size_t row) { return square(target[row] - values[row]); });
    Scores& scores = all.emplace_back();
    if (!std::isfinite(static_cast<double>(mse))) continue;
    scores.mse = static_cast<double>(mse);
    if (varies) scores.r2 = static_cast<double>(1 - mse / variance);
  }
  return all;
}

}  // namespace

Review review_front(const Outcome& outcome, const LoadedSamples& data) {
  const Front& front = outcome.front;
  const Samples& samples = data.samples;
  const std::string& pick = front.models.at(front.best).expression;
  Review review{.pick = parse(pick, symbols_of(samples.variables)),
                .estimates = estimate_constants(pick, samples, loss_terms(samples, outcome.config).weights),
                .warnings = pole_warnings(pick, samples)};
  if (outcome.progress.generations == 0) {
    review.warnings.emplace_back(
        "No generation was completed, so no formula was searched for. Allow more time, or lower population.size or "
        "data.search_rows.");
  }
  if (front.noise_is_proportional) {
    review.warnings.emplace_back(R"(The residuals grow with the target. Setting loss to "relative" would suit them.)");
  }
  if (data.validation.rows() > 0) {
    review.validation = score(front, data.validation);
    if (!review.validation[front.best].mse) {
      review.warnings.emplace_back("The formula has no finite value on some of the validation rows.");
    }
  }
  return review;
}

}  // namespace gpsr
