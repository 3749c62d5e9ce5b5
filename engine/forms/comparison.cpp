#include "engine/forms/comparison.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/data/subsample.hpp"
#include "engine/fit/noise.hpp"
#include "engine/fit/sensitivity.hpp"
#include "engine/forms/edits.hpp"
#include "engine/forms/outliers.hpp"
#include "engine/forms/prior.hpp"
#include "engine/formula/limits.hpp"
#include "engine/formula/numbers.hpp"

namespace gpsr::forms {
namespace {

// The costs of the models of the noise, beside that of even, independent noise.
constexpr double kCostOfProportion = 2;
constexpr double kCostOfFloor = 2;
constexpr double kCostOfSerial = 5;

constexpr FitOptions kFormFit{30, 1e-5};
/// A form with many constants comes from a formula that is fitted already, and would creep on for long.
constexpr std::size_t kManyConstants = 12;
constexpr int kManyNodes = 48;
constexpr FitOptions kLongFormFit{8, 1e-4};
constexpr std::size_t kMostNeighbours = 160;
constexpr int kMostFitsOfForm = 3;
constexpr std::size_t kFormsBetweenClocks = 16;
/// A form that costs this much more than the best is not expanded, unless it is the best of its size.
constexpr double kReach = 6;
/// And with this much more, it is of no matter how it behaves.
constexpr double kHopeless = 25;
constexpr double kSameLoss = 1e-4;  ///< Losses within this share are of one function in two forms.

Samples kept_rows(const Samples& rows, const NoiseModel& noise) {
  std::vector<double> weights = rows.weights;
  constexpr double kLeastWeight = 1e-300;  // The solver would leave out a row of weight 0.
  for (std::size_t row = 0; row < weights.size(); ++row) {
    const double size = noise.sizes.empty() ? 1 : noise.sizes[row];
    weights[row] = std::clamp(weights[row] / size / size, kLeastWeight, 1 / kLeastWeight);
  }
  std::vector<std::size_t> order = rows_without(noise.outliers, rows.rows());
  if (noise.serial_input) sort_along(order, rows.inputs[*noise.serial_input]);
  return take_rows(rows, weights, order);
}

double cost_of_noise(const NoiseModel& noise, const Samples& rows, const Samples& kept, std::size_t inputs) {
  double cost = cost_of_outliers(noise.outliers, rows.target);
  for (const double weight : kept.weights) cost -= std::log(weight) / 2;
  if (!noise.sizes.empty()) cost += cost_of_proportion_on(kept.rows(), inputs);
  return cost + (noise.sizes.empty() ? 0 : kCostOfProportion) + (noise.floor > 0 ? kCostOfFloor : 0) +
         (noise.serial_input ? kCostOfSerial : 0);
}

Sum constant_form() { return {Term{}}; }

}  // namespace

std::optional<Hypothesis> hypothesis_of(Sum form, const UnitFreeSpace& space) {
  normalize(form, space.axes());
  Hypothesis hypothesis{.form = std::move(form)};
  hypothesis.expression = write(hypothesis.form).expression;
  if (!space.is_within_limits(hypothesis.expression)) return std::nullopt;
  hypothesis.key = key_of(hypothesis.form);
  hypothesis.constants = hypothesis.expression.constants().size();
  hypothesis.prior = prior_cost(hypothesis.form, space.axes(), space.all_inputs());
  return hypothesis;
}

Comparison::Comparison(const UnitFreeSpace& space, const Samples& rows, NoiseModel noise)
    : space_(space),
      noise_(std::move(noise)),
      kept_(kept_rows(rows, noise_)),
      noise_cost_(cost_of_noise(noise_, rows, kept_, space.all_inputs())),
      fitter_(space.device(), kept_, kept_.weights, space.loss()),
      evidence_(kept_, space.loss(), noise_.serial_input.has_value(), step_deviation(rows.target)),
      behaviour_(kept_, space.divisors()),
      finder_(kept_, static_cast<int>(space.axes().size()), space.options().functions) {
  Hypothesis constant = *hypothesis_of(constant_form(), space);
  solve_coefficients(constant);
  const ScoredFormula fitted = fitter_.fit(constant.expression, kFormFit);
  write(constant.form).take_constants(constant.expression = fitted.expression);
  constant.loss = fitted.loss;
  keep(std::move(constant));
}

/// The outer coefficients are linear, and a fit that starts from their optimum goes astray less often.
void Comparison::solve_coefficients(Hypothesis& hypothesis) const {
  Sum& form = hypothesis.form;
  std::vector<std::vector<double>> columns;
  std::vector<double> weighted = kept_.target;
  for (std::size_t row = 0; row < weighted.size(); ++row) weighted[row] *= kept_.weights[row];
  const auto count = std::ssize(form);
  Eigen::MatrixXd gram(count, count);
  Eigen::VectorXd right(count);
  for (Eigen::Index k = 0; k < count; ++k) {
    columns.push_back(evaluate(expression_of({{1, form[k].factors, false}}), kept_.inputs, kept_.rows()));
    right[k] = dot(columns.back(), weighted);
    std::vector<double> column = columns.back();
    for (std::size_t row = 0; row < column.size(); ++row) column[row] *= kept_.weights[row];
    for (Eigen::Index l = 0; l <= k; ++l) gram(k, l) = gram(l, k) = dot(column, columns[l]);
  }
  const Eigen::VectorXd coefficients = gram.ldlt().solve(right);
  for (Eigen::Index k = 0; k < count && coefficients.allFinite(); ++k) form[k].coefficient = coefficients[k];
  hypothesis.expression = write(form).expression;
}

void Comparison::add(std::vector<Hypothesis> hypotheses) {
  for (std::size_t first = 0; first < hypotheses.size(); first += kFormsBetweenClocks) {
    if (first > 0 && has_passed(space_.options().deadline)) return;
    const std::span<Hypothesis> batch =
        std::span(hypotheses).subspan(first, std::min(kFormsBetweenClocks, hypotheses.size() - first));
    std::vector<ScoredFormula> formulas;
    for (Hypothesis& hypothesis : batch) {
      // One that has been fitted before has its coefficients, and outliers would mislead least squares.
      const bool is_new = std::isinf(hypothesis.loss) && !hypothesis.is_as_written;
      if (is_new && !space_.loss().is_robust()) solve_coefficients(hypothesis);
      if (!hypothesis.is_as_written) hypothesis.expression = write(hypothesis.form).expression;
      formulas.push_back({hypothesis.expression});
      work_ += hypothesis.expression.size() * static_cast<double>(std::max<std::size_t>(kept_.rows(), kRowPadding));
    }
    const bool is_long =
        std::ranges::any_of(batch, [](const Hypothesis& one) { return one.constants > kManyConstants; });
    fitter_.fit(formulas, is_long ? kLongFormFit : kFormFit);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      Hypothesis& hypothesis = batch[i];
      hypothesis.expression = std::move(formulas[i].expression);
      hypothesis.loss = formulas[i].loss;
      if (!hypothesis.is_as_written && std::isfinite(hypothesis.loss)) {
        // The fit may have taken a wave to an alias, or a bracket to where another of its terms is the one to fix.
        write(hypothesis.form).take_constants(hypothesis.expression);
        if (std::optional<Hypothesis> again = hypothesis_of(hypothesis.form, space_)) {
          hypothesis = std::move(*again);
          hypothesis.loss = formulas[i].loss;
        }
      }
      keep(std::move(hypothesis));
    }
  }
}

void Comparison::keep(Hypothesis hypothesis) {
  const auto [found, is_new] = hypotheses_.try_emplace(hypothesis.key);
  Hypothesis& known = found->second;
  hypothesis.fits = ++known.fits;
  if (!is_new && (std::isinf(hypothesis.loss) || is_close(hypothesis.loss, known.loss, kSameLoss))) return;
  hypothesis.is_expanded = false;
  hypothesis.cost = kInfinity;
  if (std::isfinite(hypothesis.loss))
    hypothesis.cost = noise_cost_ + evidence_.cost(hypothesis.expression, hypothesis.prior);
  if (hypothesis.cost < std::min(known.cost, least_cost_ + kHopeless)) {
    const double weight = std::accumulate(kept_.weights.begin(), kept_.weights.end(), 0.0);
    hypothesis.cost +=
        behaviour_.cost(hypothesis.expression, weight * fitter_.mean(hypothesis.loss) / evidence_.total_squares());
  }
  least_cost_ = std::min(least_cost_, hypothesis.cost);
  if (is_new || hypothesis.cost < known.cost) known = std::move(hypothesis);
}

void Comparison::expand(const std::string& key) {
  Hypothesis& parent = hypotheses_.at(key);
  parent.is_expanded = true;
  // Its neighbours would be thousands, and the search has tried many of them.
  if (parent.constants > kManyConstants || parent.expression.size() > kManyNodes) return;
  std::vector<Sum> forms = edits_of(parent.form, space_.axes());
  std::ranges::move(finder_.improvements_of(parent.form), std::back_inserter(forms));
  std::vector<Hypothesis> neighbours;
  for (Sum& form : forms) {
    if (neighbours.size() == kMostNeighbours) break;
    std::optional<Hypothesis> neighbour = hypothesis_of(std::move(form), space_);
    if (!neighbour || !uses_only(neighbour->form, space_.options().functions)) continue;
    const auto known = hypotheses_.find(neighbour->key);
    if (known == hypotheses_.end() || known->second.fits < kMostFitsOfForm) neighbours.push_back(std::move(*neighbour));
  }
  add(std::move(neighbours));
}

std::map<std::size_t, const Hypothesis*> Comparison::best_by_constants() const {
  std::map<std::size_t, const Hypothesis*> holders;
  for (const auto& [key, hypothesis] : hypotheses_) {
    if (std::isinf(hypothesis.cost)) continue;
    const Hypothesis*& holder = holders[hypothesis.constants];
    if (holder == nullptr || hypothesis.cost < holder->cost) holder = &hypothesis;
  }
  return holders;
}

/// Greedy steps from the best form alone would miss a law whose parts fit badly on their own.
const Hypothesis* Comparison::next_to_expand(bool prefers_simple) const {
  const Hypothesis* best = nullptr;
  for (const auto& [key, hypothesis] : hypotheses_) {
    const double bar = best != nullptr ? best->cost : least_cost_ + kReach;
    if (!hypothesis.is_expanded && hypothesis.cost < bar) best = &hypothesis;
  }
  if (best != nullptr && !prefers_simple) return best;
  for (const auto& [constants, holder] : best_by_constants()) {
    if (!holder->is_expanded) return holder;
    if (holder->cost == least_cost_) break;
  }
  return best;
}

void Comparison::explore(double work) {
  if (!space_.options().may_add_constants || space_.options().effort == 0) return;
  const double limit = work_ + finder_.work() + work;
  if (const std::string first = key_of(constant_form()); !hypotheses_.at(first).is_expanded) expand(first);
  for (int turn = 0; work_ + finder_.work() < limit && !has_passed(space_.options().deadline); ++turn) {
    const Hypothesis* const next = next_to_expand(turn % 2 == 1);
    if (next == nullptr) return;
    expand(next->key);
  }
}

void Comparison::prune_leader() {
  for (double before = kInfinity; least_cost_ < before && space_.options().may_add_constants;) {
    before = least_cost_;
    const Sum form = best(1).front().form;
    std::vector<Hypothesis> shorter;
    for (std::ptrdiff_t term = 0; term < std::ssize(form) && form.size() > 1; ++term) {
      Sum rest = form;
      rest.erase(rest.begin() + term);
      if (std::optional<Hypothesis> hypothesis = hypothesis_of(std::move(rest), space_))
        shorter.push_back(std::move(*hypothesis));
    }
    add(std::move(shorter));
  }
}

std::vector<Hypothesis> Comparison::best(std::size_t most) const {
  std::vector<const Hypothesis*> order;
  for (const auto& [key, hypothesis] : hypotheses_) {
    if (std::isfinite(hypothesis.cost)) order.push_back(&hypothesis);
  }
  if (order.empty()) return {hypotheses_.at(key_of(constant_form()))};
  std::ranges::stable_sort(order, {}, &Hypothesis::cost);
  std::vector<Hypothesis> result;
  for (const Hypothesis* const hypothesis : order) {
    const auto is_same = [&](const Hypothesis& other) { return is_close(hypothesis->loss, other.loss, kSameLoss); };
    if (result.size() < most && std::ranges::none_of(result, is_same)) result.push_back(*hypothesis);
  }
  return result;
}

std::vector<Hypothesis> Comparison::best_of_each_prior() const {
  std::multimap<double, const Hypothesis*> by_prior;
  for (const auto& [key, hypothesis] : hypotheses_) by_prior.emplace(hypothesis.prior, &hypothesis);
  std::vector<Hypothesis> result;
  for (const auto& [prior, hypothesis] : by_prior) {
    if (hypothesis->cost < (result.empty() ? kInfinity : result.back().cost)) result.push_back(*hypothesis);
  }
  return result;
}

std::vector<Hypothesis> Comparison::best_of_each_size(std::size_t most_constants) const {
  std::vector<Hypothesis> result;
  for (const auto& [constants, holder] : best_by_constants()) {
    if (constants <= most_constants) result.push_back(*holder);
  }
  return result;
}

}  // namespace gpsr::forms
