// The smaller problems that side searches are given.
#include <gmock/gmock.h>

#include <set>

#include "engine/fit/typical_miss.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/formula/inversion.hpp"
#include "engine/formula/print/text.hpp"
#include "engine/run/fewer_inputs.hpp"
#include "engine/run/part_samples.hpp"
#include "engine/run/run.hpp"
#include "engine/run/subproblem.hpp"
#include "tests/helpers/laws.hpp"

namespace gpsr::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

const std::vector<std::string> kNames{"x0", "x1", "x2"};

std::vector<double> values_on(const std::string& formula, const Samples& rows) {
  return evaluate(parse(formula, kNames), rows.inputs, rows.rows());
}

TEST(FewerInputs, AnApproximationGivesAwayADifferenceAndAFactor) {
  const Samples rows = samples_of("sin(x0 - x1)/(x0 - x1)/x2**2", 3);
  const FewerInputs fewer = fewer_inputs(parse("cos(x0 - x1)/x2*exp(x0 - x1)/x2", kNames), rows, 0).value();
  ASSERT_EQ(fewer.columns.size(), 1);
  EXPECT_EQ(print(fewer.columns[0], kNames), "x0 - x1");
  EXPECT_THAT(fewer.samples.target, Pointwise(DoubleNear(1e-12), values_on("sin(x0)/x0", fewer.samples)));
  EXPECT_THAT(fewer.samples.weights, Pointwise(DoubleNear(1e-12), values_on("1/x2**4", rows)));
}

TEST(FewerInputs, InputsThatAlsoEnterApartStay) {
  EXPECT_FALSE(fewer_inputs(parse("exp(sin(x0 - x1)*x2 + x0) + x1*x2", kNames), samples_of("x0", 3), 0));
}

TEST(PartSamples, TheirTargetIsTheTruePartWhereTheTemplateIsLinearInIt) {
  const Samples rows = samples_of("sin(x0)*log(1.5*x1 + x2) + 1.5", 3);
  const Knowledge knowledge{.outer_form = parse_template("F(x0)*G(k*x1, x2) + k", rows.variables, {})};
  const Composite model{{1.5}, {parse("sin(x0)", kNames), parse("x0 - 3*x1", kNames)}};
  const Samples part = part_samples(model, 1, knowledge, rows, {}).value();
  EXPECT_THAT(part.inputs[0], Pointwise(DoubleNear(1e-12), values_on("1.5*x1", rows)));
  EXPECT_THAT(part.target, Pointwise(DoubleNear(1e-7), values_on("log(x0 + x1)", part)));
  EXPECT_THAT(part.weights, Pointwise(DoubleNear(1e-7), values_on("sin(x0)**2", rows)));
}

TEST(Inversion, GivesTheValuesThatASubtreeShouldHave) {
  const Samples rows = samples_of("3 - x0/sqrt(1 + log(x1*x2 + 2)**2)", 3);
  const Expression guess = parse("3 - x0/sqrt(1 + log(x1 + 2)**2)", kNames);
  const auto node = std::ranges::find(guess.nodes(), Op::kLog, &Expression::Node::op) - guess.nodes().begin() - 1;
  ASSERT_TRUE(can_undo_above(guess, node));
  EXPECT_THAT(wanted_values(guess, node, rows.inputs, rows.target),
              Pointwise(DoubleNear(1e-9), values_on("x1*x2 + 2", rows)));
  EXPECT_FALSE(can_undo_above(parse("x0*sin(x1)", kNames), 1));
}

TEST(Subproblems, TheirTargetPutBackGivesTheUsersAndTheyCallOnlyTheSearchsFunctions) {
  const Samples rows = samples_of("2*x0**2 + 0.4/(x1 + x2*x0)", 3);
  const OpSet functions = set_of(std::array{Op::kAdd, Op::kMul, Op::kDiv, Op::kSqrt});
  std::mt19937_64 random(1);
  std::set<std::string> outers;
  for (int draw = 0; draw < 200; ++draw) {
    std::optional<Subproblem> problem = draw_subproblem(
        parse("2.001*x0*x0 + 0.2", kNames).with_literals([](int) { return false; }), rows, functions, random);
    if (!problem || problem->samples.rows() < rows.rows()) continue;
    const std::string outer = print(problem->outer, std::vector<std::string>{"x0", "x1", "x2", "H"});
    outers.insert(outer);
    EXPECT_THAT(outer, testing::Not(testing::ContainsRegex("exp|log")));
    problem->samples.inputs.push_back(problem->samples.target);
    EXPECT_THAT(evaluate(problem->outer, problem->samples.inputs, rows.rows()),
                Pointwise(DoubleNear(1e-9), rows.target))
        << outer;
  }
  EXPECT_THAT(outers, testing::Contains("2*x0**2 + 1/H"));
  EXPECT_THAT(outers, testing::Contains(testing::HasSubstr("sqrt(")));
}

TEST(Subproblems, FindThePowersOfInputsThatTheTargetGoesWith) {
  const Samples rows = samples_of("x0**2/x1*(5 + sin(9*x2))", 3);
  std::mt19937_64 random(1);
  bool is_found = false;
  for (int draw = 0; draw < 300 && !is_found; ++draw) {
    const auto problem = draw_subproblem(parse("x0*x0", kNames), rows, set_of(std::array{Op::kAdd, Op::kMul}), random);
    is_found = problem &&
               testing::Value(problem->samples.target, Pointwise(DoubleNear(1e-9), values_on("5 + sin(9*x2)", rows)));
  }
  EXPECT_TRUE(is_found);
}

TEST(TypicalRows, AFitToThemIgnoresAPoleThatTheFormulaLacks) {
  const Samples rows = samples_of("3*x0 + 1e-4/(x1 - 1.5)**2", 3, 500);
  const Expression start = Expression::constant(2) * Expression::variable(0);
  EXPECT_NEAR(fit_typical_rows(start, rows).constants()[0], 3, 2e-3);
  EXPECT_LT(miss_quantile(parse("3*x0", kNames), rows, 0.5), 1e-3);
  EXPECT_TRUE(std::isinf(miss_quantile(parse("log(x0 - 1)", kNames), rows, 0.5)));
}

TEST(SideSearches, FindASmallTermThatALargeOneHides) {
  const auto found = [](bool has_side_searches) {
    Config config = counted_config(250);
    config.experimental.side_searches = has_side_searches;
    config.experimental.regression = false;  // It often finds the term too.
    const Samples samples = samples_of("40*x0**3*x1 + 0.01/(x0 - 1.3*x1 + x1*x2 - 0.4)", 3, 256);
    int count = 0;
    for (config.seed = 1; *config.seed <= 8; ++*config.seed)
      count += static_cast<int>(run_search(config, samples).stopped_by == StopReason::kExact);
    return count;
  };
  EXPECT_GT(found(true), found(false));
}

TEST(SideSearches, BringInNoFunctionThatTheSearchLacks) {
  Config config = counted_config(131);
  config.functions = {};
  for (const Op op : {Op::kAdd, Op::kMul}) config.functions[static_cast<int>(op)] = 1;
  std::vector<Tree> trees;
  run_search(config, samples_of("x0**3 + x0/x1/20", 2),
             {.on_population = [&](std::vector<Tree> last) { trees = std::move(last); }});
  ASSERT_FALSE(trees.empty());
  for (const Tree& tree : trees) {
    for (const Node node : tree.nodes) EXPECT_TRUE(is_leaf(node.op) || node.op == Op::kAdd || node.op == Op::kMul);
  }
}

}  // namespace
}  // namespace gpsr::test
