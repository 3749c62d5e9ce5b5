#include <gmock/gmock.h>

#include "engine/formula/parse.hpp"
#include "engine/formula/print/exports.hpp"

namespace gpsr {
namespace {

/// What a reader sees, with braces around the parts of a fraction or a power.
std::string seen(const std::string& formula) {
  const std::vector<std::string> symbols{"a", "b"};
  const std::string markup = mathml(parse(formula, symbols), symbols);
  std::string text;
  for (std::size_t at = 0; at < markup.size(); ++at) {
    const std::size_t end = markup[at] == '<' ? markup.find('>', at) : at;
    const std::string token = markup.substr(at, end + 1 - at);
    if (token == "<msup>" || token == "<mfrac>") text += "{";
    if (token == "</msup>" || token == "</mfrac>") text += "}";
    if (end == at) text += token;
    at = end;
  }
  return text;
}

TEST(Typesetting, BracketsWhateverWouldReadOtherwise) {
  EXPECT_EQ(seen("a - (b - 2)"), "a−(b−2)");
  EXPECT_EQ(seen("(a + b)*-a"), "(a+b)·(−a)");
  EXPECT_EQ(seen("(-2)**a - -(a**b)"), "{(−2)a}−(−{ab})");
  EXPECT_EQ(seen("((a + 1)/b)**2"), "{({a+1b})2}");
  EXPECT_EQ(seen("(6.674e-11)**a"), "{(6.674×{10−11})a}");
  EXPECT_EQ(seen("Max(a, pi)*sin(b)"), "max(a,π)·sin(b)");
}

TEST(Typesetting, MathmlNamesAFunctionAsTheTextDoesAndLatexAsPrintDoes) {
  const std::vector<Variable> inputs{{"a", "a"}};
  const std::string formula = "asin(a)**2 - log(relu(a))";
  EXPECT_EQ(seen(formula), "{asin(a)2}−log(relu(a))");
  EXPECT_EQ(latex_equation({parse_typed(formula, inputs), inputs, "y"}),
            R"(y = \left(\arcsin\left(a\right)\right)^{2} - \ln\left(\max\left(a, 0\right)\right))");
}

TEST(Typesetting, AFloorHasItsBracketsAndALogisticIsAFraction) {
  const std::vector<Variable> inputs{{"a", "a"}};
  EXPECT_EQ(seen("floor(a)*logistic(a - b)"), "⌊a⌋·{11+exp(−(a−b))}");
  EXPECT_EQ(latex_equation({parse_typed("floor(a)*logistic(a)", inputs), inputs, "y"}),
            R"(y = \left\lfloor a\right\rfloor \cdot \frac{1}{1 + \exp\left(-a\right)})");
}

TEST(Typesetting, BreaksALongPowerIntoPiecesUnderOneExponent) {
  const std::vector<std::string> symbols{"a"};
  const std::string markup =
      wrapping_mathml(parse("(sin(a) + cos(a) + tanh(a) + exp(a) + log(a) + a/3)**1.7", symbols), symbols);
  EXPECT_THAT(markup, testing::EndsWith(")</mo></math><sup><math><mn>1.7</mn></math></sup>"));
}

/// The right side of the equation for the sum of these columns.
std::string latex_sum(const std::vector<std::string>& columns) {
  Expression sum = Expression::variable(0);
  for (int i = 1; i < std::ssize(columns); ++i) sum = sum + Expression::variable(i);
  return latex_equation({sum, name_variables(columns), "y"}).substr(4);
}

TEST(Typesetting, LatexKeepsOtherScriptsAndSetsGreekLettersAsMathematics) {
  EXPECT_EQ(latex_sum({"масса (кг)", "温度", "μάζα"}), R"(\textrm{масса} + \textrm{温度} + \textrm{μάζα})");
  EXPECT_EQ(latex_sum({"Δt", "θ₀", "ρ_air", "µ (m)", "π"}),
            R"(\Delta t + \theta_{0} + \rho_{\mathrm{air}} + \mu + \textrm{pi})");
}

TEST(Typesetting, LatexKeepsApartNamesThatWouldLookAlike) {
  EXPECT_EQ(latex_sum({"x1", "x_1"}), R"(\textrm{x1} + \textrm{x\_1})");
  EXPECT_EQ(latex_sum({"α", "alpha"}), R"(\textrm{α} + \textrm{alpha})");
  EXPECT_EQ(latex_sum({"вес (кг)", "вес (г)"}), R"(\textrm{вес (кг)} + \textrm{вес (г)})");
  EXPECT_EQ(latex_sum({"a\n\nb", "a b"}), R"(\textrm{a b} + \textrm{a b}_{2})");
}

TEST(Typesetting, LatexKeepsItsOwnMarksAsText) {
  EXPECT_EQ(latex_sum({R"(Δ$\%{_^--)"}), R"(\textrm{Δ\$\textbackslash{}\%\{\_\textasciicircum{}-\kern0pt -})");
}

TEST(Typesetting, ShowsAnIndicatorAsItsColumnAndValue) {
  const std::vector<Variable> inputs{{"kind", "kind_elm", CellKind::kCategory, "elm & co"}};
  EXPECT_EQ(latex_equation({Expression::variable(0), inputs, "y"}),
            R"(y = \left[\textrm{kind} = \textrm{elm \& co}\right])");
  EXPECT_THAT(mathml_names(inputs), testing::ElementsAre("[kind = elm & co]"));
}

TEST(Typesetting, MathmlKeepsOtherScripts) {
  const std::vector<std::string> columns{"масса (кг)", "Δt", "T (°C)", "вес (кг)", "вес (г)"};
  EXPECT_THAT(mathml_names(name_variables(columns)), testing::ElementsAre("масса", "Δt", "T_C", "вес (кг)", "вес (г)"));
}

TEST(Typesetting, KeepsASymbolAsText) {
  EXPECT_THAT(mathml(Expression::variable(0), std::vector<std::string>{"<b>"}), testing::HasSubstr(">&#60;b&#62;<"));
}

}  // namespace
}  // namespace gpsr
