#include "engine/results/constant_units.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/data/units/parse.hpp"
#include "engine/formula/parse.hpp"

namespace gpsr {
namespace {

using testing::Each;
using testing::ElementsAre;

/// The inputs are x, t and z, as far as they have units. The last unit is the target's.
Samples samples_in(const std::vector<std::string>& units) {
  std::vector<std::string> names{"x", "t", "z"};
  names.resize(units.size() - 1);
  Samples samples{.variables = name_variables(names)};
  for (const std::string& unit : units) samples.units.push_back(parse_unit(unit));
  return samples;
}

/// Every constant has the value 1.5.
Model model_in(std::string_view text, const Samples& samples) {
  const ParametricFormula formula = parse_with_parameters(text, samples.variables);
  return named_model(formula.expression.with_constants(std::vector(formula.parameters.size(), 1.5)),
                     formula.parameters);
}

/// In the order of their first appearance.
std::vector<std::string> units_of(std::string_view text, const std::vector<std::string>& columns) {
  const Samples samples = samples_in(columns);
  Model model = model_in(text, samples);
  assign_constant_units(model, samples);
  std::vector<std::string> units;
  for (const Parameter& constant : model.constants()) units.push_back(constant.unit);
  return units;
}

TEST(ConstantUnits, MakeTheFormulaConsistent) {
  EXPECT_THAT(units_of("c*x/t**2", {"kg", "m", "m/s^2"}), ElementsAre("m^3 kg^-1 s^-2"));
  EXPECT_THAT(units_of("a*exp(-k*t)*sin(w*t + p) + b", {"m", "s", "V"}), ElementsAre("V", "s^-1", "s^-1", "1", "V"));
  EXPECT_THAT(units_of("v*x/(k + x)", {"mM", "µmol/min"}), ElementsAre("µmol/min", "mM"));
  EXPECT_THAT(units_of("a*sqrt(x) + b*step(t - c) + max(d*t, f)", {"m", "s", "kg"}),
              ElementsAre("kg m^-0.5", "kg", "s", "kg s^-1", "kg"));
}

TEST(ConstantUnits, AreWrittenInTheColumnsWords) {
  EXPECT_THAT(units_of("c*x**2", {"km/h", "m"}), ElementsAre("h^2 m km^-2"));
  EXPECT_THAT(units_of("c*x", {"km", "m"}), ElementsAre("m km^-1"));
  EXPECT_THAT(units_of("c*x", {"kg", "m/s²", "N"}), ElementsAre("m/s²"));
  EXPECT_THAT(units_of("c*x*t", {"kg", "m/s", "N"}), ElementsAre("s^-1"));
  EXPECT_THAT(units_of("sin(c*x)", {"deg", "1"}), ElementsAre("deg^-1"));
  EXPECT_THAT(units_of("a*(x - b) + c", {"°C", "K"}), ElementsAre("1", "°C", "K"));
}

TEST(ConstantUnits, ReadBack) {
  EXPECT_DOUBLE_EQ(parse_unit(units_of("c*x", {"ms", "m"}).at(0)).scale, 1e3);
  EXPECT_DOUBLE_EQ(parse_unit(units_of("c*x", {"s", "L/100 km"}).at(0)).scale, 1e-8);
}

TEST(ConstantUnits, ArePureWhereTheFormulaIsConsistentWithoutThem) {
  for (const char* text : {"a*x*z/t**2", "a*z*x/(b*t + c*t)**2*exp(d)", "a*z*x/t**2*(b*x)**n/x**n"})
    EXPECT_THAT(units_of(text, {"m", "s", "kg", "N"}), Each("1")) << text;
}

TEST(ConstantUnits, ArePureInsideWhereThereIsAChoice) {
  EXPECT_THAT(units_of("a*sqrt(b*x)", {"m^2", "s"}), ElementsAre("s m^-1", "1"));
  EXPECT_THAT(units_of("a/(1 + b*x)", {"m", "s"}), ElementsAre("s", "m^-1"));
}

TEST(ConstantUnits, FollowExponents) {
  EXPECT_THAT(units_of("a*x**n", {"m", "s"}), ElementsAre("s m^-1.5", "1"));
  EXPECT_THAT(units_of("a*x**(1/3)", {"m^3", "s"}), ElementsAre("s m^-1"));
  EXPECT_THAT(units_of("a*(x/b)**n", {"m", "s"}), ElementsAre("s", "m", "1"));
  EXPECT_THAT(units_of("a*x**n/(k**n + x**n)", {"mM", "s"}), ElementsAre("s", "1", "mM"));
  EXPECT_THAT(units_of("a*b**(c*t)", {"m", "s", "kg"}), ElementsAre("kg", "1", "s^-1"));
}

TEST(ConstantUnits, AllowForAHiddenOne) {
  EXPECT_THAT(units_of("a*log(x + b) + c", {"m", "s"}), ElementsAre("s", "m", "s"));
  EXPECT_THAT(units_of("a*t + sin(x)", {"m", "s", "kg"}), ElementsAre("kg s^-1"));
  EXPECT_THAT(units_of("a*exp(k*(t - 2008))", {"m", "yr", "kg"}), ElementsAre("kg", "yr^-1"));
}

TEST(ConstantUnits, StayEmptyWhereTheyAreInDoubt) {
  EXPECT_THAT(units_of("a*(x + t + b) + c", {"m", "s", "kg"}), ElementsAre("", "", "kg"));
  EXPECT_THAT(units_of("a*exp(k*x)*sin(k*t)", {"m", "s", "kg"}), ElementsAre("kg", ""));
  EXPECT_THAT(units_of("k*x + k*t", {"m", "s", "kg"}), ElementsAre(""));
}

TEST(ConstantUnits, FollowEachGroupsOwnExponent) {
  const Samples samples = samples_in({"m", "s"});
  Model model = model_in("a*x**n", samples);
  model.parameters[1].is_per_group = true;
  model.groups = {model};
  assign_constant_units(model, samples);
  EXPECT_EQ(model.parameters[0].unit, "");
  EXPECT_EQ(model.groups[0].parameters[0].unit, "s m^-1.5");
}

}  // namespace
}  // namespace gpsr
