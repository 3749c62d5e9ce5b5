// Stands in for this folder in a build with no CUDA Toolkit, where no GPU can be opened.
#include <cstdlib>

#include "kernels/cuda/for_each_absent.hpp"
#include "solver/backends.hpp"
#include "solver/groups/fit.hpp"

namespace gpsr {

Footprint gpu_footprint(const Device& /*device*/, const Task& /*task*/) { std::abort(); }

void run_on_gpu(Device& /*device*/, const Task& /*task*/, std::byte* /*scratch*/) { std::abort(); }

GPSR_INSTANTIATE_STEP(FitGroups)

}  // namespace gpsr
