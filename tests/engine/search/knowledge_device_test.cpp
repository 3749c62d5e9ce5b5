// Evolution under what the user knows, on every device.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "engine/config/load.hpp"
#include "engine/data/units/parse.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/formula/parse.hpp"
#include "engine/run/informed_plan.hpp"
#include "engine/run/setup.hpp"
#include "engine/search/search.hpp"
#include "tests/helpers/devices.hpp"
#include "tests/helpers/executor.hpp"
#include "tests/helpers/laws.hpp"

namespace gpsr::test {
namespace {

GPSR_ON_EVERY_DEVICE(InformedEvolution);

constexpr const char* kTemplate = R"json({"template": "F(x0)*bump(k*x1) + F(x1) - G(x0, x1)",
                                          "definitions": {"bump(u)": "exp(-u**2)"}})json";
constexpr const char* kDefinitions = R"json({"definitions": {"bump(u)": "exp(-u**2)", "hill(u, v)": "u/(u + 2*v)"},
                                             "functions": ["+", "*", "bump", "hill"]})json";
constexpr const char* kConstraints = R"({"constraints": {"increasing": ["x0"], "range": [0, 9]}})";

Samples wavy() { return samples_of("2 + sin(9*x0*x1) + x0/x1", 2, 20); }

SearchPlan plan_of(const char* json, const Samples& samples, const Device& device) {
  Config config = make_config(Json::parse(json), {"test", {}});
  config.seed = 1;
  config.population = {24, 2};
  config.limits.size = 12;
  config.constants.iterations = 2;
  config.constants.are_dimensionless = !samples.units.empty();
  return make_plan(config, samples, device.is_gpu());
}

void advance_briefly(Search& search) {
  for (int i = 0; i < (on_executor() ? 2 : 25); ++i) ASSERT_TRUE(search.advance());
}

TEST_P(InformedEvolution, ATreesLossIsThatOfTheFormulaThatTheHostWritesOut) {
  for (const char* json : {kTemplate, kDefinitions}) {
    const SearchPlan plan = plan_of(json, wavy(), device());
    Search search(device(), plan);
    advance_briefly(search);
    const Samples& rows = plan.data.archive_rows;
    const std::vector<Member> members = shortlist(search.archive().hall_of_fame());
    EXPECT_GT(members.size(), 1);
    for (const Member& member : members) {
      const std::vector<double> values = evaluate(inner_formula(plan, member).value(), rows.inputs, rows.rows());
      const double loss = RowMean(
          rows.rows(), rows.weights)([&](std::size_t row) { return std::pow(values[row] - rows.target[row], 2); });
      EXPECT_NEAR(member.fit.loss, loss, 1e-8 * loss) << json;
    }
  }
}

TEST_P(InformedEvolution, ConstraintsKeepTheTreeThatFitsBestFromTheLead) {
  const Samples falling = samples_of("1/x0", 2, 20);
  const auto least_share = [&](const char* json) {
    const SearchPlan plan = plan_of(json, falling, device());
    Search search(device(), plan);
    advance_briefly(search);
    return search.least_loss() / plan.data.variance;
  };
  EXPECT_LT(least_share(R"({"constraints": {"decreasing": ["x0"]}})"), 0.1);
  EXPECT_GT(least_share(kConstraints), 0.3);
}

TEST_P(InformedEvolution, ATreeFromASideSearchTakesTheLeadIfItIsTheLaw) {
  const std::string formula = "sin(9*x0*x1) + x0/x1";
  const SearchPlan plan = plan_of("{}", samples_of(formula, 2, 20), device());
  Search search(device(), plan);
  ASSERT_TRUE(search.advance());
  EXPECT_GT(search.least_loss(), 0.01 * plan.data.variance);
  const Tree law = parse(formula, std::vector<std::string>{"x0", "x1"}).to_tree();
  ASSERT_TRUE(search.advance({&law, 1}));
  EXPECT_LT(search.least_loss(), 1e-8 * plan.data.variance);
}

TEST_P(InformedEvolution, GoesOnFromASavedStateAsIfItHadNeverStopped) {
  Samples grouped = wavy();
  grouped.groups = {.column = "batch", .names = {"a", "b"}};
  for (int row = 0; row < 20; ++row) grouped.groups.of_row.push_back(row % 2);
  Samples counts = samples_of("floor(3*x0/x1)", 2, 20);
  Samples lengths = wavy();
  lengths.units.assign(3, parse_unit("m"));
  const std::vector<std::pair<const char*, Samples>> cases{
      {kTemplate, grouped}, {kConstraints, lengths}, {kDefinitions, wavy()}, {R"({"loss": "poisson"})", counts}};
  for (const auto& [json, samples] : cases) {
    const SearchPlan plan = plan_of(json, samples, device());
    Search unbroken(device(), plan);
    advance_briefly(unbroken);
    const std::unique_ptr<Device> other = open(2);
    Search resumed(*other, plan);
    resumed.load(unbroken.save());
    ASSERT_TRUE(unbroken.advance());
    ASSERT_TRUE(resumed.advance());
    EXPECT_EQ(resumed.save(), unbroken.save()) << json;
    EXPECT_TRUE(std::isfinite(resumed.least_loss())) << json;
  }
}

}  // namespace
}  // namespace gpsr::test
