// What only the executor can see of the engine: a generation's calls of CUDA, and faults of the GPU.
#include <gmock/gmock.h>

#include "engine/search/search.hpp"
#include "kernels/error.hpp"
#include "tests/simt/control.hpp"
#include "tests/support/laws.hpp"

namespace gpsr::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kHardLaw = "sin(9*x0*x1) + exp(x1/x0)";

Config gpu_config(int trees, int islands, int iterations) {
  Config config = counted_config(50);
  config.device.kind = DeviceChoice::Kind::kCuda;
  config.population = {trees, islands};
  config.limits.size = 12;
  config.constants.iterations = iterations;
  return config;
}

/// Of the second generation, when the solver has its scratch.
simt::Counters cost_of_generation(const Config& config, int rows) {
  const std::unique_ptr<Device> gpu = open_gpu();
  const Plan plan = make_plan(config, samples_of(kHardLaw, 2, rows), true);
  Search search(*gpu, plan, {});
  search.advance([] { return false; });
  const simt::Counters before = simt::counters();
  search.advance([] { return false; });
  EXPECT_TRUE(search.progress().fitted);
  return simt::counters() - before;
}

TEST(EngineBudget, SlowGenerationsTakeNoMoreLaunchesOrCopiesThanQuickOnes) {
  const simt::Counters least = cost_of_generation(gpu_config(16, 2, 1), 10);
  EXPECT_LE(least.launches, 80);
  EXPECT_LE(least.copied_bytes, 256);
  EXPECT_EQ(least.allocations, 0);
  const simt::Counters most = cost_of_generation(gpu_config(300, 17, 12), 300);
  EXPECT_EQ(most.launches, least.launches);
  EXPECT_EQ(most.copied_bytes, least.copied_bytes);
  EXPECT_EQ(most.waits, least.waits);
  EXPECT_EQ(most.allocations, 0);
}

TEST(EngineOnExecutor, SlowRunsGiveTheSameBitsInAnyOrderOfThreads) {
  const Plan plan = make_plan(gpu_config(150, 4, 3), samples_of(kHardLaw, 2, 20), true);
  const auto state_after = [&](simt::Order order) {
    simt::set_order(order);
    const std::unique_ptr<Device> gpu = open_gpu();
    Search search(*gpu, plan, {});
    for (int i = 0; i < 3; ++i) search.advance([] { return false; });
    return search.save();
  };
  EXPECT_EQ(state_after(simt::Order::kRandom), state_after(simt::Order::kForward));
}

TEST(EngineFaults, ARunThatWillNotFitIsRefusedAtTheStartWithTheFigures) {
  simt::set_free_bytes(50000000);
  const auto run = [] { run_search(gpu_config(1 << 20, 8, 1), samples_of(kHardLaw, 2)); };
  EXPECT_THAT(run, ThrowsMessage<InputError>(AllOf(HasSubstr("this run needs"), HasSubstr("population.size"))));
}

TEST(EngineFaults, AnErrorInMidRunIsNamedAndTheLastCheckpointGoesOn) {
  Config config = gpu_config(8, 2, 1);
  config.checkpoint_seconds = 1e-9;
  const Samples samples = samples_of(kHardLaw, 2, 10);
  SearchState saved;
  RunHooks hooks;
  hooks.on_checkpoint = [&](const Config&, const Progress&, const SearchState& state) { saved = state; };
  hooks.on_generation = [](const Progress& progress) {
    if (progress.generations == 2) simt::fail_launch(9);
  };
  EXPECT_THAT([&] { run_search(config, samples, hooks); },
              ThrowsMessage<std::runtime_error>(HasSubstr("while launching a kernel")));

  simt::reset();
  config.stop.generations = 3;
  std::vector<std::int64_t> generations;
  run_search(config, samples,
             {.on_generation = [&](const Progress& progress) { generations.push_back(progress.generations); },
              .resume = &saved});
  EXPECT_THAT(generations, testing::ElementsAre(3));
}

TEST(EngineFaults, AutoTakesTheCpuWhenTheGpuFailsItsTrial) {
  Config config = gpu_config(8, 2, 1);
  config.device.kind = DeviceChoice::Kind::kAuto;
  config.stop.generations = 1;
  simt::fail_launch(1);
  std::vector<Severity> messages;
  const Outcome outcome = run_search(config, samples_of(kHardLaw, 2, 10),
                                     {.on_message = [&](Severity severity, auto&&) { messages.push_back(severity); }});
  EXPECT_THAT(outcome.device, testing::StartsWith("cpu"));
  EXPECT_THAT(messages, testing::ElementsAre(Severity::kWarning));
}

}  // namespace
}  // namespace gpsr::test
