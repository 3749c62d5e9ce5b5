// The installed headers, on each back end.
#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "gpsr/engine.hpp"
#include "gpsr/solver.hpp"
#include "tests/helpers/devices.hpp"

namespace gpsr::test {
namespace {

using solver::Status;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using N = solver::Node;

class Library : public DeviceTest {
 protected:
  Library() {
    for (int row = 0; row < 40; ++row) {
      x.push_back(0.1 * (row + 1));
      y.push_back(2.5 * std::exp(-0.7 * x.back()));
    }
  }

  static std::string device_name() { return GetParam() == "cuda" ? "cuda" : "cpu"; }

  /// A short search, with these keys too.
  static engine::Result search(const std::vector<engine::Column>& table, const std::string& keys) {
    const std::string limits = R"("seed": 1, "population.size": 128, "stop.generations": 10)";
    return engine::search(table, "{" + limits + R"(, "device": ")" + device_name() + "\", " + keys + "}");
  }

  std::vector<double> x;
  std::vector<double> y;
};
INSTANTIATE_TEST_SUITE_P(, Library, testing::Values("portable", "cuda"), [](const auto& test) { return test.param; });

solver::Tree decay(double scale, double rate) {
  const N times = N::call("*");
  return {{N::constant(0), N::constant(1), N::input(0), times, N::call("exp"), times}, {scale, rate}};
}

TEST_P(Library, FitsTreesInPlaceAndGivesEachAStatus) {
  for (const bool float32 : {false, true}) {
    solver::Solver solver({{x}, y}, {.device = device_name(), .float32 = float32});
    EXPECT_THAT(solver.device(), testing::StartsWith(device_name()));
    std::vector<solver::Tree> trees{
        decay(1, -1), {{N::input(0), N::literal(2), N::call("*")}, {}}, {{N::constant(0), N::call("log")}, {-1}}};
    const std::vector<solver::Fit> fits = solver.fit(trees);
    const double within = float32 ? 1e-5 : 1e-12;
    EXPECT_THAT(trees[0].constants, ElementsAre(DoubleNear(2.5, within), DoubleNear(-0.7, within)));
    EXPECT_EQ(fits[0].status, Status::kConverged);
    EXPECT_LT(fits[0].mse, within * within);
    EXPECT_EQ(fits[1].status, Status::kNoConstants);
    EXPECT_EQ(fits[2].status, Status::kFailed);
    EXPECT_THAT(trees[2].constants, ElementsAre(-1));
    EXPECT_TRUE(solver.fit({}).empty());
  }
}

TEST_P(Library, SharesAConstantHoldsALiteralAndHonoursWeights) {
  const std::vector<double> inputs{1, 2};
  const std::vector<double> target{10, 30};
  const std::vector<double> weights{0, 3};
  // a*x + a + 3, and a second constant that no node reads.
  std::vector<solver::Tree> trees{
      {{N::constant(0), N::input(0), N::call("*"), N::constant(0), N::call("+"), N::literal(3), N::call("+")}, {1, 5}}};
  solver::Solver({{inputs}, target, weights}, {.device = device_name()}).fit(trees);
  EXPECT_THAT(trees[0].constants, ElementsAre(DoubleNear(9, 1e-9), 5));
}

TEST_P(Library, NamesTheTreeThatItRefusesAndChangesNone) {
  solver::Solver solver({{x}, y}, {.device = device_name()});
  const auto expect_refusal = [&](const solver::Tree& bad, const char* cause) {
    std::vector<solver::Tree> trees{decay(1, -1), bad};
    EXPECT_THAT([&] { solver.fit(trees); },
                ThrowsMessage<std::invalid_argument>(testing::AllOf(HasSubstr("tree 1"), HasSubstr(cause))));
    EXPECT_THAT(trees[0].constants, ElementsAre(1, -1));
  };
  expect_refusal({{N::input(0), N::call("+")}, {}}, "lacks an argument");
  expect_refusal({{N::input(0), N::input(0)}, {}}, "one expression");
  expect_refusal({{N::input(1)}, {}}, "reads input 1");
  expect_refusal({{N::constant(0), N::literal(1), N::call("+")}, {}}, "reads constant 0");
  EXPECT_THAT([] { N::call("sine"); }, ThrowsMessage<std::invalid_argument>(HasSubstr("\"sin\"")));
  y[3] = NAN;
  EXPECT_THAT([&] { solver::Solver({{x}, y}); }, ThrowsMessage<std::invalid_argument>(HasSubstr("index 3")));
}

TEST_P(Library, SlowlySearchesATableAndPredictsByName) {
  const std::vector<engine::Column> table{{"y", y}, {"t (s)", x}};
  const engine::Result result = engine::search(
      table, R"({"seed": 1, "population.size": 128, "stop.generations": 50, "device": ")" + device_name() + "\"}");
  EXPECT_EQ(result.front.at(result.best).expression, "2.5*exp(-0.7*t_s)");
  EXPECT_THAT(result.json, HasSubstr("\"device\": \"" + device_name()));

  const std::vector<double> later{10, NAN};
  const std::vector<engine::Column> rows{{"other", later}, {"t (s)", later}};
  EXPECT_THAT(engine::predict(result.json, rows), ElementsAre(DoubleNear(2.5 * std::exp(-7), 1e-15), testing::IsNan()));
  EXPECT_THAT([&] { engine::predict(result.json, std::span(rows).first(1)); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("t (s)")));
}

TEST_P(Library, SlowlyGivesEachGroupItsConstantAndRefusesANewGroup) {
  std::vector<double> batch;
  for (std::size_t row = 0; row < x.size(); ++row) {
    batch.push_back(std::array{7.0, 12.5, -3.0}[row % 3]);
    y[row] = std::array{2.0, 5.0, 0.5}[row % 3] * x[row];
  }
  const engine::Result result = search({{"batch", batch}, {"x", x}, {"y", y}}, R"("data.group": "batch")");
  const auto predict = [&](const char* name, const std::vector<double>& groups) {
    const std::vector<double> tens(groups.size(), 10);
    return engine::predict(result.json, std::vector<engine::Column>{{"x", tens}, {name, groups}});
  };
  EXPECT_THAT(predict("batch", {-3, 12.5, NAN}),
              ElementsAre(DoubleNear(5, 1e-6), DoubleNear(50, 1e-6), testing::IsNan()));
  EXPECT_THAT([&] { predict("batch", {7, 8}); }, ThrowsMessage<std::invalid_argument>(HasSubstr(R"(group "8")")));
  EXPECT_THAT([&] { predict("Batch", {7}); }, ThrowsMessage<std::invalid_argument>(HasSubstr(R"(reads "batch")")));
}

TEST_P(Library, SlowlyTakesATemplateWithDefinitionsUnitsAndConstraints) {
  const engine::Result result =
      search({{"t (s)", x}, {"y (m)", y}},
             R"json("template": "top*decay(F(t_s))", "definitions": {"decay(u)": "exp(-u)"}, "data.units": "header",
                    "constraints": {"decreasing": ["t (s)"]})json");
  EXPECT_THAT(result.json, testing::AllOf(HasSubstr(R"("parts")"), HasSubstr(R"("unit": "m")")));
  const std::vector<double> zero{0};
  EXPECT_THAT(engine::predict(result.json, std::vector<engine::Column>{{"t (s)", zero}}),
              ElementsAre(DoubleNear(2.5, 1e-6)));
}

TEST_P(Library, SlowlyPredictsAProbabilityOrARate) {
  // One row in four is 1. Without a sine, the input says nothing about which.
  for (std::size_t row = 0; row < x.size(); ++row) y[row] = row % 4 == 1 ? 1 : 0;
  const std::vector<engine::Column> table{{"x", x}, {"y", y}};
  for (const std::string loss : {"logistic", "poisson"}) {
    const engine::Result result = search(table, R"("functions": ["+", "*"], "loss": ")" + loss + "\"");
    EXPECT_THAT(engine::predict(result.json, table), testing::Each(DoubleNear(0.25, 0.05))) << loss;
  }
}

TEST_P(Library, ReturnsAFrontWhenItIsStopped) {
  for (double& value : y) value += 0.1 * std::sin(1e4 * value);
  std::atomic<bool> stop = false;
  const engine::Hooks hooks{.on_generation = [&](const engine::Progress& now) { stop = now.generations == 2; },
                            .stop = &stop};
  const std::vector<engine::Column> table{{"x", x}, {"y", y}};
  const engine::Result result =
      engine::search(table, R"({"population.size": 32, "limits.size": 8, "device": ")" + device_name() + "\"}", hooks);
  EXPECT_THAT(result.json, HasSubstr(R"("stopped_by": "interrupt")"));
  EXPECT_GT(result.front.size(), 1);
}

TEST_P(Library, GivesAResultForEachTargetThoughItIsStopped) {
  const std::atomic<bool> stop = true;
  const std::vector<engine::Column> table{{"x", x}, {"y", y}, {"z", x}};
  const std::string config =
      R"({"data.target": ["z", "y"], "population.size": 32, "limits.size": 8, "device": ")" + device_name() + "\"}";
  EXPECT_THAT(engine::search_targets(table, config, {.stop = &stop}),
              ElementsAre(testing::Field(&engine::Result::json, HasSubstr(R"("target": "z")")),
                          testing::Field(&engine::Result::json, HasSubstr(R"("target": "y")"))));
  EXPECT_THAT([&] { engine::search(table, config); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("search_targets")));
}

TEST_P(Library, RefusesARaggedTableAMissingValueAndAnUnknownKey) {
  const auto expect_refusal = [](const std::vector<engine::Column>& table, const char* config, const char* cause) {
    EXPECT_THAT([&] { engine::search(table, config); }, ThrowsMessage<std::invalid_argument>(HasSubstr(cause)));
  };
  expect_refusal({}, "{}", "no columns");
  expect_refusal({{"x", x}, {"y", std::span(y).first(5)}}, "{}", "has 5 rows");
  expect_refusal({{"x", x}, {"y", y}}, R"({"sead": 1})", "\"seed\"");
  x[2] = INFINITY;
  expect_refusal({{"x", x}, {"y", y}}, "{}", "the table:3: column \"x\" holds \"inf\"");
}

}  // namespace
}  // namespace gpsr::test
