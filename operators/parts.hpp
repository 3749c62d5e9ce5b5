// How a tree holds what is unknown in a template: the values of its named constants, and a *part* for each function.
//
// These *members* are joined from the left by additions, which are never evaluated: ((k + F) + G) + H. A part's
// variables are its function's arguments. A child differs from its parent in one member.
#pragma once

#include "operators/canonical.hpp"
#include "operators/grammar.hpp"

namespace gpsr {

inline constexpr int kMaxParts = 8;

struct PartLayout {
  /// Linear scaling cannot reach into a template, so each part has a scale and an offset among its constants.
  static constexpr int kNodesOfScaling = 4;

  int constants = 0;
  int parts = 0;
  bool scales = false;

  [[nodiscard]] GPSR_INLINE int members() const { return constants + parts; }
  [[nodiscard]] GPSR_INLINE bool is_set() const { return members() > 0; }
  [[nodiscard]] GPSR_INLINE int free_nodes() const { return scales ? kNodesOfScaling : 0; }

  /// Of a tree whose parts have this much complexity.
  [[nodiscard]] GPSR_INLINE int most_nodes(int complexity) const {
    const int nodes = is_set() ? complexity + parts * free_nodes() + constants + members() - 1 : complexity;
    return nodes < kMaxNodes ? nodes : kMaxNodes;
  }

  [[nodiscard]] GPSR_INLINE int root_of(const Node* nodes, int size, int member) const {
    int root = size - 1;
    for (int later = members() - 1; later > member; --later) root = left_child(nodes, root);
    return member == 0 ? root : root - 1;
  }

  /// It shares the numbers of the whole. Without a template it is the whole.
  [[nodiscard]] GPSR_INLINE TreeView member_of(const TreeView& whole, int member) const {
    if (!is_set()) return whole;
    const int root = root_of(whole.nodes, whole.size, member);
    const int length = whole.nodes[root].length;
    return {whole.nodes + root + 1 - length, whole.numbers, length, whole.number_count};
  }

  /// Whether it has the members that the other functions here take for granted.
  [[nodiscard]] GPSR_INLINE bool fits(const TreeView& whole) const {
    for (int member = members() - 1, root = whole.size - 1; member >= 0; --member) {
      if (member > 0 && whole.nodes[root].op != Op::kAdd) return false;
      const Node node = whole.nodes[member == 0 ? root : root - 1];
      if (member < constants && (node.op != Op::kConstant || node.index != member)) return false;
      if (member > 0) root = left_child(whole.nodes, root);
    }
    return true;
  }

  /// The one that a child changes. Fitting moves the named constants anyway, so they are seldom drawn anew.
  GPSR_INLINE int draw_member(Random& random) const {
    constexpr double kShareOfConstants = 0.06;
    const bool is_constant = parts == 0 || (constants > 0 && random.chance(kShareOfConstants));
    return is_constant ? random.below(constants) : constants + random.below(parts);
  }
};

/// Puts trees together from their members. `grammars` are an island's, one for each part.
class PartJoiner {
 public:
  GPSR_INLINE PartJoiner(const PartLayout& layout, const Grammar* grammars) : layout_(layout), grammars_(grammars) {}

  /// `child` holds a new part for `member`, and becomes the whole. The other members are those of `parent`, or the
  /// plainest if that is empty. If `member` is a constant, it is drawn here. `piece` is scratch.
  GPSR_OUTLINE void join(const TreeView& parent, int member, TreeBuilder& child, TreeBuilder& piece,
                         Random& random) const {
    piece.clear();
    piece.is_invalid = child.is_invalid;
    for (int i = 0; i < layout_.members(); ++i) {
      if (i == member && i >= layout_.constants) {
        if (!child.is_invalid) piece.append(child, child.root());
      } else if (i != member && parent.size > 0) {
        piece.append(parent, layout_.root_of(parent.nodes, parent.size, i), Source::kParent);
      } else if (i < layout_.constants) {
        piece.push_constant(draw_named(parent.size > 0 ? parent.numbers[i] : 1, random));
      } else {
        piece.push_variable(random.below(grammars_[i - layout_.constants].variables));
      }
      if (i > 0) piece.push(Op::kAdd);
    }
    child.clear();
    child.is_invalid = piece.is_invalid;
    if (!piece.is_invalid) child.append(piece, piece.root());
  }

  /// Gives each part its canonical form and its scaling. Returns the parts' complexity, without the scaling. The child
  /// is invalid if it is past a limit. `part` is scratch.
  GPSR_OUTLINE int rebuild(const TreeView& whole, bool canonical_form, TreeBuilder& child, TreeBuilder& part) const {
    int complexity = 0;
    int nodes = 0;
    child.clear();
    for (int i = 0; i < layout_.members() && !child.is_invalid; ++i) {
      const TreeView member = layout_.member_of(whole, i);
      const Grammar& grammar = grammars_[i < layout_.constants ? 0 : i - layout_.constants];
      canonical_form ? Canonizer(part, grammar).rebuild(member) : part.load(member);
      if (i >= layout_.constants) {
        const int free_nodes = layout_.scales && !part.is_invalid ? add_scaling(part) : 0;
        const int own = grammar.complexity(part);
        part.is_invalid |= !grammar.is_allowed(part, own);
        complexity += own - free_nodes;
        nodes += part.size - free_nodes;
      }
      child.is_invalid |= part.is_invalid;
      if (!part.is_invalid) child.append(part, part.root());
      if (i > 0) child.push(Op::kAdd);
    }
    const Grammar& any = grammars_[0];
    child.is_invalid |= complexity > any.limits.size - layout_.free_nodes() || child.number_count() > kMaxConstants ||
                        nodes > any.most_nodes - layout_.free_nodes();
    return complexity > 0 ? complexity : 1;
  }

 private:
  /// Nothing is known of its size, so it is drawn over many decades, or else near its present value.
  GPSR_INLINE static double draw_named(double present, Random& random) {
    constexpr float kNear = 4;
    constexpr float kWide = 1000;
    constexpr double kSignChange = 0.25;
    const bool is_near = present != 0 && random.chance(0.5);
    const double size = is_near ? present * random.around_one(kNear) : random.around_one(kWide);
    return random.chance(kSignChange) ? -size : size;
  }

  /// Makes it X*c + d or c/X + d. Returns the nodes that this takes.
  GPSR_INLINE static int add_scaling(TreeBuilder& part) {
    if (part.size == 1 && part.nodes[0].op == Op::kConstant) return 0;
    const auto has_constant = [&](int root, Op last, Op first) {
      const Op op = part.nodes[root].op;
      return (op == last && part.is_plain_constant(root - 1)) ||
             (op == first && part.is_plain_constant(left_child(part.nodes, root)));
    };
    double offset = 0;
    double scale = 1;
    if (has_constant(part.root(), Op::kAdd, Op::kSub)) {
      const bool is_first = part.nodes[part.root()].op == Op::kSub;
      const int place = is_first ? 0 : part.root() - 1;
      offset = part.value(place);
      scale = is_first ? -1 : 1;
      part.erase(part.root(), 1);
      part.erase(place, 1);
    }
    const int root = part.root();
    const bool is_scaled = has_constant(root, Op::kMul, Op::kDiv);
    const bool is_quotient = is_scaled && part.nodes[root].op == Op::kDiv;
    is_scaled ? void(part.value(is_quotient ? 0 : root - 1) *= scale) : part.push_with_constant(Op::kMul, scale);
    part.push_with_constant(Op::kAdd, offset);
    return PartLayout::kNodesOfScaling;
  }

  const PartLayout& layout_;
  const Grammar* grammars_;
};

}  // namespace gpsr
