#include "engine/finish/finish.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <regex>

#include "engine/finish/edits.hpp"
#include "engine/finish/phases.hpp"
#include "engine/finish/pick.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/formula/limits.hpp"
#include "engine/formula/parse.hpp"
#include "engine/formula/print/text.hpp"

namespace gpsr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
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

/// On the scaled columns, with every number a constant.
Candidate candidate(const std::string& text, double scale = 1, double offset = 0) {
  return {parse(text, kSymbols).with_literals([](int /*node*/) { return false; }).to_tree(), scale, offset};
}

std::string confirmed(const Samples& samples, const Candidate& guess, const Config& config = {}) {
  const auto found = Finisher(samples, objective_of(samples, config.loss_kind(), config.loss_threshold),
                              choose_scaling(samples), config)
                         .confirm_exact(guess);
  return found ? found->text : "not exact";
}

/// The loss is the squared one, and only the candidates compete.
Config plain_config() { return {.loss = LossKind::kSquared, .experimental = {.shapes = false}}; }

/// Also checks all that every front promises.
Front finished(const Samples& samples, const std::vector<Candidate>& candidates, const Config& config = plain_config(),
               Deadline deadline = {}) {
  Front front = Finisher(samples, objective_of(samples, config.loss_kind(), config.loss_threshold),
                         choose_scaling(samples), config)
                    .finish(candidates, deadline);
  EXPECT_LT(front.best, front.rows.size());
  for (std::size_t i = 0; i < front.rows.size(); ++i) {
    const FrontRow& found = front.rows[i];
    const Expression printed = parse(found.text, kSymbols);
    const std::vector<double> values = evaluate(printed, samples.inputs, samples.rows());
    long double sum = 0;
    long double loss = 0;
    long double total = 0;
    for (std::size_t row = 0; row < samples.rows(); ++row) {
      const double weight = samples.weights.empty() ? 1 : samples.weights[row];
      sum += weight * std::pow(values[row] - samples.target[row], 2);
      const double size = std::abs(values[row] - samples.target[row]);
      const double delta = config.loss_threshold.value_or(size);
      const double unit = config.loss == LossKind::kRelative ? samples.target[row] : 1;
      loss += weight * (size > delta ? 2 * delta * size - delta * delta : std::pow(size / unit, 2));
      total += weight;
    }
    EXPECT_EQ(print(found.model.expression, kSymbols), found.text);
    EXPECT_NEAR(found.mse, sum / total, 1e-9 * found.mse) << found.text;
    EXPECT_NEAR(found.loss, loss / total, 1e-9 * found.loss) << found.text;
    EXPECT_EQ(found.complexity, complexity(printed, config.limits)) << found.text;
    EXPECT_TRUE(is_within(printed, config.limits)) << found.text;
    if (i == 0) continue;
    EXPECT_GT(found.complexity, front.rows[i - 1].complexity);
    EXPECT_LT(found.loss, front.rows[i - 1].loss);
  }
  return front;
}

std::string pick(const Samples& samples, const std::vector<Candidate>& candidates,
                 const Config& config = plain_config()) {
  const Front front = finished(samples, candidates, config);
  return front.rows.at(front.best).text;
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
  Config config = plain_config();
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
  Config config = plain_config();
  config.limits.size = 3;
  const Front front = finished(samples, {candidate("x", 3, 7)}, config);
  EXPECT_EQ(front.rows.back().complexity, 3);
  EXPECT_GT(front.rows.back().mse, 1);
  EXPECT_EQ(confirmed(samples, candidate("x", 3, 7), config), "not exact");
  config.limits.size = 5;
  EXPECT_EQ(pick(samples, {candidate("x", 3, 7)}, config), "3*x + 7");
}

TEST(Finish, KeepsAFormulaThatIsValidOnNegativeRows) {
  const std::vector candidates{candidate("sqrt(x)"), candidate("sqrt(sqrt(x*x))", 1.0000001, 1e-8)};
  const Front front = finished(samples_of("sqrt(abs(x))", -4, 4), candidates);
  EXPECT_EQ(front.rows[front.best].text, "(x**2)**0.25");
  for (const FrontRow& found : front.rows) EXPECT_THAT(found.text, Not(HasSubstr("sqrt(x)")));
}

TEST(Finish, LeavesNoPowerOfANegativeNumberWhereItDropsATerm) {
  const Candidate guess = candidate("(-1e-10*z - 0.9945)**x", 68, 21.5);
  for (const double noise : {0.0, 0.1}) {
    const Samples samples = samples_of("68*exp(-x/180) + 21.5", 0, 600, 61, noise);
    const Front front = Finisher(samples, {}, {}, {}).finish({&guess, 1});
    EXPECT_THAT(front.rows[front.best].text, HasSubstr("exp(-")) << noise;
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
  EXPECT_EQ(parse(pick(samples, candidates), kSymbols).with_digits(2), parse("1.7*exp(-0.4*x)*cos(4*x)", kSymbols));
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
  Config config = plain_config();
  config.limits = {.size = 7, .depth = 4};
  const Front front = finished(samples_of("0", 1, 5, 200, 1), candidates, config);
  EXPECT_GT(front.rows.size(), 1);
  EXPECT_EQ(front.best, 0);
  EXPECT_EQ(front.rows[0].r2, 0);
}

TEST(Finish, GivesAConstantForAConstantTarget) {
  for (const char* value : {"0", "0.1", "-7e+20"}) {
    for (const int rows : {1, 2, 6}) {
      const Front front = finished(samples_of(value, 1, 5, rows), {candidate("x")});
      ASSERT_EQ(front.rows.size(), 1);
      EXPECT_EQ(front.rows[0].text, value);
      EXPECT_FALSE(front.rows[0].r2);
    }
  }
}

TEST(Finish, NeedsNoCandidateAndNoTime) {
  const Samples samples = samples_of("2*x", 1, 5, 3000, 0.1);
  EXPECT_EQ(finished(samples, {}).rows.size(), 1);
  const Front late = finished(samples, {candidate("x", 2.01)}, plain_config(), std::chrono::steady_clock::time_point());
  EXPECT_THAT(late.rows[late.best].text, testing::MatchesRegex(R"((2\.0|1\.99)[0-9]*\*x)"));
}

TEST(Finish, WeighsARowAsSoManyCopies) {
  Samples weighted = samples_at("x**2", {1, 2, 3, 4, 5, 6});
  weighted.weights = {2, 1, 1, 1, 1, 1};
  const FrontRow a = finished(weighted, {candidate("x", 2, 1)}).rows.back();
  const FrontRow b = finished(samples_at("x**2", {1, 1, 2, 3, 4, 5, 6}), {candidate("x", 2, 1)}).rows.back();
  EXPECT_EQ(a.model.expression.with_digits(5), b.model.expression.with_digits(5));
  EXPECT_NEAR(a.mse, b.mse, 1e-9);
}

TEST(Finish, MeasuresLargeDataOnEveryRow) {
  const Samples samples = samples_of("2.5*sin(1.3*x) + z", 0, 5, 50000, 0.1);
  Config config = plain_config();
  config.experimental.shapes = true;
  EXPECT_THAT(pick(samples, {candidate("z", 1, 1), candidate("2.4*sin(1.31*x) + z + 0.01*x", 1.01, 0.01)}, config),
              testing::MatchesRegex(R"(z \+ 2\.(499|500)[0-9]*\*sin\(1\.3\*x\))"));
}

TEST(Finish, LeavesConstantsAloneWithoutPolish) {
  Config config = plain_config();
  config.experimental.polish = false;
  config.linear_scaling = false;
  EXPECT_EQ(pick(samples_of("2*x", 1, 5), {candidate("x*1.75"), candidate("x*1.9999 + 0.0001*z*1")}, config),
            "1.9999*x + 0.0001*z");
}

TEST(Finish, AddsNoScaleUnlessAllowed) {
  Config config = plain_config();
  config.linear_scaling = false;
  const Front front = finished(samples_of("1.1*x*z + 0.1", 1, 5), {candidate("x*z")}, config);
  EXPECT_EQ(front.rows.back().text, "x*z");
}

TEST(Finish, MinimizesTheRelativeLoss) {
  Samples samples = samples_of("2*exp(3*x)", 0, 5);
  for (std::size_t row = 0; row < samples.rows(); ++row) samples.target[row] *= row % 2 == 0 ? 1.01 : 0.99;
  Config config = plain_config();
  config.loss = LossKind::kRelative;
  const double unit = choose_scaling(samples).target_factor;
  const Front front = finished(samples, {candidate("x*x", unit), candidate("exp(2.9*x)", 2.5 * unit, unit)}, config);
  EXPECT_EQ(front.rows[front.best].text, "2*exp(3*x)");
  EXPECT_NEAR(front.rows[front.best].loss, 1e-4, 1e-6);
}

TEST(Finish, SeesPastOutliersWithHubersLoss) {
  for (const int rows : {200, 40000}) {
    Samples samples = samples_of("3*x + 0.2*sin(4*x)", 0, 5, rows, 0.01);
    for (int row = 3; row < rows; row += 11) samples.target[row] += row % 2 == 0 ? 300 : -200;
    Config config = plain_config();
    config.loss = LossKind::kHuber;
    config.loss_threshold = 0.03;
    const std::vector candidates{candidate("x", 3.1, 0.1), candidate("x + 0.06*sin(4.01*x) + 0.001*z", 3.01, 0.01)};
    const Front front = finished(samples, candidates, config);
    EXPECT_EQ(front.rows[front.best].model.expression.with_digits(2),
              front.rows[front.best].model.expression.with_constants(std::vector{3.0, 0.2, 4.0}));
    EXPECT_THAT(front.rows[front.best].text, testing::MatchesRegex(R"([0-9.]+\*x \+ [0-9.]+\*sin\([0-9.]+\*x\))"));
    EXPECT_NEAR(std::stod(front.rows[0].text), 7.5, 0.2);
  }
}

TEST(Finish, CountsTheCostOfEachFunction) {
  const Samples samples = samples_of("2*sin(x)", 1, 5);
  Config config = plain_config();
  config.limits.extra_cost[static_cast<int>(Op::kSin)] = 4;
  EXPECT_EQ(finished(samples, {candidate("sin(x)", 2.1)}, config).rows.back().complexity, 8);
  config.limits.size = 7;
  EXPECT_EQ(pick(samples, {candidate("sin(x)", 2.1)}, config), "sin(x)");
}

TEST(Finish, DoesNotSimplifyIntoAForbiddenNesting) {
  const Samples samples = samples_of("2*sin(x**2)", 0, 2);
  Config config = plain_config();
  EXPECT_EQ(pick(samples, {candidate("sin(x*x)", 2.1)}, config), "2*sin(x**2)");
  config.limits.forbidden_inside[static_cast<int>(Op::kSin)].add(Op::kSquare);
  EXPECT_EQ(pick(samples, {candidate("sin(x*x)", 2.1)}, config), "2*sin(x*x)");
}

TEST(Finish, SaysWhichNumbersOfThePickAreFreeRoundedOrFixed) {
  using enum Parameter::Kind;
  const auto kinds = [](const Samples& samples, const std::vector<Candidate>& candidates) {
    const Front front = finished(samples, candidates);
    std::vector<Parameter::Kind> found;
    for (const Parameter& parameter : front.rows[front.best].model.parameters) found.push_back(parameter.kind);
    return found;
  };
  const std::vector candidates{candidate("exp(-0.51*x)/(1 + z)", 1.2),
                               candidate("exp(-0.51*x)/(1 + z) + 0.001*sin(9*x)", 1.2)};
  EXPECT_THAT(kinds(samples_of("1.23456789012*exp(-0.5*x)/(1 + z)", 0, 4), candidates),
              ElementsAre(kFree, kRounded, kFixed));
  // With noise, a number that has no meaning of its own is not rounded.
  EXPECT_THAT(kinds(samples_of("1.23456789012*exp(-0.5*x)/(1 + z)", 0, 4, 200, 1e-3), candidates),
              ElementsAre(kFree, kRounded, kFixed));
  EXPECT_THAT(kinds(samples_of("3", 0, 4, 200, 1), {}), ElementsAre(kFree));
}

/// With a c for each number.
std::string shape_of(const std::string& formula) {
  return std::regex_replace(formula, std::regex(R"(-?[\d.]+(e[+-]\d+)?)"), "c");
}

TEST(Pick, SpendsNoTermOnAnOutlierUnderARobustLoss) {
  Config config = plain_config();
  config.loss = LossKind::kHuber;
  config.loss_threshold = 0.3;
  for (const double noise : {0.2, 0.0}) {
    Samples samples = samples_of("2.5*x + 1", 0, 39, 40, noise);
    samples.target[5] += 100;
    const std::vector candidates{candidate("x", 2.4, 2), candidate("x + 0.004/(x - 4.9999)", 2.5, 1)};
    const Front front = finished(samples, candidates, config);
    EXPECT_THAT(front.rows.back().text, HasSubstr("/(x")) << noise;
    EXPECT_EQ(shape_of(front.rows[front.best].text), "c*x + c") << noise;
  }
}

TEST(Pick, HasNoMoreDigitsThanItsLossTellsApart) {
  Samples samples = samples_at("x", {1, 2, 3, 4});
  samples.target = {5.1, 6.9, 9.2, 10.9};
  EXPECT_EQ(pick(samples, {candidate("x", 2, 3)}), "1.97*x + 3.1");
}

TEST(Pick, IsRoundedOnlyWhereThatMeansSomething) {
  const auto picked = [](const std::string& law, double noise) {
    return pick(samples_of(law, 0.5, 6, 100, noise), {candidate(law)});
  };
  EXPECT_THAT(picked("100.2*exp(-0.37*x)", 0.5), testing::MatchesRegex(R"((99|100)\.[0-9]+\*exp.*)"));
  EXPECT_THAT(picked("3.7*x**1.5003", 0.05), testing::EndsWith("*x**1.5"));
  EXPECT_THAT(picked("3.7*sin(6.2832*x)", 0.05), testing::EndsWith("*sin(2*pi*x)"));
  EXPECT_EQ(picked("6.283185307179586*sqrt(x)", 0), "2*pi*sqrt(x)");
  EXPECT_EQ(picked("0.07957747154594767*z/x**2", 0), "1/(4*pi)*z/x**2");
}

TEST(Pick, OfTwoFormsOfOneLengthIsTheOneWithFewerNumbers) {
  const Samples samples = samples_of("12.3*x/(1.7 + x)", 0.1, 20, 24, 0.1);
  const Candidate three_numbers = candidate("1/(x + 1.7)", -21, 12);
  const Candidate longer = candidate("x/(x + 1.7) + 0.01*sin(5*z)", 12, 0.1);
  EXPECT_EQ(shape_of(pick(samples, {three_numbers, candidate("x/(x + 1.7)", 12), longer})), "c*x/(x + c)");
}

TEST(Pick, WritesAPowerOfANegativeNumberOnEvenTimesAsADecay) {
  const Samples samples = samples_of("21.5 + 68*exp(-x/180)", 0, 600, 61, 0.1);
  EXPECT_EQ(shape_of(pick(samples, {candidate("(-0.9945)**x", 68, 21.5)})), "c*exp(c*x) + c");
}

TEST(Exact, WavesThatCouldPassThroughAnyTableOfTheirPeriodAreNot) {
  const std::string harmonics = "0.3*sin(2*pi/5*x + 1) + 0.7*sin(4*pi/5*x + 2) + 0.2*x";
  EXPECT_EQ(confirmed(samples_of(harmonics, 1, 100, 100), candidate(harmonics)), "not exact");
  EXPECT_NE(confirmed(samples_of(harmonics, 1, 9.7, 100), candidate(harmonics)), "not exact");
  // The inner wave has 14 phases, and the cosine leaves 7 values of them.
  const std::string nested = "x/7 + 0.7*sin(14*sin(13*cos(17*sin(pi/7*x - 0.9))))";
  EXPECT_FALSE(has_spare_phases(parse(nested, kSymbols), samples_of(nested, 1, 100, 100)));
}

TEST(Exact, ALawWithWavesOnAGridIs) {
  for (const char* law : {"3*sin(0.5235987755982988*x + 0.4) + 0.5*sin(1.0471975511965976*x + 1) + 0.1*x",
                          "2*sin(0.8975979010256552*x + 1) + 0.3*x + 10", "3*sin(1.5707963267948966*x + 0.4) + 5",
                          "2*exp(-0.1*x)*cos(1.5707963267948966*x)", "z*cos(pi*x)"}) {
    EXPECT_TRUE(has_spare_phases(parse(law, kSymbols), samples_of(law, 1, 100, 100))) << law;
  }
}

TEST(Exact, ATanhWhoseOffsetIsUndoneBecomesAnExponential) {
  EXPECT_EQ(confirmed(samples_of("3/(exp(0.7*x) - 1)", 1, 5), candidate("1/tanh(0.35*x)", 1.5, -1.5)),
            "3/(exp(0.7*x) - 1)");
  EXPECT_EQ(confirmed(samples_of("3/(exp(0.7*x) + 1)", 1, 5), candidate("tanh(0.35*x)", -1.5, 1.5)),
            "3/(exp(0.7*x) + 1)");
  EXPECT_EQ(confirmed(samples_of("3*tanh(0.7*x)", 1, 5), candidate("tanh(0.7*x)", 3)), "3*tanh(0.7*x)");
}

TEST(Exact, AFloorOfWholeNumbersLosesItsAlias) {
  EXPECT_EQ(confirmed(samples_of("floor((x + 1)/5)", 1, 100, 100), candidate("floor(1.2*x + 0.3) - x")),
            "floor((x + 1)/5)");
}

TEST(Exact, AStaircaseIsAlthoughItHasAsManyConstantsAsLevels) {
  const Samples samples = samples_of("step(x - 2.5) + 2*step(x - 4.5) - 7*step(x - 7.5) + 3", 0, 9, 190);
  EXPECT_EQ(confirmed(samples, candidate("step(x - 2) + 2*step(x - 5) - 7*step(x - 8) + 3")),
            "Heaviside(x - 2.5) - 7*Heaviside(x - 7.5) + 2*Heaviside(x - 4.5) + 3");
}

TEST(DeadTerms, GoWhereverTheyAreLostInRounding) {
  const Samples rows = samples_of("x", 1, 5);
  const auto lean = [&](const std::string& text) {
    return print(without_dead_terms(parse(text, kSymbols), rows, {}, 1e-12), kSymbols);
  };
  EXPECT_EQ(lean("x/(z + 2) - 4e-17"), "x/(z + 2)");
  EXPECT_EQ(lean("cos(z*exp(1e-16/z - x + 3e-20*x*z))"), "cos(z/exp(x))");
  EXPECT_EQ(lean("1e-20*x + 3e-21"), "1e-20*x + 3e-21");
}

TEST(MisledPicks, GiveWayOnlyToAFarBetterRowThatIsNoLonger) {
  const Front front{{{.complexity = 1, .loss = 10}, {.complexity = 8, .loss = 1}, {.complexity = 20, .loss = 0.1}}};
  const auto after = [&](int complexity, double loss) {
    std::vector<FrontRow> likeliest{{.complexity = complexity, .loss = loss}};
    replace_misled_pick(likeliest, front);
    return likeliest.front().complexity;
  };
  EXPECT_EQ(after(17, 9), 8);
  EXPECT_EQ(after(17, 2), 17);
  EXPECT_EQ(after(5, 9), 5);
}

}  // namespace
}  // namespace gpsr
