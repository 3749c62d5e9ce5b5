#include "engine/formula/simplify/simplify.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "engine/formula/evaluate.hpp"
#include "engine/formula/parse.hpp"
#include "engine/formula/print/text.hpp"
#include "tests/engine/formula/random_expression.hpp"

namespace gpsr {
namespace {

const std::vector<std::string> kSymbols{"x", "y", "z"};
const std::vector<Interval> kPositive(3, {0.5, 3});

using Cases = std::vector<std::pair<std::string, std::string>>;

void expect_simplified(const Cases& cases, const SimplifyOptions& options = {}) {
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(print(simplify(parse(text, kSymbols), options), kSymbols, 6), expected) << text;
  }
}

OpSet only(std::initializer_list<Op> functions) { return set_of(functions); }

TEST(Simplify, CollectsTermsAndFactors) {
  expect_simplified({{"x + 2*x - y + y + 3*4", "3*x + 12"},
                     {"x*y*x/(y*2)*6", "3*x**2"},
                     {"x*y + x*z", "x*(y + z)"},
                     {"(x*y + x*z)/x", "y + z"},
                     {"(2*x + 2)/(x + 1)", "2"},
                     {"1.7 - 1.7*exp(-0.55*x)", "1.7*(1 - exp(-0.55*x))"},
                     {"x*x*y*y/(z*z)", "(x*y/z)**2"},
                     {"x*(1/3)", "x/3"}});
}

TEST(Simplify, ExpandsOrDividesWhereThatIsShorter) {
  expect_simplified({{"(x + 1)*(x - 1) + 1", "x**2"},
                     {"x*x - 2*x*y + y*y", "(x - y)**2"},
                     {"1.7/(x*x - 2.6*x + 2.49)", "1.7/((x - 1.3)**2 + 0.8)"},
                     {"(2*x + 3)/(x + 1)", "1/(x + 1) + 2"},
                     {"(x*x - 1)/(x - 1)", "x + 1"},
                     {"1/(x*(1 + 2/x))", "1/(x + 2)"}});
}

TEST(Simplify, RemovesRedundantConstants) {
  expect_simplified({{"6/(2*x + 8)", "3/(x + 4)"},
                     {"2*exp(3*x + 1)", "5.43656*exp(3*x)"},
                     {"3*sqrt(4*x + 8)", "6*sqrt(x + 2)"},
                     {"3*(2*x + 8)**3", "24*(x + 4)**3"},
                     {"2*log(3*x + 6) + 1", "2*log(x + 2) + 3.19722"},
                     {"sqrt(2*x + 1)", "sqrt(2*x + 1)"},
                     {"log(2*x + 1)", "log(2*x + 1)"}});
}

TEST(Simplify, KnowsExponentialsAndLogarithms) {
  expect_simplified({{"exp(x)*exp(2*x)/exp(y)", "exp(3*x - y)"},
                     {"exp(1.3*log(x))", "x**1.3"},
                     {"log(exp(x)*exp(y))", "x + y"},
                     {"sqrt(x)**2", "x"},
                     {"z*log(x) - z*log(y)", "z*log(x/y)"},
                     {"2**x*2**x", "4**x"}});
}

TEST(Simplify, KnowsWaves) {
  expect_simplified({{"-2*sin(-3*x)", "2*sin(3*x)"},
                     {"cos(-x)", "cos(x)"},
                     {"1.7*sin(pi/2 - 4*x)", "1.7*cos(4*x)"},
                     {"2*cos(x + 5*pi)", "-2*cos(x)"},
                     {"sin(x + 0.3 + 6*pi)", "sin(x + 0.3)"},
                     {"sin(x)**2 + cos(x)**2", "1"},
                     {"3*sin(2*x) + 4*cos(2*x)", "5*sin(2*x + 0.927295)"},
                     {"sin(x)*cos(y*z) + cos(x)*sin(y*z)", "sin(x + y*z)"},
                     {"z*cos(x)*cos(y) + z*sin(x)*sin(y)", "z*cos(x - y)"},
                     {"sin(x)/cos(x)", "tan(x)"}});
}

TEST(Simplify, UsesSignsOnlyWhereTheyAreKnown) {
  expect_simplified({{"sqrt(x**2)", "Abs(x)"}, {"sqrt(x*y)", "sqrt(x*y)"}});
  expect_simplified({{"sqrt(x**2)", "x"}, {"sqrt(x*y)/sqrt(x)", "sqrt(y)"}, {"abs(x - 4)", "4 - x"}},
                    {.ranges = kPositive});
}

TEST(Simplify, BringsInNoFunctionThatWasLeftOut) {
  expect_simplified({{"sqrt(sqrt(x*x))", "sqrt(sqrt(x**2))"},
                     {"exp(1.3*log(x))", "exp(1.3*log(x))"},
                     {"sin(x + pi/2)", "sin(x + 1.5708)"},
                     {"x*x*x*x", "x**4"}},
                    {.functions = only({Op::kAdd, Op::kMul})});
}

TEST(Simplify, GuessesWithALooseTolerance) {
  expect_simplified({{"1.0001*x**1.9999*sin(y + 1.5709)", "x**2*cos(y)"}}, {.tolerance = 1e-3});
}

TEST(Simplify, BracketsALongSumToStayShallow) {
  const Expression sum = parse("((x + y) + (z + sin(x))) + ((sin(y) + sin(z)) + (cos(y*z) + 1))", kSymbols);
  EXPECT_LE(simplify(sum, {.depth = sum.depth()}).depth(), sum.depth());
}

/// How far rounding at each step can move the result.
double rounding_reach(const Expression& expression, const Trace& trace, int row) {
  double reach = 1;
  for (int i = 0; i < expression.size(); ++i) {
    reach += std::abs(trace.derivatives(i)[row] * trace.values(i)[row]) + std::abs(trace.values(i)[row]);
  }
  return reach;
}

TEST(Simplify, KeepsValuesAndNeverLengthens) {
  const std::vector<std::vector<double>> mixed{
      {0.37, -1.21, 2.53, -0.6}, {0.71, 0.43, -2.9, -1.7}, {1.13, -2.2, 0.61, -0.83}};
  const std::vector<std::vector<double>> positive{
      {0.57, 1.21, 2.53, 0.6}, {0.71, 0.53, 2.9, 1.7}, {1.13, 2.2, 0.61, 0.83}};
  const std::vector<Op> common{Op::kMul, Op::kDiv, Op::kSquare, Op::kSqrt, Op::kExp, Op::kLog, Op::kSin, Op::kCos};
  std::mt19937 random(2);
  int compared = 0;
  for (int trial = 0; trial < 12000; ++trial) {
    const Expression expression = random_expression(random, trial % 3 == 0 ? all_functions() : common, 3 + trial % 4);
    SimplifyOptions options;
    if (trial % 5 < 2) options.ranges = kPositive;
    if (trial % 7 < 3) options.functions = {};
    const Expression result = simplify(expression, options);
    const std::string story = print(expression, kSymbols) + "  ->  " + print(result, kSymbols);
    ASSERT_LE(result.complexity(), expression.complexity()) << story;
    const auto& rows = options.ranges.empty() ? mixed : positive;
    const Trace trace(expression, rows, 0, 4);
    const std::vector<double> found = evaluate(result, rows, 4);
    for (int row = 0; row < 4; ++row) {
      const double reach = rounding_reach(expression, trace, row);
      if (!(reach < 1e6)) continue;
      EXPECT_NEAR(found[row], trace.values(expression.size() - 1)[row], 1e-8 * reach) << story;
      ++compared;
    }
  }
  EXPECT_GT(compared, 20000);
}

}  // namespace
}  // namespace gpsr
