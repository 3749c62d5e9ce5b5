#include "engine/fit/fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/data/statistics.hpp"
#include "engine/fit/centring.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/fit/optimum.hpp"
#include "engine/fit/thresholds.hpp"
#include "engine/formula/numbers.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// Of the residuals: how far the formula's values may move when its inputs get their own origins back.
constexpr double kMostBlur = 1e-2;
constexpr double kTieShare = 1e-6;
/// A start has failed if another optimum has less than this share of its loss.
constexpr double kFailureShare = 0.5;

void check_limits(const ParametricFormula& formula) {
  if (formula.parameters.size() > kMaxConstants) {
    throw InputError(
        fmt::format("the formula has {} constants, and the limit is {}.", formula.parameters.size(), kMaxConstants));
  }
  // Targets of an extreme size take two more, for their scale.
  if (formula.expression.size() > kMaxNodes - 2) {
    throw InputError(fmt::format("the formula has {} numbers, names and operations, and the limit is {}.",
                                 formula.expression.size(), kMaxNodes - 2));
  }
}

double rss_of(const Optimum& optimum) { return optimum.linear.residual() * optimum.linear.residual(); }

/// The start's own optimum unless that has failed, and otherwise the best.
std::optional<Optimum> choose(std::optional<Optimum> own, std::optional<Optimum> best,
                              std::vector<std::string>& warnings) {
  if (!own && best) warnings.emplace_back("The formula is not finite at the given start, so other starts were tried.");
  if (!own || !best) return own ? std::move(own) : std::move(best);
  const bool is_better = best->beats(*own, kTieShare);
  const bool mends = !own->is_sound() && (is_better || (best->is_sound() && !own->beats(*best, kTieShare)));
  if (mends || best->beats(*own, 1 - kFailureShare)) {
    warnings.push_back(fmt::format("The given start got stuck at a residual sum of {:.6g}, so other starts were tried.",
                                   rss_of(*own)));
    return best;
  }
  if (is_better) {
    warnings.push_back(
        fmt::format("This is the optimum that the given start leads to. Another has the lower residual "
                    "sum {:.6g}: leave out --start to get it.",
                    rss_of(*best)));
  }
  return own;
}

[[noreturn]] void fail_on_domain(const ParametricFormula& formula, const Samples& samples, const Start& start) {
  std::vector<double> constants;
  for (const std::optional<double>& value : start) constants.push_back(value.value_or(1));
  const std::vector<double> values =
      evaluate(formula.expression.with_constants(constants), samples.inputs, samples.rows());
  const std::size_t row = std::ranges::find_if(values, [](double v) { return !std::isfinite(v); }) - values.begin();
  std::string place;
  for (std::size_t i = 0; i < samples.inputs.size() && row < values.size(); ++i) {
    place += fmt::format("{} {} = {}", i == 0 ? ", such as the one with" : ",", samples.variables[i].symbol,
                         samples.inputs[i][row]);
  }
  throw InputError(
      fmt::format("the formula is not finite on some rows{}, at every start that was tried. Check the "
                  "arguments of log, sqrt and powers, and the divisors, or give another --start.",
                  place));
}

int digits_to_tell_apart(Interval ends) {
  constexpr int kSpareDigits = 1;
  int digits = 2;
  while (digits < kAllDigits && round_to_digits(ends.low, digits) == round_to_digits(ends.high, digits)) ++digits;
  return digits + kSpareDigits;
}

/// A threshold with a row on each side is known to within its plateau, although it has no column in the Jacobian.
void set_thresholds(const Samples& samples, const FitGoal& goal, int threads, FormulaFit& fit) {
  const std::unique_ptr<Device> device = open_cpu(threads);
  FormulaFitter fitter(*device, samples, samples.weights, goal.loss);
  Model& model = fit.model;
  model.expression = round_thresholds(model.expression, fitter, {.bounds = goal.bounds}).expression;
  const std::vector<bool> is_flat = flat_constants(model.expression);
  for (std::size_t k = 0; k < is_flat.size(); ++k) {
    if (!is_flat[k]) continue;
    Parameter& parameter = model.parameters[k];
    parameter.value = model.expression.constants()[k];
    const Interval plateau = plateau_of(model.expression, k, fitter, {.bounds = goal.bounds});
    if (std::isinf(plateau.high - plateau.low)) continue;
    parameter.kind = Parameter::Kind::kRounded;
    const int digits = digits_to_tell_apart(plateau);
    fit.warnings.push_back(
        fmt::format("{} places a jump, so it has no standard error. Any value from {} to {} fits as well.",
                    quote(parameter.name), format_number(plateau.low, digits), format_number(plateau.high, digits)));
  }
}

void set_status(const Optimum& optimum, bool has_error_bars, FormulaFit& fit) {
  std::vector<std::string> open;
  for (std::size_t k = 0; k < optimum.is_at_bound.size(); ++k) {
    Parameter& parameter = fit.model.parameters[k];
    if (parameter.kind == Parameter::Kind::kRounded) continue;
    if (optimum.is_at_bound[k]) {
      parameter.kind = Parameter::Kind::kAtBound;
      fit.warnings.push_back(fmt::format("{} is at its bound, so it has no standard error.", quote(parameter.name)));
    } else if (!optimum.linear.is_identified(k)) {
      open.push_back(parameter.name);
    }
  }
  if (!open.empty()) {
    fit.status = FormulaFit::Status::kNotIdentifiable;
    fit.warnings.push_back(
        fmt::format("{} {} not identifiable: other values fit these rows just as well. Replace a "
                    "constant by a number, or merge those that act as one.",
                    quote_all(open, "and"), open.size() == 1 ? "is" : "are"));
  } else if (fit.freedom == 0 && !has_error_bars) {
    fit.warnings.emplace_back("There are no more rows than constants, so there are no standard errors.");
  }
  if (optimum.has_converged()) return;
  fit.status = FormulaFit::Status::kNotConverged;
  fit.warnings.emplace_back(
      "The fit stopped short of an optimum. The best values may lie at a kink, at the edge of a function's domain, "
      "or at infinity.");
}

void advise_origin(const Expression& expression, const Samples& samples, std::vector<std::string>& warnings) {
  constexpr double kFarWidths = 100;
  for (int i = 0; i < std::ssize(samples.inputs); ++i) {
    const auto [low, high] = std::ranges::minmax(samples.inputs[i]);
    if (!expression.reads(i) || low == high || std::abs(low) < kFarWidths * (high - low)) continue;
    warnings.push_back(fmt::format(
        "{0} lies far from zero, which may be the cause. Subtract an origin: write ({0} {1} {2:.10g}) for it.",
        samples.variables[i].symbol, low > 0 ? '-' : '+', std::abs(low)));
  }
}

std::optional<Optimum> search_from(OptimumSearch search, const Start& start, std::vector<std::string>& warnings) {
  if (start.empty()) return search.from(start);
  if (std::ranges::count(start, std::optional<double>()) == std::ssize(start)) return search.anywhere(start);
  std::optional<Optimum> own = search.from(start);
  return choose(std::move(own), search.anywhere(start), warnings);
}

}  // namespace

FormulaFit fit_formula(const ParametricFormula& formula, const FittedRows& rows, const Start& start,
                       const Bounds& bounds, int threads) {
  check_limits(formula);
  FormulaFit fit;
  Samples samples = rows.samples();
  samples.weights = rows.objective().weights;
  const Centring centring(formula.expression, bounds, samples);
  const FitGoal goal{rows.objective().loss, bounds, rows.serial()};
  const std::optional<Optimum> optimum =
      search_from(OptimumSearch(centring.centred(), samples, goal, threads), centring.start_from(start), fit.warnings);
  if (!optimum) fail_on_domain(formula, rows.samples(), start);

  fit.model = named_model(centring.uncentred(optimum->expression, start), formula.parameters);
  const std::vector<double> residuals = residuals_of(fit.model.expression, samples);
  const std::vector<double> centred = residuals_of(optimum->expression, samples);
  const double blur = kMostBlur * (size_quantile(centred, 0.5) + kMostBlur * size_quantile(samples.target, 0.5));
  for (std::size_t row = 0; row < residuals.size(); ++row) {
    if (!(std::abs(residuals[row] - centred[row]) <= blur + kMostBlur * kMostBlur * std::abs(samples.target[row]))) {
      throw InputError(
          "the formula fits, but so far from zero that its constants leave the range of float64. Subtract an origin "
          "from the input, as in exp(b*(year - 2000)).");
    }
    const double root = rows.samples().weights.empty() ? 1 : std::sqrt(rows.samples().weights[row]);
    fit.rss += std::pow(root * centred[row], 2);
  }
  fit.freedom = optimum->linear.freedom();
  if (has_jumps(formula.expression)) set_thresholds(samples, goal, threads, fit);
  set_status(*optimum, samples.has_error_bars, fit);
  if (fit.status != FormulaFit::Status::kConverged) advise_origin(formula.expression, samples, fit.warnings);
  return fit;
}

}  // namespace gpsr
