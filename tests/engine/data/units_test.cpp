#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numbers>
#include <thread>

#include "engine/data/load.hpp"
#include "engine/data/units/parse.hpp"
#include "tests/helpers/scratch.hpp"

namespace gpsr {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Units, AreReadAsPeopleTypeThem) {
  constexpr double kDegree = std::numbers::pi / 180;
  const std::tuple<const char*, const char*, double> cases[] = {
      {"m s^-2 kg", "kg m s^-2", 1},
      {"m^3 s^-2 kg^-1", "kg^-1 m^3 s^-2", 1},
      {"m^2 s^-2 kg V^-1", "s A", 1},
      {"km/h", "m s^-1", 1 / 3.6},
      {"km per hour", "m s^-1", 1 / 3.6},
      {"mph", "m s^-1", 0.44704},
      {"m/s²", "m s^-2", 1},
      {"m/s/s", "m s^-2", 1},
      {"m·s⁻¹", "m s^-1", 1},
      {"m2.s-1", "m^2 s^-1", 1},
      {"m**2", "m^2", 1},
      {"cm^0.5", "m^0.5", 0.1},
      {"V Hz^(-1/2)", "kg m^2 s^-2.5 A^-1", 1},
      {"cm^{-1}", "m^-1", 100},
      {"J/(mol K)", "kg m^2 s^-2 K^-1 mol^-1", 1},
      {"N-m", "kg m^2 s^-2", 1},
      {"kWh", "kg m^2 s^-2", 3.6e6},
      {"µg/mL", "kg m^-3", 1e-3},
      {"μM", "m^-3 mol", 1e-3},
      {"mM", "m^-3 mol", 1},
      {"Ohm", "kg m^2 s^-3 A^-2", 1},
      {"kΩ", "kg m^2 s^-3 A^-2", 1e3},
      {"Kilometers", "m", 1e3},
      {"Å", "m", 1e-10},
      {"L/100 km", "m^2", 1e-8},
      {"10^3 kg", "kg", 1e3},
      {"1/ms", "s^-1", 1e3},
      {"/min", "s^-1", 1.0 / 60},
      {"[mm]", "m", 1e-3},
      {"cmH2O", "kg m^-1 s^-2", 98.0665},
      {"deg", "1", kDegree},
      {"deg N", "1", kDegree},
      {"°/s", "s^-1", kDegree},
      {"%", "1", 0.01},
      {"mol %", "1", 0.01},
      {"‰", "1", 1e-3},
  };
  for (const auto& [text, dimension, scale] : cases) {
    const Unit unit = parse_unit(text);
    EXPECT_EQ(dimension_text(unit.dimension), dimension) << text;
    EXPECT_NEAR(unit.scale / scale, 1, 1e-9) << text;
    EXPECT_EQ(unit.offset, 0) << text;
    EXPECT_EQ(unit.text, text);
  }
}

TEST(Units, OfLevelsAndCountsArePureNumbers) {
  for (const char* text : {"1", "-", "[-]", "dB", "dB(A)", "a.u.", "arb. units", "units", "pH", "rad", "counts"}) {
    EXPECT_EQ(parse_unit(text).dimension, Dimension{}) << text;
    EXPECT_EQ(parse_unit(text).scale, 1) << text;
  }
}

TEST(Units, HaveAnOffsetOnlyAsATemperatureThatStandsAlone) {
  for (const char* text : {"°C", "degC", "deg C", "degrees Celsius", "℃", "(°C)"}) {
    EXPECT_EQ(dimension_text(parse_unit(text).dimension), "K") << text;
    EXPECT_DOUBLE_EQ(parse_unit(text).offset, 273.15) << text;
  }
  EXPECT_NEAR(parse_unit("°F").scale * 32 + parse_unit("°F").offset, 273.15, 1e-9);
  EXPECT_EQ(parse_unit("°C/min").offset, 0);
}

TEST(Units, AreRefusedAtTheCharacterOfAMistakeOrASecondReading) {
  const std::tuple<std::string, int, const char*> cases[] = {
      {"µg/mll", 4, "\"mll\" is no unit"},
      {"ct", 1, "is no unit"},
      {"", 1, "a unit should stand here"},
      {"m/", 3, "a unit should stand here"},
      {"K @ 273", 3, "a unit should stand here"},
      {"s since 2000", 3, "no origin"},
      {"J/mol K", 7, "Add brackets"},
      {"m^1/2", 4, "needs brackets"},
      {"m 2", 3, "must come first"},
      {"ms^-1", 1, "m/s or 1/ms"},
      {"in cm", 1, "or inches"},
      {"mi/gal", 4, "two meanings"},
      {"J/(mol K", 3, "not closed"},
      {"m)", 2, "not opened"},
      {"m^x", 3, "a number should"},
      {"m^(1/0)", 6, "divides by 0"},
      {"0 m", 1, "0 times"},
      {"m^101", 2, "beyond ±100"},
      {"(m^20)^20", 1, "beyond ±100"},
      {"fm^100", 1, "float64"},
      {"(((((((((m)))))))))", 9, "8 deep"},
      {std::string(201, 'm'), 201, "200 bytes"},
  };
  for (const auto& [text, character, cause] : cases) {
    const std::string& typed = text;
    EXPECT_THAT(test::refusal([&] { parse_unit(typed); }),
                AllOf(HasSubstr("character " + std::to_string(character) + " of the unit"), HasSubstr(cause)))
        << text;
  }
}

TEST(Units, AreReadBySeveralThreadsAtOnce) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < 200; ++i) EXPECT_DOUBLE_EQ(parse_unit("kN/mm").scale, 1e6);
    });
  }
}

LoadedSamples load_with_units(std::string_view file, UnitsConfig units = {.is_in_header = true},
                              DataConfig config = {}) {
  test::Scratch scratch;
  config.path = scratch.write("t.csv", file);
  config.units = std::move(units);
  return load_samples(config);
}

std::vector<std::string> unit_texts(const LoadedSamples& loaded) {
  std::vector<std::string> texts;
  texts.reserve(loaded.samples.units.size());
  for (const Unit& unit : loaded.samples.units) texts.push_back(unit.text);
  return texts;
}

TEST(ColumnUnits, ComeFromTheConfigWhateverTheCase) {
  const UnitsConfig units{.of_columns = {{"y", "N"}, {"SPEED", "km/h"}, {"unused", "K"}}};
  EXPECT_THAT(unit_texts(load_with_units("speed,unused,y\n1,2,3\n2,3,5\n", units, {.inputs = {{"speed"}}})),
              ElementsAre("km/h", "N"));
}

TEST(ColumnUnits, NameTheColumnOfAMistakeInTheConfig) {
  const auto refusal = [](const decltype(UnitsConfig::of_columns)& units) {
    return test::refusal([&] { load_with_units("speed,y\n1,3\n2,5\n", {.of_columns = units}); });
  };
  EXPECT_THAT(refusal({{"sped", "m/s"}, {"y", "1"}}), HasSubstr("Did you mean \"speed\""));
  EXPECT_THAT(refusal({{"y", "1"}}), AllOf(HasSubstr("no unit for \"speed\""), HasSubstr("give \"1\"")));
  EXPECT_THAT(refusal({{"speed", "m/z"}, {"y", "1"}}), HasSubstr("character 3 of the unit of column \"speed\""));
  EXPECT_THAT(refusal({{"y", "m"}, {"Y", "s"}}), HasSubstr("twice"));
}

TEST(ColumnUnits, ComeFromNames) {
  const LoadedSamples loaded = load_with_units(
      "T (K),p [kPa],k / W/(m K),c (J/(mol K)),v(m / s),log(m),x(t),y\n1,2,3,4,5,6,7,8\n2,3,4,5,6,7,8,9\n");
  EXPECT_THAT(unit_texts(loaded), ElementsAre("K", "kPa", "W/(m K)", "J/(mol K)", "m / s", "1", "1", "1"));
  EXPECT_THAT(loaded.summary, HasSubstr(R"x(no unit for "log(m)", "x(t)" or "y", so taken as pure numbers)x"));
}

TEST(ColumnUnits, MayStandInFullWidthBrackets) {
  EXPECT_THAT(unit_texts(load_with_units("T （K）,p［kPa］,y (m)\n1,2,3\n2,3,5\n")), ElementsAre("K", "kPa", "m"));
}

TEST(ColumnUnits, ComeFromARowUnderTheNames) {
  EXPECT_THAT(unit_texts(load_with_units("t,n,v\ns,N/A,km/h\n1,2,3\n2,3,5\n")), ElementsAre("s", "1", "km/h"));
  EXPECT_THAT(unit_texts(load_with_units("t;n;v\ntime;number;speed\ns;1;km/h\n1;2;3\n2;3;5\n", {.is_in_header = true},
                                         {.format = {.header = 1}})),
              ElementsAre("s", "1", "km/h"));
  EXPECT_THAT(unit_texts(load_with_units("# t v\n# [s] [m/s]\n1 3\n2 5\n")), ElementsAre("s", "m/s"));
  EXPECT_THAT(unit_texts(load_with_units("share,v\n%,m\n1,3\n2,5\n")), ElementsAre("%", "m"));
}

TEST(ColumnUnits, AreRefusedFromAHeaderWithNoneOrAWrongOne) {
  EXPECT_THAT(test::refusal([] { load_with_units("x,y\n1,3\n2,5\n"); }), HasSubstr("the header has no unit"));
  EXPECT_THAT(test::refusal([] { load_with_units("x (raw),y (m)\n1,3\n2,5\n"); }),
              AllOf(HasSubstr("column \"x (raw)\""), HasSubstr("Correct the header")));
}

TEST(ColumnUnits, OfTextFollowFromHowItIsRead) {
  const std::string file =
      "day (UTC),at,lid,kind,y (m)\n2024-01-01,09:30,yes,elm,1\n2024-01-03,10:30,no,oak,2\n"
      "2024-01-04,11:30,no,elm,3\n2024-01-05,12:30,no,oak,4\n2024-01-06,13:30,no,oak,5\n";
  const DataConfig config{.inputs = {{"day (UTC)", "at", "lid", "kind"}}};
  for (const UnitsConfig& units : {UnitsConfig{.is_in_header = true}, UnitsConfig{.of_columns = {{"y (m)", "m"}}}})
    EXPECT_THAT(unit_texts(load_with_units(file, units, config)), ElementsAre("d", "s", "1", "1", "1", "m"));
  EXPECT_THAT(test::refusal([&] { load_with_units(file, {.of_columns = {{"at", "h"}}}, config); }),
              HasSubstr("its unit is \"s\""));
}

TEST(ColumnUnits, AreNotNeededForACount) {
  EXPECT_THAT(
      unit_texts(load_with_units("t,y\n1,3\n2,5\n", {.of_columns = {{"t", "s"}}}, {.target_kind = TargetKind::kCount})),
      ElementsAre("s", "1"));
}

TEST(ColumnUnits, CountAPercentSignOnce) {
  EXPECT_THAT(unit_texts(load_with_units("a (%),y (%)\n25%,3\n50%,5\n")), ElementsAre("1", "%"));
}

TEST(ColumnUnits, WarnOfATemperatureInCoulombs) {
  EXPECT_THAT(load_with_units("Temp (C),q (C)\n1,3\n2,5\n").warnings, ElementsAre(HasSubstr("write °C")));
}

}  // namespace
}  // namespace gpsr
