#include "engine/forms/form.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <regex>

#include "engine/forms/prior.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/formula/parse.hpp"
#include "engine/formula/print/text.hpp"
#include "tests/engine/formula/random_expression.hpp"

namespace gpsr::forms {
namespace {

const std::vector<std::string> kSymbols{"x", "z", "year"};
const std::vector<InputAxis> kAxes{{{1, 3}}, {{-2, 2}}, {{2008, 2020}, 1, 2008}};

Sum normal_form(const std::string& text) {
  Sum form = form_of(parse(text, kSymbols).with_literals([](int) { return false; }));
  normalize(form, kAxes);
  return form;
}

/// With a c for each constant.
std::string written(const std::string& text) {
  Expression expression = expression_of(normal_form(text));
  std::vector<std::string> symbols = kSymbols;
  symbols.emplace_back("c");
  for (int i = 0; i < expression.size(); ++i) {
    if (expression[i].op == Op::kConstant) expression = expression.with_subtree(i, Expression::variable(3));
  }
  return print(expression, symbols);
}

TEST(Form, HasAConstantWhereverUnitsNeedOne) {
  EXPECT_EQ(written("exp(x)"), "c*exp(c*x)");
  EXPECT_EQ(written("x + z"), "c*x + c*z");
  EXPECT_EQ(written("log(x)"), "c*log(x) + c");
  EXPECT_EQ(written("z*log(x)"), "c*z*log(c*x)");
  EXPECT_EQ(written("x/(x + z)"), "c*x/(x + c*z)");
}

TEST(Form, HasNoRedundantConstant) {
  EXPECT_EQ(written("2*exp(3*x + 1)*exp(z)"), "c*exp(c*x + c*z)");
  EXPECT_EQ(written("3*(2*x + 5)/(7*x + 1)"), "c*(x + c)/(x + c)");
  EXPECT_EQ(written("2*(x + 1) + 3*x"), "c*x + c");
  EXPECT_EQ(written("sqrt(4*x)*x"), "c*x**1.5");
}

TEST(Form, CountsAFarInputFromItsOriginWhereAConstantMakesUpForThat) {
  EXPECT_EQ(written("1e-180*exp(0.21*year)"), "c*exp(c*(year - 2008))");
  EXPECT_EQ(written("2*year + 1"), "c*(year - 2008) + c");
  EXPECT_EQ(written("2*year"), "c*year");
}

TEST(Form, MakesAWaveOnAGridItsSlowestAlias) {
  const Expression wave = expression_of(normal_form("sin(12.9*year + 1)"));
  EXPECT_NEAR(wave.constants().at(1), 12.9 - 4 * std::numbers::pi, 1e-12);
  const std::vector<std::vector<double>> row{{0}, {0}, {2013}};
  EXPECT_NEAR(evaluate(wave, row, 1)[0], std::sin(12.9 * 2013 + 1), 1e-9);
}

TEST(Form, KeepsTheValuesOfRandomFormulasAlsoThroughAChangeOfUnits) {
  const std::vector<std::vector<double>> rows{{1.1, 1.9, 2.8}, {-1.7, 0.4, 1.3}, {2009, 2014, 2019}};
  const std::vector<double> divisors{1e3, 0.01, 1};
  std::vector<std::vector<double>> scaled = rows;
  std::vector<InputAxis> axes = kAxes;
  for (int i = 0; i < 2; ++i) {
    for (double& value : scaled[i]) value /= divisors[i];
    axes[i].range = {axes[i].range.low / divisors[i], axes[i].range.high / divisors[i]};
  }
  std::mt19937 random(1);
  int compared = 0;
  for (int draw = 0; draw < 2000; ++draw) {
    const Expression formula = random_expression(random, all_functions(), 4);
    const std::vector<double> wanted = evaluate(formula, rows, 3);
    const auto is_moderate = [](double value) { return std::abs(value) < 1e3 && std::abs(value) > 1e-3; };
    const Trace trace(formula, rows, 0, 3);
    bool is_tame = true;
    for (int i = 0; i < formula.size(); ++i) is_tame = is_tame && std::ranges::all_of(trace.values(i), is_moderate);
    if (!is_tame) continue;
    Sum form = form_of(formula);
    rescale_inputs(form, divisors);
    normalize(form, axes);
    const std::string key = key_of(form);
    const std::vector<double> found = evaluate(expression_of(form), scaled, 3);
    for (int row = 0; row < 3; ++row) {
      EXPECT_NEAR(found[row], wanted[row], 1e-7 * (1 + std::abs(wanted[row])))
          << print(formula, kSymbols) << " " << key;
    }
    ++compared;
  }
  EXPECT_GT(compared, 300);
}

double prior_of(const std::string& text) { return prior_cost(normal_form(text), kAxes, 1); }

TEST(Prior, PrefersWhatScienceWritesToNestedFunctions) {
  EXPECT_LT(prior_of("2/(1 + 3*exp(-x))") + 8, prior_of("tanh(exp(sin(x)))"));
  EXPECT_LT(prior_of("exp(-x)") + 4, prior_of("exp(-sin(x))"));
  EXPECT_LT(prior_of("x**2"), prior_of("x**2 + x"));
  EXPECT_LT(prior_of("x**1.7") + 4, prior_of("x**70.3"));
}

TEST(Prior, CountsAPeakAsAShapeOnlyIfItsCentreIsAmongTheRows) {
  EXPECT_LT(prior_of("exp(-(x - 2)**2)") + 3, prior_of("exp(-(x - 9)**2)"));
}

}  // namespace
}  // namespace gpsr::forms
