#include "engine/fit/thresholds.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "engine/formula/parse.hpp"
#include "engine/formula/print/text.hpp"

namespace gpsr {
namespace {

using testing::ElementsAre;

const std::vector<std::string> kOnlyX{"x"};

Samples rows_at(const std::string& law, std::vector<double> x) {
  Samples samples{{{"x", "x"}}, {std::move(x)}, "y"};
  samples.target = evaluate(parse(law, kOnlyX), samples.inputs, samples.inputs[0].size());
  return samples;
}

Samples scattered_rows(const std::string& law, int rows) {
  std::mt19937 random(3);
  std::vector<double> x(rows);
  for (double& value : x) value = 10 * (static_cast<double>(random()) + 0.5) * 0x1p-32;
  return rows_at(law, std::move(x));
}

Samples counted_rows(const std::string& law) {
  std::vector<double> x;
  x.reserve(90);
  for (int n = 0; n < 90; ++n) x.push_back(n);
  return rows_at(law, std::move(x));
}

Expression unnamed(const std::string& text) {
  return parse(text, kOnlyX).with_literals([](int /*node*/) { return false; });
}

Expression named(const std::string& text, const std::vector<double>& values) {
  return parse_with_parameters(text, name_variables(kOnlyX)).expression.with_constants(values);
}

std::string fitted_and_rounded(const Expression& start, const Samples& rows) {
  const auto device = open_cpu(1);
  FormulaFitter fitter(*device, rows, {});
  const ScoredFormula rounded = round_thresholds(fit_thresholds(start, fitter).expression, fitter);
  EXPECT_LT(rounded.loss, 1e-20);
  return print(rounded.expression, kOnlyX, 8);
}

TEST(Thresholds, AConstantIsFlatIfItOnlyPlacesJumps) {
  EXPECT_THAT(flat_constants(unnamed("2*step(3*x - 4) + mod(x, 5) + floor(6*x)*7")),
              ElementsAre(false, true, true, false, true, false));
  EXPECT_THAT(flat_constants(named("(x - c)*step(x - c) + sign(x - d)", {1, 2})), ElementsAre(false, true));
}

TEST(Thresholds, AScanFindsTheGapBetweenTwoOfManyRows) {
  EXPECT_EQ(fitted_and_rounded(unnamed("-1*step(x - 1) + 4"), scattered_rows("2*step(x - 7.31) + 3", 5000)),
            "2*Heaviside(x - 7.31) + 3");
}

TEST(Thresholds, ASharedParameterMovesAllItsJumpsAndKeepsItsPlace) {
  const Samples rows = scattered_rows("3*step(x - 2.5) + x*step(x - 2*2.5)", 400);
  EXPECT_EQ(fitted_and_rounded(named("a*step(x - c) + x*step(x - 2*c)", {1, 4}), rows),
            "3*Heaviside(x - 2.5) + x*Heaviside(x - 2*2.5)");
}

TEST(Thresholds, AFloorGetsItsPeriodAndItsPhaseTogether) {
  EXPECT_EQ(fitted_and_rounded(unnamed("floor(0.17*x + 0.4)"), counted_rows("floor((x + 4)/6)")), "floor((x + 4)/6)");
  EXPECT_EQ(fitted_and_rounded(unnamed("floor(0.112*x + 0.02)"), counted_rows("floor(x/9)")), "floor(x/9)");
}

TEST(Thresholds, AStepKeepsClearOfTheRowsUnlessOneLiesOnIt) {
  EXPECT_EQ(fitted_and_rounded(unnamed("step(x - 3)"), counted_rows("step(x - 40.01)")), "Heaviside(x - 40.5)");
  EXPECT_EQ(fitted_and_rounded(unnamed("sign(x - 3)"), counted_rows("sign(x - 40)")), "sign(x - 40)");
}

TEST(Thresholds, APlateauEndsAtTheNearestRowsOrNotAtAll) {
  const Samples rows = counted_rows("step(x - 40.5)");
  const auto device = open_cpu(1);
  FormulaFitter fitter(*device, rows, {});
  const Interval plateau = plateau_of(unnamed("step(x - 40.2)"), 0, fitter);
  EXPECT_NEAR(plateau.low, 40, 1e-4);
  EXPECT_NEAR(plateau.high, 41, 1e-4);
  EXPECT_TRUE(std::isinf(plateau_of(named("0*step(x - c)", {7.5}), 0, fitter).high));
}

}  // namespace
}  // namespace gpsr
