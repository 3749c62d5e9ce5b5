// A fault at any point of the review or the report, in the form of an allocation that fails.
#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "engine/report/report.hpp"
#include "engine/results/formats.hpp"
#include "engine/results/saved_model.hpp"
#include "engine/results/tables.hpp"
#include "tests/helpers/scratch.hpp"

namespace {

/// The allocation that brings it to zero fails.
std::atomic<std::int64_t> allocations_to_failure = -1;

}  // namespace

void* operator new(std::size_t size) {
  void* const memory = --allocations_to_failure == 0 ? nullptr : std::malloc(size + 1);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace gpsr {
namespace {

using testing::HasSubstr;

class FailureTest : public testing::Test {
 protected:
  FailureTest() {
    const Expression line = Expression::constant(2.5) * Expression::variable(0);
    outcome.config.seed = 1;
    outcome.front.rows = {{model_of(line, {}), "2.5*x", 3, 3, 0.01, 0.01, 0.99}};
  }

  template <class Work>
  static std::int64_t allocations_of(const Work& work) {
    allocations_to_failure = -1;
    work();
    return -1 - allocations_to_failure;
  }

  void expect_results_with(const std::string& warning) {
    EXPECT_THAT(scratch.read("result.json"), HasSubstr(warning));
    EXPECT_THAT(scratch.read("front.csv"), HasSubstr("2.5*x"));
    EXPECT_EQ(load_model(scratch.path(), {}).text, "2.5*x");
  }

  const LoadedSamples data{.samples = {.variables = {{"x", "x"}},
                                       .inputs = {{1, 2, 3, 4, 5}},
                                       .target_name = "y",
                                       .target = {2.4, 5.1, 7.4, 10.1, 12.5}}};
  Outcome outcome;
  test::Scratch scratch;
  Config config{.output = scratch.path()};
};

TEST_F(FailureTest, AFailedReviewLeavesTheFront) {
  const std::int64_t count = allocations_of([&] { review_front(outcome, data); });
  ASSERT_GT(count, 0);
  for (const std::int64_t failing : {std::int64_t{1}, count / 3, count / 2, count}) {
    RunFiles files(config, true);
    allocations_to_failure = failing;
    Results results{outcome, data};
    save_with_report(results, files);
    expect_results_with("review failed");
    EXPECT_THAT(front_table(results), HasSubstr("y = 2.5*x"));
  }
}

TEST_F(FailureTest, AFailedReportLeavesTheOtherFiles) {
  const Results sound{outcome, data};
  const std::int64_t count = allocations_of([&] { report_html(sound, {}); });
  ASSERT_GT(count, 0);
  for (const std::int64_t failing : {std::int64_t{1}, count}) {
    RunFiles files(config, true);
    Results results = sound;
    allocations_to_failure = failing;
    save_with_report(results, files);
    expect_results_with("there is no report");
    EXPECT_FALSE(std::filesystem::exists(scratch.path() / "report.html"));
  }
}

TEST_F(FailureTest, AFailedPlotLeavesTheOthers) {
  const Results results{outcome, data};
  const std::int64_t count = allocations_of([&] { fit_plots(results); });
  allocations_to_failure = count / 2;
  const std::string page = fit_plots(results).markup();
  EXPECT_THAT(page, HasSubstr("A plot could not be drawn"));
  EXPECT_THAT(page, HasSubstr("<figure>"));
}

}  // namespace
}  // namespace gpsr
