// Each function's value and derivatives, as the solver's kernels compute them.
#include <cmath>
#include <limits>

#include "tests/helpers/variants.hpp"

namespace gpsr::test {
namespace {

GPSR_ON_EVERY_DEVICE(Functions);

/// The root mean square of the error on the rows where the function is valid, relative to `floor` + its size.
double relative_error(Device& device, const Tree& tree, const Rows& candidates, double floor,
                      const SolverOptions& options) {
  const Column values = reference_values(tree, candidates);
  const double largest = by_precision(options, 1e36, 1e305);
  Rows rows{std::vector<Column>(4), {{}}, {}};
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double size = std::abs(values[row]) + floor;
    if (!(size < largest && size > 1e8 / largest)) continue;
    const double exact = values[row];
    const double near = options.precision == Precision::kFloat32 ? static_cast<float>(exact) : exact;
    for (int i = 0; const double cell : {candidates.inputs[0][row], candidates.inputs[1][row], near, size}) {
      rows.inputs[i++].push_back(cell);
    }
    rows.targets[0].push_back(0);
  }
  Tree error = tree;
  error.push(Op::kVariable, 2);
  error.push(Op::kSub);
  error.push(Op::kVariable, 3);
  error.push(Op::kDiv);
  return std::sqrt(score_one(device, error, rows, options).loss);
}

TEST_P(Functions, ValuesMatchTheReferenceFromTinyArgumentsToHuge) {
  std::mt19937 random(1);
  for (const double decades : {1.0, 3.0, 30.0}) {
    Rows rows = random_rows(256, 2);
    for (double& x : rows.inputs[0]) {
      x = static_cast<float>(std::pow(10, uniform(random, -decades, decades)) * (random() % 2 == 0 ? 1 : -1));
    }
    for (double& x : rows.inputs[1]) x = random() % 2 == 0 ? x : std::round(uniform(random, -4, 4));
    for_precisions([&](const SolverOptions& options) {
      for (const Op op : all_functions()) {
        const Tree tree = postfix(std::string(is_binary(op) ? "x0 x1 " : "x0 ") + info(op).name);
        const bool has_zeros = op == Op::kSin || op == Op::kCos || op == Op::kTan || op == Op::kRelu;
        const double ulps = op == Op::kPow ? 8 * decades : (op == Op::kTan ? 100 : 2);
        EXPECT_LE(relative_error(device(), tree, rows, has_zeros ? 1 : 0, options),
                  ulps * by_precision(options, 0x1p-23, 0x1p-52))
            << info(op).name << " over " << decades << " decades";
      }
    });
  }
}

TEST_P(Functions, NoFunctionHidesAnInvalidArgument) {
  std::vector<Tree> trees;
  for (const char* text : {"x0 sqrt tanh", "x0 log exp", "x0 sqrt l0 max", "x0 log l0 pow", "x0 l1 pow", "l0 x0 pow",
                           "l0 log", "l2 asin", "l2 acos"}) {
    trees.push_back(postfix(text, {0, 0.5, 1.5}));
  }
  for (const std::string bad : {"x0 sqrt ", "x0 l0 / ", "x0 l0 / neg "}) {
    for (const Op op : all_functions()) {
      trees.push_back(postfix(bad + (is_binary(op) ? "l1 " : "") + info(op).name, {0, 1}));
      if (is_binary(op)) trees.push_back(postfix("l1 " + bad + info(op).name, {0, 1}));
    }
  }
  const Rows rows{{{4, -1, 1}}, {{1, 2, 3}}, {}};
  for_runners([&](const SolverOptions& options) {
    const std::vector<Fit> fits = score_trees(device(), trees, rows.on(device()), options, Scaling::kScaleAndOffset);
    for (std::size_t i = 0; i < trees.size(); ++i) EXPECT_EQ(fits[i].loss, kInfinity) << describe(trees[i]);
  });
}

TEST_P(Functions, ExpIsNeverNegativeNorDecreasingAndOverflowIsInvalid) {
  for_precisions([&](const SolverOptions& options) {
    double previous = 0;
    for (const double x : {-1e30, -800.0, -200.0, -128.0, -90.0, 0.0, 88.0, 89.0, 709.0, 710.0, 939.0, 1e30}) {
      // The roots keep the loss in range, and would be invalid on a negative value.
      const double loss = score_one(device(), postfix("x0 exp sqrt sqrt"), {{{x}}, {{0}}, {}}, options).loss;
      EXPECT_GE(loss, previous) << x;
      previous = loss;
      if (x > by_precision(options, 88.5, 709.5)) {
        EXPECT_EQ(loss, kInfinity) << x;
      } else {
        EXPECT_NEAR(loss, std::exp(x / 2), 1e-5 * std::exp(x / 2) + by_precision(options, 1e-19, 1e-150)) << x;
      }
    }
  });
}

TEST_P(Functions, PowTakesZeroAndNegativeBases) {
  const Rows rows{
      {{-2, -2, -2, -2, 0, 0, -1, -1}, {2, 3, -1, 0, 0, 1.5, 0x1p23 + 1, 1e20}}, {{4, -8, -0.5, 1, 1, 0, -1, 1}}, {}};
  for_precisions([&](const SolverOptions& options) {
    EXPECT_LT(score_one(device(), postfix("x0 x1 pow"), rows, options).loss, by_precision(options, 1e-11, 1e-28));
  });
}

/// Starts each tree a little off its constants, and compares the solver's first step with the reference's.
void expect_reference_steps(Device& device, const std::vector<Tree>& truths, Rows rows, SolverOptions options) {
  std::vector<Tree> starts = truths;
  for (Tree& start : starts) {
    rows.targets.push_back(reference_values(start, rows));
    for (int k = 0; k < start.constant_count(); ++k) {
      start.numbers[k] = static_cast<float>(start.numbers[k] * (k % 2 == 0 ? 1.01 : 0.985));
    }
  }
  options.damping = Damping::kPaper;
  options.iterations = 1;
  std::vector<Tree> fitted = starts;
  fit_trees(device, fitted, rows.on(device), options);
  const bool is_exact = options.jacobian != Jacobian::kFiniteDifference;
  const double tolerance = is_exact ? by_precision(options, 3e-5, 1e-8) : by_precision(options, 1e-3, 1e-7);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::vector<double> step = reference_step(starts[i], rows, static_cast<int>(i), 1e-3);
    for (std::size_t k = 0; k < step.size(); ++k) {
      EXPECT_NEAR(fitted[i].numbers[k] - starts[i].numbers[k], step[k], tolerance) << describe(starts[i]);
    }
  }
}

TEST_P(Functions, DerivativesMatchFiniteDifferences) {
  std::vector<Tree> trees;
  for (const Op op : all_functions()) {
    const std::string name = info(op).name;
    if (!is_binary(op)) {
      const bool needs_positive = op == Op::kSqrt || op == Op::kLog || op == Op::kInv || op == Op::kCbrt;
      // A function with no slope leaves the constant to another term. No row is within a step of these jumps.
      trees.push_back(info(op).has_jumps ? postfix("c0 x0 * l1 + " + name + " c0 x1 * +", {0.6, -0.75})
                                         : postfix("c0 x0 * l1 + " + name, {0.6, needs_positive ? 0 : -0.8}));
      continue;
    }
    // Either argument may be the interpreter's top or its operand.
    for (const char* arguments : {"c0 x0 ", "x0 c0 ", "c0 x0 x1 * ", "x0 x1 * c0 ", "c0 x0 + x1 c1 pow "}) {
      trees.push_back(postfix(arguments + name, {1.25, 1.5}));
    }
  }
  for_variants({Runner::kHybrid}, kJacobians, [&](const SolverOptions& options) {
    std::vector<Tree> own = trees;
    // The solver's differences are wide enough to cross a jump of mod.
    if (options.jacobian == Jacobian::kFiniteDifference)
      std::erase_if(own, [](const Tree& tree) { return tree.nodes.back().op == Op::kMod; });
    expect_reference_steps(device(), own, random_rows(40, 2), options);
  });
}

TEST_P(Functions, SubtreesWithoutAnInputKeepTheirValuesAndDerivativesFromTileToTile) {
  std::vector<Tree> trees;
  // As either argument, as the factor of another constant, two at once, and as the whole tree.
  for (const char* text :
       {"c0 exp x0 * c1 +", "x0 c0 sqrt / c1 x1 * -", "c0 c1 x0 * sin * l2 sqrt *", "c0 exp c1 x0 * sin *",
        "x1 c0 square pow c1 log x0 * +", "c0 sin x0 c1 cos + /", "c0 square exp x0 + c1 sqrt x1 - *", "c0 l2 * exp"}) {
    trees.push_back(postfix(text, {0.75, 1.25, 0.5}));
  }
  for_variants(kRunners, kJacobians, [&](const SolverOptions& options) {
    if (under_sanitizer() && options.runner != Runner::kHybrid) return;
    expect_reference_steps(device(), trees, random_rows(300, 2), options);
  });
}

/// Whether each constant matters, and the tree is so near to linear in them that the first step succeeds.
bool is_well_posed(const Tree& tree, const Rows& rows) {
  Tree moved = tree;
  for (double& number : moved.numbers) number *= 1.02;
  const std::vector<Column> here = reference_jacobian(tree, rows);
  const std::vector<Column> there = reference_jacobian(moved, rows);
  for (std::size_t k = 0; k < here.size(); ++k) {
    double size = 0;
    double change = 0;
    for (std::size_t row = 0; row < here[k].size(); ++row) {
      size += std::abs(here[k][row]);
      change += std::abs(here[k][row] - there[k][row]);
    }
    if (!(size > 0.1 * static_cast<double>(here[k].size()) && change < 0.1 * size)) return false;
  }
  return !here.empty();
}

/// Whether a step undoes a small change of any one constant. Where another can stand in for it, the step is shared
/// between them, and multiplies the Jacobian's rounding by 1 / lambda.
bool is_identifiable(const Tree& tree, Rows rows) {
  rows.targets = {reference_values(tree, rows)};
  for (int k = 0; k < tree.constant_count(); ++k) {
    Tree moved = tree;
    moved.numbers[k] += 0.02;
    if (!(std::abs(reference_step(moved, rows, 0, 1e-3)[k] + 0.02) < 0.002)) return false;
  }
  return true;
}

TEST_P(Functions, EveryModeAndRunnerTakesTheReferenceStepOnRandomTrees) {
  Rows rows = random_rows(150, 3);
  rows.weights = rows.inputs[2];
  std::mt19937 random(2);
  // More constants than one forward walk carries, and a constant that several nodes share.
  std::vector<Tree> trees{postfix("c0 x0 * sin c0 x1 * c1 + / c1 -", {1.5, 0.75}), postfix("x0")};
  std::string series = "x0";
  std::vector<double> numbers;
  for (int k = 0; k < 12; ++k) {
    series += " c" + std::to_string(k) + " x" + std::to_string(k % 3) + " * sin " + (k % 2 == 0 ? "-" : "+");
    numbers.push_back(1 + 0.25 * k);
    if (k == 3 || k == 8 || k == 11) trees.push_back(postfix(series, numbers));
  }
  while (trees.size() < (under_sanitizer() ? 8U : 24U)) {
    const Tree tree = tame_tree(random, 4 + static_cast<int>(trees.size()) % 14, rows);
    if (is_well_posed(tree, rows) && is_identifiable(tree, rows)) trees.push_back(tree);
  }
  for_variants(kRunners, kJacobians,
               [&](const SolverOptions& options) { expect_reference_steps(device(), trees, rows, options); });
}

}  // namespace
}  // namespace gpsr::test
