// What trees are made of, and which are allowed.
#pragma once

#include <cstdint>

#include "operators/draft.hpp"
#include "operators/probe.hpp"
#include "operators/random.hpp"
#include "operators/settings.hpp"
#include "solver/options.hpp"

namespace gpsr {

/// The functions of one arity that have a weight.
struct FunctionSet {
  Op ops[kOpCount];
  float totals[kOpCount];
  int count;

  [[nodiscard]] GPSR_INLINE float weight() const { return count == 0 ? 0 : totals[count - 1]; }
  GPSR_INLINE Op draw(Random& random) const { return ops[random.weighted(totals, count)]; }
};

GPSR_INLINE bool is_periodic(Op op) { return op == Op::kSin || op == Op::kCos || op == Op::kTan; }

struct Grammar {
  FunctionSet unary;
  FunctionSet binary;
  std::uint64_t present;  ///< A bit for each Op.
  const Probe* inputs;
  int variables;
  Limits limits;
  InitializationSettings leaves;
  bool linear_scaling;
  bool limits_nesting = false;
  int most_nodes = kMaxNodes;  ///< Apart from the limits, which leave room for a scale and an offset.

  /// `probes` is in device memory. At least one function must have a weight.
  Grammar(const FunctionWeights& weights, const Probe* probes, int variable_count, Limits tree_limits,
          const InitializationSettings& initialization, bool scales)
      : unary{},
        binary{},
        present(0),
        inputs(probes),
        variables(variable_count),
        limits(tree_limits),
        leaves(initialization),
        linear_scaling(scales) {
    double largest = 0;
    for (const Op op : all_functions()) largest = std::fmax(largest, weights[static_cast<int>(op)]);
    for (const Op op : all_functions()) {
      const auto weight = static_cast<float>(weights[static_cast<int>(op)] / largest);
      limits_nesting |= limits.forbidden_inside[static_cast<int>(op)] != 0;
      if (!(weight > 0)) continue;
      FunctionSet& set = is_binary(op) ? binary : unary;
      set.totals[set.count] = set.weight() + weight;
      set.ops[set.count++] = op;
      present |= std::uint64_t{1} << static_cast<int>(op);
    }
  }

  [[nodiscard]] GPSR_INLINE bool has(Op op) const { return ((present >> static_cast<int>(op)) & 1U) != 0; }

  GPSR_INLINE Op draw_function(Random& random) const {
    const bool is_unary = binary.count == 0 || random.uniform() * (unary.weight() + binary.weight()) < unary.weight();
    return (is_unary ? unary : binary).draw(random);
  }

  /// With `pow`, some constants are whole numbers, since no other exponent is valid on a negative base.
  GPSR_INLINE double draw_constant(Random& random) const {
    const double value = leaves.constant_range * random.symmetric();
    return has(Op::kPow) && random.chance(0.2) ? std::rint(value) : value;
  }

  GPSR_INLINE void push_leaf(Draft& draft, Random& random) const {
    if (variables == 0 || random.chance(leaves.constant_probability)) {
      draft.push_constant(draw_constant(random));
    } else {
      draft.push_variable(random.below(variables));
    }
  }

  /// As the formula will print: `1/x` and `x**3` show a number, and it counts.
  [[nodiscard]] GPSR_INLINE int complexity(const Draft& draft) const {
    int total = draft.size;
    for (int i = 0; i < draft.size; ++i) {
      const Op op = draft.nodes[i].op;
      total += limits.extra_cost[static_cast<int>(op)] + static_cast<int>(op == Op::kInv || op == Op::kCube);
    }
    return total;
  }

  /// The one test of every limit, the solver's included.
  [[nodiscard]] GPSR_INLINE bool is_allowed(const Draft& draft) const { return is_allowed(draft, complexity(draft)); }
  [[nodiscard]] GPSR_INLINE bool is_allowed(const Draft& draft, int its_complexity) const {
    if (draft.spoiled || draft.size == 0 || draft.size > most_nodes || its_complexity > limits.size) return false;
    if (draft.constant_count() > kMaxConstants || (draft.size > limits.depth && draft.depth() > limits.depth))
      return false;
    return !limits_nesting || is_nested_well(draft);
  }

  /// A scale and an offset each add two nodes and a level to the reported formula, so they need room in the limits.
  [[nodiscard]] GPSR_INLINE Scaling scaling_for(const Draft& draft, int its_complexity) const {
    if (!linear_scaling) return Scaling::kNone;
    const int levels = draft.size + 2 > limits.depth ? limits.depth - draft.depth() : 2;
    const int room = limits.size - its_complexity - 2 - limits.extra_cost[static_cast<int>(Op::kMul)];
    if (levels < 1 || room < 0) return Scaling::kNone;
    const bool has_room = levels >= 2 && room >= 2 + limits.extra_cost[static_cast<int>(Op::kAdd)];
    return has_room ? Scaling::kScaleAndOffset : Scaling::kScale;
  }

 private:
  [[nodiscard]] GPSR_INLINE bool is_nested_well(const Draft& draft) const {
    for (int i = 0; i < draft.size; ++i) {
      const std::uint32_t forbidden = limits.forbidden_inside[static_cast<int>(draft.nodes[i].op)];
      for (int j = draft.first_of(i); j < i && forbidden != 0; ++j) {
        if (((forbidden >> static_cast<int>(draft.nodes[j].op)) & 1U) != 0) return false;
      }
    }
    return true;
  }
};

}  // namespace gpsr
