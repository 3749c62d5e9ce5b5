#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdlib>

#include "engine/data/csv/numbers.hpp"
#include "engine/data/scaling.hpp"

namespace gpsr {
namespace {

using testing::ElementsAre;

TEST(Numbers, AreReadInEverySpelling) {
  for (const char* cell :
       {"-1234.5", "-1.2345E+03", "-.12345d4", "-1,234.50", "-1 234.5", "-1'234.5", "−1234.5", "1234.5-", "(1,234.5)",
        "-$1,234.50", "-1234.5 €", "-123450%", "-1.2345×10^3", "-1.2345*^3", "－１２３４．５"}) {
    EXPECT_EQ(parse_number(cell, '.'), -1234.5) << cell;
  }
  for (const char* cell : {"1234,5", "+1.234,5", "1\u00A0234,5", "1,2345e3"}) {
    EXPECT_EQ(parse_number(cell, ','), 1234.5) << cell;
  }
  EXPECT_EQ(parse_number("12,34,567", '.'), 1234567);
  EXPECT_EQ(parse_number("0.25-101", '.'), 0.25e-101);
  EXPECT_EQ(parse_number("4.9e-324", '.'), 4.9e-324);
  EXPECT_EQ(parse_number("1e-999", '.'), 0);
}

TEST(Numbers, AreNotFoundInDatesLabelsOrRanges) {
  for (const char* cell :
       {"",      "-",     ".",     "e5",  "1e", "nan", "inf",     "1e999",  "0x10", "2024-05-01", "1.5.2024", "1/2",
        "12:30", "10-20", "1.5-2", "3D7", "1,", "1 2", "0,123.5", "1,23.5", "+-1",  "<0.1",       "5 kg"}) {
    EXPECT_FALSE(is_numeric(cell)) << cell;
  }
}

TEST(Numbers, AreRoundedCorrectlyInARowAsInACell) {
  for (int i = 1; i < 5000; ++i) {
    const std::string cell = fmt::format("{:.{}f}", std::sin(i) * std::pow(10, i % 9), i % 17);
    const double exact = std::strtod(cell.c_str(), nullptr);
    std::array<double, 2> row{};
    ASSERT_TRUE(parse_plain_row(fmt::format("{0}, {0}", cell), ',', '.', row)) << cell;
    ASSERT_THAT(row, ElementsAre(exact, exact)) << cell;
    ASSERT_EQ(parse_number(cell, '.'), exact) << cell;
  }
}

std::vector<double> ramp(double first, double last) {
  std::vector<double> column(60);
  for (int i = 0; i < 60; ++i) column[i] = first + (last - first) / 59 * i;
  return column;
}

ColumnScaling scaling_of(std::vector<std::vector<double>> inputs, std::vector<double> target) {
  return choose_scaling({.inputs = std::move(inputs), .target = std::move(target)});
}

TEST(ColumnScaling, LeavesOrdinaryColumnsAlone) {
  std::vector<double> with_noise = ramp(-3, 3);
  with_noise[30] = 4e-17;
  const ColumnScaling scaling =
      scaling_of({ramp(0.01, 0.05), ramp(100, 900), with_noise, ramp(0, 0), ramp(7, 7)}, ramp(-5, 5));
  for (const InputScaling& input : scaling.inputs) {
    EXPECT_EQ(input.shift, 0);
    EXPECT_EQ(input.factor, 1);
  }
  EXPECT_EQ(scaling.target_factor, 1);
  EXPECT_FALSE(scaling.needs_float64);
}

TEST(ColumnScaling, GivesColumnsOfLikeMagnitudeOneFactor) {
  const ColumnScaling scaling = scaling_of({ramp(1e6, 3e6), ramp(5e6, 2e7), ramp(1e-30, 2e-30)}, ramp(1e20, 3e20));
  EXPECT_EQ(scaling.inputs[0].factor, 1e-7);
  EXPECT_EQ(scaling.inputs[1].factor, 1e-7);
  EXPECT_EQ(scaling.inputs[2].factor, 1e30);
  EXPECT_EQ(scaling.target_factor, 1e-20);
  EXPECT_FALSE(scaling.needs_float64);
}

TEST(ColumnScaling, ShiftsTimestampsByARoundNumberButNeverTheTarget) {
  const ColumnScaling scaling = scaling_of({ramp(1700000003, 1700000062), ramp(1000, 1019)}, ramp(1e9, 1e9 + 1));
  EXPECT_EQ(scaling.inputs[0].shift, 1700000000);
  EXPECT_EQ(scaling.inputs[1].shift, 0);
  EXPECT_EQ(scaling.target_factor, 1e-9);
  EXPECT_TRUE(scaling.needs_float64);
}

TEST(ColumnScaling, AsksForFloat64WhereSquaresLeaveFloat32) {
  std::vector<double> decades = ramp(-20, 20);
  for (double& value : decades) value = std::pow(10, value);
  const ColumnScaling scaling = scaling_of({decades}, ramp(1, 2));
  EXPECT_TRUE(scaling.needs_float64);
  EXPECT_NEAR(std::log10(scaling.inputs[0].factor), 0, 3);
}

TEST(ColumnScaling, BringsTheEndsOfFloat64NearOne) {
  for (const double size : {1e-300, 1e300}) {
    for (const std::vector<double>& column : {ramp(size, 3 * size), ramp(size, size * 1.00002), {size}}) {
      const std::vector<double> weights(column.size(), size);
      const Samples samples{.inputs = {column}, .target = column, .weights = weights};
      const Samples scaled = scaled_by(samples, choose_scaling(samples));
      EXPECT_THAT(scaled.inputs[0].back(), testing::AllOf(testing::Gt(1e-6), testing::Lt(10)));
      EXPECT_NEAR(scaled.target.front(), 1, 1e-9);
      EXPECT_THAT(scaled.weights, testing::Each(1));
    }
  }
}

}  // namespace
}  // namespace gpsr
