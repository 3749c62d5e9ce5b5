#include "engine/forms/form.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/formula/numbers.hpp"
#include "kernels/scalar_math.hpp"

namespace gpsr::forms {
namespace {

Term as_term(Sum sum) {
  if (sum.size() == 1) return std::move(sum.front());
  return {1, {{.op = kBracket, .arguments = {std::move(sum)}}}, false};
}

Term power_of(Sum base, double exponent, bool is_free) {
  return {1, {{kBracket, 0, 0, {std::move(base)}, exponent, is_free}}, false};
}

Term product_of(Term first, Term second) {
  first.coefficient *= second.coefficient;
  first.is_free |= second.is_free;
  std::ranges::move(second.factors, std::back_inserter(first.factors));
  return first;
}

Sum negated(Sum sum) {
  for (Term& term : sum) term.coefficient = -term.coefficient;
  return sum;
}

Sum read_node(const Expression& expression, int i) {
  const Expression::Node& node = expression[i];
  if (node.op == Op::kVariable) return {{1, {{.input = node.index}}, false}};
  if (is_number(node.op)) return {{node.value, {}, node.op == Op::kConstant || std::abs(node.value) != 1}};
  Sum first = read_node(expression, expression.first_argument(i));
  if (node.op == Op::kNeg) return negated(std::move(first));
  if (!is_binary(node.op)) {
    if (node.op == Op::kCos && expression[i - 1].op == Op::kAsin) {
      // The search's shortest way to write sqrt(1 - u**2).
      return {power_of({Term{}, {-1, power_of(read_node(expression, i - 2), 2, false).factors}}, 0.5, false)};
    }
    // A cube root takes a negative number too, which a power would not.
    const double exponent = info(node.op).exponent;
    if (exponent != 0 && is_whole(2 * exponent)) return {power_of(std::move(first), exponent, false)};
    return {{1, {{.op = node.op, .arguments = {std::move(first)}}}, false}};
  }
  if (const Expression::Node& last = expression[i - 1]; node.op == Op::kPow && is_number(last.op)) {
    return {power_of(std::move(first), last.value, !is_whole(2 * last.value))};
  }
  Sum second = read_node(expression, i - 1);
  if (node.op == Op::kAdd || node.op == Op::kSub) {
    std::ranges::move(node.op == Op::kSub ? negated(std::move(second)) : std::move(second), std::back_inserter(first));
    return first;
  }
  if (node.op == Op::kMul) return {product_of(as_term(std::move(first)), as_term(std::move(second)))};
  if (node.op == Op::kDiv) return {product_of(as_term(std::move(first)), power_of(std::move(second), -1, false))};
  return {{1, {{.op = node.op, .arguments = {std::move(first), std::move(second)}}}, false}};
}

void append_key(const Sum& sum, bool is_anonymous, std::string& key);

void append_key(const Factor& factor, bool is_anonymous, std::string& key) {
  if (factor.op == Op::kVariable) {
    key += is_anonymous ? "$" : "$" + std::to_string(factor.input);
  } else if (factor.op == kBracket) {
    key += '~';
  } else {
    if (is_wave(factor.op)) key += '|';  // So that it sorts after its envelope.
    key += is_wave(factor.op) && has_offset(factor.arguments[0]) ? "sin" : info(factor.op).name;
  }
  for (const Sum& argument : factor.arguments) append_key(argument, is_anonymous, key);
  if (factor.has_free_exponent) {
    key += "^?";
  } else if (factor.exponent != 1) {
    key += '^' + std::to_string(std::lround(12 * factor.exponent));
  }
  key += '*';
}

void append_key(const Sum& sum, bool is_anonymous, std::string& key) {
  key += '(';
  for (const Term& term : sum) {
    key += term.is_free ? 'c' : (term.coefficient < 0 ? '-' : '+');
    for (const Factor& factor : term.factors) append_key(factor, is_anonymous, key);
  }
  key += ')';
}

/// Writes a form as a person would: with a positive term first, and negative powers as divisors.
class FormWriter {
 public:
  WrittenForm run(Sum& form) && {
    Expression expression = write_sum(form);
    return {std::move(expression), std::move(slots_)};
  }

 private:
  Expression constant(double& value, double sign) {
    slots_.push_back({&value, sign});
    return Expression::parameter(static_cast<int>(slots_.size()) - 1, sign * value);
  }

  Expression write_sum(Sum& sum) {
    if (sum.empty()) return {};
    auto first = std::ranges::find_if(sum, [](const Term& term) { return term.coefficient > 0; });
    if (first == sum.end()) first = sum.begin();
    Expression result = write_term(*first, 1);
    for (Term& term : sum) {
      if (&term == &*first) continue;
      const bool is_negative = term.coefficient < 0;
      result = Expression::call(is_negative ? Op::kSub : Op::kAdd, std::move(result),
                                write_term(term, is_negative ? -1 : 1));
    }
    return result;
  }

  Expression write_term(Term& term, double sign) {
    std::optional<Expression> above;
    std::optional<Expression> below;
    if (term.is_free) above = constant(term.coefficient, sign);
    for (Factor& factor : term.factors) {
      const bool divides = factor.exponent < 0 && !factor.has_free_exponent;
      std::optional<Expression>& side = divides ? below : above;
      Expression power = write_power(factor, divides ? -factor.exponent : factor.exponent);
      side = side ? std::move(*side) * power : std::move(power);
    }
    Expression result = above ? std::move(*above) : Expression::literal(1);
    if (!term.is_free && sign * term.coefficient < 0) result = Expression::call(Op::kNeg, std::move(result));
    return below ? std::move(result) / *below : result;
  }

  Expression write_power(Factor& factor, double exponent) {
    Expression base = write_base(factor);
    if (factor.has_free_exponent) return Expression::call(Op::kPow, std::move(base), constant(factor.exponent, 1));
    if (exponent == 1) return base;
    if (exponent == 2 || exponent == 0.5) return Expression::call(exponent == 2 ? Op::kSquare : Op::kSqrt, base);
    return Expression::call(Op::kPow, std::move(base), Expression::literal(exponent));
  }

  Expression write_base(Factor& factor) {
    if (factor.op == Op::kVariable) {
      Expression input = Expression::variable(factor.input);
      if (factor.origin == 0) return input;
      return Expression::call(factor.origin > 0 ? Op::kSub : Op::kAdd, std::move(input),
                              Expression::literal(std::abs(factor.origin)));
    }
    Expression first = write_sum(factor.arguments[0]);
    if (factor.op == kBracket) return first;
    if (!is_binary(factor.op)) return Expression::call(factor.op, std::move(first));
    return Expression::call(factor.op, std::move(first), write_sum(factor.arguments[1]));
  }

  std::vector<Slot> slots_;
};

bool allows(const Sum& sum, OpSet functions, bool is_root) {
  const auto has_any = [&](std::initializer_list<Op> ops) {
    return std::ranges::any_of(ops, [&](Op op) { return functions.has(op); });
  };
  if (sum.size() - (is_root && has_offset(sum) ? 1 : 0) > 1 && !has_any({Op::kAdd, Op::kSub})) return false;
  for (const Term& term : sum) {
    if (term.factors.size() > 1 && !has_any({Op::kMul, Op::kDiv})) return false;
    for (const Factor& factor : term.factors) {
      const double exponent = factor.has_free_exponent ? kNaN : factor.exponent;
      const bool has_power = functions.has(Op::kPow) || (std::abs(exponent) == 0.5 && functions.has(Op::kSqrt)) ||
                             std::abs(exponent) == 1 ||
                             (is_whole(exponent) && has_any({Op::kMul, Op::kSquare, Op::kCube}));
      if (!has_power || (exponent < 0 && !has_any({Op::kDiv, Op::kInv, Op::kPow}))) return false;
      if (factor.op != Op::kVariable && factor.op != kBracket && !functions.has(factor.op)) return false;
      const auto is_allowed = [&](const Sum& argument) { return allows(argument, functions, false); };
      if (!std::ranges::all_of(factor.arguments, is_allowed)) return false;
    }
  }
  return true;
}

}  // namespace

Sum form_of(const Expression& expression) { return read_node(expression, expression.size() - 1); }

void rescale_inputs(Sum& form, std::span<const double> divisors) {
  for (Sum* const sum : sums_in(form)) {
    for (Term& term : *sum) {
      for (Factor& factor : term.factors) {
        if (factor.op != Op::kVariable) continue;
        term.coefficient *= std::pow(divisors[factor.input], factor.exponent);
        factor.origin /= divisors[factor.input];
      }
    }
  }
}

std::string key_of(const Sum& form) {
  std::string key;
  append_key(form, false, key);
  return key;
}

std::string key_of(std::span<const Factor> factors, bool is_anonymous) {
  std::string key;
  for (const Factor& factor : factors) append_key(factor, is_anonymous, key);
  return key;
}

void WrittenForm::take_constants(const Expression& fitted) const {
  const std::vector<double> values = fitted.constants();
  for (std::size_t k = 0; k < slots.size(); ++k) *slots[k].value = slots[k].sign * values[k];
}

WrittenForm write(Sum& form) { return FormWriter().run(form); }

std::vector<Sum*> sums_in(Sum& form) {
  std::vector<Sum*> sums{&form};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    for (Term& term : *sums[i]) {
      for (Factor& factor : term.factors) {
        for (Sum& argument : factor.arguments) sums.push_back(&argument);
      }
    }
  }
  return sums;
}

bool uses_only(const Sum& form, OpSet functions) { return allows(form, functions, true); }

bool has_offset(const Sum& sum) { return std::ranges::any_of(sum, is_offset); }

bool is_pure(const Term& term) {
  return std::ranges::all_of(term.factors, [](const Factor& factor) {
    if (factor.op == Op::kVariable) return false;
    return info(factor.op).units == UnitRule::kPure || info(factor.op).units == UnitRule::kSign;
  });
}

bool is_tied(const Sum& sum) {
  return sum.size() == 2 && std::ranges::all_of(sum, [](const Term& term) { return !term.is_free && is_pure(term); });
}

int only_input(const Factor& factor) {
  if (factor.op == Op::kVariable) return factor.input;
  std::optional<int> found;
  for (const Sum& argument : factor.arguments) {
    for (const Term& term : argument) {
      for (const Factor& inner : term.factors) {
        const int input = only_input(inner);
        if (found.value_or(input) != input) return kSeveralInputs;
        found = input;
      }
    }
  }
  return found.value_or(kSeveralInputs);
}

}  // namespace gpsr::forms
