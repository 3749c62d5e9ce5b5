// What a pass is asked to do: which code to run, at which point, on which rows.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/program.hpp"
#include "solver/task.hpp"

namespace gpsr {
inline namespace GPSR_ISA {

/// The entries in a packed lower triangle of `n` rows, and so also where row `n` starts.
GPSR_INLINE constexpr int triangle(int n) { return n * (n + 1) / 2; }

/// The most that a kernel has room for. Without kHasOwnColumns it knows only reverse mode on plain constants.
template <int kMostNodes, int kMostNumbers, int kMostConstants, bool kHasOwnColumns>
struct Capacity {
  static constexpr int kNodes = kMostNodes;
  static constexpr int kNumbers = kMostNumbers;
  static constexpr int kConstants = kMostConstants;
  static constexpr bool kOwnColumns = kHasOwnColumns;
  static constexpr bool kTaped = kConstants > 0;
  static constexpr int kColumns = kConstants + 3;
  static constexpr int kSums = triangle(kColumns) + 1;
  static constexpr int kSlots = slots_needed(kNodes, kNumbers, kTaped) + (kOwnColumns ? kConstants + kTangents : 0);
};
using AnyFit = Capacity<kMaxNodes, kMaxNumbers, kMaxConstants, true>;
using AnyScore = Capacity<kMaxNodes, kMaxNumbers, 0, false>;

/// A compiled tree. A pass of it gives the weighted Gram matrix of its columns, packed, and after that what any
/// loss but the square adds to the last entry. The columns are: 1 if there is an offset, the tree less its pivot if
/// there is a scale, the tree's derivative for each constant, and the residual.
template <class Cap>
struct alignas(16) Code {
  using Tape = Compiler<Cap::kNodes, Cap::kNumbers, Cap::kTaped>;
  struct NoTape {};

  Program<Cap::kNodes, Cap::kTaped> program;
  std::uint32_t negated;  ///< A bit for each constant whose column has the wrong sign.
  int linear;             ///< Columns before the derivatives.
  int constants;          ///< Derivatives.
  Place columns[Cap::kColumns];
  bool has_own_columns;
  std::conditional_t<Cap::kOwnColumns, Tape, NoTape> tape;

  [[nodiscard]] GPSR_INLINE int column_count() const { return linear + (Cap::kTaped ? constants : 0) + 1; }
  [[nodiscard]] GPSR_INLINE int sum_count() const { return triangle(column_count()) + 1; }

  /// By one thread.
  GPSR_INLINE void compile(const Task& task, int tree) {
    if constexpr (Cap::kOwnColumns) {
      compile(task, tree, task.options.jacobian, tape);
    } else {
      Tape scratch;
      compile(task, tree, Jacobian::kReverse, scratch);
    }
  }

  /// Becomes the code that only scores the tree of `fit`. That is quicker than to compile it again. False if the slots
  /// of `fit` are too many.
  template <class FitCap>
  GPSR_INLINE bool strip(const Code<FitCap>& fit) {
    static_assert(!Cap::kTaped && Cap::kNodes == FitCap::kNodes);
    if (fit.program.slots > Cap::kSlots) return false;
    program.strip(fit.program);
    linear = fit.linear;
    constants = 0;
    place_scaling();
    return true;
  }

 private:
  GPSR_INLINE void compile(const Task& task, int tree, Jacobian mode, Tape& compiler) {
    const TreeView view = task.batch[tree];
    linear = task.scaling == nullptr ? 0 : static_cast<int>(task.scaling[tree]);
    constants = 0;
    // Finite differences change the numbers within a tile.
    GPSR_SHORT_FOR (bool hoists = mode != Jacobian::kFiniteDifference; true; hoists = false) {
      compiler.compile(view, hoists, program);
      if constexpr (Cap::kTaped) compiler.link(view, mode == Jacobian::kReverse, program);
      if (program.slots <= slots_needed(Cap::kNodes, Cap::kNumbers, Cap::kTaped)) break;
    }
    if constexpr (Cap::kTaped) place_derivatives(compiler, mode);
    place_scaling();
  }

  /// The columns before and after the derivatives.
  GPSR_INLINE void place_scaling() {
    if (linear > 1) columns[0] = kOnes;
    if (linear > 0) columns[linear - 1] = kValue;
    columns[linear + constants] = kResidual;
  }

  /// Reverse mode leaves a constant's column where its product fell, unless several uses must be added up.
  GPSR_INLINE void place_derivatives(const Tape& compiler, Jacobian mode) {
    Place* const derivatives = columns + linear;
    std::uint32_t signs = 0;
    std::uint32_t seen = 0;
    bool is_shared = false;
    int count = 0;
    for (int u = 0; u < compiler.use_count; ++u) {
      const Use use = compiler.uses[u];
      if (use.constant >= count) count = use.constant + 1;
      is_shared |= ((seen >> use.constant) & 1U) != 0;
      seen |= 1U << use.constant;
      signs |= static_cast<std::uint32_t>(use.negated) << use.constant;
      derivatives[use.constant] = use.derivative;
    }
    constants = count;
    has_own_columns = Cap::kOwnColumns && (is_shared || mode != Jacobian::kReverse || count != compiler.use_count);
    negated = has_own_columns ? 0 : signs;
    for (int k = 0; k < count && has_own_columns; ++k) derivatives[k] = program.slots + k;
  }
};

/// A compiled tree with its numbers, in memory that a group of threads shares.
template <class T, class Cap>
struct LoadedTree {
  Code<Cap> code;
  T numbers[Cap::kNumbers];
};

/// The model is `scale * (tree - pivot) + offset`. The pivot follows the tree's mean, or float32 would lose a
/// small variation on top of a large value.
template <class T>
struct LinearScaling {
  T scale;
  T offset;
  T pivot;

  /// A scale that is to be solved for starts at zero, so that the size of the tree's values costs no digits.
  GPSR_INLINE static LinearScaling first(int linear) { return {static_cast<T>(linear == 0), 0, 0}; }
};

template <class T>
struct Request {
  std::int64_t rows;  ///< The first so many.
  LinearScaling<T> scaling;
  int tree;
  int dataset;
  bool zero_guard;
};

}  // namespace GPSR_ISA
}  // namespace gpsr
