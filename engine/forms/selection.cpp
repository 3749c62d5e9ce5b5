#include "engine/forms/selection.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <memory>
#include <set>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/forms/additive.hpp"
#include "engine/forms/coincidence.hpp"
#include "engine/forms/diagnosis.hpp"
#include "engine/forms/prior.hpp"
#include "engine/formula/limits.hpp"

namespace gpsr::forms {
namespace {

/// Many forms are tried on few rows, and the best of them go on to more.
struct Stage {
  std::size_t rows;
  double work;        ///< For trying other forms, in nodes times rows.
  std::size_t forms;  ///< That it takes from the stage before.
};

constexpr Stage kStages[] = {{256, 3e6, 0}, {2048, 3e6, 24}, {16384, 0, 8}};
/// The shares of a stage's work before the noise is first diagnosed, and after each diagnosis.
constexpr double kRoundShares[] = {0.15, 0.55, 0.3};
constexpr double kShareOfShapes = 0.3;
constexpr int kMostNoiseChanges = 4;   ///< In a round.
constexpr double kDecisiveGain = 100;  ///< Of correlated noise. The other models can wait for the next diagnosis.
constexpr int kSettlingSteps = 2;
constexpr int kSerialRefinements = 4;
constexpr std::size_t kFormsOfRival = 8;
constexpr std::size_t kFormsCarried = 40;
constexpr std::size_t kMostContenders = 24;
constexpr std::size_t kMostSimpleConstants = 6;
/// The user's own form is as likely as a general shape.
constexpr double kCostOfGiven = 3;

std::vector<Hypothesis> joined(std::vector<Hypothesis> first, std::vector<Hypothesis> second) {
  for (Hypothesis& hypothesis : second) {
    if (std::ranges::count(first, hypothesis.key, &Hypothesis::key) == 0) first.push_back(std::move(hypothesis));
  }
  return first;
}

/// Whether the noise is in proportion to the leader and larger than it. Then the weights explain the target, and the
/// formula need not.
bool drowns_in_noise(const Comparison& comparison, const Samples& rows) {
  const NoiseModel& noise = comparison.noise();
  if (noise.sizes.empty()) return false;
  const std::vector<double> values = evaluate(comparison.best(1).front().expression, rows.inputs, rows.rows());
  const std::vector<double> sizes = noise_sizes(values, rows.target, noise.floor);
  const std::vector<std::size_t> kept = rows_without(noise.outliers, rows.rows());
  const auto share = [&](std::size_t i) { return (values[kept[i]] - rows.target[kept[i]]) / sizes[kept[i]]; };
  return RowMean(kept.size(), {})([&](std::size_t i) { return share(i) * share(i); }) > 1;
}

class Selector {
 public:
  Selector(const Samples& samples, std::span<const double> weights, std::span<const Expression> formulas,
           const SelectionOptions& options)
      : samples_(samples),
        weights_(weights),
        space_(stratified_sample(samples, {}, std::prev(std::end(kStages))->rows), formulas, options) {}

  void add_start(const Expression& formula, std::optional<std::size_t> given = {}) {
    Sum form = space_.form_of(formula);
    std::optional<Hypothesis> whole = hypothesis_of(form, space_);
    if (whole && space_.options().may_add_constants) {
      if (std::ranges::count(starts_, whole->key, &Hypothesis::key) == 0) starts_.push_back(*whole);
      if (!given) return;
    }
    Hypothesis& written = add_as_written(formula);
    written.given = given;
    form = written.form;
    // It pays for the constants that it lacks, since only chance can have made them 1.
    const auto lacking = std::max<double>(std::ssize(write(form).slots) - static_cast<double>(written.constants), 0);
    written.prior = prior_cost(form, space_.axes(), space_.all_inputs()) + lacking * std::log(samples_.rows()) / 2;
    if (given) written.prior = std::min(written.prior, kCostOfGiven);
  }

  /// It lacks its prior.
  Hypothesis& add_as_written(const Expression& formula) {
    Hypothesis written{
        .form = space_.form_of(formula), .is_as_written = true, .expression = space_.as_written(formula)};
    normalize(written.form, space_.axes());
    written.key = "=" + std::to_string(starts_.size());
    written.constants = formula.constants().size();
    return starts_.emplace_back(std::move(written));
  }

  Selection run() {
    if (const Deadline deadline = space_.options().deadline) {
      const auto now = std::chrono::steady_clock::now();
      end_of_first_stage_ = now + (*deadline - now) / 3;
    }
    for (const Stage& stage : kStages) {
      run_stage(stage);
      if (!has_later_stage() || has_passed(space_.options().deadline)) break;
    }
    std::vector<Hypothesis> coherent;
    for (const Hypothesis& hypothesis : best_->best(kMostContenders)) {
      if (!hypothesis.is_as_written)
        std::ranges::move(with_unit_constants(hypothesis, space_), std::back_inserter(coherent));
    }
    best_->add(std::move(coherent));

    Selection selection{.is_cut_short = has_later_stage() && has_passed(space_.options().deadline)};
    std::set<std::string> forms;
    const std::vector<Hypothesis> best = best_->best(kMostContenders);
    for (const Hypothesis& hypothesis : best) {
      if (!forms.insert(key_of(hypothesis.form)).second) continue;
      const double cost = &hypothesis == &best.front() ? 0 : hypothesis.cost - best.front().cost;
      selection.contenders.push_back({formula_of(hypothesis), cost, hypothesis.given});
    }
    if (space_.options().diagnoses_noise) selection.noise = noise_of(selection.contenders.front().expression);
    return selection;
  }

 private:
  [[nodiscard]] Expression formula_of(const Hypothesis& hypothesis) const {
    return hypothesis.is_as_written ? space_.formula_of(hypothesis.expression) : space_.formula_of(hypothesis.form);
  }

  [[nodiscard]] bool has_later_stage() const {
    return rows_.back().rows() < samples_.rows() && !space_.options().is_on_few_rows;
  }

  void run_stage(const Stage& stage) {
    const Samples& rows = rows_.emplace_back(space_.rows_of(stratified_sample(samples_, weights_, stage.rows)));
    const bool diagnoses = space_.options().diagnoses_noise;
    std::vector<Hypothesis> forms;
    NoiseModel noise;
    if (best_) {
      forms = best_->best(stage.forms);
      if (diagnoses) noise = carried_over(best_->noise(), forms.front().expression, rows);
      // More rows may pay for more constants.
      std::vector<Hypothesis> longer = best_->best_of_each_size(kMaxConstants);
      std::erase_if(longer, [&](const Hypothesis& other) { return !(other.loss < forms.front().loss); });
      if (stage.work == 0 && longer.size() > stage.forms)
        longer.erase(longer.begin(), longer.end() - std::ssize(forms));
      forms = joined(std::move(forms), std::move(longer));
      if (stage.work > 0) forms = joined(best_->best_of_each_prior(), std::move(forms));
    }
    best_ = std::make_unique<Comparison>(space_, rows, std::move(noise));
    best_->add(std::move(forms));
    if (stage.work == 0) return;
    // The general shapes get a start on their own, since the search's close imitations would take up all the work.
    if (rows_.size() == 1) best_->explore(kShareOfShapes * stage.work * space_.options().effort);
    best_->add(starts_for(rows));
    // Correlation may show only on more rows, and the deadline may come before the next diagnosis.
    if (diagnoses && rows_.size() > 1) change_noise(rows, true);
    for (const double& share : kRoundShares) {
      if (&share != &kRoundShares[0] && rows_.size() == 1 && has_later_stage() && has_passed(end_of_first_stage_))
        return;
      best_->explore(share * stage.work * space_.options().effort);
      if (!best_->noise().sizes.empty() && !has_passed(space_.options().deadline))
        best_ = resized(*best_, rows, kFormsCarried);
      // Until the forms have been explored, residuals in a row are more likely a misfit than noise.
      for (int change = 0; diagnoses && change < kMostNoiseChanges; ++change) {
        if (!change_noise(rows, &share != &kRoundShares[0])) break;
      }
      if (drowns_in_noise(*best_, rows)) give_up_proportion(rows);
    }
  }

  /// Those with many constants wait for a later stage, if there is one.
  [[nodiscard]] std::vector<Hypothesis> starts_for(const Samples& rows) const {
    constexpr std::size_t kRowsOfConstant = 24;
    std::vector<Hypothesis> starts = starts_;
    if (!has_later_stage()) return starts;
    std::erase_if(starts, [&](const Hypothesis& start) { return start.constants * kRowsOfConstant > rows.rows(); });
    return starts;
  }

  /// With the noise's sizes from its leader, and so many of its best forms.
  [[nodiscard]] std::unique_ptr<Comparison> resized(const Comparison& comparison, const Samples& rows,
                                                    std::size_t forms) const {
    std::vector<Hypothesis> best = joined(comparison.best(forms), comparison.best_of_each_size(kMostSimpleConstants));
    NoiseModel noise = comparison.noise();
    noise.sizes = noise_sizes(evaluate(best.front().expression, rows.inputs, rows.rows()), rows.target, noise.floor);
    auto result = std::make_unique<Comparison>(space_, rows, std::move(noise));
    result->add(std::move(best));
    return result;
  }

  /// The forms so far may have terms for those rows, or all have been ruined by them. The leader without them then says
  /// which rows are bad.
  [[nodiscard]] std::unique_ptr<Comparison> with_settled_outliers(std::unique_ptr<Comparison> rival,
                                                                  const Samples& rows) const {
    rival->prune_leader();
    rival->explore(0);
    const std::vector<Hypothesis> best = rival->best(kFormsOfRival);
    NoiseModel noise = carried_over(rival->noise(), best.front().expression, rows);
    if (noise.outliers == rival->noise().outliers) return rival;
    auto settled = std::make_unique<Comparison>(space_, rows, std::move(noise));
    settled->add(best);
    return settled;
  }

  /// Takes the rival model of the noise under which the best forms cost least, if that is less than now.
  bool change_noise(const Samples& rows, bool may_be_serial) {
    const std::vector<Hypothesis> forms =
        joined(best_->best(kFormsOfRival), best_->best_of_each_size(kMostSimpleConstants));
    std::unique_ptr<Comparison> winner;
    for (NoiseModel& noise : rival_noise_models(*best_, space_, rows, may_be_serial)) {
      if (!noise.sizes.empty() && !may_be_proportional_) continue;
      // Without its correlation, a series pays for any formula that follows its wiggles.
      const bool adds_serial = noise.serial_input && !best_->noise().serial_input;
      if (has_passed(space_.options().deadline) && !adds_serial) continue;
      if (winner && winner->noise().serial_input != best_->noise().serial_input &&
          winner->least_cost() < best_->least_cost() - kDecisiveGain)
        break;
      const bool drops_rows = noise.outliers.size() > best_->noise().outliers.size();
      const bool is_from_readings = !noise.sizes.empty() && noise.floor == 0 && best_->noise().sizes.empty();
      auto rival = std::make_unique<Comparison>(space_, rows, std::move(noise));
      rival->add(adds_serial ? joined(best_->best_of_each_prior(), forms) : forms);
      // Weights from the readings themselves favour low ones, and only lead the way.
      for (int step = 0; step < kSettlingSteps && is_from_readings; ++step)
        rival = resized(*rival, rows, kFormsOfRival);
      if (drops_rows) rival = with_settled_outliers(std::move(rival), rows);
      if (rival->least_cost() < (winner ? winner : best_)->least_cost()) winner = std::move(rival);
    }
    if (!winner) return false;
    adopt(std::move(winner), rows);
    return true;
  }

  /// Goes back to even noise for good.
  void give_up_proportion(const Samples& rows) {
    may_be_proportional_ = false;
    const NoiseModel& noise = best_->noise();
    auto even = std::make_unique<Comparison>(
        space_, rows, NoiseModel{.outliers = noise.outliers, .serial_input = noise.serial_input});
    // The deadline may leave time for no others, and the search's own are fitted under even noise.
    std::vector<Hypothesis> forms = starts_for(rows);
    forms.resize(std::min(forms.size(), kFormsOfRival));
    even->add(joined(std::move(forms), best_->best(kFormsOfRival)));
    adopt(std::move(even), rows);
  }

  void adopt(std::unique_ptr<Comparison> winner, const Samples& rows) {
    // The starts have their own constants, since bad readings may have led the fits so far astray. The plainest forms
    // go first, in case the deadline comes.
    std::vector<Hypothesis> others = starts_for(rows);
    std::ranges::move(best_->best(kFormsCarried), std::back_inserter(others));
    std::ranges::stable_sort(others, {}, &Hypothesis::prior);
    winner->add(std::move(others));
    best_ = std::move(winner);
  }

  /// On all of the user's rows.
  [[nodiscard]] Noise noise_of(const Expression& leader) const {
    NoiseModel model = best_->noise();
    model.floor *= space_.target_divisor();
    if (rows_.back().rows() < samples_.rows()) model = carried_over(model, leader, samples_);
    Noise noise{.floor = model.floor, .outliers = std::move(model.outliers)};
    if (!model.sizes.empty()) noise.size = leader;
    if (!model.serial_input) return noise;
    noise.along = space_.users_input(*model.serial_input);
    noise.serial.share = 1;  // So that the rows come in order.
    const FittedRows fitted(samples_, noise, LossKind::kSquared, {});
    std::vector<double> residuals = residuals_of(leader, fitted.samples());
    const std::vector<double>& weights = fitted.objective().weights;
    for (std::size_t row = 0; row < residuals.size(); ++row) {
      residuals[row] *= (weights.empty() ? 1 : std::sqrt(weights[row])) / space_.target_divisor();
    }
    noise.serial = estimate_serial_noise(residuals, kSerialRefinements);
    return noise;
  }

  const Samples& samples_;
  std::span<const double> weights_;
  UnitFreeSpace space_;
  std::vector<Hypothesis> starts_;
  std::list<Samples> rows_;  ///< Of each stage so far.
  std::unique_ptr<Comparison> best_;
  bool may_be_proportional_ = true;
  Deadline end_of_first_stage_;  ///< It must leave time for more rows, on which another form may lead.
};

}  // namespace

Selection select_forms(const Samples& samples, std::span<const double> weights, std::span<const Expression> found,
                       std::span<const Expression> given, const SelectionOptions& options) {
  std::vector<Expression> formulas(found.begin(), found.end());
  formulas.insert(formulas.end(), given.begin(), given.end());
  std::vector<AdditiveModel> additive;
  if (samples.inputs.size() > kFewInputs && options.may_add_constants && options.effort > 0 && !options.is_on_few_rows)
    additive = additive_models(samples, weights, options);
  for (const AdditiveModel& model : additive) formulas.push_back(model.expression);
  Selector selector(samples, weights, formulas, options);
  for (const AdditiveModel& model : additive) selector.add_as_written(model.expression).prior = model.prior;
  for (std::size_t i = 0; i < given.size(); ++i) selector.add_start(given[i], i);
  for (const Expression& formula : found) selector.add_start(formula);
  return selector.run();
}

}  // namespace gpsr::forms
