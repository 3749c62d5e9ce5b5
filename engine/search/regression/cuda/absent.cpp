// Stands in for this folder in a build with no CUDA Toolkit, where no GPU can be opened.
#include <cstdlib>

#include "engine/search/regression/backends.hpp"

namespace gpsr::regression {

Footprint gpu_footprint(const Device& /*device*/, Precision /*precision*/) { std::abort(); }

void solve_on_gpu(Device& /*device*/, const Task& /*task*/) { std::abort(); }

}  // namespace gpsr::regression
