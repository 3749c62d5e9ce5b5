// The regression mutation on every device.
#include <gmock/gmock.h>

#include <cmath>

#include "engine/formula/evaluate.hpp"
#include "engine/formula/parse.hpp"
#include "engine/run/setup.hpp"
#include "engine/search/regression/backends.hpp"
#include "engine/search/regression/writing.hpp"
#include "engine/search/search.hpp"
#include "kernels/cpu/entries.hpp"
#include "tests/helpers/devices.hpp"
#include "tests/helpers/executor.hpp"
#include "tests/helpers/laws.hpp"

namespace gpsr::regression {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

GPSR_ON_EVERY_DEVICE(Regression);

Expression formula_from(const std::string& text) {
  return parse(text, std::vector<std::string>{"x0", "x1", "x2"}).with_literals([](int) { return false; });
}

/// The sum is to take the place of the parent's root.
Problem problem_for(const Expression& parent, int steps) {
  return {.site = parent.size() - 1,
          .join = kNoOp,
          .link = kNoOp,
          .is_inverted = true,
          .divides = true,
          .scale = 1,
          .outer_term = parent.size() - 1,
          .steps = steps,
          .tries = 8,
          .parsimony = 0.01,
          .room = 40,
          .most_work = 100000,
          .seed = 1};
}

struct Posed {
  Expression parent;
  Problem problem;
  Expression atom = Expression::variable(0);  ///< The library's one tree.
  Precision precision = Precision::kFloat32;
  Loss loss{};
};

Expression child_of(Device& device, const Posed& posed, const Samples& rows) {
  const Dataset data(device, rows.columns());
  TreeBatch parents(device, std::vector{posed.parent.to_tree()});
  TreeBatch library(device, std::vector{posed.atom.to_tree()});
  Buffer<Problem> problems(device, std::vector{posed.problem});
  Share share{.problems = 1,
              .workers = 1,
              .rows = static_cast<int>(data.view<float>().stride),
              .nodes = 16,
              .columns = 20,
              .narrow = data.view<float>(),
              .wide = data.view<double>()};
  Buffer<std::byte> scratch(device, share.numbers_of_worker() * (posed.precision == Precision::kFloat32 ? 4 : 8));
  share.scratch = scratch.data();
  const Task task{problems.data(), parents.view(),  library.view(), data.inputs(),
                  posed.loss,      posed.precision, {share},        device.cancel_flag()};
  device.is_gpu() ? solve_on_gpu(device, task) : GPSR_CPU_ENTRY(as_cpu(device).isa())(as_cpu(device), task);

  const Buffer<Grammar> grammar(device, std::vector{Grammar(default_functions(), nullptr, 3, {}, {}, false)});
  Population children(device, 1, 64);
  Buffer<GenerationStats> stats(device, std::vector{GenerationStats{}});
  for_each(
      device, 1,
      WriteChild{problems.data(), task.parents, task.library, grammar.data(), children.view().trees, stats.data()});
  EXPECT_GT(stats.download()[0].visited_rows, 0);
  const Tree child = children.download()[0].tree;
  return child.nodes.empty() ? Expression() : Expression::from_tree(child);
}

/// It must be the law, and no longer than this.
void expect_law(const Expression& child, const Samples& rows, int nodes, double tolerance = 2e-4) {
  EXPECT_THAT(evaluate(child, rows.inputs, rows.rows()), Pointwise(DoubleNear(tolerance), rows.target));
  EXPECT_LE(child.size(), nodes);
}

/// With inputs of either sign, as terms that are far from parallel need.
Samples centred_samples(const std::string& law, int count = 100) {
  Samples rows = test::samples_of("x0", 3, count);
  for (std::vector<double>& column : rows.inputs) {
    for (double& value : column) value -= 1.5;
  }
  rows.target = evaluate(formula_from(law), rows.inputs, rows.rows());
  return rows;
}

TEST_P(Regression, GrowsEachTermOfASumAndDropsTheRestInEitherPrecision) {
  const Samples rows = centred_samples("3*x0*x1 - 0.7*x2 + 0.2*x0**2*x2 + 4", 200);
  const Expression parent = formula_from("x0");
  expect_law(child_of(device(), {parent, problem_for(parent, 6)}, rows), rows, 20);
  expect_law(
      child_of(device(), {.parent = parent, .problem = problem_for(parent, 6), .precision = Precision::kFloat64}, rows),
      rows, 20, 1e-11);
}

TEST_P(Regression, GivesTermsOfEqualSizeOneCoefficient) {
  const Samples rows = centred_samples("2.5*(x0 - x1 + x2)");
  const Expression parent = formula_from("x0");
  expect_law(child_of(device(), {parent, problem_for(parent, 4)}, rows), rows, 7);
}

TEST_P(Regression, KeepsWithinItsRoom) {
  const Samples rows = centred_samples("3*x0 + 2*x1 + 0.1*x2");
  const Expression parent = formula_from("x0");
  Problem problem = problem_for(parent, 3);
  problem.room = 7;
  const Expression child = child_of(device(), {parent, problem}, rows);
  EXPECT_TRUE(child.reads(0) && child.reads(1) && !child.reads(2));
}

TEST_P(Regression, TakesAFactorFromTheLibrary) {
  const Samples rows = centred_samples("(x2 + 2)*sin(5*x0*x1)");
  const Expression parent = formula_from("x0");
  Problem problem = problem_for(parent, 3);
  problem.library_atoms = 1;
  expect_law(child_of(device(), {parent, problem, formula_from("sin(5*x0*x1)")}, rows), rows, 19);
}

TEST_P(Regression, PeelsAFunctionOffTheTargetOrADivisor) {
  const Expression parent = formula_from("x2");
  for (const auto& [law, join, link] : {std::tuple("-sqrt(9 + x0*x1 + 2*x2)", kNoOp, Op::kSqrt),
                                        {"exp(x0*x1 - 0.5*x2)", kNoOp, Op::kExp},
                                        {"log(9 + x0*x1 + 2*x2)", kNoOp, Op::kLog},
                                        {"x2/(4 + x0 + 2*x1**2)", Op::kDiv, kNoOp},
                                        {"x2*(4 + x0 + 2*x1)**2/9", Op::kMul, Op::kSquare}}) {
    SCOPED_TRACE(law);
    const Samples rows = centred_samples(law);
    Problem problem = problem_for(parent, 4);
    std::tie(problem.join, problem.link) = std::pair(join, link);
    expect_law(child_of(device(), {parent, problem}, rows), rows, 16);
  }
}

TEST_P(Regression, UndoesTheFunctionsAboveItsSite) {
  const Samples rows = centred_samples("x0 + 1/sqrt(5 + x1*x2 - 2*x0)");
  const Expression parent = formula_from("x0 + 1/sqrt(exp(x1))");
  Problem problem = problem_for(parent, 4);
  problem.site = 3;
  ASSERT_EQ(parent[problem.site].op, Op::kExp);
  expect_law(child_of(device(), {parent, problem}, rows), rows, 16);
}

// Unless the frequency may move along, x0 would explain the most.
TEST_P(Regression, SeesTheMissingTermPastAConstantThatIsOff) {
  const Samples rows = centred_samples("sin(2.1*x0 + 0.01*x2)");
  const Expression parent = formula_from("sin(2*x0 + 0)");
  Problem problem = problem_for(parent, 1);
  problem.is_inverted = problem.divides = false;
  problem.site = 3;
  problem.outer_term = -1;
  EXPECT_FALSE(child_of(device(), {parent, problem}, rows).reads(2));
  problem.free_constants = 1;
  EXPECT_TRUE(child_of(device(), {parent, problem}, rows).reads(2));
}

TEST_P(Regression, FollowsARobustLossAndALikelihood) {
  const Expression parent = formula_from("x0");
  Problem problem = problem_for(parent, 1);
  problem.divides = false;
  problem.join = Op::kAdd;
  Samples rows = centred_samples("x0 + 0.05*x1");
  rows.target[7] += 50;
  const Expression robust =
      child_of(device(), {.parent = parent, .problem = problem, .loss = {LossKind::kHuber, 1e-4}}, rows);
  EXPECT_TRUE(robust.reads(1) && !robust.reads(2));

  // The sum joins the linear predictor.
  rows = centred_samples("exp(x0 + 0.01*x1)");
  const Expression counted =
      child_of(device(), {.parent = parent, .problem = problem, .loss = {LossKind::kPoisson, 0, true}}, rows);
  expect_law(counted, centred_samples("x0 + 0.01*x1"), 7);
}

// Any tree may be a parent, and any site its subtree.
TEST_P(Regression, LeadsASearchToALongSumWithinAFewGenerations) {
  const Samples rows = centred_samples("1.1*x0*x1 - 0.7*x2 + 0.3*x1*x2**2 + 2.3*x0");
  Config config = test::counted_config(1);
  config.population = {128, 2};
  config.constants.iterations = 3;
  const auto share_left = [&](bool regresses) {
    config.experimental.regression = regresses;
    const SearchPlan plan = make_plan(config, rows, device().is_gpu());
    Search search(device(), plan);
    for (int i = 0; i < (test::under_sanitizer() ? 3 : 8); ++i) EXPECT_TRUE(search.advance());
    return search.least_loss() / plan.data.variance;
  };
  EXPECT_LT(share_left(true), test::under_sanitizer() ? 0.1 : 1e-10);
  if (!test::on_executor()) {
    EXPECT_GT(share_left(false), 1e-4);
  }
}

}  // namespace
}  // namespace gpsr::regression
