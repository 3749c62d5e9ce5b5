// Runs on wide tables, and on large ones with a rare regime.
#include <gmock/gmock.h>

#include <numeric>

#include "engine/config/load.hpp"
#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/results/review.hpp"
#include "engine/run/run.hpp"
#include "engine/run/setup.hpp"
#include "kernels/error.hpp"
#include "tests/helpers/laws.hpp"
#include "tests/helpers/reference.hpp"

namespace gpsr::test {
namespace {

Samples with_noise(Samples samples, double noise) {
  std::mt19937 random(3);
  for (double& value : samples.target) value += uniform(random, -noise, noise);
  return samples;
}

Samples straight_samples(int relevant, int inputs) {
  std::string law = "7";
  for (int i = 0; i < relevant; ++i)
    law += (i % 3 == 0 ? " - " : " + ") + std::to_string(2.31 + 0.17 * i) + "*x" + std::to_string(i);
  return with_noise(samples_of(law, inputs, 600), 0.5);
}

TEST(WideTables, ANoisyLinearLawIsThePickWithEachOfItsInputsAndNoOther) {
  for (const auto& [relevant, inputs] : {std::pair(15, 15), {30, 30}, {15, 40}}) {
    const LoadedSamples data{.samples = straight_samples(relevant, inputs)};
    const Outcome outcome = run_search(counted_config(20), data.samples);
    const FrontRow& pick = outcome.front.rows[outcome.front.best];
    EXPECT_EQ(pick.complexity, 4 * relevant + 1) << pick.text;
    for (int i = 0; i < inputs; ++i) EXPECT_EQ(pick.model.expression.reads(i), i < relevant) << pick.text;
    EXPECT_THAT(review_front(outcome, data).warnings,
                testing::Not(testing::Contains(testing::HasSubstr("limits.size"))));
  }
}

TEST(WideTables, TheLimitsGrowOnlyUnderAutoAndOnlyForInputsThatMatter) {
  const auto limits_for = [](const Samples& samples, std::initializer_list<Override> overrides) {
    const Limits limits = make_plan(make_config(overrides, counted_config(1)), samples, false).config.limits;
    return std::pair(limits.size, limits.depth);
  };
  EXPECT_EQ(limits_for(straight_samples(5, 40), {}), std::pair(40, 20));
  EXPECT_EQ(limits_for(straight_samples(20, 20), {}), std::pair(88, 24));
  EXPECT_EQ(limits_for(straight_samples(20, 20), {{"limits.size", "40"}, {"limits.depth", "20"}}), std::pair(40, 20));
  EXPECT_EQ(limits_for(straight_samples(20, 20), {{"preset", "paper"}}).first, 64);
}

TEST(WideTables, APickThatTheSizeLimitHoldsBackGetsAWarning) {
  const LoadedSamples data{.samples = straight_samples(15, 15)};
  const Override limit{"limits.size", "40"};
  const Outcome outcome = run_search(make_config({&limit, 1}, counted_config(20)), data.samples);
  EXPECT_THAT(review_front(outcome, data).warnings, testing::Contains(testing::HasSubstr("limits.size is 40")));
}

TEST(WideTables, BadReadingsAndTheLevelsOfGroupsHideNoInputFromTheLimit) {
  Samples samples = straight_samples(18, 20);
  samples.groups = {"g", {"a", "b", "c"}};
  for (std::size_t row = 0; row < samples.rows(); ++row)
    samples.target[row] += 300.0 * samples.groups.of_row.emplace_back(row % 3) + (row % 29 == 0 ? 200 : 0);
  EXPECT_GE(make_plan(counted_config(1), samples, false).config.limits.size, 76);
}

TEST(WideTables, ALinearLawWithALevelForEachGroupIsFound) {
  Samples samples = straight_samples(12, 13);
  samples.groups = {"g", {"a", "b", "c"}};
  for (std::size_t row = 0; row < samples.rows(); ++row)
    samples.target[row] += 9.0 * samples.groups.of_row.emplace_back(row % 3);
  Config config = counted_config(3);
  config.data.group = "g";
  const Front front = run_search(config, samples).front;
  // The noise has a variance of a twelfth.
  EXPECT_LT(front.rows[front.best].mse, 0.1) << front.rows[front.best].text;
}

TEST(WideTables, ALawOfMoreInputsThanAFormulaHasConstantsGetsAWarning) {
  const LoadedSamples data{.samples = straight_samples(45, 45)};
  EXPECT_THAT(review_front(run_search(counted_config(5), data.samples), data).warnings,
              testing::Contains(testing::HasSubstr("A straight line in all 45 inputs fits these rows better")));
}

TEST(LongTables, ADecayOnAFewOfTheRowsStaysInThePick) {
  const Samples samples = with_noise(samples_of("1 + 5*exp(-100*(x0 - 0.5))", 1, 2000), 0.05);
  const Front front = run_search(counted_config(60), samples).front;
  EXPECT_LT(front.rows[front.best].mse, 0.001) << front.rows[front.best].text;
}

TEST(WideTables, WhereManyInputsMatterALittleThePickStaysNearTheTruthOnNewRows) {
  const std::string law = "0.5*x0 - 0.4*x1 + 0.35*x2 + 0.3*x3 - 0.3*x4 + 0.9*(x5 - 1.5)**2";
  const Samples all = samples_of(law, 8, 1400);
  std::vector<std::size_t> first(400);
  std::iota(first.begin(), first.end(), 0);
  const Front front = run_search(counted_config(300), with_noise(take_rows(all, {}, first), 1)).front;
  const std::vector<double> values = evaluate(front.rows[front.best].model.expression, all.inputs, all.rows());
  const double error =
      RowMean(all.rows(), {})([&](std::size_t row) { return std::pow(values[row] - all.target[row], 2); });
  // Someone who knows the form has 8 / 400 of the noise's variance, which is a third.
  EXPECT_LT(error, 3 * 8.0 / 400 / 3) << front.rows[front.best].text;
}

TEST(RareRows, ASampleHasMoreThanItsShareOfThemAndStillTheTablesMean) {
  Samples table = samples_of("x0", 1, 50'000);
  for (std::size_t row = 0; row < table.rows(); row += 500) table.target[table.rare_rows.emplace_back(row)] = 1000;
  for (const Samples& sample :
       {stratified_sample(table, {}, 256),
        sample_with_extremes(stratified_sample(table, {}, 2048), stratified_sample(table, {}, 2048).weights, 256)}) {
    ASSERT_EQ(sample.rows(), 256);
    EXPECT_EQ(std::ranges::count(sample.target, 1000), 32);
    EXPECT_THAT(take<double>(sample.target, sample.rare_rows), testing::Each(1000));
    EXPECT_NEAR(RowMean(256, sample.weights).of(sample.target), RowMean(table.rows(), {}).of(table.target), 0.15);
  }
  EXPECT_EQ(std::ranges::max(sample_with_extremes(table, {}, 128).inputs[0]), std::ranges::max(table.inputs[0]));
}

/// One row in 2,000 is past the knee.
constexpr const char* kKneeLaw = "x0*x1 + 900*x1*relu(x2 - 2.499)";

TEST(RareRows, LeadASearchToARegimeThatItsSampleLacks) {
  const Samples samples = samples_of(kKneeLaw, 3, 100'000);
  const Override relu{"functions.relu", "0.3"};
  Config config = make_config({&relu, 1}, counted_config(400));
  EXPECT_EQ(run_search(config, samples).stopped_by, StopReason::kExact);
  config.experimental.rare_rows = false;
  EXPECT_NE(run_search(config, samples).stopped_by, StopReason::kExact);
}

SearchState state_after(const Config& config, const Samples& samples, const SearchState* resume = nullptr) {
  SearchState saved;
  run_search(config, samples,
             {.on_checkpoint = [&](const Config&, const Progress&, const SearchState& state) { saved = state; },
              .resume = resume});
  saved.erase("progress");
  return saved;
}

TEST(RareRows, AreKeptInACheckpointAndScatteredMissesAreNone) {
  Samples samples = with_noise(samples_of(kKneeLaw, 3, 40'000), 0.01);
  // No tree is long enough to follow the knee.
  const auto short_trees = [](int generations) {
    Config config = counted_config(generations);
    config.limits.size = 7;
    return config;
  };
  SearchState halfway;
  run_search(short_trees(45), samples,
             {.on_checkpoint = [&](const Config&, const Progress&, const SearchState& state) { halfway = state; }});
  ASSERT_TRUE(halfway.contains("rows.rare"));
  EXPECT_EQ(state_after(short_trees(65), samples, &halfway), state_after(short_trees(65), samples));
  halfway["rows.rare"] = encode<std::size_t>(std::vector<std::size_t>{5, 40'000});
  EXPECT_THROW(state_after(short_trees(65), samples, &halfway), InputError);

  samples = with_noise(samples_of("x0*x1", 3, 40'000), 0.01);
  for (std::size_t row = 0; row < samples.rows(); row += 800) samples.target[row] += 5;
  EXPECT_FALSE(state_after(short_trees(45), samples).contains("rows.rare"));
}

}  // namespace
}  // namespace gpsr::test
