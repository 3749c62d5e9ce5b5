// Whole runs on the GPU, with every default feature on.
#include <gtest/gtest.h>

#include "engine/run/run.hpp"
#include "tests/helpers/devices.hpp"
#include "tests/helpers/executor.hpp"
#include "tests/helpers/laws.hpp"

namespace gpsr::test {
namespace {

using Engine = DeviceTest;
INSTANTIATE_TEST_SUITE_P(, Engine, testing::Values("cuda"), [](const auto& test) { return test.param; });

void expect_recovery(const std::string& law, int inputs) {
  Config config = counted_config(200);
  config.device.kind = DeviceChoice::Kind::kCuda;
  if (on_executor()) config.population.size = 256;
  const Outcome outcome = run_search(config, samples_of(law, inputs, 64));
  const FrontRow& pick = outcome.front.rows[outcome.front.best];
  EXPECT_TRUE(outcome.device.starts_with("cuda:0"));
  EXPECT_EQ(outcome.stopped_by, StopReason::kExact);
  EXPECT_LT(error_beyond_samples(pick, law, inputs), 1e-9) << pick.text;
}

TEST_P(Engine, SlowlyRecoversALawWithAnInnerConstant) { expect_recovery("1.7*cos(3.1*x0) + 0.4", 1); }

TEST_P(Engine, SlowlyRecoversALawWithTwoInnerConstants) { expect_recovery("2*exp(-0.7*x0)*sin(4.2*x0)", 1); }

TEST_P(Engine, SlowlyRecoversALawOfSeveralInputs) { expect_recovery("x0*exp(-0.8*x1/x3)", 4); }

TEST_P(Engine, SlowlyRecoversASumOfUnlikeTerms) { expect_recovery("0.7*x0*x1 - 1.9*x2/x3 + 0.3*x0*x3**2 + 2*x1", 4); }

// Without the general shapes the search itself must find it, and the sentinel hides it until the rows are reweighed.
TEST_P(Engine, SlowlyRecoversALawOnceItHasLeftOutASentinel) {
  Config config = counted_config(130);
  config.device.kind = DeviceChoice::Kind::kCuda;
  config.experimental.shapes = false;
  if (on_executor()) config.population.size = 128;
  Samples samples = samples_of("1.7*cos(3.1*x0) + 0.4", 1, 48);
  samples.target[11] = -1e9;
  double last_loss = 0;
  const Outcome outcome =
      run_search(config, samples, {.on_generation = [&](const Progress& progress) { last_loss = progress.best_mse; }});
  EXPECT_EQ(outcome.front.noise.outliers, std::vector<std::size_t>{11});
  EXPECT_LT(last_loss, 1e-9);
  EXPECT_LT(error_beyond_samples(outcome.front.rows[outcome.front.best], "1.7*cos(3.1*x0) + 0.4", 1), 1e-9);
}

}  // namespace
}  // namespace gpsr::test
