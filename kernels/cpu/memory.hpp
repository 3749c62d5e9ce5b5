#pragma once

#include <cstddef>

namespace gpsr {

/// What this process could still take without swapping, within its own limits and those of its container or job.
std::size_t available_memory();

}  // namespace gpsr
