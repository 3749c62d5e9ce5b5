// Finds a run a device that it fits on, and plans it for that.
#pragma once

#include <chrono>
#include <memory>

#include "engine/search/plan.hpp"
#include "engine/search/run.hpp"

namespace gpsr {

struct Setup {
  std::unique_ptr<Device> device;
  Plan plan;
  /// The time that went to starting a GPU and loading its kernels. Where the driver must compile them, that can be
  /// longer than a whole search.
  std::chrono::steady_clock::duration opening{};
};

/// Under "auto", a GPU with too little free memory gives way to the CPU, with a warning. Otherwise a run that would
/// not fit throws InputError.
Setup set_up(const Config& config, const Samples& samples, const RunHooks& hooks);

}  // namespace gpsr
