#include "engine/search/steps.hpp"
#include "kernels/cuda/for_each.cuh"

namespace gpsr {

GPSR_SEARCH_STEPS(GPSR_INSTANTIATE_STEP)
GPSR_OPTIONAL_STEPS(GPSR_INSTANTIATE_STEP)

}  // namespace gpsr
