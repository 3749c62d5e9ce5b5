
#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/formula/numbers.hpp"
#include "engine/formula/simplify/rules.hpp"

namespace gpsr::algebra {
namespace {

constexpr std::size_t kMaxTerms = 24;
constexpr int kMaxDivisionSteps = 6;

Term lone(int atom, double exponent) { return {1, {{atom, exponent}}}; }

Term without(Term term, int atom) {
  std::erase_if(term.factors, [&](Factor factor) { return factor.atom == atom; });
  return term;
}

Sum without(Sum sum, const Term& term) {
  std::erase_if(sum, [&](const Term& other) { return other.factors == term.factors; });
  return sum;
}

/// About how many nodes an atom takes to write.
int weight(const Algebra& algebra, int id) {
  int nodes = 1;
  for (const Sum* argument : {&algebra.atom(id).first, &algebra.atom(id).second}) {
    for (const Term& term : *argument) {
      for (const Factor factor : term.factors) nodes += 1 + weight(algebra, factor.atom);
    }
  }
  return nodes;
}

class Rewriter {
 public:
  Rewriter(Algebra& algebra, const Sum& sum) : algebra_(algebra), sum_(sum) {}

  std::vector<Sum> run() && {
    for (const Term& term : sum_) {
      for (const Factor factor : term.factors) {
        const Op op = algebra_.atom(factor.atom).op;
        if (op == kBracket) rescale_bracket(term, factor);
        if (op == kBracket && factor.exponent < 0) divide_out(term, factor.atom);
        if (op == kBracket && factor.exponent == -1) {
          put_over(term, factor.atom);
          unnest_fraction(term, factor.atom);
        }
        if (op == Op::kLog && factor.exponent == 1) join_logarithms(term, factor.atom);
        if (op == Op::kSin || op == Op::kCos) join_waves(term, factor);
        if (factor.exponent == 2) complete_square(term, factor.atom);
      }
    }
    multiply_waves();
    return std::move(results_);
  }

 private:
  void offer(const Term& old, const Sum& replacement) {
    results_.push_back(algebra_.add(without(sum_, old), replacement));
  }

  Sum times(const Term& term, const Sum& sum) { return algebra_.multiply(algebra_.as_sum(term), sum); }

  /// (S)^p = m^p (S/m)^p, which clears nested fractions or makes them: x/sqrt(x**2 - y**2) = 1/sqrt(1 - (y/x)**2).
  void rescale_bracket(const Term& term, Factor bracket) {
    const Sum& inner = algebra_.atom(bracket.atom).first;
    std::vector<Term> divisors;
    const auto consider = [&](Term divisor) {
      if (divisor.factors.empty() || std::ranges::count(divisors, divisor.factors, &Term::factors) > 0) return;
      const auto is_positive = [&](Factor factor) { return algebra_.atom(factor.atom).range.low >= 0; };
      if (!is_whole(bracket.exponent) && !std::ranges::all_of(divisor.factors, is_positive)) return;
      divisors.push_back(std::move(divisor));
    };
    Term denominator;
    for (const Term& part : inner) {
      bool meets_outside = false;
      for (const Factor factor : part.factors) {
        const double outside = exponent_of(term, factor.atom);
        const bool is_exp = algebra_.atom(factor.atom).op == Op::kExp;
        if (outside * bracket.exponent * factor.exponent < 0 || is_exp) {
          meets_outside = true;
          consider(lone(factor.atom, factor.exponent));
        }
        const double missing = factor.exponent - exponent_of(denominator, factor.atom);
        if (missing < 0) denominator = algebra_.multiply(denominator, lone(factor.atom, missing));
      }
      if (meets_outside) consider({1, part.factors});
    }
    consider(denominator);
    for (const Term& divisor : divisors) {
      // Dividing by something that can vanish would put a hole in the domain.
      const bool is_safe = std::ranges::all_of(divisor.factors, [&](Factor factor) {
        const Atom& atom = algebra_.atom(factor.atom);
        return factor.exponent < 0 || atom.op == Op::kExp || atom.range.low > 0 || atom.range.high < 0 ||
               exponent_of(term, factor.atom) < 0;
      });
      if (!is_safe) continue;
      const Sum divided = algebra_.distribute(inner, {algebra_.power(divisor, -1)});
      const Term outside = algebra_.multiply(without(term, bracket.atom), algebra_.power(divisor, bracket.exponent));
      offer(term, times(outside, algebra_.power(factored(algebra_, divided), bracket.exponent)));
      const Sum flat = expanded(algebra_, divided);
      if (!algebra_.same(flat, divided)) {
        offer(term, times(outside, algebra_.power(factored(algebra_, flat), bracket.exponent)));
      }
    }
  }

  /// Polynomial division by a bracket in the denominator: (x + 3)/(x + 1) = 1 + 2/(x + 1).
  void divide_out(const Term& start, int bracket) {
    if (std::ranges::count(divided_, bracket) > 0) return;
    const Sum& divisor = algebra_.atom(bracket).first;
    const Term& lead = divisor.front();
    const auto is_divisible = [&](const Term& term) {
      return exponent_of(term, bracket) < 0 &&
             std::ranges::all_of(
                 lead.factors, [&](Factor factor) { return exponent_of(term, factor.atom) / factor.exponent >= 1; });
    };
    if (divisor.size() < 2 || !is_divisible(start)) return;
    divided_.push_back(bracket);
    Sum result = sum_;
    for (int step = 0; step < kMaxDivisionSteps; ++step) {
      const auto found = std::ranges::find_if(result, is_divisible);
      if (found == result.end()) break;
      const Term quotient = algebra_.multiply(*found, algebra_.power(lead, -1));
      result.erase(found);
      result = algebra_.add(std::move(result), algebra_.as_sum(algebra_.multiply(quotient, lone(bracket, 1))));
      result = algebra_.add(std::move(result), scaled(algebra_.distribute({quotient}, without(divisor, lead)), -1));
    }
    results_.push_back(std::move(result));
  }

  /// The reverse, where something cancels: 2 - 2/(x + 1) = 2*x/(x + 1).
  void put_over(const Term& fraction, int bracket) {
    const Sum top = algebra_.as_sum(without(fraction, bracket));
    const Sum& divisor = algebra_.atom(bracket).first;
    for (const Term& other : without(sum_, fraction)) {
      const Sum joined = algebra_.add(algebra_.distribute({other}, divisor), top);
      if (joined.size() >= divisor.size()) continue;
      results_.push_back(algebra_.add(without(without(sum_, fraction), other), times(lone(bracket, -1), joined)));
    }
  }

  /// 1/(q/B + p) = 1/p - (q/p^2)/(B + q/p), for a number p.
  void unnest_fraction(const Term& term, int bracket) {
    const Sum& outer = algebra_.atom(bracket).first;
    const double p = constant_term(outer);
    if (outer.size() != 2 || p == 0) return;
    for (const Factor factor : outer[0].factors) {
      if (factor.exponent != -1) continue;
      const Sum ratio = scaled(algebra_.as_sum(without(outer[0], factor.atom)), 1 / p);
      const Sum divisor = algebra_.add(algebra_.as_sum(lone(factor.atom, 1)), ratio);
      const Sum rest = algebra_.multiply(scaled(ratio, -1 / p), algebra_.power(divisor, -1));
      offer(term, algebra_.distribute({without(term, bracket)}, algebra_.add(number(1 / p), rest)));
    }
  }

  /// a u^2 + b u = a (u + b/2a)^2 - b^2/4a, where a divides b.
  void complete_square(const Term& square, int atom) {
    const Term a = without(square, atom);
    Sum rest;
    Sum shift;
    for (const Term& term : without(sum_, square)) {
      const bool is_multiple = std::ranges::all_of(
          a.factors, [&](Factor factor) { return exponent_of(term, factor.atom) / factor.exponent >= 1; });
      if (exponent_of(term, atom) == 1 && is_multiple) {
        shift = algebra_.add(std::move(shift),
                             algebra_.as_sum(algebra_.multiply(without(term, atom), algebra_.power(a, -1))));
      } else {
        rest.push_back(term);
      }
    }
    if (shift.empty() || shift.size() > 3) return;
    shift = scaled(std::move(shift), 0.5);
    rest = algebra_.add(std::move(rest), scaled(algebra_.distribute({a}, algebra_.distribute(shift, shift)), -1));
    const Sum base = algebra_.add(algebra_.as_sum(lone(atom, 1)), shift);
    results_.push_back(algebra_.add(std::move(rest), times(a, algebra_.power(base, 2))));
  }

  /// log(u) - log(v) = log(u/v), and log(u) + log(2) = log(2*u).
  void join_logarithms(const Term& term, int log) {
    const Term cofactor = without(term, log);
    for (const Term& other : sum_) {
      const double ratio = other.coefficient / term.coefficient;
      Sum factor;
      if (other.factors == cofactor.factors && std::abs(ratio) < 30 && is_short(std::exp(ratio), 4) &&
          !is_short(other.coefficient, 4)) {
        factor = number(std::exp(ratio));
      }
      for (const Factor call : other.factors) {
        const Atom& atom = algebra_.atom(call.atom);
        if (atom.op == Op::kLog && call.atom != log && call.exponent == 1 && algebra_.close(ratio, std::rint(ratio)) &&
            std::abs(ratio) < 4.5 && without(other, call.atom).factors == cofactor.factors) {
          factor = algebra_.power(atom.first, std::rint(ratio));
        }
      }
      if (factor.empty()) continue;
      const Sum joined = algebra_.opaque(Op::kLog, algebra_.multiply(algebra_.atom(log).first, factor));
      results_.push_back(algebra_.add(without(without(sum_, term), other), times(cofactor, joined)));
    }
  }

  void join_waves(const Term& term, Factor factor) {
    const Atom& wave = algebra_.atom(factor.atom);
    const Term cofactor = without(term, factor.atom);
    const bool is_sine = wave.op == Op::kSin;
    const Op partner = is_sine ? Op::kCos : Op::kSin;
    const auto has_like_term = std::ranges::count(sum_, cofactor.factors, &Term::factors) > 0;
    if (factor.exponent == 2 && sum_.size() > 1) {
      // sin^2 = 1 - cos^2 = (1 - cos 2u)/2.
      if (algebra_.allows(partner)) {
        const Sum square = algebra_.power(apply_function(algebra_, partner, wave.first), 2);
        offer(term, algebra_.distribute({cofactor}, algebra_.add(number(1), scaled(square, -1))));
      }
      if (has_like_term && algebra_.allows(Op::kCos)) {
        const Sum doubled = apply_function(algebra_, Op::kCos, scaled(wave.first, 2));
        offer(term, algebra_.distribute({cofactor}, algebra_.add(number(0.5), scaled(doubled, is_sine ? -0.5 : 0.5))));
      }
    }
    if (!is_sine && factor.exponent == 1 && has_like_term) {
      // cos u = 1 - 2 sin^2(u/2) = 2 cos^2(u/2) - 1.
      for (const auto& [op, sign] : {std::pair(Op::kSin, 1.0), std::pair(Op::kCos, -1.0)}) {
        if (!algebra_.allows(op) || !cancels(cofactor, sign)) continue;
        const Sum square = algebra_.power(apply_function(algebra_, op, scaled(wave.first, 0.5)), 2);
        offer(term, algebra_.distribute({cofactor}, algebra_.add(number(sign), scaled(square, -2 * sign))));
      }
    }
    if (is_sine) join_sine_and_cosine(term, factor);
    if (factor.exponent == 1) add_waves(term, factor.atom);
  }

  /// cos(a)*cos(b) = (cos(a - b) + cos(a + b))/2, for all such products at once, since they shorten only by cancelling.
  void multiply_waves() {
    if (!algebra_.allows(Op::kSin) || !algebra_.allows(Op::kCos)) return;
    Sum result;
    int products = 0;
    for (const Term& term : sum_) {
      std::vector<int> waves;
      for (const Factor factor : term.factors) {
        const Op op = algebra_.atom(factor.atom).op;
        if (factor.exponent == 1 && (op == Op::kSin || op == Op::kCos)) waves.push_back(factor.atom);
      }
      if (waves.size() != 2) {
        result = algebra_.add(std::move(result), {term});
        continue;
      }
      ++products;
      const Term cofactor = without(without(term, waves[0]), waves[1]);
      for (const double sign : {1, -1}) {
        const Sum angle = algebra_.add(angle_of_cosine(waves[0]), scaled(angle_of_cosine(waves[1]), sign));
        result = algebra_.add(std::move(result), algebra_.distribute({cofactor}, scaled(without_phase(angle), 0.5)));
      }
    }
    if (products > 1) results_.push_back(std::move(result));
  }

  [[nodiscard]] Sum angle_of_cosine(int wave) const {
    const Atom& atom = algebra_.atom(wave);
    return algebra_.add(atom.first, number(atom.op == Op::kSin ? -std::asin(1.0) : 0));
  }

  /// cos(u + p) = cos(p)*cos(u) - sin(p)*sin(u).
  Sum without_phase(const Sum& angle) {
    const double phase = constant_term(angle);
    const auto part = [&](Op op, double size) {
      const bool is_zero = std::abs(size) <= algebra_.options().tolerance;
      return is_zero ? Sum() : scaled(apply_function(algebra_, op, without_constant(angle)), size);
    };
    return algebra_.add(part(Op::kCos, std::cos(phase)), part(Op::kSin, -std::sin(phase)));
  }

  /// Whether adding `sign * term` would remove a term of the sum.
  [[nodiscard]] bool cancels(const Term& term, double sign) const {
    return std::ranges::any_of(sum_, [&](const Term& other) {
      return other.factors == term.factors && algebra_.close(other.coefficient, -sign * term.coefficient);
    });
  }

  /// sin(u)*cos(u) = sin(2u)/2, and sin(u)/cos(u) = tan(u).
  void join_sine_and_cosine(const Term& term, Factor sine) {
    const Sum& angle = algebra_.atom(sine.atom).first;
    for (const Factor cosine : term.factors) {
      const Atom& atom = algebra_.atom(cosine.atom);
      if (atom.op != Op::kCos || !is_whole(sine.exponent) || !algebra_.same(atom.first, angle)) continue;
      Sum joined;
      if (cosine.exponent == sine.exponent) {
        joined = scaled(apply_function(algebra_, Op::kSin, scaled(angle, 2)), 0.5);
      } else if (cosine.exponent == -sine.exponent && algebra_.allows(Op::kTan)) {
        joined = apply_function(algebra_, Op::kTan, angle);
      } else {
        continue;
      }
      offer(term, times(without(without(term, sine.atom), cosine.atom), algebra_.power(joined, sine.exponent)));
    }
  }

  /// Two waves of one frequency are one wave with a phase.
  void add_waves(const Term& term, int id) {
    const Atom& wave = algebra_.atom(id);
    const Term cofactor = without(term, id);
    const auto phase = [&](const Atom& atom) {
      return constant_term(atom.first) + (atom.op == wave.op ? 0 : atom.op == Op::kCos ? 1 : -1) * std::asin(1.0);
    };
    for (const Term& other : sum_) {
      for (const Factor factor : other.factors) {
        const Atom& atom = algebra_.atom(factor.atom);
        if (factor.atom <= id || factor.exponent != 1 || (atom.op != Op::kSin && atom.op != Op::kCos) ||
            without(other, factor.atom).factors != cofactor.factors ||
            !algebra_.same(without_constant(atom.first), without_constant(wave.first))) {
          continue;
        }
        const double x = term.coefficient * std::cos(phase(wave)) + other.coefficient * std::cos(phase(atom));
        const double y = term.coefficient * std::sin(phase(wave)) + other.coefficient * std::sin(phase(atom));
        const Sum angle = algebra_.add(without_constant(wave.first), number(std::atan2(y, x)));
        const Sum joined = times({std::hypot(x, y), cofactor.factors}, apply_function(algebra_, wave.op, angle));
        results_.push_back(algebra_.add(without(without(sum_, term), other), joined));
      }
    }
  }

  Algebra& algebra_;
  const Sum& sum_;
  std::vector<Sum> results_;
  std::vector<int> divided_;
};

}  // namespace

Sum factored(Algebra& algebra, Sum sum) {
  for (std::size_t rounds = sum.size(); rounds > 1; --rounds) {
    Factor best{};
    int best_saving = 0;
    const auto holds = [](const Term& term, Factor factor) {
      const double times = exponent_of(term, factor.atom) / factor.exponent;
      return times >= 1 && is_whole(exponent_of(term, factor.atom) - factor.exponent);
    };
    for (const Term& term : sum) {
      for (const Factor factor : term.factors) {
        const auto others = std::ranges::count_if(sum, [&](const Term& other) { return holds(other, factor); }) - 1;
        if (others == 0) continue;
        const int saving =
            static_cast<int>(others) * (weight(algebra, factor.atom) + (std::abs(factor.exponent) == 1 ? 1 : 2));
        if (saving > best_saving) {
          best = factor;
          best_saving = saving;
        }
      }
    }
    if (best_saving == 0) break;
    Sum inside;
    Sum rest;
    for (Term& term : sum) (holds(term, best) ? inside : rest).push_back(std::move(term));
    inside = factored(algebra, algebra.distribute(inside, {algebra.power(lone(best.atom, best.exponent), -1)}));
    sum = algebra.add(std::move(rest),
                      algebra.as_sum(algebra.multiply(lone(best.atom, best.exponent), algebra.as_term(inside))));
  }
  return sum;
}

Sum expanded(Algebra& algebra, const Sum& sum) {
  Sum result;
  for (const Term& term : sum) {
    Term kept{term.coefficient, {}};
    Sum product = number(1);
    for (const Factor factor : term.factors) {
      const Atom& atom = algebra.atom(factor.atom);
      if (atom.op != kBracket || !is_whole(factor.exponent) || factor.exponent < 0 || factor.exponent > 4) {
        kept.factors.push_back(factor);
        continue;
      }
      const Sum inner = expanded(algebra, atom.first);
      for (int i = 0; i < static_cast<int>(factor.exponent); ++i) {
        product = algebra.distribute(product, inner);
        if (product.size() > kMaxTerms) return sum;
      }
    }
    result = algebra.add(std::move(result), algebra.distribute(product, {kept}));
    if (result.size() > kMaxTerms) return sum;
  }
  return result;
}

std::vector<Sum> rewrites(Algebra& algebra, const Sum& sum) { return Rewriter(algebra, sum).run(); }

}  // namespace gpsr::algebra
