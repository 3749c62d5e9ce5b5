#include "engine/search/regression/regressor.hpp"

#include <algorithm>

#include "engine/search/regression/backends.hpp"
#include "engine/search/regression/writing.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cpu/entries.hpp"

namespace gpsr::regression {
namespace {

// Of each pair, the first is for the main islands.
constexpr int kTreesOfProblem[] = {4, 16};
constexpr int kMostRows = 2048 + kRowPadding;  ///< The default's, with the domain-check points.
/// A problem may visit so many tiles for the square of its most columns. A column's sum costs as much as a few more.
constexpr int kWorkOfSquaredColumn = 120;
constexpr int kTilesOfSum = 3;

// A GPU's workers run at once, so each needs its own scratch, and a launch lasts as long as the busiest. That limits
// the problems, their work and their rows.
constexpr int kMostProblemsOfWorker[] = {1, 2};
constexpr int kLessWorkOnGpu[] = {4, 2};
constexpr int kMostRowsOnGpu = 1024;
constexpr std::size_t kScratchOfTree = 384;  ///< In bytes, for each share.
constexpr int kLeastWorkers = 16;

constexpr int kAtomsOfProblem = 6;

std::size_t bytes_of_worker(const SearchPlan& plan, const Share& share) {
  return share.numbers_of_worker() * (plan.solver.precision == Precision::kFloat32 ? sizeof(float) : sizeof(double));
}

/// Without its pointers. The children do not depend on the number of workers.
Task task_of(const Device& device, const SearchPlan& plan) {
  const Islands islands = plan.breeder.islands();
  Task task{.inputs = static_cast<int>(plan.data.inputs.size()),
            .loss = plan.solver.loss,
            .precision = plan.solver.precision};
  for (int kind = 0; kind < (plan.explores() ? 2 : 1); ++kind) {
    const int count = kind == 0 ? plan.main_islands : islands.count - plan.main_islands;
    const int rows = static_cast<int>(
        std::min<std::size_t>(plan.data.island_rows[kind].rows(), device.is_gpu() ? kMostRowsOnGpu : kMostRows));
    Share& share = task.shares[kind];
    share.rows = (rows + kRowPadding - 1) / kRowPadding * kRowPadding;
    share.counted_rows = std::min(rows, static_cast<int>(plan.data.search_rows));
    share.nodes = std::min(plan.tree_size(), plan.breeder.island_settings[kind * plan.main_islands].most_nodes);
    share.columns = std::min(kMostColumns, share.nodes / 2 + 8);
    share.most_work = share.columns * share.columns * kWorkOfSquaredColumn / (share.rows / kRowPadding + kTilesOfSum);
    int of_island = std::max(islands.size(0) / kTreesOfProblem[kind], 1);
    int workers = device.concurrency();
    if (device.is_gpu()) {
      workers =
          std::max(static_cast<int>(kScratchOfTree * islands.trees / bytes_of_worker(plan, share)), kLeastWorkers);
      of_island = std::clamp(kMostProblemsOfWorker[kind] * workers / count, 1, of_island);
      share.most_work /= kLessWorkOnGpu[kind];
    }
    share.first_problem = kind * task.shares[0].problems;
    share.problems = count * of_island;
    share.workers = std::min(share.problems, workers);
  }
  return task;
}

int problems_of(const Task& task) { return task.shares[0].problems + task.shares[1].problems; }
int library_size(const Task& task) { return std::max(kAtomsOfProblem * problems_of(task), kMostLibraryAtoms); }

std::size_t scratch_bytes(const SearchPlan& plan, const Share& share) {
  return share.workers * bytes_of_worker(plan, share);
}

}  // namespace

Regressor::Regressor(Device& device, const SearchPlan& plan, std::span<const Dataset> datasets)
    : device_(device),
      plan_(plan),
      task_(task_of(device, plan)),
      scratch_(device, scratch_bytes(plan, task_.shares[0]) + scratch_bytes(plan, task_.shares[1])),
      problems_(device, problems_of(task_)),
      library_(device, library_size(task_), kLongestLibraryAtom),
      children_(device, problems_of(task_), plan.tree_size()) {
  const int exploring = plan.breeder.islands().count - plan.main_islands;
  allotment_ = {plan.main_islands, task_.shares[0].problems / plan.main_islands,
                exploring > 0 ? task_.shares[1].problems / exploring : 0};
  for (std::size_t kind = 0; kind < datasets.size(); ++kind) {
    Share& share = task_.shares[kind];
    share.narrow = datasets[kind].view<float>();
    share.wide = datasets[kind].view<double>();
    share.rows = static_cast<int>(std::min<std::int64_t>(share.rows, share.narrow.stride));
    share.scratch = scratch_.data() + (kind == 0 ? 0 : scratch_bytes(plan, task_.shares[0]));
  }
  problems_.clear();
  task_.problems = problems_.data();
  task_.library = library_.view().trees;
  task_.cancel_flag = device.cancel_flag();
}

bool Regressor::is_used(const SearchPlan& plan) {
  const Config& config = plan.config;
  const auto has = [&](Op op) { return config.functions[static_cast<int>(op)] > 0; };
  return config.experimental.regression && config.mutation.rate > 0 && config.mutation.guided_weight > 0 &&
         config.constants.schedule.every != 0 && has(Op::kAdd) && has(Op::kMul) && !plan.data.inputs.empty() &&
         !plan.knowledge.outer_form && !plan.knowledge.has_groups;
}

Footprint Regressor::footprint(const Device& device, const SearchPlan& plan) {
  const Task task = task_of(device, plan);
  const Footprint memory{scratch_bytes(plan, task.shares[0]) + scratch_bytes(plan, task.shares[1]) +
                         problems_of(task) * sizeof(Problem) +
                         Population::bytes_needed(library_size(task), kLongestLibraryAtom) +
                         Population::bytes_needed(problems_of(task), plan.tree_size())};
  return memory + load_step<PoseProblem>(device) + load_step<WriteChild>(device) +
         (device.is_gpu() ? gpu_footprint(device, task.precision) : Footprint{});
}

Allotted Regressor::run(std::int64_t generation, Population& parents, const Breeder& breeder, GenerationStats* stats) {
  const int problems = problems_of(task_);
  const Sources sources{parents.view(), plan_.breeder.islands(), breeder.ranked().data(), breeder.grammars()};
  task_.parents = sources.parents.trees;
  for_each(device_, problems + library_.count(),
           PoseProblem{sources, task_, allotment_, plan_.breeder.seed, generation});
  device_.is_gpu() ? solve_on_gpu(device_, task_) : GPSR_CPU_ENTRY(as_cpu(device_).isa())(as_cpu(device_), task_);
  const BatchView children = children_.view().trees;
  for_each(device_, problems,
           WriteChild{task_.problems, task_.parents, task_.library, breeder.grammars(), children, stats});
  return {children, allotment_};
}

}  // namespace gpsr::regression
