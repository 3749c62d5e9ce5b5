#include "engine/run/fewer_inputs.hpp"

#include <algorithm>
#include <cmath>

#include "engine/formula/evaluate.hpp"

namespace gpsr {
namespace {

/// A formula is `outer`, with `inner` for the variable after the inputs.
struct Nesting {
  Expression outer;
  Expression inner;
};

/// Each short subtree through which alone two inputs enter.
std::vector<Nesting> nestings_of(const Expression& formula, int inputs) {
  constexpr int kLongest = 7;
  std::vector<Nesting> nestings;
  for (int i = 0; i < formula.size(); ++i) {
    if (formula[i].length > kLongest || !is_binary(formula[i].op)) continue;
    Nesting nesting{formula, formula.subtree(i)};
    auto& [outer, inner] = nesting;
    for (int j = 0; j < outer.size(); ++j) {
      if (!outer.subtree(j).has_shape_of(inner)) continue;
      outer = outer.with_subtree(j, Expression::variable(inputs));
      j -= inner.size() - 1;
    }
    int merged = 0;
    for (int input = 0; input < inputs; ++input) merged += static_cast<int>(inner.reads(input) && !outer.reads(input));
    if (merged > 1) nestings.push_back(std::move(nesting));
  }
  return nestings;
}

/// The k of input^k, to the nearest half, if the formula is such a power times a function of the other inputs.
std::optional<double> exponent_of(const Expression& formula, std::vector<std::vector<double>> columns, int input) {
  constexpr double kTolerance = 0.02;
  const std::size_t rows = columns.front().size();
  const std::vector<double> before = evaluate(formula, columns, rows);
  for (double& value : columns[input]) value *= 2;
  const std::vector<double> after = evaluate(formula, columns, rows);
  const double exponent = std::rint(2 * std::log2(after[0] / before[0])) / 2;
  for (std::size_t row = 0; row < rows; ++row) {
    if (!(std::abs(std::log2(after[row] / before[row]) - exponent) < kTolerance)) return std::nullopt;
  }
  return exponent == 0 ? std::nullopt : std::optional(exponent);
}

}  // namespace

std::optional<FewerInputs> fewer_inputs(const Expression& formula, const Samples& rows, std::uint64_t draw) {
  const auto inputs = static_cast<int>(rows.inputs.size());
  const std::vector<Nesting> nestings = nestings_of(formula, inputs);
  const auto [outer, inner] = nestings.empty() ? Nesting{formula} : nestings[draw % nestings.size()];
  std::vector<std::vector<double>> values = rows.inputs;
  values.push_back(evaluate(inner, rows.inputs, rows.rows()));

  FewerInputs fewer{Expression::constant(1), {}, {.target = rows.target, .weights = rows.weights}};
  Samples& samples = fewer.samples;
  for (int input = 0; input < inputs + static_cast<int>(!nestings.empty()); ++input) {
    if (inner.reads(input) && !outer.reads(input)) continue;
    const Expression column = input < inputs ? Expression::variable(input) : inner;
    if (const std::optional<double> exponent = exponent_of(outer, values, input)) {
      fewer.factor = std::move(fewer.factor) * Expression::call(Op::kPow, column, Expression::literal(*exponent));
    } else {
      fewer.columns.push_back(column);
      samples.inputs.push_back(values[input]);
    }
  }
  if (fewer.columns.empty() || std::ssize(fewer.columns) == inputs) return std::nullopt;

  samples.variables.resize(fewer.columns.size());
  samples.weights.resize(rows.rows(), 1);
  const std::vector<double> factors = evaluate(fewer.factor, rows.inputs, rows.rows());
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    samples.target[row] /= factors[row];
    samples.weights[row] *= factors[row] * factors[row];
    if (!std::isnormal(samples.weights[row]) || !std::isfinite(samples.target[row] + values.back()[row]))
      return std::nullopt;
  }
  return fewer;
}

}  // namespace gpsr
