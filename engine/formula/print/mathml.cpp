#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/formula/print/exports.hpp"
#include "engine/formula/print/layout.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

std::string mathml_call(std::string_view name, const std::string& arguments) {
  return "<mrow><mi>" + std::string(name) + "</mi>" + arguments + "</mrow>";
}

/// Each part but `comma` is one element, since fractions, powers and roots count their children.
constexpr Markup kMathml{.number = "<mn>{}</mn>",
                         .pi = "<mi>π</mi>",
                         .sum = "<mrow>{}<mo>+</mo>{}</mrow>",
                         .difference = "<mrow>{}<mo>−</mo>{}</mrow>",
                         .negative = "<mrow><mo>−</mo>{}</mrow>",
                         .product = "<mrow>{}<mo>·</mo>{}</mrow>",
                         .dotted_product = "<mrow>{}<mo>·</mo>{}</mrow>",
                         .times = "<mrow>{}<mo>×</mo>{}</mrow>",
                         .fraction = "<mfrac>{}{}</mfrac>",
                         .power = "<msup>{}{}</msup>",
                         .square_root = "<msqrt>{}</msqrt>",
                         .root = "<mroot>{}{}</mroot>",
                         .brackets = "<mrow><mo>(</mo>{}<mo>)</mo></mrow>",
                         .bars = "<mrow><mo>|</mo>{}<mo>|</mo></mrow>",
                         .floor = "<mrow><mo>⌊</mo>{}<mo>⌋</mo></mrow>",
                         .comma = "{}<mo>,</mo>{}",
                         .call = mathml_call,
                         .has_plain_calls = true};

}  // namespace

std::vector<std::string> mathml_names(std::span<const Variable> variables) {
  std::map<std::string_view, int> uses;
  for (const Variable& variable : variables) ++uses[without_unit(variable.column)];
  std::vector<std::string> names;
  for (const Variable& variable : variables) {
    const std::string_view name = without_unit(variable.column);
    if (variable.kind == CellKind::kCategory) {
      names.push_back(fmt::format("[{} = {}]", variable.column, variable.reference));
    } else if (std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; })) {
      names.push_back(variable.symbol);
    } else {
      names.emplace_back(uses[name] > 1 ? variable.column : name);
    }
  }
  return names;
}

std::string mathml(const Expression& expression, std::span<const std::string> symbols) {
  std::vector<std::string> names;
  for (const std::string& symbol : symbols)
    names.push_back(R"(<mi class="variable">)" + escape_markup(symbol) + "</mi>");
  return "<math>" + lay_out(expression, names, kMathml) + "</math>";
}

std::string wrapping_mathml(const Expression& expression, std::span<const std::string> symbols) {
  constexpr int kMostNodesInPiece = 16;
  const int root = expression.size() - 1;
  if (expression.size() <= kMostNodesInPiece) return mathml(expression, symbols);
  const auto piece = [](std::string_view element, std::string_view text) {
    return fmt::format(R"(<math><{0} stretchy="false" lspace="0" rspace="0">{1}</{0}></math>)", element, text);
  };
  const auto sign = [&](std::string_view text) { return " " + piece("mo", text) + " "; };
  const auto argument = [&](int node, Binding least) {
    const Expression part = expression.subtree(node);
    const bool is_loose = !is_leaf(part.root().op) && info(part.root().op).notations.binding < least;
    const bool is_bracketed =
        is_loose || (node == root - 1 && least != Binding::kSum && print(part, symbols).starts_with('-'));
    const std::string text = wrapping_mathml(part, symbols);
    return is_bracketed ? piece("mo", "(") + text + piece("mo", ")") : text;
  };
  const int first = expression.first_argument(root);
  switch (const Op op = expression.root().op) {
    case Op::kAdd:
    case Op::kSub:
      return argument(first, Binding::kSum) + sign(op == Op::kAdd ? "+" : "−") + argument(root - 1, Binding::kProduct);
    case Op::kMul:
    case Op::kDiv:
      return argument(first, Binding::kProduct) + sign(op == Op::kMul ? "·" : "/") + argument(root - 1, Binding::kSign);
    default:
      if (op == Op::kPow || std::abs(info(op).exponent) >= 1) {
        const Expression exponent =
            op == Op::kPow ? expression.subtree(root - 1) : Expression::literal(info(op).exponent);
        return piece("mo", "(") + argument(first, Binding::kSum) + piece("mo", ")") + "<sup>" +
               wrapping_mathml(exponent, symbols) + "</sup>";
      }
      return "<math><mi>" + std::string(info(op).name) + "</mi></math>" + piece("mo", "(") +
             argument(first, Binding::kSum) + (is_binary(op) ? sign(",") + argument(root - 1, Binding::kSum) : "") +
             piece("mo", ")");
  }
}

}  // namespace gpsr
