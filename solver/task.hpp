// One call of the solver, as its kernels see it.
#pragma once

#include <cstdint>

#include "kernels/atomics.hpp"
#include "kernels/dataset.hpp"
#include "kernels/tree_batch.hpp"
#include "solver/options.hpp"

namespace gpsr {

/// What to do with a tree. A fit includes its guard.
enum class Action : std::uint8_t { kNone, kScore, kFit };

/// The trees of a batch whose entry in `actions`, in device memory, is the action of the call. With none it is all.
struct Subset {
  const Action* actions = nullptr;
  int most = 0;  ///< What the host knows of their number.
};

/// A fit may go through this many ever larger samples of the rows, the last being all of them.
inline constexpr int kMaxStages = 4;

struct Stage {
  std::int64_t rows;
  double weight;
};

/// A fit takes at most this many passes beyond its iterations: the first of each stage, and repeats.
inline constexpr int kExtraPasses = 14;
/// A score takes at most this many, and the guard as many for each of its four. Under a likelihood each is a step of
/// Newton's method.
GPSR_INLINE int score_passes(const Loss& loss) { return loss.is_likelihood() ? 8 : 4; }

/// The trees of one call may be on so many different datasets.
inline constexpr int kMaxDatasets = 2;

struct StagedData {
  DataView<float> narrow;
  DataView<double> wide;
  Stage stages[kMaxStages];
  int stage_count;
  Stage all_rows;  ///< Those of a score and of the guard.

  template <class T>
  [[nodiscard]] GPSR_INLINE const DataView<T>& view() const {
    if constexpr (sizeof(T) == 4) {
      return narrow;
    } else {
      return wide;
    }
  }
};

struct Task {
  BatchView batch;
  Subset subset;
  Action action;
  const Scaling* scaling;          ///< For each tree, or null for none.
  const std::uint8_t* dataset_of;  ///< For each tree, or null for the first.
  /// Laid out like `batch.numbers`: the fitted constants, until the guard has passed them. With no guard it is
  /// `batch.numbers` itself.
  double* proposed;
  double* untried;  ///< The same for a last step that is left for the guard to try. Null if none may be.
  Fit* fits;
  std::int64_t most_rows;  ///< Of any dataset.
  SolverOptions options;
  const int* cancel_flag;
  StagedData datasets[kMaxDatasets];

  [[nodiscard]] GPSR_INLINE bool includes(int tree) const {
    return subset.actions == nullptr || subset.actions[tree] == action;
  }
  /// The number of trees that it includes, or more.
  [[nodiscard]] GPSR_INLINE int most() const { return subset.actions == nullptr ? batch.trees : subset.most; }
  [[nodiscard]] GPSR_INLINE int dataset(int tree) const { return dataset_of == nullptr ? 0 : dataset_of[tree]; }
  [[nodiscard]] GPSR_INLINE bool is_guarded() const { return action == Action::kFit && options.guard != Guard::kNone; }
  [[nodiscard]] GPSR_INLINE bool is_cancelled() const { return is_raised(cancel_flag); }
};

}  // namespace gpsr
