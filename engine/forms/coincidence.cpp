#include "engine/forms/coincidence.hpp"

#include <algorithm>
#include <cmath>

#include "engine/formula/simplify/simplify.hpp"

namespace gpsr::forms {
namespace {

/// That the units are coherent at all, and that one more constant is then 1. A fitted constant costs more than the
/// first only if its standard error is below about a percent.
constexpr double kCostOfCoherence = 4;
constexpr double kCostOfUnitConstant = 0.7;
constexpr double kNearOne = 0.15;

}  // namespace

std::vector<Hypothesis> with_unit_constants(const Hypothesis& fitted, const UnitFreeSpace& space) {
  const Expression formula = space.formula_of(fitted.form);
  std::vector<int> near;
  for (int i = 0; i < formula.size(); ++i) {
    const bool is_near = std::abs(std::abs(formula[i].value) - 1) < kNearOne;
    if (formula[i].op == Op::kConstant && is_near && !formula.is_exponent(i)) near.push_back(i);
  }
  std::vector<Hypothesis> result;
  // All of them, and all but each one.
  for (int spared = -1; spared < std::ssize(near) && std::ssize(near) > (spared < 0 ? 0 : 1); ++spared) {
    Expression held = formula;
    for (int k = 0; k < std::ssize(near); ++k) {
      if (k != spared) held = held.with_subtree(near[k], Expression::literal(std::copysign(1, formula[near[k]].value)));
    }
    const std::size_t constants = held.constants().size();
    const Expression plain = simplify(held, {.functions = space.options().functions, .thorough = false});
    held = plain.with_literals([&](int i) {
      return std::abs(plain[i].value) == 1 || std::ranges::any_of(held.nodes(), [&](const Expression::Node& node) {
               return node.op == Op::kLiteral && std::abs(node.value) == std::abs(plain[i].value);
             });
    });
    if (held.constants().size() > constants) continue;
    result.push_back({.form = fitted.form,
                      .is_as_written = true,
                      .expression = space.as_written(held),
                      .key = "=" + fitted.key + std::to_string(spared),
                      .constants = held.constants().size(),
                      .prior = fitted.prior + kCostOfCoherence +
                               kCostOfUnitConstant * static_cast<double>(fitted.constants - constants)});
  }
  return result;
}

}  // namespace gpsr::forms
