#include "engine/finish/phases.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>

#include "engine/finish/description_length.hpp"
#include "engine/formula/evaluate.hpp"

namespace gpsr {
namespace {

/// Angles within a millionth of a turn are one phase. The number is prime, so that no simple share of a turn lies
/// between two parts.
constexpr double kPartsOfTurn = 1000003;
constexpr double kShiftOfParts = 0.25;
/// No formula has the numbers for more phases than this.
constexpr std::size_t kMostPhases = std::size_t{2} * kMaxNodes;

using Phases = std::vector<std::int32_t>;

/// Of the wave at `node`, on each row. None unless they are few and each comes twice on average.
Phases repeating_phases(const Expression& expression, int node, const Samples& samples) {
  Phases phases;
  std::set<std::int32_t> distinct;
  for (const double angle : evaluate(expression.subtree(node - 1), samples.inputs, samples.rows())) {
    const double turns = angle / info(expression[node].op).period;
    if (!std::isfinite(turns)) return {};
    const double part = (turns - std::floor(turns)) * kPartsOfTurn + kShiftOfParts;
    phases.push_back(static_cast<std::int32_t>(std::fmod(part, kPartsOfTurn)));
    distinct.insert(phases.back());
    if (distinct.size() > std::min(kMostPhases, samples.rows() / 2)) return {};
  }
  return phases;
}

bool has_distinct_rows(std::span<const Phases> waves, std::size_t needed) {
  std::set<Phases> distinct;
  Phases together(waves.size());
  for (std::size_t row = 0; row < waves.front().size() && distinct.size() < needed; ++row) {
    for (std::size_t wave = 0; wave < waves.size(); ++wave) together[wave] = waves[wave][row];
    distinct.insert(together);
  }
  return distinct.size() >= needed;
}

/// What a subtree's value changes with.
enum class Dependence : std::uint8_t { kNothing, kPhases, kInputs };

/// In the largest terms and factors of the subtree at `node` that change with the phases alone.
int count_shaping_numbers(const Expression& expression, int node, std::span<const Dependence> dependences) {
  const Op op = expression[node].op;
  if (is_leaf(op) || dependences[node] == Dependence::kNothing) return 0;
  if (dependences[node] == Dependence::kPhases && op != Op::kAdd && op != Op::kSub) {
    return count_numbers(expression.subtree(node));
  }
  const int last = count_shaping_numbers(expression, node - 1, dependences);
  return last + (is_binary(op) ? count_shaping_numbers(expression, expression.first_argument(node), dependences) : 0);
}

}  // namespace

bool has_spare_phases(const Expression& expression, const Samples& samples) {
  std::vector<Phases> waves;
  std::vector<Dependence> dependences;
  for (int i = 0; i < expression.size(); ++i) {
    const Op op = expression[i].op;
    if (is_leaf(op)) {
      dependences.push_back(op == Op::kVariable ? Dependence::kInputs : Dependence::kNothing);
      continue;
    }
    dependences.push_back(std::max(dependences[expression.first_argument(i)], dependences[i - 1]));
    if (info(op).period == 0 || dependences[i] == Dependence::kNothing) continue;
    if (Phases phases = repeating_phases(expression, i, samples); !phases.empty()) {
      waves.push_back(std::move(phases));
      dependences[i] = Dependence::kPhases;
    }
  }
  if (waves.empty()) return true;
  // Each wave counts as one more number, since a search is also free to choose where it goes.
  const int numbers = count_shaping_numbers(expression, expression.size() - 1, dependences);
  return has_distinct_rows(waves, numbers + waves.size());
}

}  // namespace gpsr
