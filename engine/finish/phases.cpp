#include "engine/finish/phases.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <set>

#include "engine/finish/description_length.hpp"
#include "engine/formula/evaluate.hpp"

namespace gpsr {
namespace {

/// Values within this share of the largest count as one.
constexpr double kSameLevel = 1e-6;
/// No formula has the numbers for more levels than this.
constexpr std::size_t kMostLevels = std::size_t{2} * kMaxNodes;

/// For each row, a number that it shares with the rows on which a subtree has the same value.
using Levels = std::vector<std::int32_t>;

Levels levels_of(const Expression& expression, int node, const Samples& samples) {
  const std::vector<double> values = evaluate(expression.subtree(node), samples.inputs, samples.rows());
  double largest = std::numeric_limits<double>::min();
  for (const double value : values) largest = std::max(largest, std::abs(value));
  Levels levels;
  for (const double value : values) {
    // The shift keeps simple values, such as 0, off the borders.
    const double level = std::floor(value / largest / kSameLevel + std::numbers::inv_pi);
    levels.push_back(std::isfinite(level) ? static_cast<std::int32_t>(level) : 0);
  }
  return levels;
}

/// Whether the rows take at least so many combinations of these levels.
bool has_combinations(std::span<const Levels> parts, std::size_t needed) {
  std::set<Levels> distinct;
  Levels together(parts.size());
  for (std::size_t row = 0; row < parts.front().size() && distinct.size() < needed; ++row) {
    for (std::size_t part = 0; part < parts.size(); ++part) together[part] = parts[part][row];
    distinct.insert(together);
  }
  return distinct.size() >= needed;
}

/// Whether the wave at `node` takes few values, each twice on average.
bool is_repeating(const Expression& expression, int node, const Samples& samples) {
  const Levels levels = levels_of(expression, node, samples);
  return !has_combinations({&levels, 1}, std::min(kMostLevels, samples.rows() / 2) + 1);
}

/// What a subtree's value changes with.
enum class Dependence : std::uint8_t { kNothing, kPhases, kInputs };

/// Adds the largest terms and factors of the subtree at `node` that change with the phases alone.
void find_periodic_parts(const Expression& expression, int node, std::span<const Dependence> dependences,
                         std::vector<int>& parts) {
  const Op op = expression[node].op;
  if (is_leaf(op) || dependences[node] == Dependence::kNothing) return;
  if (dependences[node] == Dependence::kPhases && op != Op::kAdd && op != Op::kSub) return parts.push_back(node);
  if (is_binary(op)) find_periodic_parts(expression, expression.first_argument(node), dependences, parts);
  find_periodic_parts(expression, node - 1, dependences, parts);
}

}  // namespace

bool has_spare_phases(const Expression& expression, const Samples& samples) {
  // Each wave counts as a number, since a search is also free to choose where it goes.
  std::size_t numbers = 0;
  std::vector<Dependence> dependences;
  for (int i = 0; i < expression.size(); ++i) {
    const Op op = expression[i].op;
    if (is_leaf(op)) {
      dependences.push_back(op == Op::kVariable ? Dependence::kInputs : Dependence::kNothing);
      continue;
    }
    dependences.push_back(std::max(dependences[expression.first_argument(i)], dependences[i - 1]));
    if (info(op).period == 0 || dependences[i] == Dependence::kNothing || !is_repeating(expression, i, samples))
      continue;
    dependences[i] = Dependence::kPhases;
    ++numbers;
  }
  std::vector<int> parts;
  find_periodic_parts(expression, expression.size() - 1, dependences, parts);
  std::vector<Levels> levels;
  for (const int part : parts) {
    numbers += count_numbers(expression.subtree(part));
    levels.push_back(levels_of(expression, part, samples));
  }
  return parts.empty() || has_combinations(levels, numbers);
}

}  // namespace gpsr
