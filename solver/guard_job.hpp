// The float64 guard: fitted constants replace the starting ones only if they are no worse in float64.
#pragma once

#include "solver/score_job.hpp"

namespace gpsr {
inline namespace GPSR_ISA {

/// The loss on some of the rows is a lower bound of the whole, so a bad start is usually proven worse on a few.
struct GuardJob : ScoreJob<double> {
  enum class Phase : std::uint8_t { kUntried, kProposal, kStartOnSome, kStartOnAll };

  LinearScaling<double> proposal_scaling;
  double proposal_loss;
  Phase phase;
  bool is_stopped_short;  ///< The untried step did harm, so the proposal is the point before it.

  GPSR_INLINE static int most_passes(const SolverOptions& options) { return 4 * score_passes(options.loss); }

  GPSR_INLINE static bool is_for(const Task& task, int tree) {
    return task.includes(tree) &&
           (task.options.guard == Guard::kAll || task.fits[tree].has_untried_step || has_proposal(task, tree));
  }

  template <class Lanes>
  GPSR_INLINE void begin(const Task& task, Memory& memory, int tree) {
    ScoreJob::begin<Lanes>(task, memory, tree);
    is_stopped_short = false;
    score_fit<Lanes>(task, memory, task.fits[tree].has_untried_step ? Phase::kUntried : Phase::kProposal);
  }

  template <class Lanes>
  GPSR_INLINE bool advance(const Task& task, Memory& memory) {
    if (!absorb<Lanes>(task, memory)) return true;
    const std::int64_t rows = task.datasets[request.dataset].all_rows.rows;
    bool is_accepted = true;
    if (phase == Phase::kUntried) {
      is_stopped_short = !(loss <= task.fits[request.tree].loss * task.datasets[request.dataset].all_rows.weight);
      if (is_stopped_short) return score_fit<Lanes>(task, memory, Phase::kProposal);
      copy_numbers<Lanes>(task, task.untried, task.proposed);
      Lanes::sync();
    }
    if (phase <= Phase::kProposal) {
      proposal_loss = loss;
      proposal_scaling = request.scaling;
      const std::int64_t some = (rows / 32 / Lanes::kRows + 1) * Lanes::kRows;
      if (task.options.guard != Guard::kAll || has_proposal(task, request.tree)) {
        return score_start<Lanes>(task, memory, is_finite(proposal_loss) && some < rows ? some : rows);
      }
    } else {
      // Some rows must beat the proposal by more than rounding; a start that is invalid on them is invalid.
      const double bound = phase == Phase::kStartOnSome ? proposal_loss * (1 + 1e-9) : proposal_loss;
      is_accepted = is_finite(proposal_loss) && !(loss < bound);
      if (!is_accepted && phase == Phase::kStartOnSome) return score_start<Lanes>(task, memory, rows);
      if (is_accepted) copy_numbers<Lanes>(task, task.proposed, task.batch.numbers);
    }
    Lanes::sync();
    if (Lanes::rank() == 0) deliver(task, is_accepted);
    return false;
  }

 private:
  /// Whether the fit proposed other constants than the tree has.
  GPSR_INLINE static bool has_proposal(const Task& task, int tree) {
    const TreeRange range = task.batch.ranges[tree];
    bool differs = false;
    GPSR_SHORT_FOR (std::uint32_t i = range.first_number; i < range.first_number + range.number_count; ++i) {
      differs |= task.proposed[i] != task.batch.numbers[i];
    }
    return differs;
  }

  template <class Lanes>
  GPSR_INLINE void copy_numbers(const Task& task, const double* from, double* to) const {
    const TreeRange range = task.batch.ranges[request.tree];
    GPSR_SHARED_FOR (i, range.number_count) to[range.first_number + i] = from[range.first_number + i];
  }

  template <class Lanes>
  GPSR_INLINE bool score_fit(const Task& task, Memory& memory, Phase point) {
    memory.load<Lanes>(task, request.tree, point == Phase::kUntried ? task.untried : task.proposed);
    // The fit's own scaling is close, which saves the pass that would otherwise find it.
    const Fit& fit = task.fits[request.tree];
    if (memory.tree.code.linear > 0 && is_finite(fit.loss)) request.scaling = {fit.scale, fit.offset, 0};
    passes = 0;
    phase = point;
    return true;
  }

  template <class Lanes>
  GPSR_INLINE bool score_start(const Task& task, Memory& memory, std::int64_t rows) {
    memory.load<Lanes>(task, request.tree, task.batch.numbers);
    request.scaling =
        is_finite(proposal_loss) ? proposal_scaling : LinearScaling<double>::first(memory.tree.code.linear);
    request.rows = rows;
    passes = 0;
    phase = rows == task.datasets[request.dataset].all_rows.rows ? Phase::kStartOnAll : Phase::kStartOnSome;
    return true;
  }

  GPSR_INLINE void deliver(const Task& task, bool is_accepted) const {
    const double weight = task.datasets[request.dataset].all_rows.weight;
    Fit& fit = task.fits[request.tree];
    fit.work += work;
    fit.has_untried_step = false;
    if (is_stopped_short) fit.status = FitStatus::kIterationLimit;
    if (is_accepted) return report(fit, proposal_loss, weight, proposal_scaling);
    report(fit, loss, weight, request.scaling);
    fit.status = FitStatus::kFailed;
    fit.rolled_back = true;
  }
};

}  // namespace GPSR_ISA
}  // namespace gpsr
