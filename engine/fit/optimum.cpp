#include "engine/fit/optimum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/fit/thresholds.hpp"
#include "engine/fit/waves.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kCoarseRows = 256;
constexpr std::size_t kFineRows = 4096;
constexpr std::size_t kStartsPerParameter = 128;
constexpr std::size_t kMostStarts = 768;
constexpr int kRedrawRounds = 3;
constexpr std::size_t kParents = 8;
constexpr std::size_t kFinalists = 16;
constexpr std::size_t kFinalistsScanned = 6;
constexpr FitOptions kExploring{40, 1e-5};
/// A narrow, curved valley takes thousands of steps.
constexpr FitOptions kSettling{5000, 1e-13};
constexpr double kTie = 1e-7;
constexpr double kRoughTie = 1.001;        ///< A ratio of losses, after exploring.
constexpr std::size_t kFrequencies = 6;    ///< That the starts take from a periodogram,
constexpr std::size_t kMostTries = 32768;  ///< which tries so many.

bool ties(const ScoredFormula& formula, double least) { return is_no_worse(formula.loss, least, kTie); }

double unlikeness(const Expression& expression, const Start& hint) {
  const std::vector<double> values = expression.constants();
  double sum = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double given = hint[k].value_or(0);
    if (given == 0) {
      sum += (values[k] < 0 ? 2 : 0) + std::log1p(std::abs(values[k]));
    } else {
      // Squares make two sizes that have swapped places cost more than two that have both grown.
      sum += (values[k] * given < 0 ? 100 : 0) + std::pow(std::log(std::abs(values[k] / given) + 1e-30), 2);
    }
  }
  return sum;
}

/// With literals for these parameters.
Expression with_held(Expression expression, const std::vector<bool>& is_held) {
  for (int i = 0; i < expression.size(); ++i) {
    const Expression::Node node = expression[i];
    if (node.op != Op::kConstant) continue;
    const auto place = static_cast<int>(std::count(is_held.begin(), is_held.begin() + node.index, false));
    expression = expression.with_subtree(
        i, is_held[node.index] ? Expression::literal(node.value) : Expression::parameter(place, node.value));
  }
  return expression;
}

void sort_by_loss(std::vector<ScoredFormula>& formulas) {
  std::erase_if(formulas, [](const ScoredFormula& formula) { return !std::isfinite(formula.loss); });
  std::ranges::stable_sort(formulas, {}, &ScoredFormula::loss);
}

}  // namespace

OptimumSearch::OptimumSearch(const Expression& expression, const Samples& samples, FitGoal goal, int threads)
    : samples_(samples),
      goal_(std::move(goal)),
      device_(open_cpu(threads)),
      few_rows_(sample_with_extremes(samples, samples.weights, kCoarseRows)),
      many_rows_(sample_with_extremes(samples, samples.weights, kFineRows)),
      coarse_(*device_, few_rows_, few_rows_.weights, goal_.loss),
      fine_(*device_, many_rows_, many_rows_.weights, goal_.loss),
      drawer_(expression, few_rows_) {
  for (const LinearPart& part : linear_parts(expression)) {
    if (part.period > 0 && part.rate) waves_.push_back(part);
  }
}

/// A parameter that leaves its bounds is held at the nearer one, and the others are fitted again.
void OptimumSearch::fit(FormulaFitter& fitter, std::span<ScoredFormula> formulas, FitOptions options) const {
  fitter.fit(formulas, options);
  for (ScoredFormula& formula : goal_.bounds.empty() ? std::span<ScoredFormula>() : formulas) {
    std::vector<double> values = formula.expression.constants();
    std::vector<bool> is_held(values.size());
    while (clamp_to_bounds(values, goal_.bounds, is_held)) {
      const ScoredFormula rest = fitter.fit(with_held(formula.expression.with_constants(values), is_held), options);
      const std::vector<double> moved = rest.expression.constants();
      for (std::size_t k = 0, next = 0; k < values.size(); ++k) {
        if (!is_held[k]) values[k] = moved[next++];
      }
      formula = {formula.expression.with_constants(values), rest.loss};
    }
  }
}

void OptimumSearch::scan_thresholds(FormulaFitter& fitter, ScoredFormula& formula, bool stays_near) const {
  ScoredFormula scanned =
      fit_thresholds(formula.expression, fitter, {.bounds = goal_.bounds, .stays_near = stays_near});
  fit(fitter, {&scanned, 1}, kExploring);
  if (scanned.loss <= fitter.fit(formula.expression, kScoreOnly).loss) formula = std::move(scanned);
}

/// A fit finds only the nearest frequency. So three starts in four get, for one wave whose rate is open, a frequency
/// at which the residuals of `background` have a peak.
void OptimumSearch::tune_waves(std::span<ScoredFormula> formulas, const Start& fixed, const Expression& background) {
  const std::size_t rows = many_rows_.rows();
  std::vector<double> envelope(rows, 1);
  for (std::size_t row = 0; row < many_rows_.weights.size(); ++row) envelope[row] = std::sqrt(many_rows_.weights[row]);
  std::vector<double> signal = residuals_of(background, many_rows_);
  const double unit = size_quantile(signal, 0.5);
  for (std::size_t row = 0; row < rows; ++row) signal[row] *= envelope[row] / unit;
  for (std::size_t w = 0; w < waves_.size(); ++w) {
    const LinearPart& wave = waves_[w];
    if (fixed[*wave.rate]) continue;
    const std::vector<double>& x = many_rows_.inputs[wave.input];
    const std::vector<Wave> peaks =
        strongest_waves(x, signal, envelope, highest_frequency(x), kMostTries, kFrequencies);
    for (std::size_t i = w, turn = 0; i < formulas.size() && !peaks.empty(); i += waves_.size(), ++turn) {
      // A squared sine has twice the frequency of its angle.
      const double frequency = peaks[turn / 4 % peaks.size()].frequency / (turn % 4 == 2 ? 2 : 1);
      if (turn % 4 == 3) continue;
      Expression& formula = formulas[i].expression;
      formula = with_slope(formula, wave, frequency * wave.period / (2 * std::numbers::pi), samples_);
    }
  }
}

/// On a grid, unless the start says otherwise.
void OptimumSearch::take_slowest_aliases(ScoredFormula& formula, const Start& hint) {
  for (const LinearPart& wave : waves_) {
    const double slope = slope_of(formula.expression, wave, samples_);
    const double step = grid_step(many_rows_.inputs[wave.input]) * 2 * std::numbers::pi / wave.period;
    if (hint[*wave.rate] || slowest_alias(slope, step) == slope) continue;
    ScoredFormula slow{with_slope(formula.expression, wave, slowest_alias(slope, step), samples_)};
    fit(fine_, {&slow, 1}, kExploring);
    if (slow.loss <= kRoughTie * formula.loss + kRoundingLoss) formula = std::move(slow);
  }
}

std::optional<Optimum> OptimumSearch::from(const Start& start) {
  if (std::ranges::count(start, std::optional<double>()) == 0) return settle({{drawer_.draw(start)}}, start);
  std::vector<ScoredFormula> formulas = explore(start);
  formulas.resize(std::min(formulas.size(), kFinalists));
  return settle(std::move(formulas), start);
}

std::optional<Optimum> OptimumSearch::anywhere(const Start& hint) {
  std::vector<ScoredFormula> formulas = explore(Start(hint.size()));
  for (int round = 0; round < kRedrawRounds && !formulas.empty(); ++round) {
    std::vector<ScoredFormula> children(std::min(kStartsPerParameter * hint.size(), kMostStarts) / 3);
    for (std::size_t i = 0; i < children.size(); ++i) {
      children[i].expression = drawer_.redraw(formulas[i % std::min(kParents, formulas.size())].expression);
    }
    tune_waves(children, Start(hint.size()), formulas.front().expression);
    fit(coarse_, children, kExploring);
    formulas.insert(formulas.end(), children.begin(), children.end());
    sort_by_loss(formulas);
  }
  if (formulas.size() > kFinalists) {
    // Of the many that may have reached the best optimum or one of its twins, those most like the hint go on.
    const auto twins =
        std::ranges::find_if(formulas, [&](const ScoredFormula& t) { return t.loss > kRoughTie * formulas[0].loss; });
    std::ranges::stable_sort(formulas.begin() + 1, twins, {},
                             [&](const ScoredFormula& t) { return unlikeness(t.expression, hint); });
    formulas.resize(kFinalists);
  }
  return settle(std::move(formulas), hint);
}

/// The valid results of many draws, best first.
std::vector<ScoredFormula> OptimumSearch::explore(const Start& fixed) {
  std::vector<ScoredFormula> formulas(std::min(kStartsPerParameter * fixed.size(), kMostStarts));
  for (ScoredFormula& formula : formulas) formula.expression = drawer_.draw(fixed);
  if (!waves_.empty()) {
    const Expression line = Expression::constant(0) * Expression::variable(waves_[0].input) + Expression::constant(0);
    tune_waves(formulas, fixed, fine_.fit(line, kExploring).expression);
  }
  fit(coarse_, formulas, kExploring);
  sort_by_loss(formulas);
  return formulas;
}

std::optional<Optimum> OptimumSearch::settle(std::vector<ScoredFormula> formulas, const Start& hint) {
  FitOptions options = kSettling;
  options.iterations /= fine_.rows() > 4 * kCoarseRows ? 10 : 1;
  fit(fine_, formulas, options);
  sort_by_loss(formulas);
  if (formulas.empty()) return std::nullopt;
  const bool jumps = has_jumps(formulas[0].expression);
  if (jumps) {
    for (ScoredFormula& formula : std::span(formulas).first(std::min(formulas.size(), kFinalistsScanned))) {
      scan_thresholds(fine_, formula, false);
    }
    sort_by_loss(formulas);
  }
  const auto twins =
      std::ranges::find_if_not(formulas, [&](const ScoredFormula& formula) { return ties(formula, formulas[0].loss); });
  std::ranges::stable_sort(formulas.begin(), twins, {},
                           [&](const ScoredFormula& t) { return unlikeness(t.expression, hint); });
  for (ScoredFormula& formula : formulas) {
    take_slowest_aliases(formula, hint);
    prefer_likeness(formula, hint);
    if (jumps && fine_.rows() < samples_.rows()) {
      FormulaFitter all_rows(*device_, samples_, samples_.weights, goal_.loss);
      scan_thresholds(all_rows, formula, true);
    }
    Optimum optimum = polish(std::move(formula.expression), samples_, samples_.weights, goal_);
    if (std::isfinite(optimum.linear.residual())) return optimum;
  }
  return std::nullopt;
}

/// Tries the symmetries that formulas often have: the signs of one or two parameters, and a phase's whole turns.
void OptimumSearch::prefer_likeness(ScoredFormula& formula, const Start& hint) {
  const double least = formula.loss;
  for (std::size_t round = 0; round < 2 * hint.size(); ++round) {
    const std::vector<double> values = formula.expression.constants();
    std::vector<ScoredFormula> rivals;
    const auto offer = [&](std::size_t i, double first, std::size_t j, double second) {
      std::vector<double> changed = values;
      changed[j] = second;
      changed[i] = first;
      std::vector<bool> is_outside(changed.size());
      if (clamp_to_bounds(changed, goal_.bounds, is_outside)) return;
      Expression rival = formula.expression.with_constants(changed);
      if (unlikeness(rival, hint) < unlikeness(formula.expression, hint) - 1e-6) rivals.push_back({std::move(rival)});
    };
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double centre = hint[i].value_or(0);
      const auto wrapped = [&](double phase) { return centre + std::remainder(phase - centre, 2 * std::numbers::pi); };
      offer(i, wrapped(values[i]), i, 0);
      for (std::size_t j = 0; j < values.size(); ++j) {
        if (j <= i) offer(i, -values[i], j, -values[j]);
        if (j != i) offer(i, wrapped(values[i] + std::numbers::pi), j, -values[j]);
      }
    }
    fine_.fit(rivals, kScoreOnly);
    const auto twin = std::ranges::find_if(rivals, [&](const ScoredFormula& rival) { return ties(rival, least); });
    if (twin == rivals.end()) return;
    formula = std::move(*twin);
  }
}

}  // namespace gpsr
