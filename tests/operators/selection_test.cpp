#include "operators/selection.hpp"

#include <gmock/gmock.h>

#include <array>

namespace gpsr::test {
namespace {

using Shares = std::array<double, 4>;

void expect_shares(const SelectionSettings& settings, const Shares& expected) {
  constexpr int kDraws = 20000;
  const std::uint64_t weight_through[] = {5, 8, 9, 10};
  Shares shares{};
  Random random(3, 0, 0, Purpose::kBreeding);
  for (int i = 0; i < kDraws; ++i) shares.at(select_rank(settings, 4, weight_through, random)) += 1.0 / kDraws;
  EXPECT_THAT(shares, testing::Pointwise(testing::DoubleNear(0.012), expected));
}

TEST(SelectionShares, ATournamentTakesTheBestOfItsDraws) {
  expect_shares({.method = Selection::kTournament, .tournament_size = 2}, {7 / 16., 5 / 16., 3 / 16., 1 / 16.});
}

TEST(SelectionShares, RankFallsLinearly) { expect_shares({.method = Selection::kRank}, {0.4, 0.3, 0.2, 0.1}); }

TEST(SelectionShares, TruncationDrawsEvenlyFromTheBest) {
  expect_shares({.method = Selection::kTruncation, .truncation = 0.5}, {0.5, 0.5, 0, 0});
}

TEST(SelectionShares, ProportionalFollowsTheWeights) {
  expect_shares({.method = Selection::kProportional}, {0.5, 0.3, 0.1, 0.1});
  EXPECT_NEAR(static_cast<double>(proportional_weight(4, 1)) / proportional_weight(1, 1), 0.25, 1e-6);
  EXPECT_EQ(proportional_weight(HUGE_VAL, 1), 1);
}

TEST(Elites, KeepTheBestAndLeaveRoomForAChild) {
  EXPECT_EQ(elite_count({.elites = 0}, 10), 0);
  EXPECT_EQ(elite_count({.elites = 0.01}, 10), 1);
  EXPECT_EQ(elite_count({.elites = 0.3}, 10), 3);
  EXPECT_EQ(elite_count({.elites = 0.99}, 10), 9);
}

}  // namespace
}  // namespace gpsr::test
