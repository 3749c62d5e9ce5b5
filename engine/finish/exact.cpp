#include "engine/finish/exact.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <set>
#include <utility>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/finish/description_length.hpp"
#include "engine/finish/edits.hpp"
#include "engine/finish/phases.hpp"
#include "engine/finish/rounding.hpp"
#include "engine/fit/thresholds.hpp"

namespace gpsr {
namespace {

// Relative to the sum of the sizes that get rounded in a row. They let data that was written with 15 digits pass.
constexpr double kLargestError = 1e-14;
constexpr double kTypicalError = 1e-15;
/// A formula that cancels huge terms may not claim more rounding error than this many times the target's size.
constexpr double kMostCancellation = 1e4;
constexpr double kShareOfSpread = 1e-4;
constexpr std::size_t kRowsAtOnce = 1024;

constexpr std::size_t kConfirmingRows = 256;
constexpr FitOptions kConfirmingFit{30, 1e-2};
constexpr double kLeastFloor = 1e-6;  ///< Of the median size.
/// A formula that reaches the law only in a limit, as sin(c*x)/c does, stalls at about this loss or below.
constexpr double kPromisingLoss = 1e-11;
constexpr double kPlausibleLoss = 1e-22;
/// Rounding error is not independent from row to row, so it counts as only a few rows.
constexpr double kIndependentRows = 8;

/// Rows count relative to their size, so that a target that spans decades is fitted on all of them. Below this size
/// they count alike, or one where the target merely crosses zero would outweigh the rest.
double floor_of(std::span<const double> target) {
  return std::max(size_quantile(target, 0.25), kLeastFloor * size_quantile(target, 0.5));
}

}  // namespace

ExactTest::ExactTest(const Samples& samples, const Samples& sample)
    : samples_(samples), sample_(sample), typical_(size_quantile(sample.target, 0.5)) {
  const auto [low, high] = std::ranges::minmax(samples.target);
  spread_ = high - low;
}

std::vector<double> ExactTest::relative_errors(const Expression& expression, const Samples& rows) const {
  const std::size_t count = rows.target.size();
  const Trace trace(expression, rows.inputs, 0, count);
  std::vector<double> result(count);
  for (std::size_t row = 0; row < count; ++row) {
    const double size = std::abs(rows.target[row]);
    double rounded = size + std::numeric_limits<double>::min();
    for (int i = 0; i < expression.size(); ++i) rounded += std::abs(trace.derivatives(i)[row] * trace.values(i)[row]);
    const double residual = std::abs(trace.values(expression.size() - 1)[row] - rows.target[row]);
    result[row] = residual / std::min(rounded, kMostCancellation * (size + typical_));
  }
  return result;
}

bool ExactTest::has_spare_rows(const Expression& expression) const {
  // Equal targets, such as the zeros before an onset, pin down no more constants than one of them does.
  // But they do confirm a threshold, and the level beyond it.
  const std::size_t constants = count_numbers(expression);
  std::size_t levels = constants;
  for (int i = 0; i < expression.size(); ++i) {
    if (is_number(expression[i].op) && jump_above(expression, i) >= 0) levels -= std::min<std::size_t>(levels, 2);
  }
  std::set<double> targets;
  for (std::size_t row = 0; row < samples_.rows() && targets.size() <= constants; ++row)
    targets.insert(samples_.target[row]);
  if (levels > 3 && targets.size() <= levels) return false;

  const std::size_t needed = constants + 1 + expression.complexity() / 8;
  std::set<std::vector<double>> distinct;
  std::vector<double> point;
  for (std::size_t row = 0; row < samples_.rows() && distinct.size() < needed; ++row) {
    point.clear();
    for (const Expression::Node& node : expression.nodes()) {
      if (node.op == Op::kVariable) point.push_back(samples_.inputs[node.index][row]);
    }
    distinct.insert(point);
  }
  return distinct.size() >= needed;
}

bool ExactTest::passes(const Expression& expression) const {
  double squares = 0;
  for (const double error : relative_errors(expression, sample_)) squares += error * error;
  if (!(std::sqrt(squares / static_cast<double>(sample_.target.size())) <= kTypicalError)) return false;
  if (!has_spare_rows(expression) || !has_spare_phases(expression, samples_)) return false;

  // Most rows pass on their own size, and only the rest need a look inside the formula.
  Samples doubtful{.inputs = std::vector<std::vector<double>>(samples_.inputs.size())};
  const auto clears_doubt = [&] {
    const auto is_small = [](double error) { return error <= kLargestError; };
    const bool is_clear = std::ranges::all_of(relative_errors(expression, doubtful), is_small);
    for (std::vector<double>& column : doubtful.inputs) column.clear();
    doubtful.target.clear();
    return is_clear;
  };
  const std::vector<double> values = evaluate(expression, samples_.inputs, samples_.rows());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double residual = std::abs(values[row] - samples_.target[row]);
    if (!(residual <= kShareOfSpread * spread_)) return false;
    if (residual <= kLargestError * std::abs(samples_.target[row])) continue;
    for (std::size_t i = 0; i < samples_.inputs.size(); ++i) doubtful.inputs[i].push_back(samples_.inputs[i][row]);
    doubtful.target.push_back(samples_.target[row]);
    if (doubtful.target.size() == kRowsAtOnce && !clears_doubt()) return false;
  }
  return doubtful.target.empty() || clears_doubt();
}

Confirmer::Confirmer(const FinishContext& context)
    : context_(context),
      sample_(stratified_sample(context.sample(), {}, kConfirmingRows)),
      fitter_(context.device(), sample_, relative_weights(sample_.target, floor_of(sample_.target))),
      test_(context.samples(), sample_) {}

bool Confirmer::is_exact(const Expression& expression) const {
  return context_.is_within_limits(expression) && test_.passes(expression);
}

std::optional<Expression> Confirmer::if_exact(Expression expression, Deadline deadline) {
  constexpr int kSureDigits = 11;
  constexpr double kDeadShare = 1e-9;
  // The other constants may have made up for those terms in their last digits.
  if (const Expression lean = without_dead_terms(expression, context_.sample(), context_.algebra(), kDeadShare);
      lean != expression) {
    for (Expression form :
         {simplify(lean.with_digits(kSureDigits), context_.algebra()), lean, fitter_.fit(lean, kFinalFit).expression}) {
      if (is_exact(form)) return form;
    }
  }
  if (has_jumps(expression)) {
    const Samples& samples = context_.samples();
    if (!all_rows_)
      all_rows_.emplace(context_.device(), samples, relative_weights(samples.target, floor_of(sample_.target)));
    const ThresholdOptions scan{.deadline = deadline, .stays_near = true};
    if (!is_exact(expression)) expression = fit_thresholds(std::move(expression), *all_rows_, scan).expression;
    if (!is_exact(expression)) return std::nullopt;
    Expression rounded = with_plain_signs(round_thresholds(expression, *all_rows_, scan).expression);
    return is_exact(rounded) ? std::move(rounded) : std::move(expression);
  }
  return is_exact(expression) ? std::optional(std::move(expression)) : std::nullopt;
}

std::optional<Expression> Confirmer::confirm(const Candidate& candidate, Deadline deadline) {
  if (!context_.target_varies()) return context_.constant_model();
  Expression start = context_.translated(candidate);
  if (known_ && known_->first == start) return known_->second;
  std::optional<Expression> result = search(start, deadline);
  if (!result) return result;
  if (context_.polishes() && context_.algebra().functions.has(Op::kExp)) {
    const auto size = [&](const Expression& own) { return context_.complexity(own) + count_numbers(own); };
    for (const Expression& form : occupation_forms(*result)) {
      if (auto other = search(form, deadline); other && size(*other) <= size(*result)) *result = std::move(*other);
    }
  }
  if (!has_passed(deadline)) known_.emplace(std::move(start), *result);
  return result;
}

std::optional<Expression> Confirmer::search(const Expression& start, Deadline deadline) {
  const Refiner refiner = context_.refiner(fitter_, kIndependentRows, deadline);
  const FitOptions options = context_.polishes() ? kConfirmingFit : kScoreOnly;
  ScoredFormula formula = fitter_.fit(context_.tidied(start), options);
  if (!std::isfinite(formula.loss)) formula = fitter_.fit(start, options);
  if (context_.polishes() && has_jumps(start) && !(formula.loss < kPromisingLoss)) {
    formula = fit_thresholds(std::move(formula.expression), fitter_, {.deadline = deadline});
  }
  if (!(formula.loss < kPromisingLoss)) return std::nullopt;
  if (!context_.polishes()) {
    Expression raw = context_.in_raw_columns(refiner, std::move(formula)).expression;
    return is_exact(raw) ? std::optional(std::move(raw)) : std::nullopt;
  }

  // A step may have dropped a term that is real but nearly lost in rounding, so the earlier ones are fallbacks.
  const std::vector<ScoredFormula> steps = context_.shortened(refiner, std::move(formula));
  for (const ScoredFormula& step : steps | std::views::reverse) {
    if (!(step.loss < kPlausibleLoss)) continue;
    ScoredFormula form = fitter_.fit(step.expression, kFinalFit);
    if (context_.is_shifted(form.expression)) {
      form = context_.in_raw_columns(refiner, refiner.snap(std::move(form)));
      ScoredFormula shortest = refiner.snap(context_.shortened(refiner, form).back());
      const bool is_shorter = refiner.complexity(shortest.expression) < refiner.complexity(form.expression);
      if (auto exact = is_shorter ? if_exact(std::move(shortest.expression), deadline) : std::nullopt) return exact;
    }
    const ScoredFormula snapped = refiner.snap(form);
    if (auto exact = if_exact(snapped.expression, deadline)) return exact;
    if (snapped.expression == form.expression) continue;
    if (auto exact = if_exact(std::move(form.expression), deadline)) return exact;
  }
  return std::nullopt;
}

}  // namespace gpsr
