// How many regressions a generation has, and where each finds its rows and its scratch memory.
#pragma once

#include <cstddef>

#include "engine/search/regression/problem.hpp"
#include "kernels/dataset.hpp"
#include "solver/loss.hpp"

namespace gpsr::regression {

inline constexpr int kMostColumns = kMaxConstants + 12;  ///< Of a least-squares problem.

/// On few rows one problem in so many is inverted. Those are the longest, and so are spread evenly over the workers.
inline constexpr int kProblemsOfInverted = 4;

/// The problems of the islands that share a dataset. A *worker*, a warp or a core, solves a run of them.
struct Share {
  int first_problem;
  int problems;
  int workers;
  int rows;          ///< A multiple of kRowPadding.
  int counted_rows;  ///< Less the padding and the domain-check points.
  int nodes;         ///< The most in a parent.
  int columns;       ///< The most in a least-squares problem.
  int most_work;     ///< As in Problem.
  DataView<float> narrow;
  DataView<double> wide;
  std::byte* scratch;

  // A worker's scratch has two slots for each node, with room for a tile, and then whole columns.
  static constexpr int kWorkingColumns = 4;
  static constexpr int kFirstOfBasis = kWorkingColumns + kMostOwnAtoms + kMostLibraryAtoms;
  [[nodiscard]] GPSR_INLINE int slots() const { return 2 * nodes + kLongestLibraryAtom; }
  [[nodiscard]] GPSR_INLINE std::size_t numbers_of_worker() const {
    return static_cast<std::size_t>(slots()) * kRowPadding + static_cast<std::size_t>(kFirstOfBasis + columns) * rows;
  }
};

/// All that the kernel is given.
struct Task {
  Problem* problems;
  BatchView parents;
  BatchView library;
  int inputs;
  Loss loss;
  Precision precision;
  Share shares[2];  ///< Of the main islands, and of the exploring ones.
  const int* cancel_flag;

  [[nodiscard]] GPSR_INLINE int workers() const { return shares[0].workers + shares[1].workers; }
};

}  // namespace gpsr::regression
