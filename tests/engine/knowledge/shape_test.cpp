// Proofs of shape constraints, and the enclosures that they rest on.
#include "engine/knowledge/shape.hpp"

#include <gtest/gtest.h>

#include "engine/formula/domain/enclosure.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/formula/parse.hpp"
#include "engine/formula/print/text.hpp"
#include "kernels/error.hpp"
#include "tests/engine/formula/random_expression.hpp"
#include "tests/helpers/laws.hpp"
#include "tests/helpers/reference.hpp"

namespace gpsr::test {
namespace {

const std::vector<std::string> kInputs{"x0", "x1", "x2"};

bool is_proven(const std::string& formula, const ConstraintsConfig& constraints) {
  return Shape(constraints, samples_of("x0 + x1", 2)).prove(parse(formula, kInputs)).holds;
}

TEST(Enclosure, HoldsEveryValueAndSecantOfRandomFormulas) {
  constexpr int kPoints = 12;
  std::mt19937 random(7);
  int enclosed = 0;
  for (int trial = 0; trial < 6000; ++trial) {
    const Expression formula = random_expression(random, all_functions(), 4);
    std::vector<Interval> box;
    std::vector<std::vector<double>> line;
    for (int input = 0; input < 3; ++input) {
      const double low = uniform(random, -3, 3);
      const Interval side = box.emplace_back(low, low + uniform(random, 0.01, 2));
      line.emplace_back(kPoints, uniform(random, side.low, side.high));
    }
    for (int p = 0; p < kPoints; ++p) line[0][p] = std::lerp(box[0].low, box[0].high, p / (kPoints - 1.0));
    const std::optional<Enclosure> bounds = enclose(formula, box, 0);
    if (!bounds) continue;
    ++enclosed;
    SCOPED_TRACE(print(formula, kInputs));
    const std::vector<double> values = evaluate(formula, line, kPoints);
    for (int p = 0; p < kPoints; ++p) {
      ASSERT_GE(values[p], bounds->value.low - 1e-12 * (1 + std::abs(values[p])));
      ASSERT_LE(values[p], bounds->value.high + 1e-12 * (1 + std::abs(values[p])));
      if (p == 0) continue;
      const double secant = (values[p] - values[p - 1]) / (line[0][p] - line[0][p - 1]);
      const double rounding = 1e-9 * (1 + std::abs(values[p]) + std::abs(secant));
      ASSERT_GE(secant, bounds->slope.low - rounding);
      ASSERT_LE(secant, bounds->slope.high + rounding);
    }
  }
  EXPECT_GT(enclosed, 2000);
}

TEST(Shape, ProvesTrendsThatNoSingleBoxShows) {
  const ConstraintsConfig constraints{.increasing = {"x0"}, .decreasing = {"x1"}, .domain = {{"x0", {0, 60}}}};
  for (const char* formula : {"x0/(x0 + x1)", "x0 + 0.9*sin(x0) - x1", "1/(1 + exp(x1 - x0))", "floor(x0)", "3"})
    EXPECT_TRUE(is_proven(formula, constraints)) << formula;
}

TEST(Shape, ProvesThatASaturatingLawRisesFarBeyondItsConstant) {
  const ConstraintsConfig constraints{.increasing = {"x0"}, .range = {0, 17}, .domain = {{"x0", {0, 1e6}}}};
  for (const char* formula : {"8*x0/(2 + x0)/x1", "x0**2/(x1*(x0**2 + 0.1))", "x0/(x0 + x1)"})
    EXPECT_TRUE(is_proven(formula, constraints)) << formula;
  EXPECT_FALSE(is_proven("8*x0/(x0 + (-0.2))/x1", {.increasing = {"x0"}}));
}

TEST(Shape, RefusesADipThatSamplesMiss) {
  const ConstraintsConfig constraints{.increasing = {"x0"}, .domain = {{"x0", {0, 60}}}};
  for (const char* formula : {"x0 - 0.01*exp(-1e8*(x0 - 41.2345)**2)", "x0 - 1e-9/(x0 - 17.4321)",
                              "x0 - 0.001*step(x0 - 33.3333)", "x0 + 1e-6*sin(1e7*x0)"}) {
    EXPECT_TRUE(Shape(constraints, samples_of("x0", 1)).sample(parse(formula, kInputs)).holds) << formula;
    EXPECT_FALSE(is_proven(formula, constraints)) << formula;
  }
}

TEST(Shape, HoldsARangeOverTheDomainAndNotOnlyTheData) {
  EXPECT_TRUE(is_proven("3 - x0", {.range = {0, kInfinity}}));
  EXPECT_FALSE(is_proven("3 - x0", {.range = {0, kInfinity}, .domain = {{"x0", {0, 3.001}}}}));
  EXPECT_TRUE(is_proven("x0/(x0 + x1)", {.range = {0, 1}, .domain = {{"x0", {0.001, 1000}}}}));
  EXPECT_FALSE(is_proven("0.5 + exp(-1e9*(x0 - 1.2345)**2)", {.range = {0, 1}}));
  EXPECT_FALSE(is_proven("sqrt(x0 - 0.2)", {.range = {0, 9}, .domain = {{"x0", {0, 2}}}}));
}

TEST(Shape, RefusesANameThatIsNoInput) { EXPECT_THROW(is_proven("x0", {.increasing = {"y"}}), InputError); }

}  // namespace
}  // namespace gpsr::test
