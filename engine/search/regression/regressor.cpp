#include "engine/search/regression/regressor.hpp"

#include <algorithm>

#include "engine/search/regression/backends.hpp"
#include "engine/search/regression/writing.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cpu/entries.hpp"

namespace gpsr::regression {
namespace {

/// Of the main islands' rows. It is `data.search_rows` by default, with the domain-check points.
constexpr int kMostRows = 2048 + kRowPadding;
// Of each pair, the first is for the main islands.
constexpr int kTreesOfProblem[] = {6, 16};
/// A GPU's workers run at once, so each needs its own scratch. That limits their count, and so that of the problems.
constexpr int kMostProblemsOfWorker[] = {4, 8};
constexpr std::size_t kScratchOfTree = 384;  ///< In bytes, for each share.
constexpr std::size_t kLeastScratch = 8'000'000;
constexpr int kAtomsOfProblem = 6;

std::size_t bytes_of_worker(const SearchPlan& plan, const Share& share) {
  return share.numbers_of_worker() * (plan.solver.precision == Precision::kFloat32 ? sizeof(float) : sizeof(double));
}

/// Without its pointers. The count of problems does not depend on the device, so neither do the children.
Task task_of(const Device& device, const SearchPlan& plan) {
  const Islands islands = plan.breeder.islands();
  Task task{.inputs = static_cast<int>(plan.data.inputs.size()),
            .loss = plan.solver.loss,
            .precision = plan.solver.precision};
  for (int kind = 0; kind < (plan.explores() ? 2 : 1); ++kind) {
    const int count = kind == 0 ? plan.main_islands : islands.count - plan.main_islands;
    const int rows = static_cast<int>(std::min<std::size_t>(plan.data.island_rows[kind].rows(), kMostRows));
    Share& share = task.shares[kind];
    share.rows = (rows + kRowPadding - 1) / kRowPadding * kRowPadding;
    share.counted_rows = std::min(rows, static_cast<int>(plan.data.search_rows));
    share.nodes = std::min(plan.tree_size(), plan.breeder.island_settings[kind * plan.main_islands].most_nodes);
    share.columns = std::min(kMostColumns, share.nodes / 2 + 8);
    const int room =
        static_cast<int>(std::max(kScratchOfTree * islands.trees, kLeastScratch) / bytes_of_worker(plan, share));
    const int wanted = std::max(islands.size(0) / kTreesOfProblem[kind], 1);
    share.first_problem = kind * task.shares[0].problems;
    share.problems = count * std::clamp(kMostProblemsOfWorker[kind] * room / count, 1, wanted);
    share.workers = std::min({share.problems, room, device.concurrency()});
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
