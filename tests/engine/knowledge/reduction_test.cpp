// Dimensionless groups.
#include "engine/knowledge/reduction.hpp"

#include <gmock/gmock.h>

#include "engine/data/units/parse.hpp"
#include "engine/formula/parse.hpp"
#include "kernels/error.hpp"
#include "tests/helpers/laws.hpp"

namespace gpsr::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

/// The last unit is the target's.
Samples with_units(const std::string& law, std::initializer_list<const char*> units) {
  Samples samples = samples_of(law, static_cast<int>(units.size()) - 1, 30);
  for (const char* unit : units) samples.units.push_back(parse_unit(unit));
  return samples;
}

Samples drag() { return with_units("x0*x1**2*x2**2*(1 + x3/(x0*x1*x2))", {"kg/m^3", "m/s", "m", "Pa s", "mm", "N"}); }

std::vector<double> values_of_restored(const Reduction& reduction, const Expression& formula, const Samples& samples) {
  return evaluate(reduction.restore(formula), samples.inputs, samples.rows());
}

const Expression kOfTwoGroups = parse("1.5 + sin(1/(1 + p))*sqrt(q) + p/q", std::vector<std::string>{"p", "q"});

TEST(Reduction, LeavesAGroupForEachInputPastTheRankOfTheDimensions) {
  EXPECT_EQ(Reduction(drag()).groups(), 2);
  EXPECT_EQ(Reduction(with_units("x0", {"m", "m", "m", "1", "m"})).groups(), 3);
}

TEST(Reduction, ARestoredFormulaIsTheMonomialTimesTheFormulaOfTheGroups) {
  const Samples samples = drag();
  const Reduction reduction(samples);
  const std::vector<std::vector<double>> columns = reduction.columns(samples.inputs, samples.rows());
  std::vector<double> expected = evaluate(kOfTwoGroups, columns, samples.rows());
  const std::vector<double> found = values_of_restored(reduction, kOfTwoGroups, samples);
  for (std::size_t row = 0; row < samples.rows(); ++row)
    EXPECT_NEAR(found[row] / (expected[row] * columns.back()[row]), 1, 1e-12);
}

TEST(Reduction, EveryChoiceOfGroupsSurvivesAChangeOfUnitsAndTranslatesBack) {
  const Samples samples = drag();
  // With the kilogram counted as 2, the metre as 3 and the second as 5.
  const double factors[] = {2.0 / 27, 3.0 / 5, 3, 2.0 / 15, 3};
  Samples changed = samples;
  for (std::size_t i = 0; i < changed.inputs.size(); ++i) {
    for (double& value : changed.inputs[i]) value *= factors[i];
  }
  const Reduction first(samples);
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Reduction other = first;
    other.choose_anew(seed);
    const std::vector<double> values = values_of_restored(other, kOfTwoGroups, samples);
    const std::vector<double> in_other_units = values_of_restored(other, kOfTwoGroups, changed);
    const std::vector<double> translated = values_of_restored(first, first.translated(kOfTwoGroups, other), samples);
    for (std::size_t row = 0; row < samples.rows(); ++row) {
      ASSERT_NEAR(in_other_units[row] / values[row], 6.0 / 25, 1e-12) << seed;
      ASSERT_NEAR(translated[row] / values[row], 1, 1e-10) << seed;
    }
  }
}

TEST(Reduction, CountsATemperatureFromAbsoluteZero) {
  const Samples samples = with_units("x0 + 273.15", {"degC", "K"});
  EXPECT_THAT(values_of_restored(Reduction(samples), Expression::constant(1), samples),
              Pointwise(DoubleNear(1e-10), samples.target));
}

TEST(Reduction, NamesTheDimensionThatTheInputsLack) {
  EXPECT_THAT([] { Reduction(with_units("x0", {"m", "s", "N"})); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("they lack kg.")));
}

}  // namespace
}  // namespace gpsr::test
