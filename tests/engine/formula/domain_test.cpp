#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "engine/formula/domain/interval.hpp"
#include "engine/formula/domain/singularities.hpp"
#include "engine/formula/parse.hpp"
#include "kernels/scalar_math.hpp"
#include "tests/helpers/reference.hpp"

namespace gpsr::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Bounds, HoldEveryValueOfEveryFunction) {
  std::mt19937 random(1);
  const auto draw = [&] {
    const double low = random() % 4 == 0 ? std::round(uniform(random, -3, 3)) : uniform(random, -8, 8);
    return Interval{low, low + (random() % 4 == 0 ? 0 : std::pow(10, uniform(random, -2, 1)))};
  };
  for (const Op op : all_functions()) {
    for (int i = 0; i < 300; ++i) {
      const Interval a = draw();
      const Interval b = draw();
      // An end may also be unknown.
      const Interval bounds = bound(op, {i % 10 == 0 ? -kInfinity : a.low, i % 15 == 0 ? kInfinity : a.high}, b);
      for (int point = 0; point < 63; ++point) {
        const double x = std::lerp(a.low, a.high, point % 21 / 20.0);
        const double value = apply(op, x, std::lerp(b.low, b.high, std::floor(point / 21.0) / 2));
        if (!std::isfinite(value)) continue;
        const double rounding = 1e-12 * (1 + std::abs(value));
        ASSERT_TRUE(value >= bounds.low - rounding && value <= bounds.high + rounding) << info(op).name << " of " << x;
      }
    }
  }
}

TEST(Bounds, AreAsNarrowAsTheFunctionAllows) {
  const auto expect = [](Op op, Interval a, Interval b, Interval expected) {
    EXPECT_THAT(bound(op, a, b).low, testing::DoubleNear(expected.low, 1e-12)) << info(op).name;
    EXPECT_THAT(bound(op, a, b).high, testing::DoubleNear(expected.high, 1e-12)) << info(op).name;
  };
  expect(Op::kSub, {1, 2}, {0, 5}, {-4, 2});
  expect(Op::kMul, {-2, 3}, {-5, 1}, {-15, 10});
  expect(Op::kMul, {0, 1}, {2, kInfinity}, {0, kInfinity});
  expect(Op::kDiv, {1, 2}, {-4, -2}, {-1, -0.25});
  expect(Op::kDiv, {1, 2}, {-1, 1}, {});
  expect(Op::kPow, {-2, 1}, {2, 2}, {0, 4});
  expect(Op::kPow, {2, 4}, {1, 2}, {2, 16});
  expect(Op::kMin, {1, 5}, {2, 3}, {1, 3});
  expect(Op::kMod, {7, 8}, {3, 3}, {1, 2});
  expect(Op::kMod, {5, 7}, {3, 3}, {0, 3});
  expect(Op::kMod, {}, {-2, -1}, {-2, 0});
  expect(Op::kSquare, {-3, 2}, {}, {0, 9});
  expect(Op::kSqrt, {-1, 4}, {}, {0, 2});
  expect(Op::kExp, {}, {}, {0, kInfinity});
  expect(Op::kSin, {1, 2}, {}, {std::sin(1.0), 1});
  expect(Op::kCos, {7, 8}, {}, {std::cos(8.0), std::cos(7.0)});
  expect(Op::kCos, {3, 7}, {}, {-1, 1});
  expect(Op::kTan, {2, 4}, {}, {std::tan(2.0), std::tan(4.0)});
  expect(Op::kTan, {4, 5}, {}, {});
  expect(Op::kAcos, {0, 9}, {}, {0, std::numbers::pi / 2});
}

const std::vector<Variable> kVariables{{"x", "x"}, {"z", "z"}};
const Points kInputs{{0, 1, 2, 3, 4, 5, 6}, {1.5, 2.9, 1.1, 2.2, 1.8, 2.6, 1.3}};

TEST(DomainCheckPoints, ReachPastTheDataButNotFarTowardsZero) {
  const Points points = points_around(Points{{-5, 5}, {1, 101}}, 50);
  EXPECT_THAT(points[0], testing::IsSupersetOf({-6.0, 6.0}));
  EXPECT_THAT(points[1], testing::Each(testing::AnyOf(0.7, 1, 101, 111)));
}

TEST(DomainCheckPoints, BetweenRowsStayWithinTheirHull) {
  const Points points = points_between(Points{{0, 1, 2}, {0, 2, 4}}, 100, parse_typed("x + z", kVariables));
  for (std::size_t i = 0; i < 100; ++i) EXPECT_NEAR(points[1].at(i), 2 * points[0].at(i), 1e-14);
  EXPECT_THAT(points[0], testing::Contains(testing::AllOf(testing::Gt(0.1), testing::Lt(0.9))));
}

std::vector<std::string> warnings_of(const std::string& formula) {
  return SingularityCheck(parse_typed(formula, kVariables), kInputs).warnings(kVariables);
}

TEST(Singularities, AreNamedWithTheirPlace) {
  for (const char* formula :
       {"1/(x - 2.5)", "inv(x - 2.5)", "x + 1e-6/(x - 2.5)**2", "(x*x - 5*x + 6.25)**(-1)", "tan(0.62832*x)"}) {
    EXPECT_THAT(warnings_of(formula), ElementsAre(HasSubstr("pole between the rows, near x = 2.5."))) << formula;
  }
  EXPECT_THAT(warnings_of("1/(x - z)"), ElementsAre(HasSubstr(", z = ")));
  EXPECT_THAT(warnings_of("sqrt((x - 2)*(x - 3))"), ElementsAre(HasSubstr("no value")));
}

TEST(Singularities, AreAllFoundHoweverWeakOrNearTheEnd) {
  EXPECT_THAT(warnings_of("x + 1e-9/(x - 2.5)"), ElementsAre(HasSubstr("near x = 2.5.")));
  EXPECT_THAT(warnings_of("1/(x - 5.9999)"), ElementsAre(HasSubstr("near x = 6.")));
  EXPECT_THAT(warnings_of("1/((x - 0.5)*(x - 4.25)) + log((x - 3.5)**2)"),
              ElementsAre(testing::AllOf(HasSubstr("x = 0.5"), HasSubstr("x = 4.25"), HasSubstr("x = 3.5"))));
  EXPECT_THAT(warnings_of("tan(x)"), ElementsAre(HasSubstr("near x = 1.571; near x = 4.712.")));
}

TEST(Singularities, InsideABoundedFunctionAreJumps) {
  EXPECT_THAT(warnings_of("x*tanh(1/(x - 2.5))"), ElementsAre(HasSubstr("near x = 2.5. The formula may jump")));
  EXPECT_THAT(warnings_of("cos(sin(x - 2.5)/(x - 2.5))"), IsEmpty());
}

TEST(Singularities, AreNotFoundInAFormulaThatStaysBounded) {
  for (const char* formula : {"3", "x/3", "1/(x + 1e-9)", "sin(x - 2.5)/(x - 2.5)", "z/(1 + (x - 2.5)**2)"}) {
    EXPECT_THAT(warnings_of(formula), IsEmpty()) << formula;
  }
}

TEST(Overshoot, IsThatOfAFormulaWhichSwingsBetweenTheRows) {
  const auto overshoot = [](const std::string& formula) {
    const Expression expression = parse_typed(formula, kVariables);
    return gpsr::overshoot(evaluate(expression, points_between(kInputs, 256, expression), 256), {0, 6});
  };
  EXPECT_EQ(overshoot("x + sin(pi*x)"), 0);
  EXPECT_GT(overshoot("x + 60*sin(pi*x)"), 10);
}

}  // namespace
}  // namespace gpsr::test
