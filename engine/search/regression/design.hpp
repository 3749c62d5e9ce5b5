// Fills a problem's columns: its atoms, the Jacobian of its free constants, and what the sum is fitted to.
//
// Near the value h that it should have, a sum H leaves the model the weighted residual u (h - H), where u is the root
// of the row's weight times d model / d H. Both u and u h are carried from the root down to the site.
#pragma once

#include "engine/search/regression/columns.hpp"

namespace gpsr::regression {
inline namespace GPSR_ISA {

/// `value = op(a, b)`, with its derivatives unless they are null. A defined function gives NaN.
template <class Lanes>
GPSR_OUTLINE void apply_function(Op op, const Tile<Lanes>& a, const Tile<Lanes>& b, Tile<Lanes>& value,
                                 Tile<Lanes>* of_a = nullptr, Tile<Lanes>* of_b = nullptr) {
  if (is_defined(op)) return fill(value, static_cast<typename Lanes::Scalar>(kNaN));
  visit_function(op, [&]<class F>(F) GPSR_LAMBDA {
    GPSR_SHORT_FOR (int p = 0; p < Lanes::kPacks; ++p) {
      auto top = a.pack[p];
      detail::apply_to_pack<F, typename Lanes::Math>(top, b.pack[p], false, of_a == nullptr ? nullptr : &of_a->pack[p],
                                                     of_b == nullptr ? nullptr : &of_b->pack[p]);
      value.pack[p] = top;
    }
  });
}

template <class Lanes>
class Design {
 public:
  using T = typename Lanes::Scalar;
  using Pack = typename Lanes::Pack;
  using M = typename Lanes::Math;
  using Rows = Tile<Lanes>;

  GPSR_INLINE Design(const Task& task, const Problem& problem, const Columns<Lanes>& columns)
      : task_(task), problem_(problem), columns_(columns), parent_(task.parents[problem.parent]) {}

  /// The basis from `first_fitted` on gets a column for the offset, one for the scale, and one for each free constant.
  /// Returns whether the link should be negative.
  GPSR_INLINE bool fill_columns(int first_fitted) {
    for (row_ = 0; row_ < columns_.rows(); row_ += Lanes::kRows) {
      evaluate(parent_, 0, true);
      for (int i = 0; i < problem_.own_atoms; ++i)
        assign(tile_of(columns_.stored_atom(i)), value(problem_.own_nodes[i]));
      for (int i = problem_.own_atoms; i < problem_.own_atoms + problem_.library_atoms; ++i) {
        const TreeView atom = problem_.tree_of(kFirstOwnAtom + i, task_.parents, task_.library);
        evaluate(atom, 2 * parent_.size, false);
        assign(tile_of(columns_.stored_atom(i)), value(2 * parent_.size + atom.size - 1));
      }
      start_at_root(first_fitted);
      assign(factor(parent_.size - 1), slope());
      descend_to_site();
      store_jacobian(first_fitted + 1);
    }
    return Lanes::sum(signs_) < 0;
  }

 private:
  [[nodiscard]] GPSR_INLINE Rows& tile_of(T* column) const { return Columns<Lanes>::at(column, row_); }
  [[nodiscard]] GPSR_INLINE Rows& value(int node) const { return columns_.slot(node); }
  /// d parent / d node, and later its adjoint.
  [[nodiscard]] GPSR_INLINE Rows& factor(int node) const { return columns_.slot(parent_.size + node); }
  [[nodiscard]] GPSR_INLINE Rows& slope() const { return tile_of(columns_.slope()); }
  [[nodiscard]] GPSR_INLINE Rows& goal() const { return tile_of(columns_.residual()); }

  GPSR_INLINE static Pack finite_or_zero(Pack pack) { return pack * 0 == 0 ? pack : Pack{}; }

  GPSR_OUTLINE void evaluate(const TreeView& tree, int first_slot, bool saves_factors) const {
    for (int i = 0; i < tree.size; ++i) {
      const Node node = tree.nodes[i];
      Rows& result = value(first_slot + i);
      if (node.op == Op::kVariable) {
        assign(result, Columns<Lanes>::at(columns_.atom(node.index), row_));
      } else if (is_leaf(node.op)) {
        fill(result, static_cast<T>(tree.numbers[node.index]));
      } else {
        const int left = is_binary(node.op) ? left_child(tree.nodes, i) : i - 1;
        apply_function(node.op, value(first_slot + left), value(first_slot + i - 1), result,
                       saves_factors ? &factor(left) : nullptr, saves_factors ? &factor(i - 1) : nullptr);
      }
    }
  }

  GPSR_INLINE void start_at_root(int offset_column) const {
    const auto scale = static_cast<T>(problem_.scale);
    const auto threshold = static_cast<T>(task_.loss.threshold);
    const Rows& tree = value(parent_.size - 1);
    const Rows& observed = Columns<Lanes>::at(columns_.target(), row_);
    const Rows& weights = Columns<Lanes>::at(columns_.row_weights(), row_);
    task_.loss.visit([&]<class Entry>(Entry) GPSR_LAMBDA {
      GPSR_SHORT_FOR (int p = 0; p < Lanes::kPacks; ++p) {
        const Pack model = scale * tree.pack[p] + static_cast<T>(problem_.offset);
        Pack wanted = observed.pack[p];
        Pack weight = weights.pack[p];
        if constexpr (Likelihood<Entry>) {
          const WorkingRow<Pack> row = working_row<Entry, M>(model, wanted, task_.loss.has_link);
          wanted = model - row.residual;
          weight *= row.weight;
        } else {
          weight *= Entry::template weight<M>(model - wanted, threshold);
        }
        const Pack root = M::sqrt(weight);
        tile_of(columns_.basis(offset_column)).pack[p] = root;
        slope().pack[p] = root * scale;
        goal().pack[p] = root * (wanted - static_cast<T>(problem_.offset));
      }
    });
  }

  /// From a function's value to that of its argument, along the tangent.
  GPSR_INLINE void linearize(const Rows& outer, const Rows& inner, const Rows& derivative) const {
    GPSR_EACH_PACK (p) {
      const Pack miss = goal().pack[p] - slope().pack[p] * outer.pack[p];
      slope().pack[p] *= derivative.pack[p];
      goal().pack[p] = slope().pack[p] * inner.pack[p] + miss;
    }
  }

  GPSR_INLINE static bool is_invertible(Op op) {
    return op == Op::kSqrt || op == Op::kSquare || op == Op::kExp || op == Op::kLog;
  }

  /// The same by the inverse. `other` is a division's dividend, or has the sign of a square's argument.
  GPSR_OUTLINE void invert(Op op, const Rows& other) const {
    GPSR_SHORT_FOR (int p = 0; p < Lanes::kPacks; ++p) {
      const Pack outer = goal().pack[p] / slope().pack[p];
      const Pack size = M::abs(outer);
      Pack inner{};
      Pack derivative{};
      if (op == Op::kDiv) {
        inner = other.pack[p] / outer;
        derivative = outer / inner;
      } else if (op == Op::kSqrt) {
        inner = size * size;
        derivative = 1 / (2 * size);
      } else if (op == Op::kSquare) {
        inner = other.pack[p] < 0 ? -M::sqrt(size) : M::sqrt(size);
        derivative = 2 * inner;
      } else if (op == Op::kExp) {
        inner = M::log(size);
        derivative = size;
      } else {
        inner = M::exp(outer);
        derivative = 1 / inner;
      }
      slope().pack[p] *= derivative;
      goal().pack[p] = slope().pack[p] * inner;
    }
  }

  GPSR_INLINE void descend_to_site() {
    for (int node = parent_.size - 1; node != problem_.site;) {
      const Op op = parent_.nodes[node].op;
      const int left = is_binary(op) ? left_child(parent_.nodes, node) : node - 1;
      const int child = problem_.site <= left ? left : node - 1;
      if (problem_.is_inverted && (is_invertible(op) || (op == Op::kDiv && child != left))) {
        invert(op, value(left));
      } else {
        linearize(value(node), value(child), factor(child));
      }
      node = child;
    }
    const Rows& site = value(problem_.site);
    if (problem_.join == Op::kDiv) invert(Op::kDiv, site);
    GPSR_EACH_PACK (p) {
      if (problem_.join == Op::kMul) slope().pack[p] *= site.pack[p];
      if (problem_.join == Op::kAdd) goal().pack[p] -= slope().pack[p] * site.pack[p];
    }
    if (problem_.link != kNoOp) {
      Rows& positive = tile_of(columns_.term());
      fill(positive, 1);
      if (problem_.link != Op::kLog) {
        GPSR_EACH_PACK (p) signs_ += finite_or_zero(goal().pack[p] * slope().pack[p]);
      }
      invert(problem_.link, positive);
    }
    // A row on which the site has no say, or no value would do, is left out.
    GPSR_EACH_PACK (p) {
      const Pack taint = (goal().pack[p] + slope().pack[p]) * 0;
      goal().pack[p] = finite_or_zero(goal().pack[p] + taint);
      slope().pack[p] = finite_or_zero(slope().pack[p] + taint);
    }
  }

  /// By reverse mode. It turns the factors into adjoints.
  GPSR_INLINE void store_jacobian(int scale_column) const {
    const int root = parent_.size - 1;
    for (int node = root; node >= 0; --node) {
      const Node own = parent_.nodes[node];
      if (own.op == Op::kConstant && ((problem_.free_constants >> own.index) & 1U) != 0) {
        const int before = count_bits(problem_.free_constants & ((1U << own.index) - 1));
        Rows& column = tile_of(columns_.basis(scale_column + 1 + before));
        GPSR_EACH_PACK (p) column.pack[p] = finite_or_zero(factor(node).pack[p]);
      }
      if (is_leaf(own.op)) continue;
      GPSR_EACH_PACK (p) factor(node - 1).pack[p] *= factor(node).pack[p];
      if (!is_binary(own.op)) continue;
      Rows& left = factor(left_child(parent_.nodes, node));
      GPSR_EACH_PACK (p) left.pack[p] *= factor(node).pack[p];
    }
    // Where the site is made anew, the scale must not bring its old values back.
    Rows& column = tile_of(columns_.basis(scale_column));
    const int left_out = problem_.outer_term;
    GPSR_EACH_PACK (p) {
      column.pack[p] = factor(root).pack[p] * value(root).pack[p];
      if (left_out >= 0) column.pack[p] -= factor(left_out).pack[p] * value(left_out).pack[p];
    }
  }

  const Task& task_;
  const Problem& problem_;
  const Columns<Lanes>& columns_;
  TreeView parent_;
  int row_ = 0;
  Pack signs_{};
};

}  // namespace GPSR_ISA
}  // namespace gpsr::regression
