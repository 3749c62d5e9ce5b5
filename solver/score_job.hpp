// Scoring one tree.
//
// A job is the work on a tree between its passes. `begin` and `advance` return whether they want a pass for `request`,
// and a runner does that, on any number of threads, and leaves the sums in the job's `Memory`. All lanes of a group
// call them together, each on its own copy of the job, and share out the arrays in that memory.
#pragma once

#include "solver/scaling.hpp"

namespace gpsr {
inline namespace GPSR_ISA {

/// The runner compiles `tree.code`.
template <class T, class Cap>
struct PassMemory {
  LoadedTree<T, Cap> tree;
  T gram[Cap::kSums];

  /// From an array that is laid out like the batch's numbers.
  template <class Lanes>
  GPSR_INLINE void load(const Task& task, int index, const double* all_numbers) {
    const TreeRange range = task.batch.ranges[index];
    GPSR_SHARED_FOR (i, range.number_count) tree.numbers[i] = static_cast<T>(all_numbers[range.first_number + i]);
  }
};

template <class T>
struct ScoreJob {
  using Scalar = T;
  using Room = AnyScore;
  using Memory = PassMemory<T, Room>;

  Request<T> request;
  std::uint64_t work;
  T loss;
  int passes;

  GPSR_INLINE static int most_passes(const SolverOptions& options) { return score_passes(options.loss); }
  GPSR_INLINE static bool is_for(const Task& task, int tree) { return task.includes(tree); }

  template <class Lanes>
  GPSR_INLINE void begin(const Task& task, Memory& memory, int tree) {
    const int dataset = task.dataset(tree);
    request = {task.datasets[dataset].all_rows.rows, LinearScaling<T>::first(memory.tree.code.linear), tree, dataset,
               false};
    memory.template load<Lanes>(task, tree, task.batch.numbers);
    work = 0;
    passes = 0;
  }

  template <class Lanes>
  GPSR_INLINE bool advance(const Task& task, Memory& memory) {
    if (!absorb<Lanes>(task, memory)) return true;
    if (Lanes::rank() != 0) return false;
    Fit& fit = task.fits[request.tree];
    report(fit, loss, task.datasets[request.dataset].all_rows.weight, request.scaling);
    fit.work = work;
    fit.iterations = 0;
    fit.status = FitStatus::kNoConstants;
    fit.rolled_back = false;
    fit.has_untried_step = false;
    return false;
  }

  /// Takes in a pass. True when `loss` is final.
  template <class Lanes>
  GPSR_INLINE bool absorb(const Task& task, Memory& memory) {
    const Code<Room>& code = memory.tree.code;
    work += request.rows * code.program.size;
    const Projection<T> projection = project<Lanes>(memory.gram, code.column_count(), code.linear, request.scaling,
                                                    task.options.loss.is_likelihood());
    loss = projection.loss;
    return projection.is_settled || ++passes == score_passes(task.options.loss);
  }
};

}  // namespace GPSR_ISA
}  // namespace gpsr
