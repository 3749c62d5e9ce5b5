#include "engine/formula/print/text.hpp"

#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

namespace gpsr {
namespace {

struct Printed {
  std::string text;
  Binding binding;
  bool is_constant = true;
  bool has_cube_root = false;
};

Printed print_number(double value, const Language& language) {
  const std::string size = language.number(std::abs(value));
  return value < 0 ? Printed{"-" + size, Binding::kSign} : Printed{size, Binding::kAtom};
}

/// For the argument whose placeholder is at `position` in the function's text.
bool needs_parentheses(const Printed& function, std::size_t position, const Printed& argument,
                       const Language& language) {
  // All but a power groups from the left.
  if (position == 0) {
    return function.binding == Binding::kPower ? argument.binding != Binding::kAtom
                                               : argument.binding < function.binding;
  }
  const std::string_view before(function.text.data(), position);
  if (before.ends_with('(') || before.ends_with(", ")) return false;
  // A minus within a pattern, as in exp(-u).
  if (before.ends_with("(-")) return argument.binding <= Binding::kSign;
  if (function.binding == Binding::kSign && language.sign_binds_before_power) return argument.binding != Binding::kAtom;
  return argument.binding <= function.binding || argument.text.starts_with('-');
}

Printed print_call(Op op, const Language& language, std::span<const Printed> arguments) {
  // NumPy's names suffice for this spelling. Nested, it would double the text with each level.
  if (op == Op::kCbrt && language.functions == &Notations::sympy && !arguments[0].has_cube_root) {
    const Printed& inner = arguments[0];
    return {"sign(" + inner.text + ")*Abs(" + inner.text + ")**(1/3)", Binding::kProduct, inner.is_constant, true};
  }
  const std::string_view pattern = pattern_of(op, language.functions);
  const bool has_call = pattern.ends_with(')');
  const bool is_call = has_call && !pattern.starts_with('1');  // Unlike 1/(1 + exp(-u)).
  Printed function{std::string(pattern), is_call ? Binding::kAtom : info(op).notations.binding};
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '{') {
      text += pattern[i];
      continue;
    }
    const Printed& argument = arguments[pattern[i + 1] - '0'];
    if (has_call && argument.is_constant && language.constant_argument) {
      text += language.constant_argument(argument.text);
    } else {
      text += needs_parentheses(function, i, argument, language) ? "(" + argument.text + ")" : argument.text;
    }
    function.is_constant = function.is_constant && argument.is_constant;
    function.has_cube_root = function.has_cube_root || argument.has_cube_root;
    i += 2;
  }
  function.text = std::move(text);
  return function;
}

}  // namespace

std::string_view pattern_of(Op op, const char* Notations::* functions) {
  const Notations& notations = info(op).notations;
  return notations.*functions != nullptr ? notations.*functions : notations.sympy;
}

std::string print(const Expression& expression, std::span<const std::string> symbols, int digits) {
  const auto number = [digits](double size) { return size == std::numbers::pi ? "pi" : format_number(size, digits); };
  return print(expression, symbols, {&Notations::sympy, number});
}

std::string print(const Expression& expression, std::span<const std::string> symbols, const Language& language) {
  std::vector<Printed> stack;
  for (const Expression::Node& node : expression.nodes()) {
    if (node.op == Op::kVariable) {
      stack.push_back({symbols[node.index], Binding::kAtom, false});
    } else if (is_number(node.op)) {
      stack.push_back(print_number(node.value, language));
    } else {
      Printed call = print_call(node.op, language, std::span(stack).last(arity(node.op)));
      stack.resize(stack.size() - arity(node.op));
      stack.push_back(std::move(call));
    }
  }
  return std::move(stack.back().text);
}

}  // namespace gpsr
