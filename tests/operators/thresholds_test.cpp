// How jumps start and move, over many seeded draws.
#include "operators/thresholds.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "tests/helpers/reference.hpp"
#include "tests/operators/trees.hpp"

namespace gpsr::test {
namespace {

constexpr SampleValues kYears[] = {{{1990, 1995, 2000, 2005, 2010, 2015, 2020, 2025}}};
constexpr int kDraws = 400;

Grammar grammar_with(Op function) {
  FunctionWeights weights{};
  for (const Op op : {Op::kAdd, Op::kMul, function}) weights[static_cast<int>(op)] = 1;
  return {weights, kYears, 1, {}, {}, false};
}

std::vector<Tree> with_new_jump(Op op) {
  std::vector<Tree> trees;
  for (int trial = 0; trial < kDraws; ++trial) {
    Random random = stream(trial);
    TreeBuilder piece = builder_of(postfix("x0"));
    thresholds::push_jump(piece, op, grammar_with(op), random);
    trees.push_back(tree_of(piece));
  }
  return trees;
}

/// Those of its children whose jump has moved.
std::vector<Tree> moved(const Tree& parent) {
  std::vector<Tree> trees;
  for (int trial = 0; trial < 4 * kDraws; ++trial) {
    Random random = stream(trial);
    TreeBuilder child = builder_of(parent);
    TreeBuilder piece;
    if (thresholds::moves_instead(child, grammar_with(Op::kStep), piece, random)) trees.push_back(tree_of(child));
  }
  return trees;
}

TEST(Thresholds, ANewStepMostlyLiesAmongTheRows) {
  const auto is_among_rows = [](const Tree& tree) {
    return !tree.numbers.empty() && -tree.numbers[0] > 1990 && -tree.numbers[0] < 2025;
  };
  EXPECT_GT(std::ranges::count_if(with_new_jump(Op::kStep), is_among_rows), 0.6 * kDraws);
}

TEST(Thresholds, ANewPeriodRangesFromHalfOfTheDataToAFiftieth) {
  std::vector<double> periods;
  for (const Tree& tree : with_new_jump(Op::kMod)) periods.push_back(tree.numbers.back());
  EXPECT_LT(std::ranges::min(periods), 35.0 / 50);
  EXPECT_GT(std::ranges::max(periods), 35.0 / 2);
  EXPECT_LT(std::ranges::max(periods), 35);
}

TEST(Thresholds, AMoveHasManySizesAndLeavesOtherConstantsAlone) {
  std::vector<double> sizes;
  for (const Tree& tree : moved(postfix("x0 c0 + step c1 *", {-2002, 3}))) {
    sizes.push_back(std::abs(tree.numbers[0] + 2002));
    EXPECT_EQ(tree.numbers[1], 3);
  }
  EXPECT_LT(std::ranges::min(sizes), 0.01);
  EXPECT_GT(std::ranges::max(sizes), 10);
}

TEST(Thresholds, ANewSlopeMayKeepTheJumpsInPlaceAmongTheRows) {
  const auto turns_among_rows = [](const Tree& tree) {
    const double pivot = -(tree.numbers[1] - 0.25) / (tree.numbers[0] - 0.5);
    return pivot > 1980 && pivot < 2035;
  };
  const std::vector<Tree> trees = moved(postfix("x0 c0 * c1 + floor", {0.5, 0.25}));
  EXPECT_GT(std::ranges::count_if(trees, turns_among_rows), std::ssize(trees) / 4);
}

TEST(Thresholds, AGrammarWithoutJumpsDrawsNoRandomNumber) {
  Random random = stream(0);
  TreeBuilder child = builder_of(postfix("x0 sin"));
  TreeBuilder piece;
  EXPECT_FALSE(thresholds::moves_instead(child, grammar_with(Op::kSin), piece, random));
  EXPECT_EQ(random.bits(), stream(0).bits());
}

}  // namespace
}  // namespace gpsr::test
