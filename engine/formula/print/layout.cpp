#include "engine/formula/print/layout.hpp"

#include <fmt/core.h>

#include <numbers>

#include "engine/formula/numbers.hpp"

namespace gpsr {
namespace {

/// Fractions, roots and calls bind as a power does: they need brackets only as a base.
struct Box {
  enum Start : std::uint8_t { kOther, kMinus, kDigitOrFraction };
  std::string text;
  Binding binding = Binding::kAtom;
  Start start = kOther;
};

struct Layout {
  const Markup& markup;

  static std::string fill(const char* pattern, const std::string& a, const std::string& b = "") {
    return fmt::format(fmt::runtime(pattern), a, b);
  }
  [[nodiscard]] Box bracketed(const Box& a) const { return {fill(markup.brackets, a.text)}; }
  /// For a place where nothing looser than `least` may stand bare, nor anything that starts with a minus.
  [[nodiscard]] Box within(const Box& a, Binding least) const {
    return a.binding < least || a.start == Box::kMinus ? bracketed(a) : a;
  }
  static Box join(const char* pattern, const Box& a, const Box& b, Binding binding) {
    return {fill(pattern, a.text, b.text), binding, a.start};
  }

  [[nodiscard]] Box negative(const Box& a) const {
    return {fill(markup.negative, within(a, Binding::kProduct).text), Binding::kProduct, Box::kMinus};
  }
  [[nodiscard]] Box power(const Box& base, const Box& exponent) const {
    return join(markup.power, within(base, Binding::kAtom), exponent, Binding::kPower);
  }
  [[nodiscard]] Box fraction(const Box& a, const Box& b) const {
    return {fill(markup.fraction, a.text, b.text), Binding::kPower, Box::kDigitOrFraction};
  }
  /// Side by side, 2 and 3 would read as 23, and 2 and a fraction as a mixed number.
  [[nodiscard]] Box product(const Box& a, const Box& b) const {
    const Box right = within(b, Binding::kProduct);
    return join(right.start == Box::kDigitOrFraction ? markup.dotted_product : markup.product,
                a.binding == Binding::kSum ? bracketed(a) : a, right, Binding::kProduct);
  }

  [[nodiscard]] Box number(double value) const {
    if (value < 0) return negative(number(-value));
    if (value == std::numbers::pi) return {markup.pi};
    const std::string text = format_number(value);
    const std::size_t mark = text.find('e');
    Box digits{fill(markup.number, text.substr(0, mark)), Binding::kAtom, Box::kDigitOrFraction};
    if (mark == std::string::npos) return digits;
    const Box scale = power(number(10), number(std::stoi(text.substr(mark + 1))));
    return text.starts_with("1e") ? scale : join(markup.times, digits, scale, Binding::kProduct);
  }

  [[nodiscard]] Box fixed_power(const Box& a, double exponent) const {
    if (exponent < 0) return fraction(number(1), exponent == -1 ? a : fixed_power(a, -exponent));
    if (exponent > 1 || !is_whole(1 / exponent)) return power(a, number(exponent));
    return {fill(exponent == 0.5 ? markup.square_root : markup.root, a.text, number(1 / exponent).text),
            Binding::kPower};
  }

  [[nodiscard]] Box logistic(const Box& a) const {
    const Box exponent = negative(a);
    return fraction(number(1), call(Op::kAdd, number(1), call(Op::kExp, exponent, exponent)));
  }

  /// `b` is the last argument, and so `a` again for a function of one.
  [[nodiscard]] Box call(Op op, const Box& a, const Box& b) const {
    if (op == Op::kAdd) return join(markup.sum, a, within(b, Binding::kSum), Binding::kSum);
    if (op == Op::kSub) return join(markup.difference, a, within(b, Binding::kProduct), Binding::kSum);
    if (op == Op::kNeg) return negative(a);
    if (op == Op::kMul) return product(a, b);
    if (op == Op::kDiv) return fraction(a, b);
    if (op == Op::kPow) return power(a, b);
    if (op == Op::kLogistic) return logistic(a);
    const FunctionInfo& function = info(op);
    if (function.exponent != 0) return fixed_power(a, function.exponent);
    std::string pattern = function.notations.typeset != nullptr ? function.notations.typeset : function.name;
    if (pattern == "|{0}|") return {fill(markup.bars, a.text)};
    if (op == Op::kFloor) return {fill(markup.floor, a.text)};
    if (markup.has_plain_calls) pattern = function.name;
    Box arguments = is_binary(op) ? Box{fill(markup.comma, a.text, b.text)} : a;
    if (const std::size_t comma = pattern.find(','); !is_binary(op) && comma != std::string::npos) {
      arguments = {fill(markup.comma, a.text, number(std::stod(pattern.substr(comma + 1))).text)};
    }
    return {markup.call(pattern.substr(0, pattern.find('(')), bracketed(arguments).text),
            markup.has_plain_calls ? Binding::kAtom : Binding::kPower};
  }
};

}  // namespace

std::string_view without_unit(std::string_view name) {
  const std::size_t start = name.rfind(name.ends_with(')') ? " (" : " [");
  const bool has_unit = (name.ends_with(')') || name.ends_with(']')) && start != std::string_view::npos && start > 0;
  return has_unit ? name.substr(0, start) : name;
}

std::string lay_out(const Expression& expression, std::span<const std::string> names, const Markup& markup) {
  const Layout layout{markup};
  std::vector<Box> stack;
  for (const Expression::Node& node : expression.nodes()) {
    Box box = node.op == Op::kVariable ? Box{names[node.index]}
              : is_number(node.op)     ? layout.number(node.value)
                                       : layout.call(node.op, stack[stack.size() - arity(node.op)], stack.back());
    stack.resize(stack.size() - arity(node.op));
    stack.push_back(std::move(box));
  }
  return std::move(stack.back().text);
}

}  // namespace gpsr
