#include <gmock/gmock.h>

#include "engine/data/samples.hpp"

namespace gpsr {
namespace {

using testing::ElementsAre;

TEST(Copies, BecomeOneRowOfTheirSummedWeightInAFixedOrder) {
  const Samples repeated =
      merge_copies({.inputs = {{3, 1, 3, 1}, {0, 5, 0, 4}}, .target = {7, 8, 7, 9}}).value().samples;
  const Samples weighted =
      merge_copies({.inputs = {{1, 3, 1}, {5, 0, 4}}, .target = {8, 7, 9}, .weights = {1, 2, 1}}).value().samples;
  for (const Samples& merged : {repeated, weighted}) {
    EXPECT_THAT(merged.inputs, ElementsAre(ElementsAre(1, 1, 3), ElementsAre(4, 5, 0)));
    EXPECT_THAT(merged.target, ElementsAre(9, 8, 7));
    EXPECT_THAT(merged.weights, ElementsAre(1, 1, 2));
  }
}

TEST(Copies, LeaveASeriesInTheOrderOfItsTime) {
  const Samples merged =
      merge_copies({.inputs = {{3, 1, 1, 2}, {10, 20, 20, 30}}, .target = {7, 8, 8, 9}}).value().samples;
  EXPECT_THAT(merged.inputs, ElementsAre(ElementsAre(3, 1, 2), ElementsAre(10, 20, 30)));
  EXPECT_THAT(merged.weights, ElementsAre(1, 2, 1));
}

TEST(Copies, AreNotSeenInDistinctRowsOrInRepeatedMeasurements) {
  EXPECT_FALSE(merge_copies({.inputs = {{3, 1, 2}}, .target = {7, 7, 7}}));
  EXPECT_FALSE(merge_copies({.inputs = {{1, 1, 2, 2}}, .target = {7, 7, 8, 9}}));
}

}  // namespace
}  // namespace gpsr
