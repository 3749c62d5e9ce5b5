// The solver's entry on each back end. The task's runner is never kAuto, and it has at least one tree.
#pragma once

#include <cstddef>

#include "kernels/device.hpp"
#include "solver/task.hpp"

namespace gpsr {

class CpuDevice;

/// Loads the task's kernels. It reads only the task's shape and options.
Footprint gpu_footprint(const Device& device, const Task& task);
/// `scratch` is device memory of the footprint's bytes.
void run_on_gpu(Device& device, const Task& task, std::byte* scratch);

/// `scratch` holds so many bytes, and then `WavePlan::bytes` if the runner is `intra`.
std::size_t cpu_queue_bytes(const Task& task);
using CpuEntry = void(const CpuDevice& device, const Task& task, std::byte* scratch);
namespace cpu_entries {
CpuEntry portable, avx2, avx512;
}

}  // namespace gpsr
