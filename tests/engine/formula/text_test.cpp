#include "engine/formula/print/text.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "engine/formula/evaluate.hpp"
#include "engine/formula/parse.hpp"
#include "engine/formula/print/exports.hpp"
#include "kernels/error.hpp"
#include "tests/engine/formula/random_expression.hpp"

namespace gpsr {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::vector<std::string> kSymbols{"a", "b", "c"};

std::string reprinted(const std::string& text) { return print(parse(text, kSymbols), kSymbols); }

double value_of(const std::string& text) {
  const std::vector<std::vector<double>> row{{8}, {4}, {2}};
  return evaluate(parse(text, kSymbols), row, 1)[0];
}

std::string complaint(const std::string& text) {
  try {
    parse(text, kSymbols);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Print, KeepsTheParenthesesThatMatter) {
  const std::vector<std::pair<std::string, double>> cases{
      {"(-2)**c", 4},    {"-c**c", -4},     {"a - (b - c)", 6},  {"a/(b*c)", 1},    {"a/(b/c)", 4},
      {"(c**3)**c", 64}, {"c**(-c)", 0.25}, {"a + (b + c)", 14}, {"-(a + b)", -12}, {"a*(-b)", -32}};
  for (const auto& [text, value] : cases) {
    EXPECT_EQ(reprinted(text), text);
    EXPECT_EQ(value_of(text), value) << text;
  }
  EXPECT_EQ(reprinted("((a*b)/c)+(sin((a)))"), "a*b/c + sin(a)");
}

TEST(Print, SpellsFunctionsAsSymPyDoes) {
  EXPECT_EQ(reprinted("abs(a) + relu(b) + min(a, b, c) + inv(a*b)"),
            "Abs(a) + Max(b, 0) + Min(Min(a, b), c) + 1/(a*b)");
  EXPECT_EQ(reprinted("b/cbrt(-a)"), "b/(sign(-a)*Abs(-a)**(1/3))");
  EXPECT_EQ(reprinted("b/cbrt(b + cbrt(a))"), "b/real_root(b + sign(a)*Abs(a)**(1/3), 3)");
  EXPECT_EQ(value_of(reprinted("cbrt(-a)")), -2);
}

TEST(Print, EveryNotationHoldsEachArgumentOnce) {
  for (const Op op : all_functions()) {
    for (const auto language : {&Notations::sympy, &Notations::python, &Notations::c, &Notations::fortran,
                                &Notations::matlab, &Notations::excel}) {
      const std::string_view pattern = pattern_of(op, language);
      EXPECT_EQ(std::ranges::count(pattern, '{'), arity(op)) << pattern;
    }
  }
}

TEST(Print, TheDeepestTreeOfEachFunctionIsShortAndReadsBack) {
  for (const Op op : all_functions()) {
    const Expression leaf = Expression::variable(0);
    Expression tree = leaf;
    while (tree.size() + arity(op) <= kMaxNodes) {
      tree = is_binary(op) ? Expression::call(op, leaf, tree) : Expression::call(op, tree);
    }
    const std::string text = print(tree, kSymbols);
    EXPECT_LT(text.size(), 20 * kMaxNodes) << info(op).name;
    EXPECT_EQ(reprinted(text), text);
    EXPECT_LT(latex_equation({tree, {{"a", "a"}}, "y"}).size(), 40 * kMaxNodes) << info(op).name;
    EXPECT_LT(wrapping_mathml(tree, kSymbols).size(), 400 * kMaxNodes) << info(op).name;
  }
}

TEST(Parse, ReadsBackNamesOfAnyLength) {
  const std::vector<std::string> symbols{std::string(60000, 'n')};
  EXPECT_EQ(parse(symbols[0] + "*" + symbols[0], symbols).size(), 3);
}

TEST(Parse, ReadsTheCubeRootsOfOlderResults) {
  std::string old = "-a";
  Expression expected = parse(old, kSymbols);
  for (int depth = 0; depth < 13; ++depth) {
    old = fmt::format("sign({0})*Abs({0})**(1/3)", old);
    expected = Expression::call(Op::kCbrt, expected);
  }
  EXPECT_EQ(parse(old, kSymbols), expected);
  EXPECT_THAT(complaint("real_root(a, 5)"), HasSubstr("only as the cube root"));
}

TEST(Parse, TakesSignAsAFunctionOutsideACubeRoot) {
  EXPECT_EQ(value_of("sign(-a)*Abs(b)**(1/2)"), -2);
  EXPECT_EQ(parse("sign(a)*Abs(b)**(1/3)", kSymbols).root().op, Op::kMul);
}

TEST(Parse, ReadsAStoredLogisticAsOneNodeAndATypedOneAsWritten) {
  for (const char* text : {"logistic(a)", "logistic(-a)", "logistic(a*b)", "logistic(a - b)", "logistic(-2)",
                           "c*logistic(a**2)", "logistic(a)**b", "c/logistic(a)", "logistic(a)*c"}) {
    EXPECT_EQ(parse(reprinted(text), kSymbols), parse(text, kSymbols)) << text;
  }
  EXPECT_EQ(reprinted("c/logistic(a - b)"), "c/(1/(1 + exp(-(a - b))))");
  EXPECT_EQ(parse_typed("1/(1 + exp(-a))", name_variables(kSymbols)).root().op, Op::kDiv);
}

TEST(Print, WritesNumbersShortAndWithoutNegativeZero) {
  EXPECT_EQ(reprinted("-0.0 + 4.0 + 0.10 + 6.674e-11 + 3e20 + 100000 + 1700000001 + pi"),
            "0 + 4 + 0.1 + 6.674e-11 + 3e+20 + 100000 + 1700000001 + pi");
  EXPECT_EQ(print(parse("1.23456789*a", kSymbols), kSymbols, 4), "1.235*a");
}

TEST(Print, ThenParsingKeepsEveryValue) {
  std::mt19937 random(1);
  const std::vector<std::vector<double>> rows{{0.3, -1.2, 2.5}, {0.7, 0.4, -3}, {1.1, 2, 0.6}};
  for (int trial = 0; trial < 2000; ++trial) {
    const Expression expression = random_expression(random, all_functions(), 5);
    const std::string text = print(expression, kSymbols);
    const Expression again = parse(text, kSymbols);
    ASSERT_EQ(again.complexity(), expression.complexity()) << text;
    const std::vector<double> expected = evaluate(expression, rows, 3);
    const std::vector<double> found = evaluate(again, rows, 3);
    for (int row = 0; row < 3; ++row) {
      ASSERT_EQ(std::isfinite(found[row]), std::isfinite(expected[row])) << text;
      if (std::isfinite(found[row])) {
        ASSERT_NEAR(found[row], expected[row], 1e-13 * std::abs(expected[row])) << text;
      }
    }
  }
}

TEST(Parse, FollowsPythonsPrecedence) {
  EXPECT_EQ(value_of("c**3**c"), 512);
  EXPECT_EQ(value_of("-c^2"), -4);
  EXPECT_EQ(value_of("c**-1*b"), 2);
  EXPECT_EQ(value_of("a/b/c - .5e1"), -4);
}

TEST(Parse, PointsAtTheMistake) {
  EXPECT_EQ(complaint("a*(1 - exp(b)"),
            "character 3 of the formula: this \"(\" is never closed.\n  a*(1 - exp(b)\n    ^");
  EXPECT_THAT(complaint("2a"), HasSubstr("character 2 of the formula: an operator is missing"));
  EXPECT_THAT(complaint("a + sine(b)"), HasSubstr("character 5 of the formula: \"sine\" is not a function"));
  EXPECT_THAT(complaint("a + d"), HasSubstr("\"d\" is not one of the variables"));
  EXPECT_THAT(complaint("sin(a, b)"), HasSubstr("takes one argument, and has 2"));
  EXPECT_THAT(complaint("a × b"), HasSubstr("character 3"));
  EXPECT_THAT(complaint("a = b"), HasSubstr("right side"));
  EXPECT_THAT(complaint("1e999"), HasSubstr("range"));
  EXPECT_THAT(complaint(""), HasSubstr("ends where"));
}

TEST(Parse, RefusesAbsurdNestingAndLength) {
  EXPECT_THAT(complaint(std::string(40000, '(')), HasSubstr("nested"));
  EXPECT_THAT(complaint(std::string(40000, '-')), HasSubstr("nested"));
  std::string sum = "a";
  while (sum.size() < 1000000) sum += "+a";
  EXPECT_THAT(complaint(sum), HasSubstr("limit"));
  EXPECT_THAT([] { parse_with_parameters(std::string(1000000, 'a'), {}); },
              testing::ThrowsMessage<InputError>(HasSubstr("limit")));
}

TEST(Parse, SharesAParameterBetweenItsUses) {
  auto [expression, parameters] = parse_with_parameters("k*a/(1 + k*a) + m", name_variables(kSymbols));
  EXPECT_THAT(parameters, ElementsAre("k", "m"));
  expression = expression.with_constants(std::vector{3.0, 5.0});
  EXPECT_THAT(expression.to_tree().numbers, ElementsAre(3, 5, 1));
  EXPECT_EQ(print(Expression::from_tree(expression.to_tree()), kSymbols), "3*a/(1 + 3*a) + 5");
}

TEST(Complexity, CountsThePrintedTree) {
  const std::vector<std::pair<std::string, int>> cases{{"3*a + 7", 5}, {"-3*a", 3},   {"-a", 2},      {"a**2", 2},
                                                       {"cube(a)", 3}, {"inv(a)", 3}, {"cbrt(a)", 2}, {"Max(a, 0)", 2}};
  for (const auto& [text, complexity] : cases) EXPECT_EQ(parse(text, kSymbols).complexity(), complexity) << text;
  EXPECT_EQ(parse("3*sin(a) + 7", kSymbols).depth(), 4);
}

TEST(Evaluate, NeverHidesAnInvalidStep) {
  for (const char* text : {"tanh(sqrt(-a))", "exp(log(-a))", "max(sqrt(-a), 0)", "pow(log(-a), 0)", "1/exp(100*a)"}) {
    EXPECT_FALSE(std::isfinite(value_of(text))) << text;
  }
}

TEST(Trace, GivesTheDerivativeAtEachNode) {
  const std::vector<std::vector<double>> row{{8}, {4}, {2}};
  const Trace trace(parse("a*sin(b)", kSymbols), row, 0, 1);
  EXPECT_DOUBLE_EQ(trace.derivatives(0)[0], std::sin(4));
  EXPECT_DOUBLE_EQ(trace.derivatives(1)[0], 8 * std::cos(4));
  EXPECT_DOUBLE_EQ(trace.values(3)[0], 8 * std::sin(4));
}

}  // namespace
}  // namespace gpsr
