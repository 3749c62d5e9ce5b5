#include "engine/forms/evidence.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "engine/forms/behaviour.hpp"
#include "engine/formula/parse.hpp"

namespace gpsr::forms {
namespace {

const std::vector<std::string> kSymbols{"x"};

// For a*x with known noise the integral over a has a closed form, which Laplace's approximation must give.
TEST(Evidence, IsTheIntegralOverAGaussianPrior) {
  const Samples rows{.inputs = {{1, 2, 3, 4}},
                     .target = {3.1, 5.9, 9.2, 11.9},
                     .weights = {100, 100, 100, 100},
                     .has_error_bars = true};
  const double slope = (3.1 + 11.8 + 27.6 + 47.6) / 30;
  const double width = std::sqrt(std::numbers::e) * slope;
  double integral = 0;
  constexpr double kStep = 1e-4;
  for (int i = -2000; i <= 2000; ++i) {
    double density = std::exp(-std::pow(i * kStep / width, 2) / 2) / (width * std::sqrt(2 * std::numbers::pi));
    for (int row = 0; row < 4; ++row) {
      const double residual = 10 * ((slope + i * kStep) * rows.inputs[0][row] - rows.target[row]);
      density *= std::exp(-residual * residual / 2) / std::sqrt(2 * std::numbers::pi);
    }
    integral += kStep * density;
  }
  const double for_doubt = 5 * (0.1 / std::sqrt(30)) / width;
  const Expression line = Expression::constant(slope) * Expression::variable(0);
  EXPECT_NEAR(Evidence(rows, {}, false).cost(line, 2), 2 - std::log(integral) + for_doubt, 1e-3);
}

TEST(Evidence, ChargesAnEmpiricalFormulaByTheRowsThatHoldTheNoise) {
  const auto share_of_excess = [](int count, int noisy) {
    Samples rows{.inputs = {std::vector<double>(count, 1)}, .weights = std::vector<double>(count, 1)};
    for (int row = 0; row < count; ++row) rows.target.push_back(row >= noisy ? 1 : 2 * (row % 2));
    const Evidence evidence(rows, {}, false);
    const Expression line = Expression::constant(1) * Expression::variable(0);
    EXPECT_NEAR(evidence.cost(line, 60) - evidence.cost(line, 10), 50, 1e-6);
    return (evidence.cost(line, 200) - evidence.cost(line, 100)) / 100;
  };
  EXPECT_NEAR(share_of_excess(300, 300), 1, 1e-6);
  EXPECT_NEAR(share_of_excess(2000, 2000), 0.25, 1e-6);
  // Residuals of one size on 50 rows have the fourth moment of 150 Gaussian ones.
  EXPECT_NEAR(share_of_excess(300, 50), 2, 1e-6);
  EXPECT_NEAR(share_of_excess(300, 2), 4, 1e-6);
}

TEST(Behaviour, ChargesPolesAndTurnsByWhereTheyAre) {
  Samples rows{.inputs = {{}, {}}};
  for (int row = 0; row <= 20; ++row) rows.target.push_back(rows.inputs[0].emplace_back(10 + row / 2.0));
  rows.inputs[1] = rows.inputs[0];
  const Behaviour behaviour(rows, std::vector{1.0});
  const auto cost = [&](const std::string& formula) { return behaviour.cost(parse(formula, kSymbols), 1e-4); };
  EXPECT_EQ(cost("x"), 0);
  EXPECT_EQ(cost("15 + 4*sin(3*x)"), 0);
  EXPECT_EQ(cost("20 - (x - 15)**2/3"), 0);
  EXPECT_GT(cost("20 - (x - 21)**2/20"), 0);
  EXPECT_GT(cost("x + 1e-3/(x - 21.1)"), cost("20 - (x - 21)**2/20"));
  EXPECT_GT(cost("x + 1e-9/(x - 13.3)"), cost("x + 1e-3/(x - 21.1)"));
}

}  // namespace
}  // namespace gpsr::forms
