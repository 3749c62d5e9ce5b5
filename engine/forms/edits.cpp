#include "engine/forms/edits.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpsr::forms {
namespace {

/// A free exponent is tried at the nearest whole number and half, and at a third or a quarter that is this close.
constexpr double kNearFraction = 0.04;
constexpr double kLargestFraction = 4;
/// Two coefficients within this ratio are tried as one.
constexpr double kMostTiedRatio = 1.5;

class Editor {
 public:
  Editor(Sum form, std::span<const InputAxis> axes) : form_(std::move(form)), axes_(axes) {}

  std::vector<Sum> run() && {
    const std::vector<Sum*> sums = sums_in(form_);
    for (sum_ = 0; sum_ < sums.size(); ++sum_) {
      edit_sum(*sums[sum_]);
      for (term_ = 0; term_ < sums[sum_]->size(); ++term_) {
        const Term& term = (*sums[sum_])[term_];
        if (sums[sum_]->size() > 1) with_sum([&](Sum& sum) { sum.erase(sum.begin() + static_cast<int>(term_)); });
        for (factor_ = 0; factor_ < term.factors.size(); ++factor_) edit_factor(term.factors[factor_]);
      }
    }
    return std::move(edits_);
  }

 private:
  // Each changes the present part of a copy.
  template <class Change>
  void with_sum(const Change& change) {
    change(*sums_in(edits_.emplace_back(form_))[sum_]);
  }
  template <class Change>
  void with_factor(const Change& change) {
    with_sum([&](Sum& sum) { change(sum[term_].factors[factor_]); });
  }

  void edit_sum(const Sum& present) {
    if (!has_offset(present)) with_sum([](Sum& sum) { sum.push_back({0}); });
    if (is_tied(present)) return with_sum([](Sum& sum) { sum[0].is_free = true; });
    for (std::size_t i = 0; i < present.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const double ratio = std::abs(present[i].coefficient / present[j].coefficient);
        if (is_pure(present[i]) && is_pure(present[j]) && std::max(ratio, 1 / ratio) < kMostTiedRatio) tie(j, i);
      }
    }
  }

  /// a*f + b*g becomes a*(f + g) or a*(f - g).
  void tie(std::size_t first, std::size_t second) {
    with_sum([&](Sum& sum) {
      const double size = std::sqrt(std::abs(sum[first].coefficient * sum[second].coefficient));
      Sum pair{sum[first], sum[second]};
      for (Term& term : pair) term = {std::copysign(1.0, term.coefficient), term.factors, false};
      sum.erase(sum.begin() + static_cast<int>(second));
      sum[first] = {size, {{.op = kBracket, .arguments = {pair}}}};
    });
  }

  void edit_factor(const Factor& present) {
    with_factor([](Factor& factor) { factor.exponent = 0; });
    if (present.op != Op::kExp) edit_exponent(present);
    if (present.op == Op::kVariable) {
      // A shift, small enough that the fit starts where it was.
      constexpr double kShareOfShift = 0.01;
      const double shift = kShareOfShift * std::abs(axes_[present.input].range.low);
      with_factor([&](Factor& factor) {
        factor.op = kBracket;
        factor.arguments = {{{1, {{.input = present.input}}}, {shift}}};
      });
    } else if (present.op != kBracket && present.op != Op::kExp) {
      // A function's first terms: most are about their argument, and a cosine is about 1 - u**2/2.
      with_factor([](Factor& factor) {
        factor.arguments.resize(1);
        if (std::exchange(factor.op, kBracket) != Op::kCos) return;
        factor.arguments = {{Term{}, {-0.5, {{.op = kBracket, .arguments = factor.arguments, .exponent = 2}}}}};
      });
    }
    if (is_wave(present.op) && has_offset(present.arguments[0])) {
      with_factor([](Factor& factor) {
        factor.op = factor.op == Op::kSin ? Op::kCos : Op::kSin;
        std::erase_if(factor.arguments[0], is_offset);
      });
    }
  }

  /// It is set free slightly off, so that a base that is negative somewhere rules that out. A bracket may be negative
  /// on every row, so it is tried with either sign, and under a root too.
  void edit_fixed_exponent(const Factor& present) {
    constexpr double kNudge = 1e-3;
    const auto set = [&](double exponent, bool is_free, double sign) {
      with_factor([&](Factor& factor) {
        factor.exponent = exponent;
        factor.has_free_exponent = is_free;
        if (sign > 0) return;
        for (Term& term : factor.arguments[0]) term.coefficient = -term.coefficient;
      });
    };
    set(present.exponent + kNudge, true, 1);
    if (present.op != kBracket) return;
    set(present.exponent / 2, false, 1);
    if (std::ranges::none_of(present.arguments[0], [](const Term& term) { return term.coefficient < 0; })) return;
    set(present.exponent + kNudge, true, -1);
    set(present.exponent / 2, false, -1);
  }

  void edit_exponent(const Factor& present) {
    const auto set = [&](double exponent, bool is_free) {
      with_factor([&](Factor& factor) {
        factor.exponent = exponent;
        factor.has_free_exponent = is_free;
      });
    };
    if (!present.has_free_exponent) return edit_fixed_exponent(present);
    const auto nearest = [&](double parts) { return std::rint(parts * present.exponent) / parts; };
    set(nearest(1), false);
    if (std::abs(present.exponent) > kLargestFraction) return;
    if (nearest(2) != nearest(1)) set(nearest(2), false);
    for (const double fraction : {nearest(3), nearest(4)}) {
      if (fraction != nearest(2) && std::abs(fraction - present.exponent) < kNearFraction) set(fraction, false);
    }
  }

  Sum form_;
  std::span<const InputAxis> axes_;
  std::size_t sum_ = 0;
  std::size_t term_ = 0;
  std::size_t factor_ = 0;
  std::vector<Sum> edits_;
};

}  // namespace

std::vector<Sum> edits_of(const Sum& form, std::span<const InputAxis> axes) { return Editor(form, axes).run(); }

}  // namespace gpsr::forms
