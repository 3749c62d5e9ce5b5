// The entry of the regressions on each back end.
#pragma once

#include "engine/search/regression/layout.hpp"
#include "kernels/device.hpp"

namespace gpsr {
class CpuDevice;
}

namespace gpsr::regression {

/// Loads the kernel.
Footprint gpu_footprint(const Device& device, Precision precision);
void solve_on_gpu(Device& device, const Task& task);

using CpuEntry = void(const CpuDevice& device, const Task& task);
namespace cpu_entries {
CpuEntry portable, avx2, avx512;
}

}  // namespace gpsr::regression
