// Each row's claims, held against the function's own values.
#include <gmock/gmock.h>

#include <cmath>

#include "kernels/scalar_math.hpp"

namespace gpsr::test {
namespace {

/// From -7 to 7, and never on a whole number or a multiple of pi / 2.
std::vector<double> arguments() {
  std::vector<double> values;
  for (int i = -140; i < 140; ++i) values.push_back(0.05 * i + 0.0123);
  return values;
}

bool is_in(double value, Interval range) { return value >= range.low && value <= range.high; }

/// Calls `check(op, row, x, f(x))` wherever a function of one argument has a value.
template <class Check>
void for_each_value(const Check& check) {
  for (const Op op : all_functions()) {
    SCOPED_TRACE(info(op).name);
    for (const double x : arguments()) {
      if (!is_binary(op) && std::isfinite(apply(op, x))) check(op, info(op), x, apply(op, x));
    }
  }
}

TEST(FunctionTable, AFunctionHasValuesOnItsDomainAloneAndWithinItsRange) {
  for (const Op op : all_functions()) {
    for (const double x : is_binary(op) ? std::vector<double>() : arguments()) {
      EXPECT_EQ(std::isfinite(apply(op, x)), is_in(x, info(op).domain)) << info(op).name << " of " << x;
    }
  }
  for_each_value([](Op, const FunctionInfo& row, double, double y) { EXPECT_TRUE(is_in(y, row.range)); });
}

TEST(FunctionTable, ParitiesPeriodsAndExponentsHold) {
  for_each_value([](Op op, const FunctionInfo& row, double x, double y) {
    const auto is_y = testing::DoubleNear(y, 1e-9 * (1 + y * y));
    EXPECT_THAT(row.parity == Parity::kNone ? y : apply(op, -x) * (row.parity == Parity::kOdd ? -1 : 1), is_y);
    EXPECT_THAT(apply(op, x + row.period), is_y);
    EXPECT_THAT(row.exponent != 0 && x > 0 ? std::pow(x, row.exponent) : y, is_y);
  });
}

TEST(FunctionTable, AFunctionUndoesItsInverse) {
  for_each_value([](Op op, const FunctionInfo& row, double, double y) {
    if (is_leaf(row.inverse)) return;
    EXPECT_NEAR(apply(op, apply(row.inverse, y)), y, 1e-9 * (1 + y * y));
  });
}

TEST(FunctionTable, TurnsAreExtremesAndPolesAreUnbounded) {
  for (const Op op : all_functions()) {
    const FunctionInfo& row = info(op);
    const auto rise = [&](double step) { return apply(op, row.turn + step) - apply(op, row.turn); };
    EXPECT_TRUE(std::isnan(row.turn) || rise(1e-3) * rise(-1e-3) > 0) << row.name;
    EXPECT_TRUE(std::isnan(row.pole) || std::abs(apply(op, row.pole + 1e-9)) > 1e8) << row.name;
  }
}

TEST(FunctionTable, AChangeOfUnitsScalesTheValueAsTheRuleSays) {
  constexpr double kFirst = 3;
  for (const Op op : all_functions()) {
    const FunctionInfo& row = info(op);
    if (row.units == UnitRule::kPure) continue;
    const double second = row.units == UnitRule::kSame ? kFirst : 5;
    double factor = row.units == UnitRule::kPower ? std::pow(kFirst, row.exponent) : kFirst;
    if (row.units == UnitRule::kProduct) factor *= second;
    if (row.units == UnitRule::kQuotient) factor /= second;
    if (row.units == UnitRule::kSign) factor = 1;
    EXPECT_NEAR(apply(op, kFirst * 0.7, second * 1.9), factor * apply(op, 0.7, 1.9), 1e-12) << row.name;
  }
}

TEST(OpSet, HoldsEachOpApart) {
  for (const Op op : all_functions()) {
    const OpSet set = set_of({&op, 1});
    EXPECT_FALSE(set.is_empty());
    for (const Op other : all_functions()) EXPECT_EQ(set.has(other), other == op);
  }
  EXPECT_TRUE(OpSet().is_empty());
}

}  // namespace
}  // namespace gpsr::test
