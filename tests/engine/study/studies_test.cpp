// The sweeps in configs/. tests/engine/config pins the values of the paper preset itself.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "engine/study/sweep/plan.hpp"

namespace gpsr::study {
namespace {

using testing::ElementsAre;

SweepPlan study(const std::string& name) {
  return load_plan(std::filesystem::path(GPSR_SOURCE_DIR) / "configs" / name);
}

std::vector<std::string> values_of(const SweepPlan& plan) {
  std::vector<std::string> values;
  for (const Arm& arm : plan.arms) {
    std::string& text = values.emplace_back();
    for (const std::string& value : arm.values) text += (text.empty() ? "" : " ") + value;
  }
  return values;
}

void expect_the_papers_protocol(const SweepPlan& plan) {
  EXPECT_EQ(plan.problems.size(), 18);
  EXPECT_EQ(plan.seeds.size(), 5);
  EXPECT_EQ(plan.criterion, Criterion::kPaper);
  for (const Arm& arm : plan.arms) {
    std::vector<Override> settings{{"preset", "paper"}};
    for (std::size_t i = 0; i < arm.values.size(); ++i) settings.push_back({plan.grid_keys[i], arm.values[i]});
    Config expected = make_config(settings);
    expected.data.validation = arm.config.data.validation;  // It applies only to a table.
    EXPECT_EQ(config_to_json(arm.config).dump(), config_to_json(expected).dump());
    EXPECT_THAT(arm.sampling, testing::FieldsAre(200, 0));
  }
}

TEST(Studies, RecoveryIsThePaperPresetAtThreeCadences) {
  const SweepPlan plan = study("paper/recovery.json");
  EXPECT_THAT(plan.grid_keys, ElementsAre("constants.every"));
  EXPECT_THAT(values_of(plan), ElementsAre("0", "5", "1"));
  expect_the_papers_protocol(plan);
}

TEST(Studies, ThePapersCadenceFitsTheBestTreesAndAllTrees) {
  const SweepPlan plan = study("paper/cadence.json");
  EXPECT_THAT(plan.grid_keys, ElementsAre("constants.trees", "constants.every"));
  EXPECT_THAT(values_of(plan), ElementsAre("best 0", "best 1", "best 2", "best 5", "best 10", "best 20", "all 0",
                                           "all 1", "all 2", "all 5", "all 10", "all 20"));
  expect_the_papers_protocol(plan);
}

TEST(Studies, TheStudySetsThePapersCodeAndTextBesideOurDefaultsOnAnyDevice) {
  const SweepPlan plan = study("paper/study.json");
  EXPECT_EQ(plan.problems.size(), 18);
  EXPECT_EQ(plan.seeds.size(), 40);
  EXPECT_EQ(plan.seeds_per_set, 5);
  EXPECT_EQ(plan.criterion, Criterion::kPaper);
  const std::vector<std::pair<std::vector<Override>, std::optional<double>>> variants{
      {{{"preset", "paper"}, {"constants.every", "0"}}, 0},
      {{{"preset", "paper"}}, 10},
      {{{"preset", "paper"}, {"constants.trees", "all"}}, std::nullopt},
      {{{"stop.generations", "60"}}, std::nullopt}};
  ASSERT_EQ(plan.arms.size(), variants.size());
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const Arm& arm = plan.arms[i];
    Config expected = make_config(variants[i].first);
    expected.data.validation = arm.config.data.validation;  // It applies only to a table.
    EXPECT_EQ(config_to_json(arm.config).dump(), config_to_json(expected).dump());
    EXPECT_EQ(arm.published, variants[i].second);
    EXPECT_THAT(arm.sampling, testing::FieldsAre(200, 0));
  }
}

TEST(Studies, OurCadenceGivesEveryRunTheSameTime) {
  const SweepPlan plan = study("sweeps/cadence.json");
  EXPECT_EQ(plan.problems.size(), 33);
  EXPECT_THAT(values_of(plan), ElementsAre("0", "1", "2", "5", "10", "20", "auto"));
  for (const Arm& arm : plan.arms) {
    EXPECT_EQ(arm.config.preset, std::nullopt);
    EXPECT_EQ(arm.config.stop.seconds, plan.arms[0].config.stop.seconds.value());
    EXPECT_EQ(arm.config.stop.generations, std::nullopt);
  }
}

TEST(Studies, TheAblationSwitchesOffOneLivePartInEachArm) {
  const SweepPlan plan = study("sweeps/ablation.json");
  ASSERT_EQ(plan.arms.size(), 8);
  const nlohmann::json defaults = config_to_json(plan.arms[0].config);
  std::set<std::string> parts;
  for (const Arm& arm : plan.arms | std::views::drop(1)) {
    const nlohmann::json changes = nlohmann::json::diff(defaults, config_to_json(arm.config));
    ASSERT_EQ(changes.size(), 1) << changes;
    parts.insert(changes[0]["path"].get<std::string>());
  }
  EXPECT_THAT(parts, ElementsAre("/experimental/canonical_form", "/experimental/growth", "/experimental/level_weights",
                                 "/experimental/niches", "/experimental/regression", "/experimental/scouts",
                                 "/experimental/side_searches"));
}

}  // namespace
}  // namespace gpsr::study
