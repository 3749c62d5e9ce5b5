// A tree's normal equations on one strip of a group's rows, by one thread, in float64.
#pragma once

#include "kernels/scalar_math.hpp"
#include "kernels/tree.hpp"
#include "solver/groups/rows.hpp"
#include "solver/loss.hpp"

namespace gpsr::groups {

/// A tree's constants, and then its scale and its offset.
inline constexpr int kMaxParameters = kMaxConstants + 2;

/// Where row `n` of a packed lower triangle starts.
GPSR_INLINE constexpr int row_start(int n) { return n * (n + 1) / 2; }

/// The sums of a strip or a group: the weighted Gram matrix of [J r], packed, and then the loss.
GPSR_INLINE constexpr int sums_for(int parameters) { return row_start(parameters + 1) + 1; }

struct Formula {
  TreeView tree;
  int constants;              ///< Those that are fitted: the first so many of its numbers.
  int linear;                 ///< 1 with a scale, and 2 with an offset too.
  bool is_active[kMaxNodes];  ///< There is a fitted constant at or below the node.

  [[nodiscard]] GPSR_INLINE int parameters() const { return constants + linear; }
};

/// It takes kRows rows at a time. On a CPU several let the compiler use vectors, and share the cost of each branch.
template <int kRows>
class StripSummer {
 public:
  GPSR_INLINE StripSummer(const Formula& formula, const GroupedView& data, const double* point)
      : formula_(formula), data_(data), point_(point) {}

  /// Overwrites `sums`. An invalid tree leaves a loss that is not finite.
  GPSR_INLINE void sum(int strip, const Loss& loss, double* sums) {
    for (int i = 0; i < sums_for(formula_.parameters()); ++i) sums[i] = 0;
    for (int first = data_.strip_rows[strip], end = data_.strip_rows[strip + 1]; first < end; first += kRows) {
      const int count = end - first < kRows ? end - first : kRows;
      evaluate(first, count);
      differentiate();
      add(first, count, loss, sums);
    }
  }

 private:
  /// Places past `count` repeat the first row.
  GPSR_INLINE void evaluate(int first, int count) {
    const TreeView& tree = formula_.tree;
    for (int i = 0; i < tree.size; ++i) {
      const Node node = tree.nodes[i];
      double* const value = values_[i];
      if (node.op == Op::kVariable) {
        const double* const column = data_.inputs + static_cast<std::int64_t>(node.index) * data_.rows + first;
        for (int r = 0; r < kRows; ++r) value[r] = column[r < count ? r : 0];
      } else if (is_leaf(node.op)) {
        const double number = (node.index < formula_.constants ? point_ : tree.numbers)[node.index];
        for (int r = 0; r < kRows; ++r) value[r] = number;
      } else {
        const double* const b = values_[i - 1];
        const double* const a = is_binary(node.op) ? values_[left_child(tree.nodes, i)] : b;
        visit_function(node.op, [&]<class Function>(Function) {
          for (int r = 0; r < kRows; ++r) value[r] = apply<Function>(a[r], b[r]);
        });
      }
    }
  }

  /// Reverse mode, which leaves the Jacobian in the columns.
  GPSR_INLINE void differentiate() {
    const TreeView& tree = formula_.tree;
    const int constants = formula_.constants;
    const int root = tree.size - 1;
    for (int r = 0; r < kRows; ++r) {
      for (int k = 0; k < constants; ++k) columns_[k][r] = 0;
      columns_[constants][r] = values_[root][r];
      columns_[constants + 1][r] = 1;
      adjoints_[root][r] = formula_.linear > 0 ? point_[constants] : 1;
    }
    for (int i = root; i >= 0; --i) {
      const Node node = tree.nodes[i];
      if (!formula_.is_active[i]) {
        i -= node.length - 1;
      } else if (node.op == Op::kConstant) {
        // At a pole or an edge, one row must not turn the whole column into NaN.
        for (int r = 0; r < kRows; ++r) columns_[node.index][r] += adjoints_[i][r] * 0 == 0 ? adjoints_[i][r] : 0;
      } else {
        visit_function(node.op, [&]<class Function>(Function) { propagate<Function>(i); });
      }
    }
  }

  template <class Function>
  GPSR_INLINE void propagate(int i) {
    const double* const b = values_[i - 1];
    if constexpr (kIsBinary<Function>) {
      const int left = left_child(formula_.tree.nodes, i);
      const double* const a = values_[left];
      for (int r = 0; r < kRows && formula_.is_active[left]; ++r)
        adjoints_[left][r] =
            adjoints_[i][r] * Function::template left_derivative<ScalarMath>(a[r], b[r], values_[i][r]);
      for (int r = 0; r < kRows && formula_.is_active[i - 1]; ++r)
        adjoints_[i - 1][r] =
            adjoints_[i][r] * Function::template right_derivative<ScalarMath>(a[r], b[r], values_[i][r]);
    } else {
      for (int r = 0; r < kRows; ++r)
        adjoints_[i - 1][r] = adjoints_[i][r] * Function::template derivative<ScalarMath>(b[r], values_[i][r]);
    }
  }

  GPSR_INLINE void add(int first, int count, const Loss& loss, double* sums) {
    const int parameters = formula_.parameters();
    const double scale = formula_.linear > 0 ? point_[formula_.constants] : 1;
    const double offset = formula_.linear > 1 ? point_[formula_.constants + 1] : 0;
    double weights[kRows];
    for (int r = 0; r < kRows; ++r) {
      WorkingRow<double> row{};
      if (r < count) {
        const double model = scale * values_[formula_.tree.size - 1][r] + offset;
        row = loss.on_row(model, data_.target[first + r], scale == 0 && offset == 0);
        row.weight *= data_.weights[first + r];
        sums[row_start(parameters + 1)] += data_.weights[first + r] * row.loss;
      }
      weights[r] = row.weight;
      columns_[parameters][r] = row.residual;
    }
    for (int i = 0; i <= parameters; ++i) {
      double weighted[kRows];
      for (int r = 0; r < kRows; ++r) weighted[r] = weights[r] * columns_[i][r];
      for (int j = 0; j <= i; ++j) sums[row_start(i) + j] += dot(weighted, columns_[j]);
    }
  }

  /// In two chains, which the compiler may hold in one vector.
  GPSR_INLINE static double dot(const double* a, const double* b) {
    double halves[2] = {};
    for (int r = 0; r < kRows; ++r) halves[r % 2] += a[r] * b[r];
    return halves[0] + halves[1];
  }

  const Formula& formula_;
  const GroupedView& data_;
  const double* point_;
  double values_[kMaxNodes][kRows];
  double adjoints_[kMaxNodes][kRows];
  double columns_[kMaxParameters + 1][kRows];
};

}  // namespace gpsr::groups
