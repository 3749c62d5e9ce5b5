#include "engine/run/subproblem.hpp"

#include <algorithm>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/fit/fitter.hpp"
#include "engine/fit/gauss_newton.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/formula/numbers.hpp"
#include "engine/formula/simplify/simplify.hpp"
#include "engine/support/knob.hpp"
#include "kernels/scalar_math.hpp"

namespace gpsr {
namespace {

bool has_inverse(const Expression& formula, int node) {
  const Op op = formula[node].op;
  if (op == Op::kPow) return is_number(formula[node - 1].op);
  if (is_binary(op)) return op == Op::kAdd || op == Op::kSub || op == Op::kMul || op == Op::kDiv;
  return !is_leaf(info(op).inverse) && info(op).period == 0;
}

/// From the root down to the node, which is left out.
std::vector<int> ancestors_of(const Expression& formula, int node) {
  std::vector<int> ancestors;
  for (int i = formula.size() - 1; i > node; --i) {
    if (i - formula[i].length < node) ancestors.push_back(i);
  }
  return ancestors;
}

/// The argument that gives `result`. Of two roots it is the one on the side of `present`.
double undo(Op op, bool is_first, double result, double other, double present) {
  if (op == Op::kAdd) return result - other;
  if (op == Op::kSub) return is_first ? result + other : other - result;
  if (op == Op::kMul) return result / other;
  if (op == Op::kDiv) return is_first ? result * other : other / result;
  if (op == Op::kPow) return std::copysign(std::pow(std::abs(result), 1 / other), present);
  const double argument = apply(info(op).inverse, result);
  return info(op).parity == Parity::kEven ? std::copysign(argument, present) : argument;
}

/// On each row, the value of the node at which the formula would be `target`.
std::vector<double> wanted_values(const Expression& formula, int node, const Trace& trace, std::vector<double> target) {
  for (const int above : ancestors_of(formula, node)) {
    const int first = formula.first_argument(above);
    const bool is_first = node <= first;
    const std::span<const double> own = trace.values(is_first ? first : above - 1);
    const std::span<const double> other = trace.values(is_first ? above - 1 : first);
    for (std::size_t row = 0; row < target.size(); ++row)
      target[row] = undo(formula[above].op, is_first, target[row], other[row], own[row]);
  }
  return target;
}

}  // namespace

std::vector<double> robust_weights(const Expression& formula, const Samples& rows) {
  std::vector<double> residuals = residuals_of(formula, rows);
  std::ranges::replace_if(residuals, [](double residual) { return !std::isfinite(residual); }, 0);
  std::vector<double> weights = relative_weights(residuals, size_quantile(residuals, 0.5));
  for (std::size_t row = 0; row < rows.weights.size(); ++row) weights[row] *= rows.weights[row];
  return weights;
}

Expression fit_robustly(Expression formula, const Samples& rows) {
  constexpr int kRounds = 4;
  constexpr FitOptions kRound{5, 1e-3};
  const std::unique_ptr<Device> cpu = open_cpu(1);
  for (int round = 0; round < kRounds; ++round)
    formula = FormulaFitter(*cpu, rows, robust_weights(formula, rows)).fit(formula, kRound).expression;
  return formula;
}

namespace {

/// A formula with the part at a stand-in value, and the node of that part.
struct Place {
  Expression formula;
  int node;

  /// Puts `wrap(part)` in the part's place. The part is its last leaf.
  void wrap(const std::function<Expression(Expression)>& around) {
    const Expression wrapped = around(Expression::literal(1));
    const int first = node + 1 - formula[node].length;
    formula = formula.with_subtree(node, wrapped);
    node = wrapped.size() - 1;
    while (!is_leaf(wrapped[node].op)) --node;
    node += first;
  }

  [[nodiscard]] std::vector<double> wanted(const Samples& rows, double shift = 0) const {
    std::vector<double> target = rows.target;
    for (double& value : target) value += shift;
    return wanted_values(formula, node, Trace(formula, rows.inputs, 0, rows.rows()), std::move(target));
  }
};

std::vector<double> finite_ones(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  return values;
}

/// The whole powers of inputs that `values` go with, by least squares on the logarithms of their sizes.
std::optional<Expression> power_factor(std::span<const double> values, const Samples& rows) {
  constexpr double kNearWhole = 0.25;
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    if (std::isnormal(values[row])) kept.push_back(row);
  }
  if (kept.empty()) return std::nullopt;
  Samples logs = take_rows(rows, {}, kept);
  logs.target = take(values, kept);
  for (double& value : logs.target) value = std::log(std::abs(value));
  Expression line = Expression::constant(0);
  std::vector<int> inputs;
  for (int i = 0; i < std::ssize(logs.inputs) && inputs.size() < kMaxConstants; ++i) {
    if (std::ranges::count(logs.inputs[i], 0) > 0) continue;
    for (double& value : logs.inputs[i]) value = std::log(std::abs(value));
    line = std::move(line) + Expression::constant(0) * Expression::variable(inputs.emplace_back(i));
  }
  const GaussNewton fit(line, logs, {});
  std::optional<Expression> factor;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double exponent = std::rint(fit.step()[i + 1]);
    if (exponent == 0 || !(std::abs(fit.step()[i + 1] - exponent) < knob("S_NEAR", kNearWhole))) continue;
    const Expression power = Expression::call(Op::kPow, Expression::variable(inputs[i]), Expression::literal(exponent));
    factor = factor ? *factor * power : power;
  }
  return factor;
}

/// The missing part biases the constants a little, so those that are nearly short numbers likely are.
Expression with_short_numbers(const Expression& formula) {
  std::vector<double> constants = formula.constants();
  for (double& value : constants) {
    value = short_number_near(value, 1, knob("S_R1", 0.01)).value_or(short_number_near(value, 2, 0.002).value_or(value));
  }
  return formula.with_constants(constants);
}

Expression without_offset(const Expression& formula) {
  const int root = formula.size() - 1;
  const bool is_sum = formula.root().op == Op::kAdd || formula.root().op == Op::kSub;
  return is_sum && is_number(formula[root - 1].op) ? formula.subtree(root - 2) : formula;
}

}  // namespace

std::optional<Subproblem> draw_subproblem(const Expression& fitted, const Samples& rows, const OpSet& functions,
                                          std::mt19937_64& random) {
  const auto chance = [&](double probability) { return static_cast<double>(random() % 1024) < 1024 * probability; };
  Expression formula = chance(knob("S_NOOFF", 0.8)) ? without_offset(fitted) : fitted;
  if (chance(knob("S_ROUND", 0.7))) formula = simplify(with_short_numbers(formula), {.functions = {}, .thorough = false});
  std::vector<double> sites(formula.size());
  for (int node = 0; node < formula.size(); ++node) {
    const auto is_open = [&](int above) { return has_inverse(formula, above); };
    if (formula[node].length > 1 && std::ranges::all_of(ancestors_of(formula, node), is_open)) {
      const double constants = formula.subtree(node).constants().size();
      sites[node] = knob("S_FLAT", 0.03) + constants / formula[node].length;
    }
  }
  const bool is_residual = formula.size() == 1 || chance(knob("S_RES", 0.55));
  const int site = is_residual ? formula.size() - 1 : std::discrete_distribution(sites.begin(), sites.end())(random);
  Place place{formula, site};
  const Op join = is_residual ? Op::kAdd : chance(knob("S_REPL", 0.7)) ? Op::kVariable : (chance(0.6) ? Op::kAdd : Op::kMul);
  if (join != Op::kVariable) {
    place.wrap([&](const Expression& part) { return Expression::call(join, formula.subtree(site), part); });
  }
  if (chance(knob("S_LINK", 0.5))) {
    const std::vector<double> values = finite_ones(place.wanted(rows));
    if (values.empty()) return std::nullopt;
    const bool is_negative = quantile(values, 0.5) < 0;
    const bool has_one_sign = is_negative ? quantile(values, 0.9) < 0 : quantile(values, 0.1) > 0;
    const int kind = has_one_sign ? std::array{0, 0, 2, 2, 2, 2, 4, 5, 6, 7}[random() % 10] : (random() % 6 == 0 ? 7 : 0);
    if (kind == 7) {
      place.wrap([](const Expression& part) { return Expression::call(Op::kLog, part); });
    } else if (kind < 2) {
      place.wrap([](const Expression& part) { return Expression::constant(1) / part; });
    } else {
      const Op link = kind < 5 ? Op::kSqrt : (kind == 5 ? Op::kExp : Op::kSquare);
      place.wrap([&](const Expression& part) { return Expression::constant(is_negative ? -1 : 1) * Expression::call(link, part); });
      if (kind == 4) place.wrap([](const Expression& part) { return Expression::constant(1) / part; });
    }
  }
  if (chance(knob("S_POW", 0.5))) {
    if (const std::optional<Expression> factor = power_factor(place.wanted(rows), rows))
      place.wrap([&](const Expression& part) { return *factor * part; });
  }
  (void)functions;
  const std::vector<double> wanted = place.wanted(rows);
  // The rest is right only to a share of its residuals, and undoing it can magnify that.
  const std::vector<double> moved = place.wanted(rows, knob("S_ERR", 0.1) * size_quantile(residuals_of(fitted, rows), 0.5));

  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    if (std::isfinite(wanted[row] + moved[row])) kept.push_back(row);
  }
  if (4 * kept.size() < 3 * rows.rows()) return std::nullopt;
  Subproblem problem{place.formula.with_subtree(place.node, Expression::variable(static_cast<int>(rows.inputs.size()))),
                     take_rows(rows, rows.weights, kept)};
  Samples& samples = problem.samples;
  samples.target = take<double>(wanted, kept);
  const double centre = quantile(samples.target, 0.5);
  std::vector<double> sizes = samples.target;
  for (double& size : sizes) size -= centre;
  const double spread = size_quantile(sizes, 0.5);
  for (std::size_t i = 0; i < kept.size(); ++i) sizes[i] = std::hypot(sizes[i], moved[kept[i]] - wanted[kept[i]]);
  const std::vector<double> factors = relative_weights(sizes, knob("S_SPREAD", 1) * spread);
  samples.weights.resize(kept.size(), 1);
  for (std::size_t i = 0; i < kept.size(); ++i) samples.weights[i] *= factors[i];
  if (!std::ranges::all_of(samples.weights, [](double weight) { return std::isnormal(weight); })) return std::nullopt;
  return problem;
}

}  // namespace gpsr
