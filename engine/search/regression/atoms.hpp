// Draws the trees of a generation's library.
#pragma once

#include "engine/search/regression/problem.hpp"
#include "operators/guided_mutation.hpp"
#include "operators/population.hpp"
#include "operators/selection.hpp"

namespace gpsr::regression {

/// The ranked parents.
struct Sources {
  PopulationView parents;
  Islands islands;
  const int* order;
  const Grammar* grammars;  ///< One for each island.

  /// By the default tournament.
  [[nodiscard]] GPSR_INLINE int draw_good_tree(int island, Random& random) const {
    return order[islands.begin(island) + select_rank({}, islands.size(island), nullptr, random)];
  }
};

/// An input or a subtree of any island, perhaps joined to another input, and perhaps inside a function.
class AtomDrawer {
 public:
  GPSR_INLINE AtomDrawer(const Sources& sources, Random& random)
      : sources_(sources), grammar_(sources.grammars[0]), random_(random) {}

  GPSR_INLINE void draw(TreeBuilder& atom, TreeBuilder& piece) {
    random_.chance(kSubtree) ? push_subtree(atom) : push_input(atom);
    if (random_.chance(atom.size == 1 ? kJoinToInput : kJoinToSubtree)) join_input(atom);
    const Op root = atom.nodes[atom.root()].op;
    // A regression makes products itself.
    const bool is_product = root == Op::kVariable || root == Op::kMul || root == Op::kDiv;
    if (grammar_.unary.count > 0 && (is_product || random_.chance(kFunction))) {
      if (random_.chance(kCurve)) {
        GuidedMutation(atom, {}, grammar_, piece, random_).apply_curve();
      } else {
        atom.push(grammar_.unary.draw(random_));
      }
    }
    if (!atom.is_invalid && atom.size <= kLongestLibraryAtom) return;
    atom.clear();
    push_input(atom);
  }

 private:
  // The chance of each choice.
  static constexpr double kSubtree = 0.35;
  static constexpr double kInputInUse = 0.5;  ///< The input is drawn as often as good trees read it.
  static constexpr double kJoinToInput = 0.6;
  static constexpr double kJoinToSubtree = 0.2;
  static constexpr double kWeightedSum = 0.2;
  static constexpr double kFunction = 0.5;
  static constexpr double kCurve = 0.3;  ///< The function comes with constants, as in a guided mutation.
  static constexpr float kWeightRatio = 4;

  GPSR_INLINE TreeView draw_donor() {
    const int island = random_.below(sources_.islands.count);
    return sources_.parents.trees[sources_.draw_good_tree(island, random_)];
  }

  GPSR_OUTLINE void push_input(TreeBuilder& atom) {
    int input = random_.below(grammar_.variables);
    if (random_.chance(kInputInUse)) {
      const TreeView donor = draw_donor();
      const Node leaf = donor.nodes[draw_node(donor.nodes, donor.size, true, random_)];
      if (leaf.op == Op::kVariable) input = leaf.index;
    }
    atom.push_variable(input);
  }

  GPSR_INLINE void push_subtree(TreeBuilder& atom) {
    const TreeView donor = draw_donor();
    int node = draw_node(donor.nodes, donor.size, false, random_);
    while (donor.nodes[node].length >= kLongestLibraryAtom)
      node = is_binary(donor.nodes[node].op) && random_.chance(0.5) ? left_child(donor.nodes, node) : node - 1;
    if (is_number(donor.nodes[node].op)) return push_input(atom);
    atom.append(donor, node, Source::kDonor);
  }

  GPSR_INLINE void join_input(TreeBuilder& atom) {
    push_input(atom);
    if (random_.chance(kWeightedSum)) {
      const float sign = random_.sign();
      atom.push_with_constant(Op::kMul, sign * random_.around_one(kWeightRatio));
      return atom.push(Op::kAdd);
    }
    if (random_.chance(0.5)) atom.swap_last_two();
    const Op op = grammar_.binary.draw(random_);
    atom.push(op == Op::kPow ? Op::kAdd : op);
  }

  const Sources& sources_;
  const Grammar& grammar_;
  Random& random_;
};

}  // namespace gpsr::regression
