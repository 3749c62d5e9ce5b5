#include "engine/report/plot.hpp"
#include "engine/report/report.hpp"

namespace gpsr {
namespace {

Plot front_plot(const Results& results) {
  const Review& review = results.review;
  Series training{"training", Mark::kPoints, {}, {}, kTraining};
  Series validation{"validation", Mark::kPoints, {}, {}, kValidation};
  const bool is_chance = review.pick().classification.has_value();
  const bool is_likelihood = Loss{results.outcome.config.loss_kind()}.is_likelihood();
  const double factor = is_chance ? 0.5 : 1;  // The log loss is half the mean deviance.
  for (const ReviewedRow& row : review.front) {
    training.x.push_back(row.complexity);
    training.y.push_back(is_likelihood ? factor * row.loss : row.mse);
    if (row.validation)
      validation.y.push_back(factor * (is_likelihood ? row.validation->loss : row.validation->mse).value_or(kNaN));
  }
  validation.x = training.x;
  Plot plot{"Front", {"complexity"}, {"mean squared error", true}};
  if (is_likelihood) plot.y = {is_chance ? "log loss" : "mean deviance", !is_chance};
  plot.series = {{"", Mark::kSteps, training.x, training.y, kTraining}, training};
  if (!validation.y.empty()) plot.series.push_back(validation);
  plot.series.push_back({"pick", Mark::kRings, {training.x[review.best]}, {training.y[review.best]}, kPick});
  return plot;
}

Plot convergence_plot(std::span<const Progress> history, bool is_mse) {
  Series best{"best tree, before the finish in float64", history.size() > 1 ? Mark::kSteps : Mark::kPoints};
  Series fitted{"constants optimized", Mark::kTicks};
  for (const Progress& progress : history) {
    best.x.push_back(static_cast<double>(progress.generations));
    best.y.push_back(progress.best_mse);
    if (progress.fitted) fitted.x.push_back(best.x.back());
  }
  return {"Convergence", {"generation"}, {is_mse ? "mean squared error" : "loss", true}, {best, fitted}};
}

}  // namespace

Html search_plots(const Results& results, std::span<const Progress> history) {
  const Outcome& outcome = results.outcome;
  const bool is_mse = outcome.config.loss_kind() == LossKind::kSquared && !outcome.front.noise.size;
  return html::tag("div", drawn_or_noted([&] { return draw(front_plot(results)); }) + drawn_or_noted([&] {
                            return draw(convergence_plot(history, is_mse));
                          }),
                   "plots");
}

}  // namespace gpsr
