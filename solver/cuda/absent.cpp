// Stands in for this folder in a build with no CUDA Toolkit, where no GPU can be opened.
#include <cstdlib>

#include "solver/backends.hpp"

namespace gpsr {

Footprint gpu_footprint(const Device& /*device*/, const Task& /*task*/) { std::abort(); }

void run_on_gpu(Device& /*device*/, const Task& /*task*/, std::byte* /*scratch*/) { std::abort(); }

}  // namespace gpsr
