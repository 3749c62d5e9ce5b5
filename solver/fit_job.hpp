// Fitting the constants of one tree, by Levenberg-Marquardt or gradient descent. See score_job.hpp for what a job is.
//
// With the residuals r and their Jacobian J, both weighted and with the linear scaling projected out, a step solves
//
//   (J'J + lambda D) step = -J'r,   where D is diag(J'J) (Marquardt 1963) plus Damper::regularization.
//
// The linear model then predicts that the loss falls by |r|^2 - |r + J step|^2 = lambda step' D step - step' J'r.
// One pass at the trial point gives its loss, and also J'J and J'r for the next step if it is accepted.
#pragma once

#include <cmath>

#include "solver/damping.hpp"
#include "solver/score_job.hpp"

namespace gpsr {
inline namespace GPSR_ISA {

template <class T, class Cap>
struct FitJob {
  using Scalar = T;
  using Room = Cap;

  static constexpr int kLeastRowsPerConstant = 10;  ///< Of a sample that a fit starts on.
  static constexpr T kLeastStep = 1e-6;
  static constexpr int kMostRepeats = 2;      ///< Of a pass whose linear scaling has not settled.
  static constexpr int kMostNewtonSteps = 5;  ///< The same where a likelihood's scaling is first found.

  /// The tree's numbers are the point on trial.
  struct Memory : PassMemory<T, Cap> {
    T best[Cap::kConstants];                  ///< On the rows of this stage.
    T normal[triangle(Cap::kConstants + 1)];  ///< At the best point: the rows of J'J, then J'r and a zero.
    T raw_diagonal[Cap::kConstants];          ///< Of J'J, before the scaling was projected out.
    T multiple[Cap::kConstants + 1];          ///< From a summed column to one of [J r]. Zero holds a constant still.
    T metric[Cap::kConstants];                ///< D.
    T step[Cap::kConstants];
  };

  Request<T> request;
  std::uint64_t work;
  LinearScaling<T> best_scaling;
  T loss;  ///< At the best point.
  T predicted_gain;
  T squared_length;  ///< step' D step.
  T model_error;     ///< |1 - actual gain / predicted gain|, of the last step.
  Damper<T> damper;
  int constants;
  int stage;
  int iterations;
  int spare_passes;
  int repeats;
  bool opens_stage;  ///< The point on trial is the best one, on the rows of a new stage.
  bool has_moved;
  bool has_untried_step;
  FitStatus outcome;

  GPSR_INLINE static int most_passes(const SolverOptions& options) { return options.iterations + kExtraPasses; }
  GPSR_INLINE static bool is_for(const Task& task, int tree) { return task.includes(tree); }

  template <class Lanes>
  GPSR_INLINE void begin(const Task& task, Memory& memory, int tree) {
    request = {0, {}, tree, task.dataset(tree), false};
    constants = memory.tree.code.constants;
    work = 0;
    iterations = 0;
    spare_passes = kExtraPasses - kMaxStages - 1;
    repeats = 0;
    has_untried_step = false;
    const StagedData& data = task.datasets[request.dataset];
    int first = 0;
    while (first < data.stage_count - 1 &&
           (constants == 0 || data.stages[first].rows < kLeastRowsPerConstant * constants))
      ++first;
    start_over<Lanes>(task, memory, first);
  }

  template <class Lanes>
  GPSR_INLINE bool advance(const Task& task, Memory& memory) {
    if (absorb<Lanes>(task, memory)) return true;
    write_point<Lanes>(task, memory.best, task.proposed);
    if (has_untried_step) write_point<Lanes>(task, memory.tree.numbers, task.untried);
    if (Lanes::rank() != 0) return false;
    Fit& fit = task.fits[request.tree];
    report(fit, loss, task.datasets[request.dataset].stages[stage].weight, best_scaling);
    fit.work = work;
    fit.iterations = static_cast<std::uint16_t>(iterations);
    fit.status = constants == 0 ? FitStatus::kNoConstants : outcome;
    fit.rolled_back = false;
    fit.has_untried_step = has_untried_step;
    return false;
  }

  /// Whether the job and its best point are all that it takes to go on. The normal equations can be summed again.
  [[nodiscard]] GPSR_INLINE bool can_move(const Task& task) const {
    // Without the guard, a move writes over the starting point, which a fit on a sample may yet have to go back to.
    return task.options.method == Method::kLevenbergMarquardt && !opens_stage && repeats == 0 &&
           (task.is_guarded() || stage == last_stage(task));
  }

  /// Into an array that is laid out like the batch's numbers.
  template <class Lanes>
  GPSR_INLINE void write_point(const Task& task, const T* point, double* all_numbers) const {
    const TreeRange range = task.batch.ranges[request.tree];
    GPSR_SHARED_FOR (i, range.number_count) {
      // A constant that has not moved keeps the digits that T lacks.
      const double start = task.batch.numbers[range.first_number + i];
      const bool is_new = i < constants && point[i] != static_cast<T>(start);
      all_numbers[range.first_number + i] = is_new ? point[i] : start;
    }
  }

  /// Goes on in other memory, from the best point in `task.proposed`. The step that was on trial is taken again.
  template <class Lanes>
  GPSR_INLINE void resume(const Task& task, Memory& memory) {
    --iterations;
    memory.template load<Lanes>(task, request.tree, task.proposed);
    GPSR_SHARED_FOR (k, constants) memory.best[k] = memory.tree.numbers[k];
    open_stage<Lanes>(task, memory, stage);
  }

 private:
  template <class Lanes>
  GPSR_INLINE void start_over(const Task& task, Memory& memory, int first_stage) {
    memory.template load<Lanes>(task, request.tree, task.batch.numbers);
    GPSR_SHARED_FOR (k, constants) memory.best[k] = memory.tree.numbers[k];
    best_scaling = LinearScaling<T>::first(memory.tree.code.linear);
    has_moved = false;
    model_error = 1;
    damper.reset();
    open_stage<Lanes>(task, memory, first_stage);
  }

  template <class Lanes>
  GPSR_INLINE void open_stage(const Task& task, Memory& memory, int index) {
    stage = index;
    opens_stage = true;
    request.rows = task.datasets[request.dataset].stages[index].rows;
    request.scaling = best_scaling;
    GPSR_SHARED_FOR (k, constants) memory.tree.numbers[k] = memory.best[k];
  }

  [[nodiscard]] GPSR_INLINE int last_stage(const Task& task) const {
    return task.datasets[request.dataset].stage_count - 1;
  }

  template <class Lanes>
  GPSR_INLINE bool absorb(const Task& task, Memory& memory) {
    const int linear = memory.tree.code.linear;
    work += request.rows * memory.tree.code.program.size * (constants > 0 ? 2 : 1);
    bool is_column_invalid = false;
    GPSR_SHARED_FOR (k, constants) {
      memory.raw_diagonal[k] = memory.gram[triangle(linear + k + 1) - 1];
      is_column_invalid |= !is_finite(memory.raw_diagonal[k]);
    }
    const bool is_likelihood = task.options.loss.is_likelihood();
    const int most_repeats = is_likelihood && opens_stage ? kMostNewtonSteps : kMostRepeats;
    const Projection<T> projection =
        project<Lanes>(memory.gram, linear + constants + 1, linear, request.scaling, is_likelihood);

    const bool needs_zero_guard = Lanes::any(is_column_invalid) && is_finite(projection.loss) && !request.zero_guard;
    if ((needs_zero_guard || (!projection.is_settled && repeats < most_repeats)) && spare_passes > 0) {
      request.zero_guard |= needs_zero_guard;
      ++repeats;
      --spare_passes;
      return true;
    }
    repeats = 0;
    if (opens_stage && !is_finite(projection.loss)) {
      // If a sample led to this invalid point, start again on all the rows.
      loss = __builtin_huge_valf();
      if (!has_moved) return finish(FitStatus::kFailed);
      start_over<Lanes>(task, memory, last_stage(task));
      return true;
    }
    if (task.options.method == Method::kGradientDescent) return descend<Lanes>(task, memory, projection.loss);
    return iterate<Lanes>(task, memory, projection.loss);
  }

  template <class Lanes>
  GPSR_INLINE void keep_trial(Memory& memory, T trial_loss) {
    has_moved |= !opens_stage;
    loss = trial_loss;
    best_scaling = request.scaling;
    GPSR_SHARED_FOR (k, constants) memory.best[k] = memory.tree.numbers[k];
  }

  /// Takes the normal equations from the projected Gram matrix. A constant is held still if its column is not finite,
  /// or if no more than rounding error is left of it once the linear scaling is projected out.
  template <class Lanes>
  GPSR_INLINE void take_normal(Memory& memory) const {
    using G = LaneGrid<Lanes>;
    constexpr T kLeast = sizeof(T) == 4 ? 1e-35 : 1e-300;
    const int linear = memory.tree.code.linear;
    const T scale = request.scaling.scale;
    GPSR_SHARED_FOR (k, constants) {
      const T diagonal = memory.gram[triangle(linear + k + 1) - 1];
      const T scaled = diagonal * scale * scale;
      const bool is_free = diagonal > 32 * kEpsilon<T> * memory.raw_diagonal[k] && scaled > kLeast && is_finite(scaled);
      memory.multiple[k] = !is_free ? 0 : (((memory.tree.code.negated >> k) & 1U) != 0 ? -scale : scale);
    }
    if (Lanes::rank() == 0) memory.multiple[constants] = 1;
    Lanes::sync();
    with_size<Lanes>(constants, [&memory, linear](int k) GPSR_LAMBDA {
      GPSR_SIZED_FOR(int i = G::row(); i <= k; i += G::kRows) {
        const T* const row = memory.gram + triangle(linear + i) + linear;
        const T multiple = memory.multiple[i];
        GPSR_SIZED_FOR(int j = G::column(); j <= i; j += G::kColumns) {
          const bool counts = multiple != 0 && memory.multiple[j] != 0 && j < k;
          memory.normal[triangle(i) + j] = counts ? row[j] * multiple * memory.multiple[j] : 0;
        }
      }
    });
    Lanes::sync();
  }

  template <class Lanes>
  GPSR_INLINE void set_metric(Memory& memory, bool regularizes) const {
    GPSR_SHARED_FOR (k, constants) {
      memory.metric[k] =
          memory.normal[triangle(k) + k] + (regularizes ? Damper<T>::regularization(memory.best[k], loss) : 0);
    }
  }

  template <class Lanes>
  GPSR_INLINE bool descend(const Task& task, Memory& memory, T trial_loss) {
    if (!is_finite(trial_loss)) return finish(FitStatus::kFailed);
    if (opens_stage || trial_loss <= loss) keep_trial<Lanes>(memory, trial_loss);
    opens_stage = false;
    if (iterations == task.options.iterations) return finish(FitStatus::kIterationLimit);
    ++iterations;
    const int linear = memory.tree.code.linear;
    const T* const gradient = memory.gram + triangle(linear + constants) + linear;
    const double weight = task.datasets[request.dataset].stages[stage].weight;
    const T rate = static_cast<T>(2 * task.options.learning_rate / weight) * request.scaling.scale;
    bool moves = false;
    GPSR_SHARED_FOR (k, constants) {
      const T change = (((memory.tree.code.negated >> k) & 1U) != 0 ? rate : -rate) * gradient[k];
      const T next = memory.tree.numbers[k] + (is_finite(change) ? change : 0);
      moves |= next != memory.tree.numbers[k];
      memory.tree.numbers[k] = next;
    }
    return Lanes::any(moves) || finish(FitStatus::kConverged);
  }

  template <class Lanes>
  GPSR_INLINE bool iterate(const Task& task, Memory& memory, T trial_loss) {
    const Damping rule = task.options.damping;
    if (opens_stage || trial_loss <= loss) {
      const bool ends_on_short_step = !opens_stage && rule == Damping::kPaper && is_short_step<Lanes>(memory);
      if (!opens_stage) {
        const T ratio = (loss - trial_loss) / predicted_gain;
        damper.accept(rule, ratio);
        model_error = std::abs(1 - ratio);
      }
      keep_trial<Lanes>(memory, trial_loss);
      if (ends_on_short_step || constants == 0) return finish(FitStatus::kConverged);
      take_normal<Lanes>(memory);
      set_metric<Lanes>(memory, rule == Damping::kAdaptive);
    } else {
      damper.reject(rule, squared_length);
      model_error = 1;
    }
    opens_stage = false;

    const bool is_last_stage = stage == last_stage(task);
    FitStatus status = FitStatus::kFailed;
    // Before declaring convergence, retry without the regularizer, which can shrink the step below the tolerance.
    GPSR_SHORT_FOR (bool may_retry = is_last_stage && damper.trust_radius < 0; true; may_retry = false) {
      status = propose<Lanes>(task, memory, is_last_stage);
      if (status != FitStatus::kConverged || !may_retry) break;
      set_metric<Lanes>(memory, false);
    }
    // The samples leave a quarter of the iterations to the last stage.
    const int most = task.options.iterations;
    if (status == FitStatus::kIterationLimit && iterations < (is_last_stage ? most : most - (most + 3) / 4)) {
      ++iterations;
      has_untried_step = is_last_stage && is_last_step(task);
      return !has_untried_step || finish(FitStatus::kConverged);
    }
    if (is_last_stage) return finish(status);
    damper.trust_radius = -1;
    if (damper.lambda > 1) damper.reset();
    open_stage<Lanes>(task, memory, stage + 1);
    return true;
  }

  /// Whether to leave the step on trial to the guard, whose pass then stands in for one that would only confirm it. On
  /// a quadratic whose curvature is misjudged as it last was, the step leaves model_error^2 of its gain to be had.
  [[nodiscard]] GPSR_INLINE bool is_last_step(const Task& task) const {
    constexpr T kMostGain = 0.1;      // Of the loss. After a longer step, the model says little.
    constexpr T kMostDamping = 0.02;  // Of the gain. A damped step stops short of the optimum.
    return task.untried != nullptr && task.options.damping == Damping::kAdaptive && predicted_gain < kMostGain * loss &&
           damper.lambda * squared_length < kMostDamping * predicted_gain &&
           predicted_gain * model_error * model_error < static_cast<T>(task.options.tolerance) * loss;
  }

  /// The paper's test: |step| < e (|constants| + e), where e is kLeastStep.
  template <class Lanes>
  [[nodiscard]] GPSR_INLINE bool is_short_step(const Memory& memory) const {
    T moved = 0;
    T size = 0;
    GPSR_SHARED_FOR (k, constants) {
      const T change = memory.tree.numbers[k] - memory.best[k];
      moved += change * change;
      size += memory.best[k] * memory.best[k];
    }
    moved = Lanes::total(moved);
    size = Lanes::total(size);
    return std::sqrt(moved) < kLeastStep * (std::sqrt(size) + kLeastStep);
  }

  /// Puts the next point on trial. Returns the status that the fit would have if it stopped here.
  template <class Lanes>
  GPSR_INLINE FitStatus propose(const Task& task, Memory& memory, bool is_last_stage) {
    const Damping rule = task.options.damping;
    T* const factor = memory.gram;  // The normal equations hold all that is still needed of it.
    for (;; damper.raise(rule)) {
      if (damper.has_failed()) return FitStatus::kFailed;
      const auto solve = [&memory, factor, lambda = damper.lambda](int k) GPSR_LAMBDA {
        return solve_damped<Lanes>(memory.normal, k, lambda, memory.metric, factor, memory.step);
      };
      if (!with_size<Lanes>(constants, solve)) continue;
      squared_length = 0;
      GPSR_SHARED_FOR (k, constants) squared_length += memory.step[k] * memory.step[k] * memory.metric[k];
      squared_length = Lanes::total(squared_length);
      if (damper.allows(squared_length)) break;
    }
    predicted_gain = damper.lambda * squared_length - factor[triangle(constants + 1) - 1];
    bool is_above_rounding = false;
    GPSR_SHARED_FOR (k, constants) {
      memory.tree.numbers[k] = memory.best[k] + memory.step[k];
      is_above_rounding |= std::abs(memory.step[k]) > kEpsilon<T> * std::abs(memory.best[k]);
    }
    if (rule == Damping::kPaper) return FitStatus::kIterationLimit;
    // The optimum of k constants on n rows is about k / n of the loss from that on all rows, so a sample needs no more.
    const T tolerance = is_last_stage ? static_cast<T>(task.options.tolerance) : T(3 * constants) / T(request.rows);
    const bool gains = Lanes::any(is_above_rounding) && predicted_gain > tolerance * loss;
    return gains ? FitStatus::kIterationLimit : FitStatus::kConverged;
  }

  GPSR_INLINE bool finish(FitStatus status) {
    outcome = status;
    return false;
  }
};

template <class Job>
concept MovableJob = requires(const Job& job, const Task& task) { job.can_move(task); };

}  // namespace GPSR_ISA
}  // namespace gpsr
