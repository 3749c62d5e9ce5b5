// Levenberg-Marquardt for a tree whose parameters are each either shared by all groups of rows, or each group's own.
//
// With the own ones first, the normal equations are a block arrow: a small block for each group on the diagonal, and a
// border for the shared parameters. Each group eliminates its block. The Schur complements add up to the equations of
// the shared ones, and their solution gives each group's by back substitution. So the cost grows with the rows alone.
//
// The same elimination says what a shared parameter would gain if each group had its own. It becomes so when that pays
// as a random effect does. If F is the gain over the noise, for each of the G - 1 values that it adds, then twice the
// logarithm of the marginal likelihood rises by (G - 1)(F - 1 - log F), less a price for the values' spread.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/for_each.hpp"
#include "kernels/tree_batch.hpp"
#include "solver/groups/strip.hpp"
#include "solver/task.hpp"

namespace gpsr {

/// What a caller that fits one tree may say and learn beyond its Fit.
struct GroupDetail {
  std::uint64_t own = 0;         ///< A bit for each parameter that is each group's own: at the start, and at the end.
  std::uint64_t may_choose = 0;  ///< Those that may become so.
  bool has_values = false;       ///< Whether the fit starts from `values`, and not from the tree's numbers.
  double* values = nullptr;      ///< In device memory: for each group, all parameters.
  double loss = 0;               ///< The weighted mean, without the price of the own values.
};

struct GroupTask {
  BatchView batch;
  Subset subset;
  Action action;  ///< kScore fits only the scale and the offset.
  const Scaling* scaling;
  const std::uint8_t* dataset_of;
  /// Its loss includes the price of the own values. The tree's numbers, the scale and the offset are a typical group's.
  Fit* fits;
  GroupDetail* detail;  ///< Null, or for a batch of one.
  GroupedView datasets[kMaxDatasets];
  Loss loss;
  int iterations;
  double tolerance;
  const int* cancel_flag;
  double* scratch;
  std::size_t scratch_of_worker;
  int workers;
  int first_tree;  ///< Of this launch.
  int end_tree;
};

namespace groups {

/// The doubles of scratch that one fit takes.
GPSR_INLINE std::size_t scratch_needed(int strips, int groups, int parameters) {
  const auto count = static_cast<std::size_t>(groups);
  return (strips + 2 * count + 1) * sums_for(parameters) + count * (2 * parameters + 1);
}

/// What the threads of a fit share. Only the first writes it, between barriers.
struct FitState {
  Formula formula;
  std::uint8_t order[kMaxParameters + 1];  ///< The own parameters, the shared ones, and the residual.
  double step[kMaxParameters];             ///< Of the shared ones, in that order.
  double gains[kMaxParameters];
  std::uint64_t own;
  double loss;  ///< Summed, at the best point.
  double lambda;
  int passes;
  bool is_better;
  bool has_chosen;
  bool goes_on;
  FitStatus status;
};

/// Every thread of the group must call `run`. Sums over groups are in their order, whoever adds them.
template <class Threads>
class GroupFit {
 public:
  GPSR_INLINE GroupFit(Threads threads, FitState& state, const GroupTask& task, int tree, double* scratch)
      : threads_(threads),
        state_(state),
        task_(task),
        data_(task.datasets[task.dataset_of == nullptr ? 0 : task.dataset_of[tree]]),
        tree_(tree),
        strips_(scratch) {}

  GPSR_INLINE void run() {
    begin();
    do {
      pass();
      if (state_.is_better) keep_trial();
      if (!state_.goes_on) break;
      eliminate_own();
      if (state_.is_better && choose_own()) eliminate_own();
      solve_shared();
      if (state_.goes_on) substitute_back();
    } while (!threads_.any(!state_.goes_on));
    deliver();
    threads_.sync();
  }

 private:
  static constexpr int kRows = std::is_same_v<Threads, SerialGroup> ? 8 : 1;
  static constexpr double kFirstLambda = 1e-4;
  static constexpr double kLeastLambda = 1e-14;
  static constexpr double kMostLambda = 1e8;
  /// A pivot below this share of its diagonal entry is rounding error, and its parameter is held still.
  static constexpr double kLeastPivot = 1e-14;
  static constexpr double kRoundingLoss = 1e-28;  ///< Of the target's mean square.

  [[nodiscard]] GPSR_INLINE bool leads() const { return threads_.rank() == 0; }
  [[nodiscard]] GPSR_INLINE int own_count() const { return count_bits(state_.own); }
  [[nodiscard]] GPSR_INLINE double* at(double* array, int index) const {
    return array + static_cast<std::size_t>(index) * sums_;
  }
  [[nodiscard]] GPSR_INLINE double* point(double* array, int group) const {
    return array + static_cast<std::size_t>(group) * count_;
  }

  /// Calls `work(i)` for each i below `count`, and ends with a barrier.
  template <class Work>
  GPSR_INLINE void share(int count, const Work& work) const {
    for (int i = threads_.rank(); i < count; i += threads_.size()) work(i);
    threads_.sync();
  }

  /// The first thread alone calls it, between barriers.
  template <class Work>
  GPSR_INLINE void lead(const Work& work) const {
    threads_.sync();
    if (leads()) work();
    threads_.sync();
  }

  GPSR_INLINE void begin() {
    lead([&] { open(); });
    count_ = state_.formula.parameters();
    sums_ = sums_for(count_);
    normal_ = at(strips_, data_.strips);
    reduced_ = at(normal_, data_.groups);
    total_ = at(reduced_, data_.groups);
    best_ = at(total_, 1);
    trial_ = point(best_, data_.groups);
    prices_ = point(trial_, data_.groups);
    const bool has_values = task_.detail != nullptr && task_.detail->has_values;
    // A scale of zero gives the tree's constants no gradient, so the first step is that of the linear part alone.
    share(data_.groups, [&](int group) {
      for (int k = 0; k < count_; ++k) {
        const double start = k < state_.formula.constants ? state_.formula.tree.numbers[k] : 0;
        point(best_, group)[k] = point(trial_, group)[k] = has_values ? point(task_.detail->values, group)[k] : start;
      }
    });
  }

  GPSR_INLINE void open() {
    Formula& formula = state_.formula;
    formula.tree = task_.batch[tree_];
    formula.linear = task_.scaling == nullptr ? 0 : static_cast<int>(task_.scaling[tree_]);
    formula.constants = 0;
    for (int i = 0; i < formula.tree.size; ++i) {
      const Node node = formula.tree.nodes[i];
      const bool is_fitted = node.op == Op::kConstant && task_.action == Action::kFit;
      if (is_fitted && node.index >= formula.constants) formula.constants = node.index + 1;
      const int left = is_binary(node.op) ? left_child(formula.tree.nodes, i) : i - 1;
      formula.is_active[i] = is_leaf(node.op) ? is_fitted : formula.is_active[i - 1] || formula.is_active[left];
    }
    set_own(task_.detail == nullptr ? 0 : task_.detail->own);
    state_.loss = kInfinity;
    state_.lambda = kFirstLambda;
    state_.passes = 0;
  }

  GPSR_INLINE void set_own(std::uint64_t own) {
    const int count = state_.formula.parameters();
    state_.own = own;
    for (int k = 0, first = 0, second = count_bits(own); k <= count; ++k) {
      state_.order[((own >> k) & 1U) != 0 ? first++ : second++] = k;
    }
  }

  GPSR_INLINE void pass() {
    share(data_.strips, [&](int strip) {
      StripSummer<kRows>(state_.formula, data_, point(trial_, data_.strip_groups[strip]))
          .sum(strip, task_.loss, at(strips_, strip));
    });
    lead([&] {
      double loss = 0;
      for (int strip = 0; strip < data_.strips; ++strip) loss += at(strips_, strip)[sums_ - 1];
      // The start of a linear scaling is no point to go back to.
      const bool must_move = state_.passes == 1 && state_.formula.linear > 0;
      state_.is_better = loss <= (must_move ? kLargestLoss : state_.loss) && loss <= kLargestLoss;
      if (state_.is_better) state_.loss = loss;
      state_.lambda =
          state_.is_better ? std::fmax(state_.lambda / 10, kLeastLambda) : std::fmax(8 * state_.lambda, kFirstLambda);
      ++state_.passes;
      state_.goes_on = state_.loss <= kLargestLoss;
      state_.status = FitStatus::kFailed;
    });
  }

  GPSR_INLINE void keep_trial() {
    share(data_.groups, [&](int group) {
      for (int k = 0; k < count_; ++k) point(best_, group)[k] = point(trial_, group)[k];
      double* const normal = at(normal_, group);
      for (int i = 0; i < sums_; ++i) normal[i] = 0;
      for (int strip = data_.group_strips[group]; strip < data_.group_strips[group + 1]; ++strip) {
        for (int i = 0; i < sums_; ++i) normal[i] += at(strips_, strip)[i];
      }
    });
  }

  /// Leaves the Schur complement of the pivot p in the rows after it. A pivot that is held becomes zero.
  GPSR_INLINE void eliminate(double* matrix, int p, double raw_diagonal) const {
    double& pivot = matrix[row_start(p) + p];
    if (!(pivot > kLeastPivot * raw_diagonal && pivot < kInfinity)) {
      pivot = 0;
      return;
    }
    for (int i = p + 1; i <= count_; ++i) {
      double* const row = matrix + row_start(i);
      const double multiple = row[p] / pivot;
      for (int j = p + 1; j <= i; ++j) row[j] -= multiple * matrix[row_start(j) + p];
    }
  }

  /// As in solver/damping.hpp, a step is also damped in proportion to (step / value)^2.
  [[nodiscard]] GPSR_INLINE double damping(int group, int k) const {
    constexpr double kRegularization = 30;
    const double* const normal = at(normal_, group);
    const double value = point(best_, group)[k];
    const double extra =
        k < state_.formula.constants ? kRegularization * normal[sums_ - 1] / (value * value + 0.01) : 0;
    return state_.lambda * (normal[row_start(k) + k] + extra);
  }

  /// Each group's block, and then the sum of what they leave.
  GPSR_INLINE void eliminate_own() {
    const std::uint8_t* const order = state_.order;
    const int own = own_count();
    share(data_.groups, [&](int group) {
      const double* const normal = at(normal_, group);
      double* const reduced = at(reduced_, group);
      for (int i = 0; i <= count_; ++i) {
        for (int j = 0; j <= i; ++j) {
          reduced[row_start(i) + j] =
              order[i] > order[j] ? normal[row_start(order[i]) + order[j]] : normal[row_start(order[j]) + order[i]];
        }
        if (i < count_) reduced[row_start(i) + i] += damping(group, order[i]);
      }
      for (int p = 0; p < own; ++p) eliminate(reduced, p, normal[row_start(order[p]) + order[p]]);
    });
    share(sums_ - 1 - row_start(own), [&](int i) {
      double total = 0;
      for (int group = 0; group < data_.groups; ++group) total += at(reduced_, group)[row_start(own) + i];
      total_[row_start(own) + i] = total;
    });
  }

  /// In twice the log-likelihood, for a parameter's spread among the groups.
  [[nodiscard]] GPSR_INLINE double price_of_spread() const { return std::log(data_.groups) + 4; }

  [[nodiscard]] GPSR_INLINE double freedom(int own) const {
    return data_.rows - static_cast<double>(data_.groups - 1) * own;
  }

  /// The variance of the noise, if a model with so many own parameters leaves this sum of squares.
  [[nodiscard]] GPSR_INLINE double noise(double squares, int own) const {
    if (task_.loss.is_likelihood()) return 1;
    return std::fmax(squares, kRoundingLoss * data_.mean_square * data_.weight + 1e-300) / freedom(own);
  }

  /// Makes the shared parameter that gains most each group's own, if that pays.
  GPSR_INLINE bool choose_own() {
    const int own = own_count();
    const std::uint64_t allowed = task_.detail == nullptr ? ~std::uint64_t{0} : task_.detail->may_choose;
    if (data_.groups < 2 || allowed == 0 || freedom(own + 1) <= count_) return false;
    share(count_ - own, [&](int shared) {
      const int p = own + shared;
      double gain = 0;
      for (int group = 0; group < data_.groups && ((allowed >> state_.order[p]) & 1U) != 0; ++group) {
        const double* const reduced = at(reduced_, group);
        const double slope = reduced[row_start(count_) + p];
        const double curvature = reduced[row_start(p) + p];
        if (curvature > 0) gain += slope * slope / curvature;
      }
      state_.gains[p] = gain;
    });
    lead([&] {
      double most = 0;
      int chosen = 0;
      for (int p = own; p < count_; ++p) {
        const double slope = total_[row_start(count_) + p];
        const double beyond_shared = state_.gains[p] - slope * slope / total_[row_start(p) + p];
        if (!(beyond_shared > most)) continue;
        most = beyond_shared;
        chosen = p;
      }
      // What the own parameters have yet to gain would pass for a difference in another.
      double pending = -total_[sums_ - 2];
      for (int group = 0; group < data_.groups; ++group) pending += at(normal_, group)[sums_ - 2];
      if (most < pending) most = 0;
      const double added = data_.groups - 1;
      const double ratio = most > 0 ? most / added / noise(total_[sums_ - 2] - state_.gains[chosen], own + 1) : 0;
      state_.has_chosen = ratio > 1 && added * (ratio - 1 - std::log(ratio)) > price_of_spread();
      if (state_.has_chosen) set_own(state_.own | std::uint64_t{1} << state_.order[chosen]);
    });
    return state_.has_chosen;
  }

  /// From an eliminated matrix, given the steps of the parameters after p.
  [[nodiscard]] GPSR_INLINE double step_of(const double* matrix, int p, const double* steps) const {
    const double pivot = matrix[row_start(p) + p];
    double slope = matrix[row_start(count_) + p];
    for (int i = p + 1; i < count_; ++i) slope += steps[i] == 0 ? 0 : matrix[row_start(i) + p] * steps[i];
    return pivot == 0 ? 0 : -slope / pivot;
  }

  GPSR_INLINE void solve_shared() {
    lead([&] {
      const int own = own_count();
      for (int p = own; p < count_; ++p) state_.gains[p] = total_[row_start(p) + p];
      for (int p = own; p < count_; ++p) eliminate(total_, p, state_.gains[p]);
      for (int p = count_ - 1; p >= own; --p) state_.step[p] = step_of(total_, p, state_.step);
      double gain = -total_[sums_ - 2];
      for (int group = 0; group < data_.groups; ++group) gain += at(normal_, group)[sums_ - 2];
      const bool is_first = state_.passes == 1 && state_.formula.linear > 0;
      const bool gains = gain > task_.tolerance * state_.loss + kRoundingLoss * 1e-4 * data_.mean_square * data_.weight;
      state_.status = state_.lambda > kMostLambda ? FitStatus::kFailed
                      : gains || is_first         ? FitStatus::kIterationLimit
                                                  : FitStatus::kConverged;
      state_.goes_on = state_.status == FitStatus::kIterationLimit && state_.passes <= task_.iterations &&
                       !is_raised(task_.cancel_flag);
    });
  }

  GPSR_INLINE void substitute_back() {
    const int own = own_count();
    share(data_.groups, [&](int group) {
      double steps[kMaxParameters];
      for (int p = count_ - 1; p >= 0; --p) {
        steps[p] = p >= own ? state_.step[p] : step_of(at(reduced_, group), p, steps);
        point(trial_, group)[state_.order[p]] = point(best_, group)[state_.order[p]] + steps[p];
      }
    });
  }

  /// Occam's factor of the own values, as twice a logarithm: each costs the ratio of their spread to its own error. It
  /// leaves in `step` each parameter's value in the group where that is nearest to the mean.
  GPSR_INLINE void price_own_values() {
    const int own = own_count();
    share(own, [&](int p) {
      const auto value = [&](int group) { return point(best_, group)[state_.order[p]]; };
      double mean = 0;
      double variance = 0;
      for (int group = 0; group < data_.groups; ++group) mean += value(group) / data_.groups;
      state_.step[p] = value(0);
      for (int group = 0; group < data_.groups; ++group) {
        variance += (value(group) - mean) * (value(group) - mean) / data_.groups;
        if (std::abs(value(group) - mean) < std::abs(state_.step[p] - mean)) state_.step[p] = value(group);
      }
      state_.gains[p] = variance / noise(state_.loss, own);
    });
    share(data_.groups, [&](int group) {
      prices_[group] = 0;
      for (int p = 0; p < own; ++p)
        prices_[group] += std::log(std::fmax(state_.gains[p] * at(reduced_, group)[row_start(p) + p], 1.0));
    });
  }

  /// The loss that a model without own values would need, to have as much evidence.
  [[nodiscard]] GPSR_INLINE double priced_loss() const {
    const int own = own_count();
    double price = own * price_of_spread();
    for (int group = 0; group < data_.groups; ++group) price += prices_[group];
    if (task_.loss.is_likelihood()) return (state_.loss + price + (data_.rows - freedom(own))) / data_.weight;
    return noise(state_.loss, own) * data_.rows / data_.weight * std::exp(price / data_.rows);
  }

  GPSR_INLINE void deliver() {
    const bool is_valid = state_.loss <= kLargestLoss;
    if (is_valid) price_own_values();
    for (int i = threads_.rank(); task_.detail != nullptr && i < data_.groups * count_; i += threads_.size()) {
      task_.detail->values[i] = best_[i];
    }
    if (!leads()) return;
    const Formula& formula = state_.formula;
    Fit& fit = task_.fits[tree_];
    fit = {.loss = kInfinity,
           .scale = 1,
           .work = static_cast<std::uint64_t>(state_.passes) * data_.rows * formula.tree.size *
                   (formula.constants > 0 ? 2 : 1),
           .iterations = static_cast<std::uint16_t>(state_.passes - 1),
           .status = formula.constants == 0 ? FitStatus::kNoConstants : state_.status};
    if (task_.detail != nullptr) {
      task_.detail->own = state_.own;
      task_.detail->loss = state_.loss / data_.weight;
    }
    if (!is_valid) return;
    if (const double loss = priced_loss(); loss <= kLargestLoss) fit.loss = loss;
    double* const numbers = task_.batch.numbers + task_.batch.ranges[tree_].first_number;
    for (int p = 0; p < count_; ++p) {
      const int k = state_.order[p];
      (k < formula.constants ? numbers[k] : (k == formula.constants ? fit.scale : fit.offset)) =
          p < own_count() ? state_.step[p] : best_[k];
    }
  }

  Threads threads_;
  FitState& state_;
  const GroupTask& task_;
  const GroupedView& data_;
  int tree_;
  int count_ = 0;  ///< Of the parameters.
  int sums_ = 0;
  // The scratch.
  double* strips_;             ///< Each strip's sums at the point on trial.
  double* normal_ = nullptr;   ///< Each group's at the best point,
  double* reduced_ = nullptr;  ///< and the same in the state's order, damped, with the own parameters eliminated.
  double* total_ = nullptr;    ///< The sum of those.
  double* best_ = nullptr;     ///< Each group's parameters.
  double* trial_ = nullptr;
  double* prices_ = nullptr;
};

}  // namespace groups

/// For each worker, which has scratch of its own and takes every so many trees. On a GPU it is a warp.
struct FitGroups {
  static constexpr int kGrain = 1;
  static constexpr int kThreads = 32;
  using Shared = groups::FitState;

  GroupTask task;

  template <class Threads>
  GPSR_INLINE void operator()(Threads threads, Shared& shared, int worker) const {
    for (int tree = task.first_tree + worker; tree < task.end_tree; tree += task.workers) {
      if (task.subset.actions != nullptr && task.subset.actions[tree] != task.action) continue;
      if (threads.any(is_raised(task.cancel_flag))) return;
      groups::GroupFit(threads, shared, task, tree, task.scratch + worker * task.scratch_of_worker).run();
    }
  }
};

}  // namespace gpsr
