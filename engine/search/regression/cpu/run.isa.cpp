// The regressions on CPU cores. This file is built once for each instruction set.
#include "engine/search/regression/backends.hpp"
#include "engine/search/regression/stepwise.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cpu/simd_lanes.hpp"

namespace gpsr::regression {
namespace {

template <class T>
void run_workers(const CpuDevice& device, const Task& task) {
  device.parallel_for(task.workers(), 1, [&](std::int64_t begin, std::int64_t end) {
    [[maybe_unused]] const FlushDenormals flush;
    Workspace<SimdLanes<T>> workspace;
    for (auto worker = static_cast<int>(begin); worker < end; ++worker) solve_problems(task, worker, workspace);
  });
}

}  // namespace

void cpu_entries::GPSR_ISA(const CpuDevice& device, const Task& task) {
  task.precision == Precision::kFloat32 ? run_workers<float>(device, task) : run_workers<double>(device, task);
}

}  // namespace gpsr::regression
