#include "engine/forms/unit_free.hpp"

#include <algorithm>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/fit/waves.hpp"
#include "engine/formula/domain/interval.hpp"
#include "engine/formula/limits.hpp"
#include "engine/formula/numbers.hpp"

namespace gpsr::forms {
namespace {

constexpr std::size_t kNarrowTable = 8;  ///< Inputs.
constexpr double kFarWidths = 2;         ///< An input that is so many times its range from zero gets an origin.

/// The number of fewest digits near the low end.
double round_origin(Interval range) {
  constexpr double kNearShare = 0.2;
  for (int digits = 1; digits < kAllDigits; ++digits) {
    const double origin = round_to_digits(range.low, digits);
    if (std::abs(origin - range.low) <= kNearShare * (range.high - range.low)) return origin;
  }
  return range.low;
}

}  // namespace

UnitFreeSpace::UnitFreeSpace(const Samples& sample, std::span<const Expression> formulas,
                             const SelectionOptions& options)
    : options_(options),
      device_(open_cpu(1)),
      places_(sample.inputs.size()),
      target_divisor_(size_quantile(sample.target, 0.5)) {
  for (int i = 0; i < std::ssize(sample.inputs); ++i) {
    const bool is_read = std::ranges::any_of(formulas, [&](const Expression& formula) { return formula.reads(i); });
    if (!is_read && sample.inputs.size() > kNarrowTable && i > 0) continue;
    places_[i] = Expression::variable(static_cast<int>(inputs_.size()));
    inputs_.push_back(Expression::variable(i));
    const double divisor = divisors_.emplace_back(size_quantile(sample.inputs[i], 0.5));
    const Interval range = range_of(sample.inputs[i]);
    const bool is_far = std::max(range.low, -range.high) > kFarWidths * (range.high - range.low);
    const double step = grid_step(sample.inputs[i]);
    users_axes_.push_back({range, step, is_far ? round_origin(range) : 0});
    axes_.push_back({{range.low / divisor, range.high / divisor}, step / divisor, is_far ? range.low / divisor : 0});
  }
}

Samples UnitFreeSpace::rows_of(const Samples& rows) const {
  Samples result{.target = rows.target, .weights = rows.weights, .has_error_bars = rows.has_error_bars};
  for (std::size_t i = 0; i < 2 * inputs_.size(); ++i) {
    std::vector<double>& column =
        result.inputs.emplace_back(rows.inputs[users_input(static_cast<int>(i % inputs_.size()))]);
    for (double& value : column) value /= i < inputs_.size() ? divisors_[i] : 1;
  }
  for (double& value : result.target) value /= target_divisor_;
  result.weights.resize(rows.rows(), 1);
  const double root = rows.has_error_bars ? target_divisor_ : 1 / std::sqrt(std::ranges::max(result.weights));
  for (double& weight : result.weights) weight = weight * root * root;
  return result;
}

bool UnitFreeSpace::is_within_limits(const Expression& expression) const {
  if (expression.size() > kMaxNodes || expression.constants().size() > kMaxConstants) return false;
  Expression printed = expression.with_literals([&](int i) { return expression[i].op == Op::kLiteral; });
  for (int i = printed.size() - 1; i >= 2; --i) {
    const bool is_origin = (printed[i].op == Op::kSub || printed[i].op == Op::kAdd) &&
                           printed[i - 1].op == Op::kLiteral && printed[i - 2].op == Op::kVariable &&
                           std::abs(axes_[printed[i - 2].index].origin) == printed[i - 1].value;
    if (!is_origin) continue;
    printed = printed.with_subtree(i, printed.subtree(i - 2));
    i -= 2;
  }
  return is_within(printed, options_.limits);
}

Sum UnitFreeSpace::form_of(const Expression& formula) const {
  Sum form = forms::form_of(formula.substituted(places_));
  rescale_inputs(form, divisors_);
  for (Term& term : form) term.coefficient /= target_divisor_;
  return form;
}

Expression UnitFreeSpace::as_written(const Expression& formula) const {
  std::vector<Expression> own;
  own.reserve(inputs_.size());
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    own.push_back(Expression::variable(static_cast<int>(inputs_.size() + i)));
  return formula.substituted(places_).substituted(own) / Expression::literal(target_divisor_);
}

Expression UnitFreeSpace::formula_of(Sum form) const {
  std::vector<double> inverses = divisors_;
  for (double& inverse : inverses) inverse = 1 / inverse;
  rescale_inputs(form, inverses);
  for (Term& term : form) term.coefficient *= target_divisor_;
  normalize(form, users_axes_, Origins::kWhereNeeded);
  const Expression written = write(form).expression.substituted(inputs_);
  return written.with_literals([&](int i) { return written[i].op == Op::kLiteral; });
}

Expression UnitFreeSpace::formula_of(const Expression& as_written) const {
  std::vector<Expression> twice = inputs_;
  twice.insert(twice.end(), inputs_.begin(), inputs_.end());
  return as_written.subtree(as_written.size() - 3).substituted(twice);
}

}  // namespace gpsr::forms
