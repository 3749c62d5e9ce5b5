#include "engine/finish/finish.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "engine/finish/poles.hpp"
#include "engine/fit/estimates.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/formula/limits.hpp"
#include "engine/formula/parse.hpp"

namespace gpsr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::vector<std::string> kSymbols{"x", "z"};

Samples samples_at(const std::string& law, std::vector<double> x, double noise = 0) {
  std::mt19937 random(7);
  std::vector<double> z(x.size());
  for (double& value : z) value = std::uniform_real_distribution(1.0, 3.0)(random);
  Samples samples{{{"x", "x"}, {"z", "z"}}, {std::move(x), z}, "y"};
  samples.target = evaluate(parse(law, kSymbols), samples.inputs, z.size());
  for (double& value : samples.target) value += noise * std::normal_distribution<double>()(random);
  return samples;
}

Samples samples_of(const std::string& law, double low, double high, int rows = 200, double noise = 0) {
  std::vector<double> x(rows);
  for (int row = 0; row < rows; ++row) x[row] = low + (high - low) * row / std::max(rows - 1, 1);
  return samples_at(law, std::move(x), noise);
}

/// In the search's units, with every number a constant.
Candidate candidate(const std::string& text, double scale = 1, double offset = 0) {
  Expression expression = parse(text, kSymbols);
  for (int i = 0; i < expression.size(); ++i) {
    if (is_number(expression[i].op)) expression = expression.with_subtree(i, Expression::constant(expression[i].value));
  }
  return {expression.to_tree(), scale, offset};
}

std::string confirmed(const Samples& samples, const Candidate& guess, const Config& config = {}) {
  const auto model = Finisher(samples, choose_units(samples), config).confirm_exact(guess);
  return model ? model->expression : "not exact";
}

/// Also checks all that every front promises.
Front finished(const Samples& samples, const std::vector<Candidate>& candidates, const Config& config = {},
               Finisher::Deadline deadline = {}) {
  Front front = Finisher(samples, choose_units(samples), config).finish(candidates, deadline);
  EXPECT_LT(front.best, front.models.size());
  for (std::size_t i = 0; i < front.models.size(); ++i) {
    const Model& model = front.models[i];
    const Expression printed = parse(model.expression, kSymbols);
    const std::vector<double> values = evaluate(printed, samples.inputs, samples.rows());
    long double sum = 0;
    long double loss = 0;
    long double total = 0;
    for (std::size_t row = 0; row < samples.rows(); ++row) {
      const double weight = samples.weights.empty() ? 1 : samples.weights[row];
      sum += weight * std::pow(values[row] - samples.target[row], 2);
      const double size = std::abs(values[row] - samples.target[row]);
      const double delta = config.huber_delta.value_or(size);
      const double unit = config.loss == Loss::kRelative ? samples.target[row] : 1;
      loss += weight * (size > delta ? 2 * delta * size - delta * delta : std::pow(size / unit, 2));
      total += weight;
    }
    EXPECT_NEAR(model.mse, sum / total, 1e-9 * model.mse) << model.expression;
    EXPECT_NEAR(model.loss, loss / total, 1e-9 * model.loss) << model.expression;
    EXPECT_EQ(model.complexity, complexity(printed, config.limits)) << model.expression;
    EXPECT_TRUE(is_within(printed, config.limits)) << model.expression;
    if (i == 0) continue;
    EXPECT_GT(model.complexity, front.models[i - 1].complexity);
    EXPECT_LT(model.loss, front.models[i - 1].loss);
  }
  return front;
}

std::string pick(const Samples& samples, const std::vector<Candidate>& candidates, const Config& config = {}) {
  const Front front = finished(samples, candidates, config);
  return front.models.at(front.best).expression;
}

TEST(ConfirmExact, PolishesPrunesAndSnaps) {
  const Samples damped = samples_of("1.7*exp(-0.4*x)*cos(4*x)", 0.1, 6);
  for (const Candidate& guess : {candidate("sin(1.5707961 - 3.9999998*x)/exp(0.4000001*x + 0.3)", 2.2947, 1e-7),
                                 candidate("cos(x*4.000001 + 9.424778)*0.67032**x + 1e-6*sin(z*x)", -1.7, 2e-8),
                                 candidate("exp(-0.4*x)*cos(4*x)*(z + 2.0001)/(z + 2)*z**0.00001", 1.7)}) {
    EXPECT_EQ(confirmed(damped, guess), "1.7*exp(-0.4*x)*cos(4*x)");
  }
  EXPECT_EQ(
      confirmed(samples_of("1.7/(0.8 + (x - 1.3)**2)", -4, 6), candidate("1/(2*x*x - 5.2*x + 4.98001)", 3.4, 1e-7)),
      "1.7/((x - 1.3)**2 + 0.8)");
  EXPECT_EQ(confirmed(samples_of("x*z/3", 1, 5), candidate("x**1.000001*z", 0.333333, 1e-6)), "x*z/3");
  EXPECT_EQ(confirmed(samples_of("3*2**x", 1, 5), candidate("exp(0.693147*x)", 3, 1e-6)), "3*2**x");
}

TEST(ConfirmExact, ReachesALawThatTheCandidateOnlyApproaches) {
  EXPECT_EQ(confirmed(samples_of("2*x*z", 1, 5), candidate("sin(0.0001*x)*z", 20000)), "2*x*z");
  EXPECT_EQ(confirmed(samples_of("2*x*z", 1, 5), candidate("exp(0.000001*x*z)", 2e6, -2e6)), "2*x*z");
}

TEST(ConfirmExact, KeepsAWholeExponentOnANegativeBase) {
  Config config;
  config.functions = {};
  config.functions[static_cast<int>(Op::kAdd)] = config.functions[static_cast<int>(Op::kPow)] = 1;
  EXPECT_EQ(confirmed(samples_of("x**2", -5, 5), candidate("x**2.0", 1.0000001, 1e-7), config), "x**2");
}

TEST(ConfirmExact, IsNotFooledByScaleOrOffset) {
  EXPECT_EQ(confirmed(samples_of("1e4 + 1e-10*x", 1, 5), candidate("1", 1)), "not exact");
  EXPECT_EQ(confirmed(samples_of("1e4 + x + 1e-9*sin(5*x)", 1, 5), candidate("x", 1e-4, 1)), "not exact");
  EXPECT_EQ(confirmed(samples_of("2e-30*x", 1, 5), candidate("x*x")), "not exact");
  EXPECT_EQ(confirmed(samples_of("exp(x) + 1e-3*z", 0, 60), candidate("exp(x)", 1e-13)), "not exact");
  EXPECT_EQ(confirmed(samples_of("2*x", 1, 5, 200, 1e-11), candidate("x", 2)), "not exact");
}

TEST(ConfirmExact, IsNotFooledByAConstantForEachRow) {
  EXPECT_EQ(confirmed(samples_of("exp(x)", 1, 3, 3), candidate("x*(x - 2.1)", 4, 7)), "not exact");
  EXPECT_EQ(confirmed(samples_at("exp(x)", {1, 2, 1, 2, 1, 2, 1, 2}), candidate("x", 4, -2)), "not exact");
}

TEST(ConfirmExact, LooksAtEveryRowOfLargeData) {
  Samples samples = samples_of("2*x + z", 1, 5, 20000);
  EXPECT_EQ(confirmed(samples, candidate("x + 0.5*z", 2)), "2*x + z");
  samples.target[12345] += 1e-9;
  EXPECT_EQ(confirmed(samples, candidate("x + 0.5*z", 2)), "not exact");
}

TEST(Finish, PrintsInTheUsersUnits) {
  EXPECT_EQ(pick(samples_of("3e20*x**2", 1, 5), {candidate("x*x", 0.3, 1e-7)}), "3e+20*x**2");
  EXPECT_EQ(pick(samples_of("2e-30*x", 1, 5), {candidate("x", 0.2, 1e-7)}), "2e-30*x");
  EXPECT_EQ(pick(samples_of("6.674e-11*x", 1, 5), {candidate("x", 0.6, 1e-7)}), "6.674e-11*x");
  EXPECT_EQ(pick(samples_of("3*x + 7", 1000, 1019, 20), {candidate("x", 2.9, 1)}), "3*x + 7");
  EXPECT_EQ(pick(samples_of("3*x + 7", 100000, 100019, 20), {candidate("x", 1, 1)}), "3*x + 7");
  EXPECT_EQ(pick(samples_of("0.5*(x - 1700000000)", 1700000000, 1700000059, 60), {candidate("x", 0.5, 1e-7)}),
            "0.5*x - 8.5e+08");
}

TEST(Finish, CountsScaleAndOffsetAgainstTheSizeLimit) {
  const Samples samples = samples_of("3*x + 7", 1, 5);
  Config config;
  config.limits.size = 3;
  const Front front = finished(samples, {candidate("x", 3, 7)}, config);
  EXPECT_EQ(front.models.back().complexity, 3);
  EXPECT_GT(front.models.back().mse, 1);
  EXPECT_EQ(confirmed(samples, candidate("x", 3, 7), config), "not exact");
  config.limits.size = 5;
  EXPECT_EQ(pick(samples, {candidate("x", 3, 7)}, config), "3*x + 7");
}

TEST(Finish, KeepsAFormulaThatIsValidOnNegativeRows) {
  const std::vector candidates{candidate("sqrt(x)"), candidate("sqrt(sqrt(x*x))", 1.0000001, 1e-8)};
  const Front front = finished(samples_of("sqrt(abs(x))", -4, 4), candidates);
  EXPECT_EQ(front.models[front.best].expression, "(x**2)**0.25");
  for (const Model& model : front.models) EXPECT_THAT(model.expression, Not(HasSubstr("sqrt(x)")));
}

TEST(Finish, LeavesNoPowerOfANegativeNumberWhereItDropsATerm) {
  const Candidate guess = candidate("(-1e-10*z - 0.9945)**x", 68, 21.5);
  for (const double noise : {0.0, 0.1}) {
    const Samples samples = samples_of("68*exp(-x/180) + 21.5", 0, 600, 61, noise);
    const Front front = Finisher(samples, {}, {}).finish({&guess, 1});
    EXPECT_THAT(front.models[front.best].expression, HasSubstr("exp(-")) << noise;
  }
}

TEST(Finish, FindsAPoleThatTheDataDemands) {
  EXPECT_EQ(pick(samples_of("1/(x - 2.5)", 0, 6, 7), {candidate("x"), candidate("3/(2*x - 5.00001)", 0.6667, 1e-7)}),
            "1/(x - 2.5)");
}

TEST(Finish, PicksTheSimplestFormulaThatNoisyDataSupports) {
  const Samples samples = samples_of("1.7*exp(-0.4*x)*cos(4*x)", 0.1, 6, 200, 0.005);
  const std::vector candidates{candidate("cos(4*x)", 0.6), candidate("cos(4*x)/(x + 0.8)", 1.5),
                               candidate("exp(-0.4*x)*sin(4*x + 1.56)*z**0.01 + 0.001*sin(31*x)", 1.7, 0.001)};
  EXPECT_EQ(pick(samples, candidates), "1.7*exp(-0.4*x)*cos(4*x)");
}

TEST(Finish, TellsASmallSignalFromALargeOffset) {
  const Samples samples = samples_of("1e4 + x**2", -2, 2, 200, 0.01);
  EXPECT_EQ(pick(samples, {candidate("x", 1e-5, 1), candidate("x*x + 0.01*sin(z)", 1e-4, 1)}), "x**2 + 10000");
}

TEST(Finish, PicksAConstantForPureNoise) {
  std::vector<Candidate> candidates{candidate("x", 0.1), candidate("x*z", 0.1, 0.1)};
  for (int frequency = 1; frequency < 100; ++frequency) {
    candidates.push_back(candidate("sin(" + std::to_string(frequency) + "*x)", 0.1, 0.01));
  }
  Config config;
  config.limits = {.size = 7, .depth = 4};
  const Front front = finished(samples_of("0", 1, 5, 200, 1), candidates, config);
  EXPECT_GT(front.models.size(), 1);
  EXPECT_EQ(front.best, 0);
  EXPECT_EQ(front.models[0].r2, 0);
}

TEST(Finish, GivesAConstantForAConstantTarget) {
  for (const char* value : {"0", "0.1", "-7e+20"}) {
    for (const int rows : {1, 2, 6}) {
      const Front front = finished(samples_of(value, 1, 5, rows), {candidate("x")});
      ASSERT_EQ(front.models.size(), 1);
      EXPECT_EQ(front.models[0].expression, value);
      EXPECT_FALSE(front.models[0].r2);
    }
  }
}

TEST(Finish, NeedsNoCandidateAndNoTime) {
  const Samples samples = samples_of("2*x", 1, 5, 3000, 0.1);
  EXPECT_EQ(finished(samples, {}).models.size(), 1);
  const Front late = finished(samples, {candidate("x", 2.01)}, {}, std::chrono::steady_clock::time_point());
  EXPECT_EQ(late.models[late.best].expression, "2.01*x");
}

TEST(Finish, WeighsARowAsSoManyCopies) {
  Samples weighted = samples_at("x**2", {1, 2, 3, 4, 5, 6});
  weighted.weights = {2, 1, 1, 1, 1, 1};
  const Model a = finished(weighted, {candidate("x", 2, 1)}).models.back();
  const Model b = finished(samples_at("x**2", {1, 1, 2, 3, 4, 5, 6}), {candidate("x", 2, 1)}).models.back();
  EXPECT_EQ(a.readable, b.readable);
  EXPECT_NEAR(a.mse, b.mse, 1e-9);
}

TEST(Finish, MeasuresLargeDataOnEveryRow) {
  const Samples samples = samples_of("2.5*sin(1.3*x) + z", 0, 5, 50000, 0.1);
  EXPECT_EQ(pick(samples, {candidate("z", 1, 1), candidate("2.4*sin(1.31*x) + z + 0.01*x", 1.01, 0.01)}),
            "z + 2.5*sin(1.3*x)");
}

TEST(Finish, LeavesConstantsAloneWithoutPolish) {
  Config config;
  config.experimental.polish = false;
  config.linear_scaling = false;
  EXPECT_EQ(pick(samples_of("2*x", 1, 5), {candidate("x*1.75"), candidate("x*1.9999 + 0.0001*z*1")}, config),
            "1.9999*x + 0.0001*z");
}

TEST(Finish, AddsNoScaleUnlessAllowed) {
  Config config;
  config.linear_scaling = false;
  const Front front = finished(samples_of("1.1*x*z + 0.1", 1, 5), {candidate("x*z")}, config);
  EXPECT_EQ(front.models.back().expression, "x*z");
}

TEST(Finish, MinimizesTheRelativeLoss) {
  Samples samples = samples_of("2*exp(3*x)", 0, 5);
  for (std::size_t row = 0; row < samples.rows(); ++row) samples.target[row] *= row % 2 == 0 ? 1.01 : 0.99;
  Config config;
  config.loss = Loss::kRelative;
  const double unit = choose_units(samples).target_factor;
  const Front front = finished(samples, {candidate("x*x", unit), candidate("exp(2.9*x)", 2.5 * unit, unit)}, config);
  EXPECT_EQ(front.models[front.best].expression, "2*exp(3*x)");
  EXPECT_NEAR(front.models[front.best].loss, 1e-4, 1e-6);
}

TEST(Finish, SeesPastOutliersWithHubersLoss) {
  for (const int rows : {200, 40000}) {
    Samples samples = samples_of("3*x + 0.2*sin(4*x)", 0, 5, rows, 0.01);
    for (int row = 3; row < rows; row += 11) samples.target[row] += row % 2 == 0 ? 300 : -200;
    Config config;
    config.loss = Loss::kHuber;
    config.huber_delta = 0.03;
    const std::vector candidates{candidate("x", 3.1, 0.1), candidate("x + 0.06*sin(4.01*x) + 0.001*z", 3.01, 0.01)};
    const Front front = finished(samples, candidates, config);
    EXPECT_EQ(front.models[front.best].expression, "3*x + 0.2*sin(4*x)");
    EXPECT_NEAR(std::stod(front.models[0].expression), 7.5, 0.2);
  }
}

TEST(Finish, CountsTheCostOfEachFunction) {
  const Samples samples = samples_of("2*sin(x)", 1, 5);
  Config config;
  config.limits.extra_cost[static_cast<int>(Op::kSin)] = 4;
  EXPECT_EQ(finished(samples, {candidate("sin(x)", 2.1)}, config).models.back().complexity, 8);
  config.limits.size = 7;
  EXPECT_EQ(pick(samples, {candidate("sin(x)", 2.1)}, config), "sin(x)");
}

TEST(Finish, DoesNotSimplifyIntoAForbiddenNesting) {
  const Samples samples = samples_of("2*sin(x**2)", 0, 2);
  Config config;
  EXPECT_EQ(pick(samples, {candidate("sin(x*x)", 2.1)}, config), "2*sin(x**2)");
  config.limits.forbidden_inside[static_cast<int>(Op::kSin)] = 1U << static_cast<int>(Op::kSquare);
  EXPECT_EQ(pick(samples, {candidate("sin(x*x)", 2.1)}, config), "2*sin(x*x)");
}

TEST(PoleWarnings, NameThePlace) {
  const Samples samples = samples_of("1/(x - 2.5)", 0, 6, 7);
  for (const char* formula : {"1/(x - 2.5)", "x + 1e-6/(x - 2.5)**2", "(x*x - 5*x + 6.25)**(-1)", "tan(0.62832*x)"}) {
    EXPECT_THAT(pole_warnings(formula, samples), ElementsAre(HasSubstr("pole between the rows, near x = 2.5.")))
        << formula;
  }
  EXPECT_THAT(pole_warnings("1/(x - z)", samples), ElementsAre(HasSubstr(", z = ")));
  EXPECT_THAT(pole_warnings("sqrt((x - 2)*(x - 3))", samples), ElementsAre(HasSubstr("no value")));
}

TEST(PoleWarnings, SpareAFormulaThatStaysBounded) {
  const Samples samples = samples_of("x", 0, 6, 7);
  for (const char* formula : {"3", "x/3", "1/(x + 1e-9)", "sin(x - 2.5)/(x - 2.5)", "z/(1 + (x - 2.5)**2)"}) {
    EXPECT_THAT(pole_warnings(formula, samples), IsEmpty()) << formula;
  }
}

TEST(Estimates, MatchTheTextbookErrorsOfALine) {
  Samples samples = samples_at("x", {0, 1, 2, 3});
  samples.target = {2.1, 4.9, 7.9, 11.1};
  const Estimates line = estimate_constants("3*x + 2", samples);
  EXPECT_EQ(line.formula, "c1*x + c2");
  EXPECT_NEAR(line.constants.at(0).standard_error.value(), std::sqrt(0.02 / 5), 1e-12);
  EXPECT_NEAR(line.constants.at(1).standard_error.value(), std::sqrt(0.02 * (0.25 + 2.25 / 5)), 1e-12);

  const Estimates doubled = estimate_constants("2*x*1.5 + 2", samples);
  EXPECT_FALSE(doubled.constants.at(0).is_identified);
  EXPECT_NEAR(doubled.constants.at(2).standard_error.value(), line.constants[1].standard_error.value(), 1e-12);
  EXPECT_THAT(estimate_constants("1/(1 + x)**4", samples).constants, IsEmpty());
}

}  // namespace
}  // namespace gpsr
