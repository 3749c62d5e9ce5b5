// The smaller problems that side searches are given.
#include <gmock/gmock.h>

#include "engine/formula/evaluate.hpp"
#include "engine/formula/print/text.hpp"
#include "engine/run/fewer_inputs.hpp"
#include "engine/run/part_samples.hpp"
#include "tests/helpers/laws.hpp"

namespace gpsr::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

const std::vector<std::string> kNames{"x0", "x1", "x2"};

std::vector<double> values_on(const std::string& formula, const Samples& rows) {
  return evaluate(parse(formula, kNames), rows.inputs, rows.rows());
}

TEST(FewerInputs, AnApproximationGivesAwayADifferenceAndAFactor) {
  const Samples rows = samples_of("sin(x0 - x1)/(x0 - x1)/x2**2", 3);
  const FewerInputs fewer = fewer_inputs(parse("cos(x0 - x1)/x2*exp(x0 - x1)/x2", kNames), rows, 0).value();
  ASSERT_EQ(fewer.columns.size(), 1);
  EXPECT_EQ(print(fewer.columns[0], kNames), "x0 - x1");
  EXPECT_THAT(fewer.samples.target, Pointwise(DoubleNear(1e-12), values_on("sin(x0)/x0", fewer.samples)));
  EXPECT_THAT(fewer.samples.weights, Pointwise(DoubleNear(1e-12), values_on("1/x2**4", rows)));
}

TEST(FewerInputs, InputsThatAlsoEnterApartStay) {
  EXPECT_FALSE(fewer_inputs(parse("exp(sin(x0 - x1)*x2 + x0) + x1*x2", kNames), samples_of("x0", 3), 0));
}

TEST(PartSamples, TheirTargetIsTheTruePartWhereTheTemplateIsLinearInIt) {
  const Samples rows = samples_of("sin(x0)*log(1.5*x1 + x2) + 1.5", 3);
  const Knowledge knowledge{.outer_form = parse_template("F(x0)*G(k*x1, x2) + k", rows.variables, {})};
  const Composite model{{1.5}, {parse("sin(x0)", kNames), parse("x0 - 3*x1", kNames)}};
  const Samples part = part_samples(model, 1, knowledge, rows, {}).value();
  EXPECT_THAT(part.inputs[0], Pointwise(DoubleNear(1e-12), values_on("1.5*x1", rows)));
  EXPECT_THAT(part.target, Pointwise(DoubleNear(1e-7), values_on("log(x0 + x1)", part)));
  EXPECT_THAT(part.weights, Pointwise(DoubleNear(1e-7), values_on("sin(x0)**2", rows)));
}

}  // namespace
}  // namespace gpsr::test
