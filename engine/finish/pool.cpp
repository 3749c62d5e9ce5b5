#include "engine/finish/pool.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpsr {
namespace {

constexpr int kFormulasShortened = 3;
constexpr std::size_t kFitsBetweenClocks = 8;

}  // namespace

Pool::Pool(const Workshop& workshop, Deadline deadline)
    : workshop_(workshop),
      deadline_(deadline),
      bench_(workshop.device(), workshop.sample().inputs, workshop.sample().target, workshop.sample().weights,
             workshop.sample().huber_delta),
      trials_{bench_.fit(workshop.constant_model(), kScoreOnly)} {}

void Pool::fit(std::span<Trial> trials) {
  for (std::size_t first = 0; first < trials.size(); first += kFitsBetweenClocks) {
    const bool polishes = workshop_.polishes() && !has_passed(deadline_);
    bench_.fit(trials.subspan(first, std::min(kFitsBetweenClocks, trials.size() - first)),
               polishes ? kTrialEffort : kScoreOnly);
  }
}

std::vector<Trial> Pool::add(std::span<const Candidate> candidates) {
  std::vector<Trial> given;
  std::vector<Trial> trials;
  for (const Candidate& candidate : candidates) {
    given.push_back({workshop_.translated(candidate)});
    trials.push_back({workshop_.tidied(given.back().expression)});
  }
  const std::vector<Trial> unfitted = trials;
  bench_.fit(given, kScoreOnly);
  fit(trials);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    // Algebra can cost digits, or overflow where the original did not.
    if (trials[i].loss > given[i].loss * (1 + 1e-6) + kRoundingLoss) {
      trials_.push_back(trials[i]);
      trials[i] = given[i];
      fit({&trials[i], 1});
    } else if (bench_.rows() < workshop_.samples().rows()) {
      // Constants fitted to the sample may be invalid on another row.
      trials_.push_back({unfitted[i].expression, std::max(given[i].loss, trials[i].loss)});
    }
    trials_.push_back(trials[i]);
  }
  return trials;
}

double Pool::least_loss_up_to(int complexity) const {
  double least = spread();
  for (const Trial& trial : trials_) {
    if (trial.loss < least && workshop_.complexity(trial.expression) <= complexity &&
        workshop_.is_within_limits(trial.expression)) {
      least = trial.loss;
    }
  }
  return least;
}

void Pool::add_without_scaling(std::span<const Candidate> candidates, std::span<const Trial> trials, int below) {
  std::vector<Trial> forms;
  for (std::size_t i = 0; i < candidates.size() && !has_passed(deadline_); ++i) {
    const Candidate& full = candidates[i];
    const int complexity = workshop_.complexity(trials[i].expression);
    // No form fits better than the one with both.
    const auto has_a_chance = [&](int size) { return size < below && trials[i].loss < least_loss_up_to(size); };
    const std::size_t first = forms.size();
    const auto consider = [&](double scale, double offset, int most_saved) {
      if ((scale == full.scale && offset == full.offset) || !has_a_chance(complexity - most_saved)) return;
      Expression form = workshop_.tidied(workshop_.translated({full.tree, scale, offset}));
      const auto is_same = [&](const Trial& other) { return other.expression.has_shape_of(form); };
      const bool is_shorter = workshop_.complexity(form) < complexity || form.depth() < trials[i].expression.depth();
      if (is_shorter && workshop_.is_within_limits(form) && has_a_chance(workshop_.complexity(form)) &&
          std::ranges::none_of(std::span(forms).subspan(first), is_same)) {
        forms.push_back({std::move(form)});
      }
    };
    const double sign = full.scale < 0 ? -1 : 1;
    consider(full.scale, 0, 2);
    consider(sign, full.offset, 2);
    consider(sign, 0, 4);
  }
  fit(forms);
  trials_.insert(trials_.end(), forms.begin(), forms.end());
}

void Pool::shorten_best() {
  const auto rows = static_cast<double>(bench_.rows());
  Refiner refiner = workshop_.refiner(bench_, rows, deadline_);
  std::vector<std::pair<double, Trial>> ranked;
  ranked.reserve(trials_.size());
  refiner.evidence = workshop_.evidence(trials_, spread(), rows);
  for (const Trial& trial : trials_) ranked.emplace_back(refiner.evidence.description_length(trial, spread()), trial);
  std::ranges::stable_sort(ranked, {}, &std::pair<double, Trial>::first);

  std::vector<double> losses;
  for (auto& [length, trial] : ranked) {
    if (losses.size() == kFormulasShortened || !std::isfinite(length)) break;
    // The same loss means the same function in other words.
    const auto is_same = [loss = trial.loss](double other) { return std::abs(loss - other) <= 1e-4 * other; };
    if (std::ranges::any_of(losses, is_same)) continue;
    losses.push_back(trial.loss);
    std::vector<Trial> steps = workshop_.shortened(refiner, std::move(trial));
    if (workshop_.is_shifted(steps.back().expression)) {
      const std::vector<Trial> more = workshop_.shortened(refiner, workshop_.in_raw_columns(refiner, steps.back()));
      steps.insert(steps.end(), more.begin(), more.end());
    }
    trials_.insert(trials_.end(), steps.begin() + 1, steps.end());
  }
}

std::vector<Trial> Pool::finalists() {
  const Refiner refiner = workshop_.refiner(bench_, static_cast<double>(bench_.rows()), deadline_);
  std::vector<Trial> result;
  for (const Trial& trial : trials_) {
    if (!std::isfinite(trial.loss)) continue;
    // The pool's own constants are the sample's mean, and only the constant model has that of all rows.
    if (&trial != &trials_.front() && is_number(trial.expression.root().op)) continue;
    Trial raw = workshop_.in_raw_columns(refiner, trial);
    if (workshop_.is_within_limits(raw.expression)) result.push_back(std::move(raw));
  }
  std::ranges::stable_sort(result, {},
                           [&](const Trial& t) { return std::pair(workshop_.complexity(t.expression), t.loss); });
  return result;
}

}  // namespace gpsr
