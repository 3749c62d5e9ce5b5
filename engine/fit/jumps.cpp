#include "engine/fit/jumps.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/formula/numbers.hpp"

namespace gpsr {
namespace {

constexpr double kSameBreakpoint = 1e-9;

bool is_jump(const Expression::Node& node) { return !is_leaf(node.op) && info(node.op).has_jumps; }

/// A row's *position* is what makes a function jump as it passes zero, or any whole number if it `is_periodic`.
struct JumpPositions {
  bool is_periodic;
  std::vector<double> values;
  std::map<int, std::vector<double>> derivatives;  ///< By the place of each constant in the arguments.
};

JumpPositions positions_at(const Expression& expression, int jump, Columns inputs, std::size_t rows) {
  const Op op = expression[jump].op;
  Expression position = expression.subtree(expression.first_argument(jump));
  if (op == Op::kMod) position = std::move(position) / expression.subtree(jump - 1);
  const Trace trace(position, inputs, 0, rows);
  const std::span<const double> values = trace.values(position.size() - 1);
  JumpPositions result{op == Op::kFloor || op == Op::kMod, {values.begin(), values.end()}};
  const std::vector<int> places = expression.constant_places();
  for (int first = jump + 1 - expression[jump].length, i = first; i < jump; ++i) {
    if (places[i] == kUnnamed) continue;
    std::vector<double>& sum = result.derivatives.try_emplace(places[i], rows).first->second;
    std::ranges::transform(sum, trace.derivatives(i - first), sum.begin(), std::plus());
  }
  return result;
}

std::vector<JumpPositions> all_positions(const Expression& expression, Columns inputs, std::size_t rows) {
  std::vector<JumpPositions> result;
  for (int i = 0; i < expression.size(); ++i) {
    if (is_jump(expression[i])) result.push_back(positions_at(expression, i, inputs, rows));
  }
  return result;
}

/// The place of a constant that moves all rows alike, or kUnnamed.
int shift_among(const JumpPositions& positions) {
  for (const auto& [place, derivatives] : positions.derivatives) {
    const auto [low, high] = std::ranges::minmax(derivatives);
    if (low != 0 && is_close(low, high, kSameBreakpoint)) return place;
  }
  return kUnnamed;
}

}  // namespace

bool has_jumps(const Expression& expression) { return std::ranges::any_of(expression.nodes(), is_jump); }

int jump_above(const Expression& expression, int node) {
  for (int i = node + 1; i < expression.size(); ++i) {
    if (is_jump(expression[i]) && i - expression[i].length < node) return i;
  }
  return -1;
}

std::vector<bool> flat_constants(const Expression& expression) {
  const std::vector<int> places = expression.constant_places();
  std::vector<bool> is_flat(expression.constants().size(), true);
  // From the root down, everything from this node on is under a function with no slope.
  int first_hidden = expression.size();
  for (int i = expression.size() - 1; i >= 0; --i) {
    if (i >= first_hidden) continue;
    if (places[i] != kUnnamed) is_flat[places[i]] = false;
    if (is_jump(expression[i]) && expression[i].op != Op::kMod) first_hidden = i + 1 - expression[i].length;
  }
  return is_flat;
}

std::vector<Direction> directions_of_jumps(const Expression& expression, Columns inputs, std::size_t rows) {
  std::vector<Direction> directions;
  const auto add = [&](const Direction& direction) {
    if (std::ranges::count(directions, direction) == 0) directions.push_back(direction);
  };
  for (const JumpPositions& positions : all_positions(expression, inputs, rows)) {
    const int shift = shift_among(positions);
    for (const auto& [place, derivatives] : positions.derivatives) {
      Direction direction(expression.constants().size());
      direction[place] = 1;
      add(direction);
      if (shift == kUnnamed || place == shift) continue;
      const double mean = std::reduce(derivatives.begin(), derivatives.end()) / static_cast<double>(rows);
      direction[shift] = -mean / positions.derivatives.at(shift).front();
      add(direction);
    }
  }
  return directions;
}

std::vector<double> breakpoints(const Expression& expression, const Direction& direction, Columns inputs,
                                std::size_t rows) {
  std::vector<double> points;
  for (const JumpPositions& positions : all_positions(expression, inputs, rows)) {
    for (std::size_t row = 0; row < rows; ++row) {
      double rate = 0;
      for (const auto& [place, derivatives] : positions.derivatives) rate += direction[place] * derivatives[row];
      const double past = positions.values[row] - (positions.is_periodic ? std::floor(positions.values[row]) : 0);
      points.push_back(-past / rate);
      if (positions.is_periodic) points.push_back((1 - past) / rate);
    }
  }
  std::erase_if(points, [](double point) { return !std::isfinite(point); });
  std::ranges::sort(points);
  const auto repeats = std::ranges::unique(points, [](double a, double b) { return is_close(a, b, kSameBreakpoint); });
  points.erase(repeats.begin(), repeats.end());
  return points;
}

}  // namespace gpsr
