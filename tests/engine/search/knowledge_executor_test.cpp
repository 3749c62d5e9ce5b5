// What the user knows keeps a generation within a GPU's budget of stream operations and waits.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "engine/config/load.hpp"
#include "engine/run/setup.hpp"
#include "engine/search/search.hpp"
#include "tests/helpers/laws.hpp"
#include "tests/simt/control.hpp"

namespace gpsr::test {
namespace {

TEST(InformedBudget, AFittingGenerationTakesAtMostFiftyOperationsAndOneWait) {
  for (const char* json : {R"({"data": {"group": "batch"}})", R"json({"template": "F(x0)*G(x1) + k"})json",
                           R"json({"definitions": {"f(u)": "exp(-u**2)"}, "functions": ["+", "*", "f", "step"]})json",
                           R"({"constraints": {"increasing": ["x0"]}})", R"({"loss": "poisson"})"}) {
    SCOPED_TRACE(json);
    Config config = make_config(Json::parse(json), {"test", {}});
    config.seed = 1;
    config.population = {24, 2};
    config.limits.size = 12;
    config.constants.iterations = 2;
    config.constants.schedule.every = 1;
    Samples samples = samples_of("floor(3*x0/x1)", 2, 8);
    if (config.data.group) samples.groups = {"batch", {"a", "b"}, {0, 1, 0, 1, 0, 1, 0, 1}};
    const std::unique_ptr<Device> gpu = open_gpu();
    const SearchPlan plan = make_plan(config, samples, true);
    Search search(*gpu, plan);
    search.advance();  // The solver takes its scratch.
    const simt::Counters before = simt::counters();
    search.advance();
    const simt::Counters calls = simt::counters() - before;
    EXPECT_TRUE(search.progress().fitted);
    EXPECT_LE(calls.operations(), 50);
    EXPECT_EQ(calls.waits, 1);
  }
}

}  // namespace
}  // namespace gpsr::test
