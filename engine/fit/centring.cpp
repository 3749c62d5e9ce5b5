#include "engine/fit/centring.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/formula/domain/interval.hpp"

namespace gpsr {
namespace {

constexpr double kFarFromZero = 5;  ///< In widths of the input's range.

}  // namespace

Centring::Centring(const Expression& expression, const Bounds& bounds, Samples& rows)
    : rows_(rows), original_(expression), centred_(expression) {
  const auto is_bounded = [&](std::optional<int> place) {
    return place && !bounds.empty() && (std::isfinite(bounds[*place].low) || std::isfinite(bounds[*place].high));
  };
  std::map<int, int> shifted;
  for (LinearPart part : linear_parts(expression)) {
    const auto [low, high] = range_of(rows.inputs[part.input]);
    if (is_bounded(part.level)) part.level.reset();
    if (is_bounded(part.scale)) part.scale.reset();
    // The formula may have an origin of its own, as in exp(b*(year - 2000)).
    const double distance = std::abs(value_of(expression, part, rows) / slope_of(expression, part, rows));
    if (!(std::min(std::max(low, -high), distance) > kFarFromZero * (high - low)) || (!part.level && !part.scale))
      continue;
    if (shifted.try_emplace(part.input, static_cast<int>(rows.inputs.size())).second) {
      std::vector<double> column = rows.inputs[part.input];
      for (double& value : column) value -= low;
      rows.inputs.push_back(std::move(column));
    }
    centred_ = centred_.with_subtree(part.leaf, Expression::variable(shifted[part.input]));
    parts_.push_back(part);
  }
}

Expression Centring::moved(Expression from, const Expression& to) const {
  for (const LinearPart& part : parts_) {
    const double before = value_of(from, part, rows_);
    from = from.with_subtree(part.leaf, to.subtree(part.leaf));
    if (part.level) {
      from = with_value(from, part, before, rows_);
      continue;
    }
    const int power = part.node + 1;
    const double base = from[power].op == Op::kExp
                            ? 1
                            : std::log(evaluate(from.subtree(from.first_argument(power)), rows_.inputs, 1).front());
    const double logarithm = part.power_of_scale * base * (before - value_of(from, part, rows_));
    std::vector<double> values = from.constants();
    double& scale = values[*part.scale];
    scale = std::copysign(std::exp(std::log(std::abs(scale)) + logarithm), scale);
    from = from.with_constants(values);
  }
  return from;
}

Start Centring::start_from(const Start& start) const {
  Start result = start;
  if (std::ranges::count(start, std::optional<double>()) > 0) {
    for (const LinearPart& part : parts_) result[part.level ? *part.level : *part.scale].reset();
    return result;
  }
  std::vector<double> values;
  for (const std::optional<double>& value : start) values.push_back(*value);
  std::ranges::copy(moved(original_.with_constants(values), centred_).constants(), result.begin());
  return result;
}

Expression Centring::uncentred(const Expression& fitted, const Start& start) const {
  Expression result = moved(fitted, original_);
  for (const LinearPart& part : parts_) {
    if (!part.level || part.period == 0) continue;
    // The t0 of sin(w*(t - t0)) is better left among the rows.
    const bool is_time = result[part.leaf + 1].op == Op::kConstant && result[part.leaf + 1].index == *part.level;
    if (is_time && !start[*part.level]) continue;
    std::vector<double> values = result.constants();
    values[*part.level] = start[*part.level].value_or(0);
    const double nearest = value_of(result.with_constants(values), part, rows_);
    const double angle = value_of(result, part, rows_);
    result = with_value(result, part, nearest + std::remainder(angle - nearest, part.period), rows_);
  }
  return result;
}

}  // namespace gpsr
