#include "tests/helpers/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <sstream>

namespace gpsr::test {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

using Function = double (*)(double, double);

double floored_remainder(double a, double b) {
  const double nearest = std::remainder(a, b);
  return nearest != 0 && std::signbit(nearest) != std::signbit(b) ? nearest + b : nearest;
}

/// By name, so that a function which the table gains fails every test until it has its reference here.
Function function_named(const std::string& name) {
#define GPSR_ENTRY(name, value)                                               \
  {                                                                           \
    name, [](double a, [[maybe_unused]] double b) -> double { return value; } \
  }
  // clang-format off
  static const std::map<std::string, Function> functions{
      GPSR_ENTRY("+", a + b), GPSR_ENTRY("-", a - b), GPSR_ENTRY("*", a * b), GPSR_ENTRY("/", a / b),
      GPSR_ENTRY("pow", std::pow(a, b)), GPSR_ENTRY("min", std::min(a, b)), GPSR_ENTRY("max", std::max(a, b)),
      GPSR_ENTRY("neg", -a), GPSR_ENTRY("inv", 1 / a), GPSR_ENTRY("square", a * a), GPSR_ENTRY("cube", a * a * a),
      GPSR_ENTRY("sqrt", std::sqrt(a)), GPSR_ENTRY("cbrt", std::cbrt(a)), GPSR_ENTRY("abs", std::abs(a)),
      GPSR_ENTRY("exp", std::exp(a)), GPSR_ENTRY("log", std::log(a)), GPSR_ENTRY("sin", std::sin(a)),
      GPSR_ENTRY("cos", std::cos(a)), GPSR_ENTRY("tan", std::tan(a)), GPSR_ENTRY("asin", std::asin(a)),
      GPSR_ENTRY("acos", std::acos(a)), GPSR_ENTRY("atan", std::atan(a)), GPSR_ENTRY("sinh", std::sinh(a)),
      GPSR_ENTRY("cosh", std::cosh(a)), GPSR_ENTRY("tanh", std::tanh(a)), GPSR_ENTRY("relu", std::max(a, 0.0)),
      GPSR_ENTRY("step", a == 0 ? 0.5 : (a > 0 ? 1 : 0)), GPSR_ENTRY("sign", a == 0 ? 0 : std::copysign(1, a)),
      GPSR_ENTRY("floor", std::floor(a)), GPSR_ENTRY("mod", floored_remainder(a, b)), GPSR_ENTRY("erf", std::erf(a)),
      GPSR_ENTRY("logistic", 1 / (1 + std::exp(-a)))};
  // clang-format on
#undef GPSR_ENTRY
  return functions.at(name);
}

/// Each function's value is multiplied by 1 + `error` or 1 - `error`, which shows what rounding would do.
Column evaluate(const Tree& tree, const Rows& rows, double error) {
  std::vector<Column> stack;
  for (const Node node : tree.nodes) {
    if (is_leaf(node.op)) {
      const bool is_input = node.op == Op::kVariable;
      stack.push_back(is_input ? rows.inputs[node.index] : Column(rows.inputs[0].size(), tree.numbers[node.index]));
      continue;
    }
    const Column last = stack.back();
    if (info(node.op).arity == 2) stack.pop_back();
    const Function function = function_named(info(node.op).name);
    for (std::size_t row = 0; row < last.size(); ++row) {
      double& value = stack.back()[row];
      // The remainder by a tiny divisor is tiny too, and so hides that float32 may round the divisor to 0.
      const bool is_fragile = error != 0 && node.op == Op::kMod && std::abs(last[row]) < 1e-3;
      const bool is_valid = std::isfinite(value) && std::isfinite(last[row]) && !is_fragile;
      value = function(value, last[row]) * (1 + ((row >> (node.length % 4)) % 2 == 0 ? error : -error));
      if (!is_valid || !std::isfinite(value) || (error != 0 && std::abs(value) > 1e3)) value = kNan;
    }
  }
  return stack[0];
}

void grow(Tree& tree, std::mt19937& random, int nodes) {
  if (nodes == 1) {
    if (random() % 2 == 0) return tree.push(Op::kVariable, static_cast<int>(random() % 3));
    tree.push(Op::kConstant, static_cast<int>(tree.numbers.size()));
    return tree.numbers.push_back(uniform(random, 0.5, 2));
  }
  const std::span<const Op> choices = random() % 2 == 0 ? all_functions() : all_functions().first(4);
  const Op op = choices[random() % choices.size()];
  if (is_binary(op) && nodes == 2) return grow(tree, random, nodes);
  const int first = is_binary(op) ? 1 + static_cast<int>(random() % (nodes - 2)) : 0;
  if (first > 0) grow(tree, random, first);
  grow(tree, random, nodes - 1 - first);
  tree.push(op);
}

double weight(const Rows& rows, std::size_t row) { return rows.weights.empty() ? 1 : rows.weights[row]; }

double dot(const Column& a, const Column& b, const Rows& rows) {
  double sum = 0;
  for (std::size_t row = 0; row < a.size(); ++row) sum += weight(rows, row) * a[row] * b[row];
  return sum;
}

}  // namespace

Dataset Rows::on(Device& device) const {
  return {device, {{inputs.begin(), inputs.end()}, {targets.begin(), targets.end()}, weights}};
}

Tree postfix(const std::string& tokens, std::vector<double> numbers) {
  Tree tree;
  tree.numbers = std::move(numbers);
  std::istringstream words(tokens);
  for (std::string word; words >> word;) {
    if (const std::optional<Op> function = find_function(word)) {
      tree.push(*function);
    } else {
      const Op number = word[0] == 'c' ? Op::kConstant : Op::kLiteral;
      tree.push(word[0] == 'x' ? Op::kVariable : number, std::stoi(word.substr(1)));
    }
  }
  return tree;
}

std::string describe(const Tree& tree) {
  std::ostringstream text;
  for (const Node node : tree.nodes) {
    if (is_leaf(node.op)) {
      text << "xcl"[static_cast<int>(node.op)] << node.index << ' ';
    } else {
      text << info(node.op).name << ' ';
    }
  }
  for (const double number : tree.numbers) text << ", " << number;
  return text.str();
}

double uniform(std::mt19937& random, double low, double high) {
  return static_cast<float>(low + (high - low) * (static_cast<double>(random()) + 0.5) * 0x1p-32);
}

Rows random_rows(int rows, int inputs) {
  std::mt19937 random(rows);
  Rows made{std::vector<Column>(inputs, Column(rows)), {}, {}};
  for (Column& column : made.inputs) std::ranges::generate(column, [&] { return uniform(random, 0.5, 2.5); });
  return made;
}

Tree tame_tree(std::mt19937& random, int nodes, const Rows& rows) {
  while (true) {
    Tree tree;
    grow(tree, random, nodes);
    const auto is_close = [](double a, double b) { return std::abs(a - b) < 1e-4 && std::abs(a) < 30; };
    if (std::ranges::equal(evaluate(tree, rows, 0), evaluate(tree, rows, 1e-6), is_close)) return tree;
  }
}

Column reference_values(const Tree& tree, const Rows& rows) { return evaluate(tree, rows, 0); }

Column noisy_values(const Tree& tree, const Rows& rows, double noise) {
  std::mt19937 random(7);
  Column values = reference_values(tree, rows);
  for (double& value : values) value += uniform(random, -noise, noise);
  return values;
}

Rows rows_of(const Tree& truth, int count, double noise) {
  Rows rows = random_rows(count, 3);
  rows.targets.push_back(noisy_values(truth, rows, noise));
  return rows;
}

// By name, as for the functions.
double reference_rho(Loss loss, double residual) {
  static const std::map<std::string, Function> losses{
      {"squared", [](double r, double /*t*/) { return r * r; }},
      {"relative", [](double r, double /*t*/) { return r * r; }},
      {"huber", [](double r, double t) { return r * r - std::pow(std::max(std::abs(r) - t, 0.0), 2); }}};
  return losses.at(info(loss.kind).name)(residual, loss.threshold);
}

std::vector<Loss> all_losses(double threshold) {
  std::vector<Loss> losses;
  for (std::size_t kind = 0; kind < std::size(kLosses); ++kind) {
    const Loss loss{static_cast<LossKind>(kind), kLosses[kind].has_threshold ? threshold : 0};
    if (!loss.is_likelihood()) losses.push_back(loss);
  }
  return losses;
}

double reference_loss(const Tree& tree, const Rows& rows, int target, double scale, double offset, Loss loss) {
  const Column values = reference_values(tree, rows);
  double sum = 0;
  double total_weight = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (weight(rows, row) == 0) continue;
    sum += weight(rows, row) * reference_rho(loss, scale * values[row] + offset - rows.targets[target][row]);
    total_weight += weight(rows, row);
  }
  return std::isfinite(sum) ? sum / total_weight : std::numeric_limits<double>::infinity();
}

Fit reference_fit(const Tree& tree, const Rows& rows, Scaling scaling, int target) {
  Column values = reference_values(tree, rows);
  const Column ones(values.size(), 1);
  const Column& observed = rows.targets[target];
  const bool has_offset = scaling == Scaling::kScaleAndOffset;
  const auto mean = [&](const Column& of) { return has_offset ? dot(of, ones, rows) / dot(ones, ones, rows) : 0; };
  const double centre = mean(values);
  const bool is_flat = std::ranges::min(values) == std::ranges::max(values) && (has_offset || values[0] == 0);
  for (double& value : values) value -= centre;
  Fit fit{};
  fit.scale = is_flat ? 0 : dot(values, observed, rows) / dot(values, values, rows);
  if (scaling == Scaling::kNone) fit.scale = 1;
  fit.offset = mean(observed) - fit.scale * centre;
  fit.loss = reference_loss(tree, rows, target, fit.scale, fit.offset);
  return fit;
}

std::vector<Column> reference_jacobian(const Tree& tree, const Rows& rows) {
  constexpr double kStep = 1e-6;
  std::vector<Column> columns;
  for (int k = 0; k < tree.constant_count(); ++k) {
    Tree moved = tree;
    moved.numbers[k] += kStep;
    Column& column = columns.emplace_back(reference_values(moved, rows));
    moved.numbers[k] -= 2 * kStep;
    std::ranges::transform(column, reference_values(moved, rows), column.begin(),
                           [](double above, double below) { return (above - below) / (2 * kStep); });
  }
  return columns;
}

std::vector<double> reference_step(const Tree& tree, const Rows& rows, int target, double lambda) {
  const std::vector<Column> jacobian = reference_jacobian(tree, rows);
  Column shortfall = reference_values(tree, rows);
  std::ranges::transform(rows.targets[target], shortfall, shortfall.begin(), std::minus());
  const std::size_t count = jacobian.size();
  std::vector<Column> system(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (const Column& other : jacobian) system[i].push_back(dot(jacobian[i], other, rows));
    system[i][i] *= 1 + lambda;
    system[i].push_back(dot(jacobian[i], shortfall, rows));
  }
  // Gauss-Jordan, which needs no pivoting on a positive definite matrix.
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t other = 0; other < count; ++other) {
      const double multiple = other == i ? 0 : system[other][i] / system[i][i];
      for (std::size_t j = 0; j <= count; ++j) system[other][j] -= multiple * system[i][j];
    }
  }
  std::vector<double> step(count);
  for (std::size_t i = 0; i < count; ++i) step[i] = system[i][count] / system[i][i];
  return step;
}

}  // namespace gpsr::test
