#include "engine/forms/shape_finder.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "engine/data/subsample.hpp"
#include "engine/fit/sensitivity.hpp"
#include "engine/fit/waves.hpp"
#include "engine/forms/basis.hpp"

namespace gpsr::forms {
namespace {

// With several inputs there are many more places to try, so each gets less.
constexpr std::size_t kScreeningRows[] = {256, 96};
constexpr std::size_t kMostFrequencies[] = {2560, 160};
constexpr int kMostInputsTried = 8;
constexpr std::size_t kWavesTried = 2;
constexpr std::size_t kShapesOfPlace = 3;
constexpr double kCostOfConstant = 3;  ///< A guess, before the fit.
/// A new term or factor must promise to raise the log-likelihood by this much.
constexpr double kLeastGain = 2;
// The work for each row, beside that of fitting a node.
constexpr double kWorkOfProduct = 0.01;
constexpr double kWorkOfFrequency = 0.04;
constexpr double kWorkOfCurve = 0.4;

}  // namespace

/// A term of one of a form's sums, which is to become a coefficient, some of its factors, and a curve.
class ShapeFinder::Place {
 public:
  /// A `term` past the end of the sum is a new one.
  Place(ShapeFinder& finder, const Sum& form, std::size_t sum, std::size_t term)
      : finder_(finder), form_(form), sum_(sum), term_(term) {
    // The derivative by one more offset is that by the sum.
    Sum probe = form;
    Sum& own = *sums_in(probe)[sum];
    const bool is_new = term == own.size();
    own.push_back({0});
    const Samples& rows = finder.rows_;
    const WrittenForm written = write(probe);
    const Linearization linear(written.expression, rows, rows.weights, 0, rows.rows());
    std::set<const double*> inside{&own[term].coefficient};
    for (Factor& factor : own[term].factors) {
      inside.insert(&factor.exponent);
      for (Sum& argument : factor.arguments) {
        for (const Slot& slot : write(argument).slots) inside.insert(slot.value);
      }
    }
    std::vector<std::vector<double>> columns = linear.jacobian();
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (written.slots[k].value == &own.back().coefficient) {
        derivatives_ = columns[k];
      } else if (!inside.contains(written.slots[k].value)) {
        basis_.add(std::move(columns[k]));
      }
    }
    squares_ = dot(linear.residuals(), linear.residuals());
    wanted_ = is_new ? std::vector<double>(rows.rows()) : column_of(own[term]);
    for (std::size_t row = 0; row < rows.rows(); ++row) wanted_[row] -= linear.residuals()[row];
    basis_.project_out(wanted_);
  }

  struct Wishes {
    std::size_t shapes = kShapesOfPlace;
    std::size_t starts = 1;  ///< Of each.
    bool must_gain = true;
  };

  void try_shapes(const Subject& subject, const std::vector<Factor>& kept, Wishes wishes,
                  std::vector<Sum>& found) const {
    const std::vector<double> envelope = column_of({1, kept});
    const std::vector<Curve> waves = sum_ == 0 ? waves_of(subject, envelope) : std::vector<Curve>();
    std::vector<Forecast> forecasts;
    for (const std::vector<Curve>* curves : {&subject.curves, &waves}) {
      for (const Curve& curve : *curves) {
        if (sum_ > 0 && !curve.shape->is_simple()) continue;
        const Forecast forecast = forecast_of(curve, envelope);
        if (forecast.gain > (wishes.must_gain ? kLeastGain : -kInfinity)) forecasts.push_back(forecast);
      }
    }
    std::ranges::stable_sort(forecasts, {}, [](const Forecast& forecast) {
      const Shape& shape = *forecast.curve->shape;
      return shape.cost + kCostOfConstant * std::ssize(shape.letters) - forecast.gain;
    });
    std::map<const Shape*, std::size_t> taken;
    for (const Forecast& forecast : forecasts) {
      const Curve& curve = *forecast.curve;
      if (!taken.contains(curve.shape) && taken.size() == wishes.shapes) continue;
      if (++taken[curve.shape] > (curve.shape->is_wave() ? kWavesTried : wishes.starts)) continue;
      Term term{forecast.coefficient, kept};
      term.factors.push_back(bracket_of(finder_.in_functions(curve).substituted({&subject.expression, 1})));
      Sum& sum = *sums_in(found.emplace_back(form_))[sum_];
      sum.resize(std::max(sum.size(), term_ + 1));
      sum[term_] = std::move(term);
    }
  }

 private:
  struct Forecast {
    const Curve* curve;
    double coefficient;
    double gain;  ///< In log-likelihood.
  };

  /// The weighted change in the form's values, to first order, if its sum gained this term.
  [[nodiscard]] std::vector<double> column_of(Term term) const {
    term.is_free = true;
    std::vector<double> column = evaluate(expression_of({std::move(term)}), finder_.rows_.inputs, derivatives_.size());
    for (std::size_t row = 0; row < column.size(); ++row) column[row] *= derivatives_[row];
    return column;
  }

  [[nodiscard]] Forecast forecast_of(const Curve& curve, std::span<const double> envelope) const {
    std::vector<double> column = curve.values;
    for (std::size_t row = 0; row < column.size(); ++row) column[row] *= envelope[row];
    finder_.work_ += kWorkOfProduct * static_cast<double>((basis_.size() + 5) * column.size());
    const double whole = dot(column, column);
    const double outside = whole - basis_.squares_within(column);
    if (!(outside > Basis::kLeastNewShare * whole)) return {&curve, 0, kNaN};
    const double along = dot(column, wanted_);
    const double left = std::max(dot(wanted_, wanted_) - along * along / outside, Basis::kLeastNewShare * squares_);
    return {&curve, along / outside, static_cast<double>(column.size()) * std::log(squares_ / left) / 2};
  }

  [[nodiscard]] std::vector<Curve> waves_of(const Subject& subject, std::span<const double> envelope) const {
    if (!finder_.functions_.has(Op::kSin) && !finder_.functions_.has(Op::kCos)) return {};
    std::vector<Curve> curves;
    const std::vector<double>& u = subject.values;
    const std::size_t most_tries = kMostFrequencies[finder_.inputs_ > 1 ? 1 : 0];
    finder_.work_ += kWorkOfFrequency * static_cast<double>(std::min(most_tries, 10 * u.size()) * u.size());
    for (const auto [frequency, phase] :
         strongest_waves(u, wanted_, envelope, subject.highest_frequency, most_tries, kWavesTried)) {
      Curve& curve = curves.emplace_back(&general_shapes().back(), std::vector{frequency, phase}, u);
      for (double& value : curve.values) value = std::sin(frequency * value + phase);
    }
    return curves;
  }

  ShapeFinder& finder_;
  const Sum& form_;
  std::size_t sum_;
  std::size_t term_;
  std::vector<double> derivatives_;  ///< Of the weighted residuals, by the sum.
  Basis basis_;                      ///< Of what the constants outside the term can do.
  std::vector<double> wanted_;       ///< What the term should contribute, outside that.
  double squares_ = 0;               ///< Of the form's residuals.
};

ShapeFinder::ShapeFinder(const Samples& rows, int inputs, OpSet functions)
    : rows_(stratified_sample(rows, rows.weights, kScreeningRows[inputs > 1 ? 1 : 0])),
      inputs_(inputs),
      functions_(functions) {}

Expression ShapeFinder::in_functions(const Curve& curve) const {
  if (!curve.shape->is_wave() || functions_.has(Op::kSin))
    return curve.shape->expression.with_constants(curve.parameters);
  const Expression sine = curve.shape->expression.with_constants(
      std::vector{curve.parameters[0], curve.parameters[1] - std::numbers::pi / 2});
  return Expression::call(Op::kCos, sine.subtree(sine.size() - 2));
}

ShapeFinder::Subject ShapeFinder::subject_of(Expression expression) {
  Subject subject{std::move(expression)};
  subject.values = evaluate(subject.expression, rows_.inputs, rows_.rows());
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!std::ranges::all_of(subject.values, is_finite)) return subject;
  std::vector<double> sorted = subject.values;
  std::ranges::sort(sorted);
  if (sorted.front() == sorted.back()) return subject;
  subject.highest_frequency = highest_frequency(sorted);
  for (const Shape& shape : general_shapes()) {
    if (shape.is_wave() || !uses_only(shape.form, functions_)) continue;
    for (std::vector<double>& start : starts_of(shape, sorted)) {
      std::vector<double> values = evaluate(shape.expression.with_constants(start), {&subject.values, 1}, rows_.rows());
      work_ += kWorkOfCurve * static_cast<double>(values.size());
      if (std::ranges::all_of(values, is_finite))
        subject.curves.push_back({&shape, std::move(start), std::move(values)});
    }
  }
  return subject;
}

const ShapeFinder::Subject& ShapeFinder::subject_of_input(int input) {
  if (!subjects_.contains(input)) subjects_[input] = subject_of(Expression::variable(input));
  return subjects_[input];
}

/// All inputs of a narrow table, and otherwise some that the form reads.
std::vector<int> ShapeFinder::inputs_for(const Sum& form) const {
  const Expression expression = expression_of(form);
  std::vector<int> inputs;
  for (int input = 0; input < inputs_ && std::ssize(inputs) < kMostInputsTried; ++input) {
    if (inputs_ <= kMostInputsTried || expression.reads(input)) inputs.push_back(input);
  }
  return inputs;
}

/// A straight line and a power law in all inputs at once. Steps of one input at a time may not lead to them.
void ShapeFinder::add_laws_of_all_inputs(std::vector<Sum>& found) const {
  constexpr double kFirstExponent = 0.01;
  Sum line{Term{}};
  Term power;
  for (int input = 0; input < inputs_; ++input) {
    line.push_back({1, {{.input = input}}});
    if (std::ranges::min(rows_.inputs[input]) <= 0) continue;
    power.factors.push_back({.input = input, .exponent = kFirstExponent, .has_free_exponent = true});
  }
  found.push_back(std::move(line));
  found.push_back({std::move(power)});
}

std::vector<Sum> ShapeFinder::improvements_of(const Sum& form) {
  Sum copy = form;
  const std::vector<Sum*> sums = sums_in(copy);
  const std::vector<int> inputs = inputs_for(form);
  // On a constant, with one input, every shape gets a fair try.
  const bool is_constant = std::ranges::all_of(form, is_offset);
  const Place::Wishes first = inputs_ == 1 ? Place::Wishes{general_shapes().size(), 2, false} : Place::Wishes{};
  std::vector<Sum> found;
  if (is_constant && inputs_ > 1) add_laws_of_all_inputs(found);
  for (std::size_t s = 0; s < sums.size(); ++s) {
    const Sum& sum = *sums[s];
    for (std::size_t t = 0; t <= sum.size(); ++t) {
      const Place place(*this, form, s, t);
      const std::vector<Factor> factors = t < sum.size() ? sum[t].factors : std::vector<Factor>();
      for (const int input : inputs) {
        const Subject& subject = subject_of_input(input);
        place.try_shapes(subject, factors, is_constant ? first : Place::Wishes{}, found);
        std::vector<Factor> others = factors;
        if (std::erase_if(others, [&](const Factor& factor) { return only_input(factor) == input; }) > 0) {
          place.try_shapes(subject, others, {.must_gain = s > 0}, found);
        }
      }
      const auto is_power = [](const Factor& factor) {
        return factor.op == Op::kVariable && !factor.has_free_exponent;
      };
      if (s == 0 && factors.size() > 1 && std::ranges::all_of(factors, is_power)) {
        place.try_shapes(subject_of(expression_of({{1, factors, false}})), {}, {.must_gain = false}, found);
      }
    }
  }
  return found;
}

}  // namespace gpsr::forms
