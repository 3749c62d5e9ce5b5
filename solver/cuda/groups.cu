#include "kernels/cuda/for_each.cuh"
#include "solver/groups/fit.hpp"

namespace gpsr {

GPSR_INSTANTIATE_STEP(FitGroups)

}  // namespace gpsr
