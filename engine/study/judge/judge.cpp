#include "engine/study/judge/judge.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/formula/evaluate.hpp"
#include "engine/formula/numbers.hpp"
#include "engine/formula/parse.hpp"
#include "engine/formula/simplify/simplify.hpp"
#include "engine/study/judge/refit.hpp"
#include "engine/study/problems/sample.hpp"

namespace gpsr::study {
namespace {

constexpr std::size_t kJudgeRows = 1000;
constexpr double kCloseFit = 1e-3;        ///< Of 1 - R².
constexpr double kRoundingError = 1e-20;  ///< Of the mean squared relative residual.

constexpr int kPaperDigits = 3;
constexpr double kPaperMatch = 1e-4;
constexpr double kSameFunction = 1e-10;

double largest_magnitude(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

/// Makes constants of the numbers that a refit may move. Whole exponents, pi and e are structure.
Expression with_free_numbers(const Expression& formula) {
  return formula.with_literals([&](int i) {
    const double size = std::abs(formula[i].value);
    return size == std::numbers::pi || size == std::numbers::e || (formula.is_exponent(i) && is_whole(size));
  });
}

/// The names, numbers and operators of the text, apart from signs.
int written_length(const Expression& formula) {
  int length = 0;
  for (const Expression::Node& node : formula.nodes()) {
    const bool shows_number =
        node.op == Op::kSquare || node.op == Op::kCube || node.op == Op::kInv || node.op == Op::kRelu;
    length += static_cast<int>(node.op != Op::kNeg) + static_cast<int>(shows_number);
  }
  return length;
}

bool fits_closely(std::span<const double> values, std::span<const double> target) {
  const double unit = largest_magnitude(target);  // Squares of the raw values can overflow.
  double mean = 0;
  for (const double value : target) mean += value / unit / target.size();
  double error = 0;
  double spread = 0;
  for (std::size_t row = 0; row < target.size(); ++row) {
    error += std::pow(values[row] / unit - target[row] / unit, 2);
    spread += std::pow(target[row] / unit - mean, 2);
  }
  return error < kCloseFit * spread;
}

/// A constant that can be zero at no cost marks a dead term, however small it is.
bool has_dead_term(const Expression& formula, const Samples& rows) {
  const std::vector<double> constants = formula.constants();
  for (std::size_t i = 0; i < constants.size(); ++i) {
    std::vector<double> without = constants;
    without[i] = 0;
    if (relative_error(formula.with_constants(without), rows) < kRoundingError) return true;
  }
  return false;
}

Verdict find_verdict(const Expression& formula, const Expression& law, const Samples& rows, double tolerance) {
  if (!fits_closely(evaluate(formula, rows.inputs, rows.rows()), rows.target)) return Verdict::kWrong;
  const Expression fitted = refit(formula, rows);
  if (relative_error(fitted, rows) >= kRoundingError) return Verdict::kWrong;

  const auto stayed = [&](double from, double to) { return std::abs(to - from) <= tolerance * std::abs(from); };
  const bool is_precise = std::ranges::equal(formula.constants(), fitted.constants(), stayed);
  const bool is_short = written_length(formula) <= 1.5 * written_length(law) + 4;
  return is_precise && is_short && !has_dead_term(fitted, rows) ? Verdict::kExact : Verdict::kContains;
}

/// Whether `values` are within `margin` of a nonzero multiple of `target` on every row, or else of `target` plus an
/// offset. Both at once do not count.
bool matches_up_to_scale_or_offset(std::span<const double> values, std::span<const double> target, double margin) {
  const double unit = largest_magnitude(target);
  double product = 0;
  double square = 0;
  double offset = 0;
  for (std::size_t row = 0; row < target.size(); ++row) {
    product += (values[row] / unit) * (target[row] / unit);
    square += std::pow(target[row] / unit, 2);
    offset += (values[row] - target[row]) / target.size();
  }
  const auto matches = [&](double times, double plus) {
    return std::ranges::equal(values, target,
                              [&](double a, double b) { return std::abs(a - times * b - plus) < margin; });
  };
  const double scale = product / square;
  return (std::abs(scale) >= 1e-9 && matches(scale, 0)) || matches(1, offset);
}

std::vector<double> rounded_values(const Expression& formula, const Samples& rows) {
  std::vector<double> constants = formula.constants();
  for (double& constant : constants) constant = round_to_digits(constant, kPaperDigits);
  return evaluate(formula.with_constants(constants), rows.inputs, rows.rows());
}

bool meets_paper(const Expression& formula, const Expression& law, const Samples& rows) {
  // The study's margin is relative to the larger of 1 and the formula's values, which any formula that is tiny
  // everywhere would pass. So a formula that is far smaller than the law gets no such floor.
  const std::vector<double> values = evaluate(formula, rows.inputs, rows.rows());
  const double size = largest_magnitude(values);
  const double law_size = largest_magnitude(rows.target);
  const double floor = size < law_size / 10 ? 0 : std::min(1.0, 10 * law_size);
  if (matches_up_to_scale_or_offset(values, rows.target, kPaperMatch * std::max(size, floor))) return true;

  // Functions that agree to rounding on this many rows are taken as symbolically equal. Numbers are rounded both as
  // they stand and after they have been merged, as a computer algebra system would on reading them.
  const std::vector<double> rounded_law = rounded_values(law, rows);
  const auto equals_law = [&](const Expression& form) {
    const std::vector<double> rounded = rounded_values(form, rows);
    return matches_up_to_scale_or_offset(rounded, rounded_law, kSameFunction * largest_magnitude(rounded));
  };
  return equals_law(formula) || equals_law(with_free_numbers(simplify(formula, {.thorough = false})));
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  if (verdict == Verdict::kExact) return "exact";
  return verdict == Verdict::kContains ? "contains" : "wrong";
}

double tolerance_for_noise(double noise) { return std::max(1e-3, 10 * noise); }

Judgement judge(std::string_view formula, const Problem& problem, double tolerance) {
  const Expression candidate = with_free_numbers(parse(formula, problem.symbols(), {}));
  const Samples rows = draw_samples(problem, kJudgeRows, {0, Draws::Stream::kJudge});
  const std::vector<double> values = evaluate(candidate, rows.inputs, rows.rows());
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return {};
  const Expression law = with_free_numbers(problem.law);
  return {find_verdict(candidate, law, rows, tolerance), meets_paper(candidate, law, rows)};
}

}  // namespace gpsr::study
