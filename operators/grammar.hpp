// What trees are made of, and which are allowed.
#pragma once

#include "kernels/fit.hpp"
#include "operators/random.hpp"
#include "operators/sample_values.hpp"
#include "operators/settings.hpp"
#include "operators/tree_builder.hpp"

namespace gpsr {

/// The functions of one arity that have a weight.
struct WeightedFunctions {
  Op ops[kOpCount];
  float totals[kOpCount];
  int count;

  [[nodiscard]] GPSR_INLINE float weight() const { return count == 0 ? 0 : totals[count - 1]; }
  GPSR_INLINE Op draw(Random& random) const { return ops[random.weighted(totals, count)]; }
};

struct Grammar {
  WeightedFunctions unary;
  WeightedFunctions binary;
  OpSet present;
  Argument arguments[kOpCount] = {};
  const SampleValues* inputs;
  int variables;
  Limits limits;  ///< Its costs include the number that `1/x` and `x**3` show.
  InitializationSettings leaves;
  bool linear_scaling;
  bool limits_nesting = false;
  bool has_jumps = false;      ///< Whether any of its functions has.
  int most_nodes = kMaxNodes;  ///< Apart from the limits, which leave room for a scale and an offset.

  /// `input_values` is in device memory. At least one function must have a weight.
  Grammar(const FunctionWeights& weights, const SampleValues* input_values, int variable_count, Limits tree_limits,
          const InitializationSettings& initialization, bool scales)
      : unary{},
        binary{},
        inputs(input_values),
        variables(variable_count),
        limits(tree_limits),
        leaves(initialization),
        linear_scaling(scales) {
    double largest = 0;
    for (const double weight : weights) largest = std::fmax(largest, weight);
    for (int code = kFirstFunction; code < kOpCount; ++code) {
      const auto op = static_cast<Op>(code);
      if (op == Op::kEnd) continue;
      const auto weight = static_cast<float>(weights[static_cast<int>(op)] / largest);
      arguments[static_cast<int>(op)] = info(op).argument();
      limits.extra_cost[static_cast<int>(op)] += info(op).complexity - 1;
      limits_nesting |= !limits.forbidden_inside[static_cast<int>(op)].is_empty();
      if (!(weight > 0)) continue;
      WeightedFunctions& set = is_binary(op) ? binary : unary;
      set.totals[set.count] = set.weight() + weight;
      set.ops[set.count++] = op;
      present.add(op);
      has_jumps |= info(op).has_jumps;
    }
  }

  [[nodiscard]] GPSR_INLINE bool has(Op op) const { return present.has(op); }

  GPSR_INLINE Op draw_function(Random& random) const {
    const bool is_unary = binary.count == 0 || random.uniform() * (unary.weight() + binary.weight()) < unary.weight();
    return (is_unary ? unary : binary).draw(random);
  }

  /// With `pow`, some constants are whole numbers, since no other exponent is valid on a negative base.
  GPSR_INLINE double draw_constant(Random& random) const {
    constexpr double kWholeShare = 0.2;
    const double value = leaves.constant_range * random.symmetric();
    return has(Op::kPow) && random.chance(kWholeShare) ? std::rint(value) : value;
  }

  GPSR_INLINE void push_leaf(TreeBuilder& tree, Random& random) const {
    if (variables == 0 || random.chance(leaves.constant_probability)) {
      tree.push_constant(draw_constant(random));
    } else {
      tree.push_variable(random.below(variables));
    }
  }

  /// As the formula will print.
  [[nodiscard]] GPSR_INLINE int complexity(const TreeBuilder& tree) const {
    int total = tree.size;
    for (int i = 0; i < tree.size; ++i) total += limits.extra_cost[static_cast<int>(tree.nodes[i].op)];
    return total;
  }

  /// The one test of every limit, the solver's included.
  [[nodiscard]] GPSR_INLINE bool is_allowed(const TreeBuilder& tree) const {
    return is_allowed(tree, complexity(tree));
  }
  [[nodiscard]] GPSR_INLINE bool is_allowed(const TreeBuilder& tree, int its_complexity) const {
    if (tree.is_invalid || tree.size == 0 || tree.size > most_nodes || its_complexity > limits.size) return false;
    if (tree.number_count() > kMaxConstants || (tree.size > limits.depth && tree.depth() > limits.depth)) return false;
    return !limits_nesting || is_nested_well(tree);
  }

  /// A scale and an offset each add two nodes and a level to the reported formula, so they need room in the limits.
  [[nodiscard]] GPSR_INLINE Scaling scaling_for(const TreeBuilder& tree, int its_complexity) const {
    if (!linear_scaling) return Scaling::kNone;
    const int levels = tree.size + 2 > limits.depth ? limits.depth - tree.depth() : 2;
    const int room = limits.size - its_complexity - 2 - limits.extra_cost[static_cast<int>(Op::kMul)];
    if (levels < 1 || room < 0) return Scaling::kNone;
    const bool has_room = levels >= 2 && room >= 2 + limits.extra_cost[static_cast<int>(Op::kAdd)];
    return has_room ? Scaling::kScaleAndOffset : Scaling::kScale;
  }

 private:
  [[nodiscard]] GPSR_INLINE bool is_nested_well(const TreeBuilder& tree) const {
    for (int i = 0; i < tree.size; ++i) {
      const OpSet& forbidden = limits.forbidden_inside[static_cast<int>(tree.nodes[i].op)];
      for (int j = tree.first_of(i); j < i && !forbidden.is_empty(); ++j) {
        if (forbidden.has(tree.nodes[j].op)) return false;
      }
    }
    return true;
  }
};

}  // namespace gpsr
