// Fits to rows in groups, and under a likelihood.
#include <gmock/gmock.h>

#include <cmath>

#include "solver/groups/solver.hpp"
#include "tests/helpers/variants.hpp"

namespace gpsr::test {
namespace {

GPSR_ON_EVERY_DEVICE(GroupFitting);
GPSR_ON_EVERY_DEVICE(Likelihoods);

constexpr SolverOptions kThorough{.precision = Precision::kFloat64, .iterations = 60, .tolerance = 1e-14};

double top_of(int group) { return 1 + 0.37 * group; }

struct Decays {
  Rows rows;
  std::vector<int> groups;

  [[nodiscard]] GroupedDataset on(Device& device) const {
    HostColumns columns{.weights = rows.weights};
    columns.inputs.emplace_back(rows.inputs[0]);
    columns.targets.emplace_back(rows.targets[0]);
    return {device, columns, groups};
  }
};

/// Each group has its own top and all share the rate 0.8. Their rows are mixed, and the first group has half of them.
Decays decays(int groups, int rows, double noise) {
  Decays data{random_rows(rows, 1)};
  std::mt19937 random(5);
  Column& target = data.rows.targets.emplace_back();
  for (int row = 0; row < rows; ++row) {
    const int group = data.groups.emplace_back(row % 2 == 0 ? 0 : row / 2 % groups);
    target.push_back(top_of(group) * std::exp(-0.8 * data.rows.inputs[0][row]) + uniform(random, -noise, noise));
    data.rows.weights.push_back(uniform(random, 0.5, 2));
  }
  return data;
}

GroupedTree fitted(Device& device, const Decays& data, std::uint64_t own, std::uint64_t may_choose) {
  const GroupedDataset dataset = data.on(device);
  GroupedTree tree{postfix("c0 x0 c1 * exp *", {1, -0.3}), own};
  GroupSolver(device, {&dataset, 1}).fit(tree, may_choose, kThorough);
  return tree;
}

TEST_P(GroupFitting, FindsWhichConstantIsEachGroupsOwn) {
  const GroupedTree tree = fitted(device(), decays(40, 400, 1e-3), 0, 0b11);
  EXPECT_EQ(tree.own, 0b01);
  for (std::size_t group = 0; group < 40; ++group) {
    EXPECT_NEAR(tree.values[2 * group], top_of(static_cast<int>(group)), 0.01);
    EXPECT_NEAR(tree.values[2 * group + 1], -0.8, 1e-3);
  }
}

TEST_P(GroupFitting, SharesAllWhereGroupsDifferOnlyByNoise) {
  Decays data = decays(1, 200, 0.02);
  for (int row = 0; row < 200; ++row) data.groups[row] = row % 10;
  const GroupedTree tree = fitted(device(), data, 0, 0b11);
  EXPECT_EQ(tree.own, 0);
  EXPECT_DOUBLE_EQ(tree.priced_loss, tree.loss);
}

TEST_P(GroupFitting, ReachesTheOptimumOfTheSameModelWrittenWithIndicators) {
  Decays data = decays(3, 150, 0.05);
  const GroupedTree tree = fitted(device(), data, 0b01, 0);
  for (int group = 0; group < 3; ++group) {
    Column& indicator = data.rows.inputs.emplace_back();
    for (const int own : data.groups) indicator.push_back(own == group ? 1 : 0);
  }
  const Tree dense = postfix("c0 x1 * c1 x2 * + c2 x3 * + x0 c3 * exp *",
                             {tree.values[0], tree.values[2], tree.values[4], tree.values[1]});
  EXPECT_NEAR(tree.loss, reference_loss(dense, data.rows), 1e-12 * tree.loss);
  EXPECT_THAT(reference_step(dense, data.rows, 0, 0), testing::Each(testing::DoubleNear(0, 1e-7)));
  EXPECT_GT(tree.priced_loss, tree.loss);
}

TEST_P(GroupFitting, ABatchGetsAScaleForEachGroupAndAnInvalidTreeNoLoss) {
  const GroupedDataset dataset = decays(5, 60, 0).on(device());
  const std::vector<Tree> trees{postfix("x0 c0 * exp", {-0.5}), postfix("x0 c0 - log", {1}), postfix("x0")};
  TreeBatch batch(device(), trees);
  Buffer<Scaling> scaling(device(), std::vector(trees.size(), Scaling::kScale));
  Buffer<Fit> fits(device(), trees.size());
  GroupSolver(device(), {&dataset, 1})
      .run(Action::kFit, {.trees = batch.view(), .fits = fits.data(), .scaling = scaling.data()}, kThorough);
  const std::vector<Fit> found = fits.download();
  EXPECT_NEAR(batch.download()[0].numbers[0], -0.8, 1e-9);
  EXPECT_LT(found[0].loss, 1e-15);
  EXPECT_TRUE(std::isinf(found[1].loss));
  EXPECT_GT(found[2].loss, 0.01);
}

double mean_of(Loss loss, double model) {
  if (!loss.has_link) return model;
  return loss.kind == LossKind::kPoisson ? std::exp(model) : 1 / (1 + std::exp(-model));
}

double deviance_of(const Tree& tree, const Rows& rows, Loss loss) {
  const Column values = reference_values(tree, rows);
  double sum = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double mean = mean_of(loss, values[row]);
    const double y = rows.targets[0][row];
    sum += loss.kind == LossKind::kPoisson ? (y > 0 ? y * std::log(y / mean) : 0) - y + mean
                                           : -y * std::log(mean) - (1 - y) * std::log(1 - mean);
  }
  return 2 * sum / static_cast<double>(values.size());
}

Rows outcomes(LossKind kind) {
  Rows rows = random_rows(150, 1);
  std::mt19937 random(2);
  Column& target = rows.targets.emplace_back();
  for (const double x : rows.inputs[0])
    target.push_back(std::floor(uniform(random, 0, 1) * (kind == LossKind::kPoisson ? 3 * x : 1) + 0.3 * x));
  return rows;
}

TEST_P(Likelihoods, AFitEndsWhereTheDevianceIsLeast) {
  for (const Loss loss : {Loss{LossKind::kLogistic, 0, true}, Loss{LossKind::kLogistic}, Loss{LossKind::kPoisson},
                          Loss{LossKind::kPoisson, 0, true}}) {
    SCOPED_TRACE(testing::Message() << info(loss.kind).name << (loss.has_link ? " with its link" : ""));
    const Rows rows = outcomes(loss.kind);
    for_runners([&](SolverOptions options) {
      options.loss = loss;
      options.tolerance = 1e-9;
      Tree tree = postfix("x0 c0 * c1 +", {0.1, 0.2});
      const double found = fit_one(device(), tree, rows, options).loss;
      const double least = deviance_of(tree, rows, loss);
      EXPECT_NEAR(found, least, 1e-6 * least);
      for (const int k : {0, 1}) {
        for (const double step : {-0.01, 0.01}) {
          Tree near = tree;
          near.numbers[k] += step;
          EXPECT_GT(deviance_of(near, rows, loss), least);
        }
      }
    });
  }
}

TEST_P(Likelihoods, AMeanThatCannotBeMakesATreeInvalid) {
  for (const LossKind kind : {LossKind::kLogistic, LossKind::kPoisson}) {
    const Tree tree = postfix(kind == LossKind::kPoisson ? "x0 c0 -" : "x0 c0 /", {2});
    for_runners([&](SolverOptions options) {
      options.loss = {kind};
      EXPECT_TRUE(std::isinf(score_one(device(), tree, outcomes(kind), options).loss));
    });
  }
}

}  // namespace
}  // namespace gpsr::test
