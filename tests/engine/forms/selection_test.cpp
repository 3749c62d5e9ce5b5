#include "engine/forms/selection.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "engine/forms/behaviour.hpp"
#include "engine/forms/form.hpp"
#include "engine/forms/outliers.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/formula/parse.hpp"
#include "engine/formula/print/text.hpp"

namespace gpsr::forms {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::vector<std::string> kSymbols{"x", "z"};

struct Lab {
  std::string law;
  Interval range;
  int rows;
  double noise;  ///< A deviation, or a share of the value.
  bool is_proportional = false;

  [[nodiscard]] Samples measure(unsigned seed) const {
    std::mt19937 random(seed);
    const Expression expression = parse(law, kSymbols);
    Samples samples{.inputs = {{}}};
    if (expression.reads(1)) samples.inputs.emplace_back();
    for (int row = 0; row < rows; ++row) {
      samples.inputs[0].push_back(std::lerp(range.low, range.high, row / (rows - 1.0)));
      if (expression.reads(1)) samples.inputs[1].push_back(std::uniform_real_distribution(0.5, 4.0)(random));
    }
    samples.target = evaluate(expression, samples.inputs, rows);
    for (double& value : samples.target)
      value += (is_proportional ? value : 1) * std::normal_distribution(0.0, noise)(random);
    return samples;
  }
};

Selection select(const Samples& samples, const std::vector<std::string>& found = {}, const Config& config = {}) {
  std::vector<Expression> formulas;
  formulas.reserve(found.size());
  for (const std::string& text : found)
    formulas.push_back(parse(text, kSymbols).with_literals([](int) { return false; }));
  return select_forms(samples, samples.weights, formulas, {}, selection_options(config, {}, {}));
}

std::string key_of_formula(const Expression& formula) {
  Sum form = form_of(formula.with_literals([](int) { return false; }));
  normalize(form, std::vector<InputAxis>(2, {{1, 2}}));
  return key_of(form);
}

std::string leader_of(const Selection& selection) { return key_of_formula(selection.contenders.at(0).expression); }

const Lab kLabs[] = {{"3.3*x**1.61", {0.5, 40}, 20, 0.03, true},
                     {"7.7 + 31*exp(-0.19*x)", {0, 25}, 25, 0.2},
                     {"41*x/(x + 3.7)", {0.4, 30}, 20, 0.3},
                     {"17/(1 + 29*exp(-0.83*x))", {0, 9}, 20, 0.15},
                     {"0.7 + 5.2*exp(-0.9*(x - 4.4)**2)", {0, 10}, 50, 0.08},
                     {"3.6 + 1.7*sin(4.1*x + 0.9)", {0, 12}, 70, 0.2},
                     {"0.37*x**1.31*z**0.58", {1, 30}, 30, 0.03, true}};

TEST(Selection, FindsEachGeneralShapeWithNoHelpFromASearch) {
  for (const Lab& lab : kLabs) {
    const Selection selection = select(lab.measure(1));
    EXPECT_EQ(leader_of(selection), key_of_formula(parse(lab.law, kSymbols))) << lab.law;
    EXPECT_EQ(selection.noise.size.has_value(), lab.is_proportional) << lab.law;
    EXPECT_THAT(selection.noise.outliers, IsEmpty()) << lab.law;
    EXPECT_EQ(selection.noise.serial.share, 0) << lab.law;
  }
}

// With ten times the noise the forms are close rivals, so that any dependence on units would show.
TEST(Selection, GivesTheSameFormsAtTheSameOddsInAnyUnits) {
  std::mt19937 random(5);
  for (Lab lab : kLabs) {
    lab.noise *= lab.is_proportional ? 4 : 10;
    const Samples samples = lab.measure(2);
    const Selection usual = select(samples);
    for (int draw = 0; draw < 3; ++draw) {
      Samples other = samples;
      const auto rescale = [&](std::vector<double>& column) {
        const double factor = std::pow(10, std::uniform_real_distribution(-9.0, 9.0)(random));
        for (double& value : column) value *= factor;
      };
      std::ranges::for_each(other.inputs, rescale);
      rescale(other.target);
      const Selection changed = select(other);
      EXPECT_EQ(leader_of(changed), leader_of(usual)) << lab.law;
      EXPECT_NEAR(changed.contenders.at(1).cost, usual.contenders.at(1).cost, 0.05) << lab.law;
    }
  }
}

TEST(Selection, PrefersTheLawToAnImitationThatFitsBetter) {
  const Samples samples = Lab{"60*x + 62", {0.1, 2}, 30, 12}.measure(3);
  const Selection selection = select(samples, {"80*tanh(x - cos(x**6)) + 120", "60*x + 9*sin(31*x) + 62", "60*x + 62"});
  EXPECT_EQ(leader_of(selection), key_of_formula(parse("2*x + 3", kSymbols)));
  EXPECT_GT(selection.contenders.size(), 5);
  EXPECT_TRUE(std::ranges::is_sorted(selection.contenders, {}, &Contender::cost));
}

TEST(Selection, HoldsConstantsAtOneOnlyWhereTheDataPinsThemDown) {
  const auto constants = [](int rows, double noise) {
    return select(Lab{"x/(x + z)", {0.5, 5}, rows, noise}.measure(1), {"x/(x + z)"})
        .contenders[0]
        .expression.constants()
        .size();
  };
  EXPECT_EQ(constants(200, 0.002), 0);
  EXPECT_GT(constants(15, 0.06), 0);
}

TEST(Selection, UsesOnlyTheFunctionsAndTheSizeThatTheConfigAllows) {
  Config config;
  config.functions = {};
  for (const Op op : {Op::kAdd, Op::kMul}) config.functions[static_cast<int>(op)] = 1;
  config.limits.size = 9;
  for (const Contender& contender : select(kLabs[3].measure(1), {}, config).contenders) {
    const std::string text = print(contender.expression, kSymbols);
    EXPECT_THAT(text, testing::Not(testing::ContainsRegex("[a-df-w/]|\\*\\*[0-9]*\\.")));
    EXPECT_LE(contender.expression.complexity(), 9) << text;
  }
}

TEST(Noise, BadReadingsAreFoundWhateverTheirSizeAndTheTablesLength) {
  for (const int rows : {25, 300, 20000}) {
    for (const double bad : {-999.0, 9.9e37, 1e300, 45.0}) {
      Samples samples = Lab{"7.7 + 31*exp(-0.19*x)", {0, 25}, rows, 0.2}.measure(1);
      samples.target[9] = samples.target[rows - 1] = bad;
      const Selection selection = select(samples);
      EXPECT_THAT(selection.noise.outliers, ElementsAre(9, rows - 1)) << rows << " " << bad;
      EXPECT_EQ(leader_of(selection), key_of_formula(parse("1 + exp(x)", kSymbols))) << rows << " " << bad;
    }
  }
}

TEST(Noise, ASpikeOnABadReadingGivesWayToNamingIt) {
  Samples samples = Lab{"3.1*x/(z + 0.9)", {1, 9}, 41, 0.02}.measure(1);
  samples.target[20] += 8;
  const Selection selection =
      select(samples, {"3.1*x/(z + 0.9) + 8*exp(-900*(x - 5)**2)"}, {.experimental = {.shapes = false}});
  EXPECT_THAT(selection.noise.outliers, ElementsAre(20));
  EXPECT_EQ(leader_of(selection), key_of_formula(parse("x/(z + 1)", kSymbols)));
}

TEST(Noise, OrdinaryReadingsAreSeldomCalledBad) {
  int alarms = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    alarms += static_cast<int>(!select(kLabs[seed % 4].measure(seed)).noise.outliers.empty());
  }
  EXPECT_LE(alarms, 2);
}

TEST(Noise, ANarrowPeakIsNoRunOfBadReadings) {
  const Selection selection = select(Lab{"1 + 9*exp(-8*(x - 3.1)**2)", {0, 20}, 200, 0.05}.measure(1));
  EXPECT_THAT(selection.noise.outliers, IsEmpty());
}

TEST(Noise, HasAFloorWhereItIsInProportionToATargetThatCrossesZero) {
  const Noise noise = select(Lab{"x**3", {-3, 5}, 60, 0.05, true}.measure(1)).noise;
  EXPECT_TRUE(noise.size);
  EXPECT_GT(noise.floor, 0);
}

TEST(Noise, ADriftEarnsNoTerms) {
  int lines = 0;
  for (unsigned seed = 0; seed < 5; ++seed) {
    Samples samples = Lab{"2.3*x + 40", {0, 100}, 200, 0.3}.measure(seed);
    std::mt19937 random(seed + 100);
    double drift = 0;
    for (double& value : samples.target) value += drift = 0.85 * drift + std::normal_distribution(0.0, 1.0)(random);
    const Selection selection = select(samples);
    EXPECT_NEAR(selection.noise.serial.correlation(), 0.8, 0.15);
    lines += static_cast<int>(leader_of(selection) == key_of_formula(parse("x + 1", kSymbols)));
  }
  EXPECT_GE(lines, 4);
}

TEST(Noise, IsWhatTheLossSaysIfOneIsSet) {
  Samples samples = kLabs[0].measure(1);
  samples.target[4] = -999;
  EXPECT_TRUE(select(samples, {}, {.loss = LossKind::kSquared}).noise.weighs_evenly());
}

TEST(Noise, ZerosThatAnInputDrivesTheTargetToAreNoSentinel) {
  Samples rows = Lab{"80 + x + z", {1, 5}, 400, 0.5}.measure(1);
  std::vector<double> deviations(rows.rows(), 0.5);
  const auto bad_with = [&](double value, int input, double below) {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const bool is_hit = rows.inputs[input][row] < below;
      rows.target[row] = is_hit ? value : 83 + static_cast<double>(row % 7);
      deviations[row] = is_hit ? value - 85 : 0.5;
    }
    return bad_readings(deviations, 3, rows);
  };
  EXPECT_THAT(bad_with(0, 1, 0.65), IsEmpty());
  EXPECT_THAT(bad_with(-999, 1, 0.65), testing::Not(IsEmpty()));
  // The rows are in the order of x, so this is an outage.
  EXPECT_THAT(bad_with(0, 0, 1.15), testing::Not(IsEmpty()));
}

TEST(Noise, IsNeverInProportionToAFormulaThatItDrowns) {
  // Mostly zeros and small counts, under a peak of thousands.
  Samples rows = Lab{"4000*exp(-400*(x - 3)**2) + 0*z", {1, 5}, 400, 0}.measure(1);
  std::mt19937 random(1);
  for (double& value : rows.target) {
    value = std::rint(value * std::lognormal_distribution(0.0, 0.3)(random));
    if (random() % 2 == 0) value += std::rint(std::lognormal_distribution(2.0, 1.6)(random));
  }
  const Selection selection = select(rows, {"4000*exp(-400*(x - 3)**2)"});
  EXPECT_GT(evaluate(selection.contenders.at(0).expression, std::vector<std::vector<double>>{{3}, {1}}, 1)[0], 2000);
}

TEST(Forms, AWaveThatTheRowsHardlyCoverCostsMore) {
  const Samples rows = Lab{"cos(0.2*x)", {1, 3}, 50, 0.01}.measure(1);
  const Samples twice{.inputs = {rows.inputs[0], rows.inputs[0]}, .target = rows.target};
  const Behaviour behaviour(twice, std::vector{1.0});
  EXPECT_GT(behaviour.cost(Expression::call(Op::kCos, Expression::constant(0.2) * Expression::variable(0)), 1e-4), 0);
  EXPECT_EQ(behaviour.cost(parse("1 - 0.02*x**2", kSymbols), 1e-4), 0);
}

}  // namespace
}  // namespace gpsr::forms
