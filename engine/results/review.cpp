#include "engine/results/review.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/fit/groups.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/formula/domain/interval.hpp"
#include "engine/results/constant_units.hpp"
#include "engine/results/warnings.hpp"

namespace gpsr {
namespace {

/// The errors of formulas other than the pick are scaled from those on so many rows.
constexpr std::size_t kRowsForErrors = 1024;

std::optional<Classification> classify(std::span<const double> chances, const Samples& samples, Loss loss) {
  if (loss.kind != LossKind::kLogistic) return std::nullopt;
  double hits = 0;
  double all = 0;
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    const double weight = samples.weights.empty() ? 1 : samples.weights[row];
    all += weight;
    if ((chances[row] > 0.5) == (samples.target[row] > 0)) hits += weight;
  }
  return Classification{hits / all, mean_loss(chances, samples.target, samples.weights, loss) / 2};
}

ValidationScore validate(const Model& model, const Samples& samples, Loss loss) {
  const RowMean mean(samples.rows(), samples.weights);
  const std::vector<double> values = values_of(model, samples);
  const double mse = mean([&](std::size_t i) { return std::pow(values[i] - samples.target[i], 2); });
  if (!std::isfinite(mse)) return {};
  const double variance = mean.variance(samples.target);
  ValidationScore score{mse, std::isnormal(variance) ? std::optional(1 - mse / variance) : std::nullopt};
  if (loss.is_likelihood()) score.loss = mean_loss(values, samples.target, samples.weights, loss);
  score.classification = classify(values, samples, loss);
  return score;
}

/// The held-out rows with the value of a bad reading, or with the only value that lies far from all fitted rows and
/// from the pick. Any other miss must count against the pick.
std::vector<std::size_t> held_out_sentinels(const Front& front, const LoadedSamples& data, const Samples& fitted) {
  constexpr double kFarWidths = 3;
  const Samples& held = data.validation;
  const auto [low, high] = range_of(fitted.target);
  const std::vector<double> values = evaluate(front.rows.at(front.best).model.expression, held.inputs, held.rows());
  const auto widths_off = [&](double value) { return std::max(low - value, value - high) / (high - low); };
  std::set<double> sentinels;
  for (std::size_t row = 0; row < held.rows(); ++row) {
    if (widths_off(held.target[row]) > kFarWidths && widths_off(values[row]) < 1) sentinels.insert(held.target[row]);
  }
  if (sentinels.size() > 1) sentinels.clear();
  std::set<double> bad_values;
  for (const std::size_t row : front.noise.outliers) bad_values.insert(data.samples.target[row]);
  for (const double value : fitted.target) bad_values.erase(value);
  sentinels.merge(bad_values);
  std::vector<std::size_t> found;
  for (std::size_t row = 0; row < held.rows(); ++row) {
    if (sentinels.contains(held.target[row])) found.push_back(row);
  }
  if (found.size() == held.rows()) found.clear();
  return found;
}

/// A review with only its bad readings and its validation rows.
Review without_bad_readings(const Outcome& outcome, const LoadedSamples& data, const Samples& fitted) {
  Review review;
  for (const std::size_t row : outcome.front.noise.outliers) {
    review.bad_readings.push_back(
        {data.lines.empty() ? static_cast<std::int64_t>(row) + 1 : data.lines[row], data.samples.target[row]});
  }
  const Samples& held = data.validation;
  review.validation = held;
  if (outcome.config.loss || held.groups.is_set() || data.validation_lines.empty()) return review;
  const std::vector<std::size_t> sentinels = held_out_sentinels(outcome.front, data, fitted);
  for (const std::size_t row : sentinels) review.bad_readings.push_back({data.validation_lines[row], held.target[row]});
  std::ranges::sort(review.bad_readings, {}, &BadReading::line);
  if (!sentinels.empty()) review.validation = take_rows(held, held.weights, rows_without(sentinels, held.rows()));
  return review;
}

class Reviewer {
 public:
  /// The rows are the user's own, of which the search may have merged some.
  Reviewer(const FittedRows& rows, const Samples& validation)
      : rows_(rows),
        validation_(validation),
        sample_(stratified_sample(rows.samples(), rows.objective().weights, kRowsForErrors)) {}

  [[nodiscard]] std::vector<ReviewedRow> scored(std::span<const FrontRow> rows) const {
    const Samples& samples = rows_.samples();
    const double weight = std::accumulate(samples.weights.begin(), samples.weights.end(), 0.0);
    const Loss loss = rows_.objective().loss;
    std::vector<ReviewedRow> result;
    for (const FrontRow& row : rows) {
      ReviewedRow& reviewed = result.emplace_back(ReviewedRow{row});
      if (validation_.rows() > 0) reviewed.validation = validate(row.model, validation_, loss);
      if (loss.kind == LossKind::kLogistic)
        reviewed.classification = classify(values_of(row.model, samples), samples, loss);
      if (samples.has_error_bars) reviewed.chi2 = row.mse * weight;
    }
    return result;
  }

  void add_errors(Model& model, bool is_pick) const {
    const std::size_t all = rows_.samples().rows();
    if (is_pick || all == sample_.rows() || !model.groups.empty()) {
      estimate_errors(model, rows_.samples(), rows_.objective().weights, rows_.objective().loss, rows_.serial());
    } else {
      const SerialNoise serial = rows_.serial().thinned(static_cast<double>(all) / kRowsForErrors);
      estimate_errors(model, sample_, sample_.weights, rows_.objective().loss, serial);
      const double factor = std::sqrt(serial.independent_rows(kRowsForErrors) / rows_.serial().independent_rows(all));
      for (std::size_t k = 0; k < model.covariance_root.size(); ++k) {
        for (double& entry : model.covariance_root[k]) entry *= factor;
        if (std::optional<double>& error = model.parameters[k].standard_error) *error *= factor;
      }
    }
    model.deviation /= rows_.unit_size().value_or(1);
    for (Model& group : model.groups) group.deviation = model.deviation;
    if (!sample_.units.empty()) assign_constant_units(model, sample_);
  }

 private:
  const FittedRows& rows_;
  const Samples& validation_;
  Samples sample_;
};

Mixture mixture_of(const Review& review, const Noise& noise, const FittedRows& rows) {
  Mixture mixture{{{review.pick().model, review.pick().weight.value_or(1)}}};
  for (const ReviewedRow& row : review.alternatives) {
    if (review.pick().weight && row.weight > 0) mixture.components.push_back({row.model, *row.weight});
  }
  mixture.loss = rows.objective().loss.kind;
  if (rows.unit_size()) mixture.proportional_floor = noise.floor;
  if (!rows.samples().weights.empty()) mixture.typical_weight = quantile(rows.samples().weights, 0.5);
  return mixture;
}

/// With as many of the held-out rows, at the most.
LoadedSamples sample_of(const LoadedSamples& data, std::span<const std::size_t> rows) {
  const std::vector<std::size_t> held = stratified_rows(data.validation.rows(), rows.size());
  return {.samples = take_rows(data.samples, data.samples.weights, rows),
          .validation = take_rows(data.validation, data.validation.weights, held),
          .config = data.config,
          .lines = take<std::int64_t>(data.lines, rows),
          .validation_lines = take<std::int64_t>(data.validation_lines, held)};
}

Review full_review(const Outcome& outcome, const LoadedSamples& data) {
  const Front& front = outcome.front;
  const FittedRows rows(data.samples, front.noise, outcome.config.loss_kind(), outcome.config.loss_threshold);
  Review review = without_bad_readings(outcome, data, rows.samples());
  const Reviewer reviewer(rows, review.validation);
  review.front = reviewer.scored(front.rows);
  review.best = front.best;
  review.alternatives = reviewer.scored(front.alternatives);
  review.given = reviewer.scored(front.given);
  if (outcome.config.pick == Pick::kValidation && outcome.stopped_by != StopReason::kExact) {
    const auto error = [](const ReviewedRow& row) {
      const ValidationScore score = row.validation.value_or(ValidationScore());
      return score.loss.value_or(score.mse.value_or(kInfinity));
    };
    review.best = std::ranges::min_element(review.front, {}, error) - review.front.begin();
  }
  for (std::vector<ReviewedRow>* list : {&review.front, &review.alternatives, &review.given}) {
    for (ReviewedRow& row : *list) reviewer.add_errors(row.model, &row == &review.pick());
  }
  review.mixture = mixture_of(review, front.noise, rows);
  review.warnings = warnings_about(review, outcome, data, rows);
  return review;
}

/// The formulas as the search left them.
Review bare_review(const Front& front) {
  Review review{.best = front.best};
  for (const FrontRow& row : front.rows) review.front.push_back({row});
  for (const FrontRow& row : front.alternatives) review.alternatives.push_back({row});
  for (const FrontRow& row : front.given) review.given.push_back({row});
  return review;
}

}  // namespace

Review review_front(const Outcome& outcome, const LoadedSamples& data) {
  try {
    if (outcome.sampled_rows.empty()) return full_review(outcome, data);
    LoadedSamples sample = sample_of(data, outcome.sampled_rows);
    Review review = full_review(outcome, sample);
    review.sample = std::move(sample.samples);
    return review;
  } catch (const std::exception& error) {
    Review review = bare_review(outcome.front);
    review.warnings.push_back(std::string("the formulas have no standard errors or validation scores, and the pick is "
                                          "unchecked, since their review failed: ") +
                              error.what() + ".");
    return review;
  }
}

}  // namespace gpsr
