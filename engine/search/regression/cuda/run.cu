// The regressions on a GPU: a worker is a block of one warp.
#include "engine/search/regression/backends.hpp"
#include "engine/search/regression/stepwise.hpp"
#include "kernels/cuda/gpu_lanes.cuh"

namespace gpsr::regression {

/// Their scratch allows few workers on a multiprocessor, so it need not hold more than so many.
constexpr int kResidentWorkers = 16;

template <class T>
__global__ void __launch_bounds__(kWarpSize, kResidentWorkers) stepwise_kernel(const __grid_constant__ Task task) {
  __shared__ Workspace<WarpLanes<T>> workspace;
  solve_problems(task, static_cast<int>(blockIdx.x), workspace);
}

namespace {

auto kernel_for(Precision precision) {
  return precision == Precision::kFloat32 ? stepwise_kernel<float> : stepwise_kernel<double>;
}

}  // namespace

Footprint gpu_footprint(const Device& device, Precision precision) {
  return {0, as_gpu(device).load(kernel_for(precision))};
}

void solve_on_gpu(Device& device, const Task& task) {
  as_gpu(device).launch(kernel_for(task.precision), task.workers(), kWarpSize, task);
}

}  // namespace gpsr::regression
