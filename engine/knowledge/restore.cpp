// Reduction::restore. With the groups written out, a*sqrt((b/a)**2 + 1) is right, and sqrt(a**2 + b**2) is wanted.
#include <algorithm>
#include <cmath>

#include "engine/formula/numbers.hpp"
#include "engine/knowledge/reduction.hpp"

namespace gpsr {

/// Writes each subtree as a monomial times the rest. The monomials of products and powers combine, and each sum has a
/// choice of the one to take out of its terms.
class Restorer {
 public:
  Restorer(const Reduction& reduction, const Expression& reduced)
      : reduction_(reduction), reduced_(reduced), none_(reduction.quantities_.size()) {}

  /// The shortest that changing one choice at a time reaches, from either plain start.
  Expression shortest() {
    std::optional<Expression> best;
    for (const Choice start : {Choice::kCommon, Choice::kNone}) {
      choices_.assign(reduced_.size(), start);
      Expression own = whole();
      for (int i = reduced_.size() - 1; i > 0; --i) {
        if (reduced_[i].op == Op::kAdd || reduced_[i].op == Op::kSub) improve(i, own);
      }
      if (!best || own.complexity() < best->complexity()) best = std::move(own);
    }
    return *best;
  }

 private:
  enum class Choice : std::uint8_t { kCommon, kNone, kFirst, kSecond, kOuter };

  struct Factored {
    Monomial exponents;
    std::optional<Expression> rest;  ///< None is 1.
  };

  void improve(int node, Expression& best) {
    for (const Choice choice : {Choice::kCommon, Choice::kNone, Choice::kFirst, Choice::kSecond, Choice::kOuter}) {
      const Choice before = std::exchange(choices_[node], choice);
      if (choice == before) continue;
      if (Expression own = whole(); own.complexity() < best.complexity()) {
        best = std::move(own);
      } else {
        choices_[node] = before;
      }
    }
  }

  static Monomial plus(Monomial a, const Monomial& b, double times) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] += times * b[i];
    return a;
  }

  [[nodiscard]] Expression written(const Factored& value, const Monomial& taken_out) const {
    return reduction_.product(plus(value.exponents, taken_out, -1), value.rest);
  }

  [[nodiscard]] Expression whole() const {
    const Factored value = factored(reduced_.size() - 1);
    return reduction_.product(plus(value.exponents, reduction_.leading_, 1), value.rest);
  }

  [[nodiscard]] Factored factored(int i) const {
    const Expression::Node& node = reduced_[i];
    if (is_number(node.op)) return {none_, reduced_.subtree(i)};
    if (node.op == Op::kVariable) {
      const int past = node.index - reduction_.groups();
      if (past >= 0) return {none_, Expression::variable(reduction_.inputs_ + past)};
      return {reduction_.groups_[node.index], reduction_.conversion(reduction_.groups_[node.index])};
    }
    const Factored a = factored(reduced_.first_argument(i));
    const Factored b = is_binary(node.op) ? factored(i - 1) : Factored{};
    const Expression one = Expression::literal(1);
    if (node.op == Op::kAdd || node.op == Op::kSub) return sum(i, a, b);
    if (node.op == Op::kNeg) return {a.exponents, Expression::call(Op::kNeg, a.rest.value_or(one))};
    if (node.op == Op::kMul)
      return {plus(a.exponents, b.exponents, 1), a.rest && b.rest ? *a.rest * *b.rest : (a.rest ? a.rest : b.rest)};
    if (node.op == Op::kDiv)
      return {plus(a.exponents, b.exponents, -1), b.rest ? a.rest.value_or(one) / *b.rest : a.rest};
    const auto call = [&](Expression first) {
      return is_binary(node.op) ? Expression::call(node.op, std::move(first), written(b, none_))
                                : Expression::call(node.op, std::move(first));
    };
    const double power = power_at(i, a.exponents);
    if (power == 0) return {none_, call(written(a, none_))};
    return {plus(none_, a.exponents, power), a.rest ? std::optional(call(*a.rest)) : std::nullopt};
  }

  /// The power that this node raises a monomial to, or zero if the monomial must stay inside. A fitted exponent would
  /// become several constants.
  [[nodiscard]] double power_at(int i, const Monomial& exponents) const {
    const Op op = reduced_[i].op;
    double power = op == Op::kAbs ? 1 : info(op).exponent;
    if (op == Op::kPow && reduced_[i - 1].op == Op::kLiteral) power = reduced_[i - 1].value;
    if (is_whole(power) && op != Op::kAbs) return power;
    for (std::size_t k = 0; k < exponents.size(); ++k) {
      if (exponents[k] != 0 && !reduction_.quantities_[k].is_positive) return 0;
    }
    return is_whole(2 * power) ? power : 0;
  }

  [[nodiscard]] Factored sum(int i, const Factored& a, const Factored& b) const {
    Monomial out = none_;
    for (std::size_t k = 0; k < out.size(); ++k) {
      const double common = std::min(a.exponents[k], b.exponents[k]);
      const double options[] = {common, 0, a.exponents[k], b.exponents[k], -reduction_.leading_[k]};
      out[k] = options[static_cast<int>(choices_[i])];
      // An input outside the basis may be zero, or change its sign.
      const bool may_divide = std::ranges::count(reduction_.basis_, static_cast<int>(k)) > 0;
      if (!may_divide) out[k] = std::min(out[k], common);
    }
    return {out, Expression::call(reduced_[i].op, written(a, out), written(b, out))};
  }

  const Reduction& reduction_;
  const Expression& reduced_;
  Monomial none_;
  std::vector<Choice> choices_;
};

Expression Reduction::restore(const Expression& reduced) const {
  const Expression whole = Restorer(*this, reduced).shortest();
  return target_shift_ == 0 ? whole : whole - Expression::literal(target_shift_);
}

}  // namespace gpsr
