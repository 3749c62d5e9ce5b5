// The steps that write a tree out for the solver: its parts into the template, and each definition into its calls.
#pragma once

#include "engine/formula/definitions.hpp"
#include "kernels/for_each.hpp"
#include "operators/parts.hpp"
#include "operators/population.hpp"
#include "solver/task.hpp"

namespace gpsr {

/// In a template's nodes, a call of the part with the node's index.
inline constexpr Op kCallOfPart = Op::kEnd;

/// The template and the definitions, in device memory.
struct CompositionView {
  struct Body {
    int first;
    int size;
  };

  const Node* nodes;       ///< Their lengths are not read. A constant's index is that of a tree's named constant,
  const double* literals;  ///< and a literal's is its place here.
  int literal_count;
  Body outer;  ///< Empty without a template.
  Body definitions[kMaxDefinitions];
  PartLayout layout;
  std::uint8_t arguments[kMaxParts];
};

/// A stack machine on postfix nodes. A call finds its arguments as the last subtrees, writes its body after them with a
/// copy for each use, and then moves that down in their place.
class TreeWriter {
 public:
  GPSR_INLINE TreeWriter(const CompositionView& composition, const TreeView& tree)
      : composition_(composition), tree_(tree) {}

  /// Returns the number of nodes, or zero if they are more than a tree can have.
  GPSR_INLINE int write(Node* to) {
    const CompositionView::Body outer = composition_.outer;
    if (outer.size > 0) {
      emit<Level::kTemplate>(composition_.nodes + outer.first, outer.size, nullptr);
    } else {
      emit<Level::kPart>(tree_.nodes, tree_.size, nullptr);
    }
    for (int i = 0; i < size_ && !is_too_long_; ++i) to[i] = nodes_[i];
    return is_too_long_ ? 0 : size_;
  }

 private:
  /// Each may call only those after it, so nothing recurses.
  enum class Level : std::uint8_t { kTemplate, kPart, kDefinition };

  /// `ends` are the roots of the arguments. Without them, variables are the data's.
  template <Level kLevel>
  GPSR_INLINE void emit(const Node* body, int count, const int* ends) {
    for (int i = 0; i < count && !is_too_long_; ++i) {
      Node node = body[i];
      if (node.op == Op::kVariable && ends != nullptr) {
        copy(ends[node.index]);
      } else if (node.op < Op::kEnd) {
        if (node.op == Op::kLiteral && kLevel != Level::kPart) node.index += tree_.number_count;
        push(node);
      } else if constexpr (kLevel != Level::kDefinition) {
        call_of<kLevel>(node);
      }
    }
  }

  template <Level kLevel>
  GPSR_INLINE void call_of(Node node) {
    if (node.op != kCallOfPart) {
      const CompositionView::Body body = composition_.definitions[definition_of(node.op)];
      call<Level::kDefinition>(composition_.nodes + body.first, body.size, arity(node.op));
    } else if constexpr (kLevel == Level::kTemplate) {
      const TreeView part = composition_.layout.member_of(tree_, composition_.layout.constants + node.index);
      call<Level::kPart>(part.nodes, part.size, composition_.arguments[node.index]);
    }
  }

  template <Level kLevel>
  GPSR_INLINE void call(const Node* body, int count, int arguments) {
    int ends[kMaxArguments];
    int first = size_;
    for (int i = arguments - 1; i >= 0; --i) {
      ends[i] = first - 1;
      first -= nodes_[first - 1].length;
    }
    const int start = size_;
    emit<kLevel>(body, count, ends);
    for (int i = start; i < size_; ++i) nodes_[first + i - start] = nodes_[i];
    size_ -= start - first;
  }

  GPSR_INLINE void copy(int root) {
    const int length = nodes_[root].length;
    is_too_long_ = size_ + length > kRoom;
    for (int i = root + 1 - length; i <= root && !is_too_long_; ++i) nodes_[size_++] = nodes_[i];
  }

  GPSR_INLINE void push(Node node) {
    int length = 1;
    for (int argument = 0; argument < arity(node.op); ++argument) length += nodes_[size_ - length].length;
    is_too_long_ = length > kMaxNodes || size_ == kRoom;
    if (!is_too_long_) nodes_[size_++] = {node.op, static_cast<std::uint8_t>(length), node.index};
  }

  static constexpr int kRoom = 3 * kMaxNodes;

  const CompositionView& composition_;
  const TreeView& tree_;
  Node nodes_[kRoom];
  int size_ = 0;
  bool is_too_long_ = false;
};

/// For each tree. Its constants keep their places, so that each use of one shares it. A tree that is too long becomes
/// a lone NaN, which is invalid.
struct WriteOut {
  static constexpr int kGrain = 256;

  CompositionView composition;
  BatchView trees;
  Subset subset;
  Action action;
  BatchView written;  ///< With a slot of the bounds' size for each.

  GPSR_INLINE void operator()(int tree) const {
    if (subset.actions != nullptr && subset.actions[tree] != action) return;
    const TreeView from = trees[tree];
    TreeRange& range = written.ranges[tree];
    range.first_node = tree * written.bounds.nodes;
    range.first_number = tree * written.bounds.numbers;
    range.number_count = from.number_count + composition.literal_count;
    range.size = TreeWriter(composition, from).write(written.nodes + range.first_node);
    double* const numbers = written.numbers + range.first_number;
    for (int i = 0; i < from.number_count; ++i) numbers[i] = from.numbers[i];
    for (int i = 0; i < composition.literal_count; ++i) numbers[from.number_count + i] = composition.literals[i];
    if (range.size > 0) return;
    written.nodes[range.first_node] = {Op::kLiteral, 1, static_cast<std::uint16_t>(from.number_count)};
    numbers[from.number_count] = kNaN;
    range.size = 1;
    range.number_count = from.number_count + 1;
  }
};

/// For each tree: takes back its fitted constants.
struct TakeBack {
  static constexpr int kGrain = kLightStep;

  BatchView written;
  Subset subset;
  Action action;
  PopulationView population;

  GPSR_INLINE void operator()(int tree) const {
    if (subset.actions != nullptr && subset.actions[tree] != action) return;
    const TreeView from = written[tree];
    const TreeRange range = population.trees.ranges[tree];
    for (int i = 0; i < range.number_count; ++i) population.trees.numbers[range.first_number + i] = from.numbers[i];
    // Evaluations are counted from the work and the tree's own size.
    population.fits[tree].work = population.fits[tree].work / from.size * range.size;
  }
};

}  // namespace gpsr
