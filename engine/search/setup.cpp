#include "engine/search/setup.hpp"

#include <fmt/core.h>

#include <optional>
#include <string>

#include "engine/search/device_choice.hpp"
#include "engine/search/search.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

using Clock = std::chrono::steady_clock;

/// What to tell the user, if the search would not fit.
std::optional<std::string> lack_of_memory(const Device& device, const Plan& plan) {
  const Footprint footprint = Search::footprint(device, plan);
  const std::size_t stacks = device.bytes_for_stacks(footprint.stack_bytes);
  const std::size_t free = device.free_bytes();
  if (footprint.bytes + stacks <= free) return std::nullopt;
  const std::string lack =
      fmt::format("this run needs {} bytes on {}, and {} are free. ", footprint.bytes + stacks, device.name(), free);
  if (stacks < free) return lack + "Lower population.size, limits.size or data.search_rows";
  return lack + fmt::format(
                    "Its threads' stacks take {} of them, whatever the population. They are least with limits.size up "
                    "to 40 and the default precision, runner and Jacobian. Free more of the GPU's memory, or set "
                    "device to cpu",
                    stacks);
}

}  // namespace

Setup set_up(const Config& config, const Samples& samples, const RunHooks& hooks) {
  const Peers* const peers = hooks.peers;
  const Seat seat = peers != nullptr ? Seat{peers->rank(), peers->size()} : Seat{};
  Setup setup;
  const auto opening = [&](const auto& step) {
    const Clock::time_point start = Clock::now();
    auto result = step();
    setup.opening += Clock::now() - start;
    return result;
  };
  for (Config choice = config;; choice.device.kind = DeviceChoice::Kind::kCpu) {
    setup.device =
        opening([&] { return choose_device(choice, hooks, peers != nullptr ? peers->placement() : Placement{}); });
    setup.plan = make_plan(config, samples, setup.device->is_gpu(), seat);
    const std::optional<std::string> lack = opening([&] { return lack_of_memory(*setup.device, setup.plan); });
    if (!lack) return setup;
    if (!setup.device->is_gpu() || choice.device.kind != DeviceChoice::Kind::kAuto) throw InputError(*lack);
    if (hooks.on_message) hooks.on_message(Severity::kWarning, "Using the CPU instead: " + *lack);
  }
}

}  // namespace gpsr
