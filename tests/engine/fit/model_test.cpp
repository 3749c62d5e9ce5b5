#include "engine/fit/model.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "engine/fit/fitter.hpp"
#include "engine/fit/linearization.hpp"
#include "engine/formula/parse.hpp"

namespace gpsr {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

const std::vector<std::string> kSymbols{"x"};
const Samples kLine{.variables = {{"x", "x"}}, .inputs = {{0, 1, 2, 3}}, .target = {2.1, 4.9, 7.9, 11.1}};

Model estimated(const std::string& formula) {
  Model model = model_of(parse(formula, kSymbols).with_literals([](int) { return false; }), kSymbols);
  estimate_errors(model, kLine, {});
  return model;
}

TEST(Model, HasTheTextbookErrorsAndCovarianceOfALine) {
  const Model line = estimated("3*x + 2");
  EXPECT_EQ(line.named_text(kSymbols), "c1*x + c2");
  EXPECT_NEAR(line.parameters.at(0).standard_error.value(), std::sqrt(0.004), 1e-12);
  EXPECT_NEAR(line.parameters.at(1).standard_error.value(), std::sqrt(0.014), 1e-12);
  EXPECT_NEAR(line.covariance(0, 0), 0.004, 1e-12);
  EXPECT_NEAR(line.covariance(0, 1), -0.006, 1e-12);
  EXPECT_NEAR(line.covariance(1, 1), 0.014, 1e-12);
}

TEST(Model, GivesARoundedConstantItsOwnErrorAndHoldsItForTheOthers) {
  Model model = model_of(Expression::literal(3) * Expression::variable(0) + Expression::constant(2), kSymbols);
  estimate_errors(model, kLine, {});
  const double noise = std::sqrt(0.04 / 3);
  EXPECT_NEAR(model.parameters[0].standard_error.value(), noise / std::sqrt(5), 1e-12);
  EXPECT_NEAR(model.parameters[1].standard_error.value(), noise / 2, 1e-12);
  EXPECT_EQ(model.covariance(0, 1), 0);
}

TEST(Model, TakesErrorBarsAtTheirWord) {
  Samples rows = kLine;
  rows.weights.assign(4, 1 / (7.0 * 7));
  rows.has_error_bars = true;
  Model model = estimated("3*x + 2");
  estimate_errors(model, rows, rows.weights);
  EXPECT_NEAR(model.parameters[0].standard_error.value(), 7 / std::sqrt(5), 1e-12);
  EXPECT_EQ(model.freedom, kInfinity);
}

TEST(Model, GivesNoErrorToConstantsThatActAsOne) {
  const Model doubled = estimated("2*x*1.5 + 2");
  EXPECT_FALSE(doubled.parameters.at(0).is_identified);
  EXPECT_FALSE(doubled.parameters.at(1).standard_error);
  EXPECT_NEAR(doubled.parameters.at(2).standard_error.value(), std::sqrt(0.014), 1e-12);
}

TEST(Model, FixesOnePiWholeExponentsAndOrigins) {
  const Model model = model_of(parse("pi/(1 + x)**4 + exp(pi*(x - 2008))", kSymbols), kSymbols);
  EXPECT_THAT(model.constants(), testing::IsEmpty());
  EXPECT_THAT(model.parameters, testing::SizeIs(5));
  EXPECT_THAT(model.parameters, testing::Each(testing::Field(&Parameter::kind, Parameter::Kind::kFixed)));
}

TEST(Model, NamesItsConstantsApartFromTheInputs) {
  const std::vector<std::string> symbols{"c1"};
  EXPECT_EQ(model_of(parse("2*c1", symbols), symbols).named_text(symbols), "c_1*c1");
}

// The errors must be the real scatter of the fits, from a threshold far below the noise to one far above it.
TEST(Model, ErrorsUnderHubersLossMatchTheScatterOverManyDrawsOfTheNoise) {
  constexpr int kDraws = 300;
  const std::unique_ptr<Device> cpu = open_cpu(1);
  std::mt19937 random(1);
  for (const double threshold : {0.01, 0.15, 0.5}) {
    const Loss loss{LossKind::kHuber, threshold};
    double scatter = 0;
    double claimed = 0;
    for (int draw = 0; draw < kDraws; ++draw) {
      Samples rows{.inputs = {{}}};
      for (int row = 0; row < 60; ++row) {
        const double outlier = random() % 12 == 0 ? (random() % 2 == 0 ? 50 : -50) : 0;
        rows.inputs[0].push_back(row / 10.0);
        rows.target.push_back(0.25 * row + 3 + std::normal_distribution(0.0, 0.1)(random) + outlier);
      }
      const Expression start = Expression::constant(2.4) * Expression::variable(0) + Expression::constant(3.1);
      Model model = model_of(FormulaFitter(*cpu, rows, {}, loss).fit(start, {60, 1e-8}).expression, kSymbols);
      estimate_errors(model, rows, {}, loss);
      scatter += std::pow(model.parameters[0].value - 2.5, 2);
      claimed += std::pow(model.parameters[0].standard_error.value(), 2);
    }
    EXPECT_NEAR(std::sqrt(claimed / scatter), 1, 0.15) << threshold;
  }
}

// The threshold is on the plain residual, so it clips the precise rows less than the rough ones.
TEST(Model, ErrorsUnderHubersLossMatchTheScatterWhenATenthOfTheRowsIsFarMorePrecise) {
  const std::unique_ptr<Device> cpu = open_cpu(1);
  std::mt19937 random(1);
  for (const double threshold : {0.02, 0.1, 30.0}) {
    const Loss loss{LossKind::kHuber, threshold};
    double scatter = 0;
    double claimed = 0;
    for (int draw = 0; draw < 300; ++draw) {
      Samples rows{.inputs = {{}}};
      for (int row = 0; row < 200; ++row) {
        rows.inputs[0].push_back(row / 10.0);
        rows.weights.push_back(row % 10 == 3 ? 100 : 1);
        rows.target.push_back(0.25 * row + 3 +
                              std::normal_distribution(0.0, 1.0)(random) / std::sqrt(rows.weights[row]));
      }
      const Expression start = Expression::constant(2.4) * Expression::variable(0) + Expression::constant(3.1);
      Model model = model_of(FormulaFitter(*cpu, rows, rows.weights, loss).fit(start, {60, 1e-8}).expression, kSymbols);
      estimate_errors(model, rows, rows.weights, loss);
      scatter += std::pow(model.parameters[0].value - 2.5, 2);
      claimed += std::pow(model.parameters[0].standard_error.value(), 2);
    }
    EXPECT_NEAR(std::sqrt(claimed / scatter), 1, 0.15) << threshold;
  }
}

TEST(Model, ErrorsUnderHubersLossAreThoseOfLeastSquaresWhenNothingIsClipped) {
  const std::vector<double> weights{1, 3, 0.7, 10};
  Model squared = estimated("3*x + 2");
  Model huber = squared;
  estimate_errors(squared, kLine, weights);
  estimate_errors(huber, kLine, weights, {LossKind::kHuber, 100});
  for (const int k : {0, 1}) EXPECT_NEAR(huber.covariance(0, k), squared.covariance(0, k), 1e-12);
}

TEST(Linearization, WeighsResidualsAndAddsUpTheUsesOfAConstant) {
  Expression formula = parse_with_parameters("k*x + k*k", kLine.variables).expression;
  formula = formula.with_constants(std::vector{2.0});
  const std::vector<double> weights{1, 1, 4, 9};
  const Linearization linear(formula, kLine, weights, 2, 2);
  EXPECT_THAT(linear.residuals(), ElementsAre(DoubleNear(0.2, 1e-12), DoubleNear(-3.3, 1e-12)));
  EXPECT_THAT(linear.jacobian(), ElementsAre(ElementsAre(12, 21)));
  // Past the threshold, the square of a residual is its size times that.
  EXPECT_NEAR(Linearization(formula, kLine, {}, 3, 1, {LossKind::kHuber, 0.5}).residuals()[0], -std::sqrt(0.55), 1e-12);
}

}  // namespace
}  // namespace gpsr
