// Stands in for for_each.cuh in a build with no CUDA Toolkit, where no GPU can be opened.
#pragma once

#include <cstdlib>

#include "kernels/for_each.hpp"

namespace gpsr {

template <class Step>
void for_each_on_gpu(Device& /*device*/, int /*count*/, const Step& /*step*/) {
  std::abort();
}

template <class Step>
std::size_t load_on_gpu(const Device& /*device*/) {
  std::abort();
}

}  // namespace gpsr

#define GPSR_INSTANTIATE_STEP(Step)                         \
  template void for_each_on_gpu(Device&, int, const Step&); \
  template std::size_t load_on_gpu<Step>(const Device&);
