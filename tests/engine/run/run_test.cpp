// Whole runs on the CPU.
#include "engine/run/run.hpp"

#include <gmock/gmock.h>

#include <chrono>
#include <set>
#include <thread>

#include "engine/config/load.hpp"
#include "engine/results/checkpoint.hpp"
#include "engine/results/review.hpp"
#include "engine/run/setup.hpp"
#include "engine/search/search.hpp"
#include "kernels/error.hpp"
#include "tests/helpers/laws.hpp"
#include "tests/helpers/reference.hpp"

namespace gpsr::test {
namespace {

/// No short formula fits it, so a run goes on to its limit.
Samples rough_samples() {
  Samples samples = samples_of("x0*sin(3*x1)", 2);
  std::mt19937 random(5);
  for (double& value : samples.target) value += uniform(random, -0.1, 0.1);
  return samples;
}

std::vector<std::string> formulas_of(const Outcome& outcome) {
  std::vector<std::string> formulas;
  formulas.reserve(outcome.front.rows.size());
  for (const FrontRow& model : outcome.front.rows) formulas.push_back(model.text);
  return formulas;
}

TEST(Runs, StopAtAnExactFitWithTheLawAsThePick) {
  for (const char* law : {"1.3*exp(-0.8*x0)*sin(5.1*x0)", "x0*x1/(0.6 + x0)", "2.2*x0**1.4/sqrt(x1)"}) {
    const Outcome outcome = run_search(counted_config(3000), samples_of(law, 2));
    const FrontRow& pick = outcome.front.rows[outcome.front.best];
    EXPECT_EQ(outcome.stopped_by, StopReason::kExact) << law;
    EXPECT_LT(error_beyond_samples(pick, law, 2), 1e-9) << pick.text;
  }
}

TEST(Runs, StopAtTheFirstLimitReached) {
  const auto stop_with = [](const StopConfig& stop) {
    Config config = counted_config(1);
    config.stop = stop;
    return run_search(config, rough_samples());
  };
  const Outcome counted = stop_with({.generations = 3, .evaluations = 1e12});
  EXPECT_EQ(counted.stopped_by, StopReason::kGenerations);
  EXPECT_EQ(counted.progress.generations, 3);
  const Outcome worked = stop_with({.generations = 1000, .evaluations = 2e4});
  EXPECT_EQ(worked.stopped_by, StopReason::kEvaluations);
  EXPECT_GE(worked.progress.evaluations, 2e4);
  const Outcome good = stop_with({.generations = 1000, .mse = 0.1});
  EXPECT_EQ(good.stopped_by, StopReason::kLoss);
  EXPECT_LE(good.front.rows.back().mse, 0.1);
  EXPECT_EQ(stop_with({.seconds = 0.05}).stopped_by, StopReason::kSeconds);
}

TEST(Runs, GiveTheSameFrontOnAnyNumberOfThreads) {
  Config config = counted_config(25);
  const std::vector<std::string> alone = formulas_of(run_search(config, rough_samples()));
  config.threads = 3;
  EXPECT_EQ(formulas_of(run_search(config, rough_samples())), alone);
  config.seed = 2;
  EXPECT_NE(formulas_of(run_search(config, rough_samples())), alone);
}

TEST(Runs, CountTheGenerationsThatFitConstants) {
  Config config = counted_config(11);
  for (const auto& [every, expected] : {std::pair{0, 0}, {1, 11}, {5, 3}}) {
    config.constants.schedule.every = every;
    EXPECT_EQ(run_search(config, rough_samples()).progress.fit_generations, expected);
  }
}

TEST(Runs, KeepEveryReportedFormulaWithinTheSizeLimit) {
  Config config = counted_config(10);
  for (const int size : {1, 2, 3, 6, 11}) {
    config.limits.size = size;
    for (const FrontRow& model : run_search(config, rough_samples()).front.rows) EXPECT_LE(model.complexity, size);
  }
}

TEST(Runs, ChangeWithEachSwitchAndStillFindALaw) {
  // What the search ends with, and what the finish makes of it. The noise is proportional, and is diagnosed on the way.
  constexpr int kGenerations = 62;
  Samples samples = rough_samples();
  for (double& value : samples.target) value = std::exp(value);
  const auto traces = [&](const Config& config) {
    std::vector<Tree> trees;
    RunHooks hooks{.on_population = [&](std::vector<Tree> last) { trees = std::move(last); }};
    const std::vector<std::string> front = formulas_of(run_search(config, samples, hooks));
    return std::pair(trees, front);
  };
  const auto [usual_trees, usual_front] = traces(counted_config(kGenerations));
  for (const std::string& key : config_keys()) {
    // That one needs a large table, and has its own tests.
    if (!key.starts_with("experimental.") || key == "experimental.rare_rows") continue;
    const Override off{key, "false"};
    const auto [trees, front] = traces(make_config({&off, 1}, counted_config(kGenerations)));
    EXPECT_TRUE(trees != usual_trees || key == "experimental.shapes") << key;
    EXPECT_NE(front, usual_front) << key;
    const Config longer = make_config({&off, 1}, counted_config(100));
    EXPECT_EQ(run_search(longer, samples_of("2.5*x0*x1 + 1", 3)).stopped_by, StopReason::kExact) << key;
  }
}

TEST(Runs, RecordTheWeightOfTheGuidedMutationsAsANumber) {
  const auto recorded = [](std::initializer_list<Override> overrides) {
    return run_search(make_config(overrides, counted_config(1)), rough_samples()).config.mutation.guided_weight.value();
  };
  EXPECT_DOUBLE_EQ(recorded({}), 8.7);
  EXPECT_DOUBLE_EQ(recorded({{"mutation.weights.insert", "4"}}), 11.7);
  EXPECT_EQ(recorded({{"mutation.weights.guided", "2"}}), 2);
  // So that the recorded config with the switch turned on is the default run.
  EXPECT_EQ(recorded({{"experimental.growth", "false"}}), 8.7);
  EXPECT_DOUBLE_EQ(recorded({{"preset", "paper"}, {"experimental.growth", "true"}}), 1.5);
}

TEST(Runs, MutateOnlyAsTheWeightsSay) {
  // With no crossover and only constants to mutate, no tree has a shape that the first generation lacked.
  const auto new_shapes = [](const std::string& guided) {
    const std::vector<Override> overrides{
        {"crossover.rate", "0"},
        {"mutation.weights",
         R"({"subtree": 0, "point": 0, "hoist": 0, "insert": 0, "delete": 0, "guided": )" + guided + "}"},
        {"experimental.canonical_form", "false"}};
    std::vector<std::vector<Tree>> populations;
    for (const int generations : {1, 4}) {
      RunHooks hooks{.on_population = [&](std::vector<Tree> last) { populations.push_back(std::move(last)); }};
      run_search(make_config(overrides, counted_config(generations)), rough_samples(), hooks);
    }
    return std::ranges::count_if(populations[1], [&](const Tree& tree) {
      return std::ranges::count(populations[0], tree.nodes, &Tree::nodes) == 0;
    });
  };
  EXPECT_EQ(new_shapes("0"), 0);
  EXPECT_GT(new_shapes("1"), 100);
}

TEST(Runs, ScoreTheFrontOnEveryRowThoughTheSearchSeesASample) {
  Samples samples = samples_of("3*x0", 1, 5000);
  Config config = counted_config(5);
  config.data.search_rows = 128;
  const SearchData data = make_plan(config, samples, false).data;
  ASSERT_EQ(data.search_rows, 128);
  const auto searched = std::span(data.island_rows.front().inputs[0]).first(128);
  EXPECT_EQ(std::ranges::max(searched) / std::ranges::min(searched),
            std::ranges::max(samples.inputs[0]) / std::ranges::min(samples.inputs[0]));
  const std::vector<double>& seen = data.archive_rows.inputs[0];
  const auto unseen = std::ranges::find_if(samples.inputs[0], [&](double x) { return !std::ranges::count(seen, x); });
  ASSERT_NE(unseen, samples.inputs[0].end());
  samples.target[unseen - samples.inputs[0].begin()] += 1;
  EXPECT_THAT(run_search(config, samples).front.noise.outliers,
              testing::ElementsAre(unseen - samples.inputs[0].begin()));
  config.loss = LossKind::kSquared;
  const Outcome outcome = run_search(config, samples);
  EXPECT_EQ(outcome.stopped_by, StopReason::kGenerations);
  EXPECT_NEAR(outcome.front.rows[outcome.front.best].mse, 1.0 / 5000, 1e-6);
}

TEST(Runs, WarnIfTheyCompleteNoGeneration) {
  const LoadedSamples data{.samples = rough_samples()};
  const auto warnings = [&](bool is_interrupted) {
    const std::atomic<bool> interrupt = is_interrupted;
    return review_front(run_search(counted_config(1), data.samples, {.interrupt = &interrupt}), data).warnings;
  };
  const auto has_warning = testing::Contains(testing::HasSubstr("No generation was completed"));
  EXPECT_THAT(warnings(true), has_warning);
  EXPECT_THAT(warnings(false), testing::Not(has_warning));
}

TEST(Runs, FinishTheirFrontAfterAnInterruptHoweverSlowTheLastCheckpoint) {
  const Samples samples = samples_of("2*x0*x1", 2, 20);
  Config config = counted_config(2);
  config.limits.size = 7;
  config.stop.exact = false;
  const Outcome unhurried = run_search(config, samples);

  config.stop.generations = 1000;
  std::atomic<bool> interrupt = false;
  RunHooks hooks{.interrupt = &interrupt};
  hooks.on_generation = [&](const Progress& progress) { interrupt = progress.generations == 2; };
  // Longer than all the time that the finish is given.
  hooks.on_checkpoint = [](auto&&...) { std::this_thread::sleep_for(std::chrono::milliseconds(500)); };
  const Outcome outcome = run_search(config, samples, hooks);
  EXPECT_EQ(outcome.stopped_by, StopReason::kInterrupt);
  EXPECT_EQ(formulas_of(outcome), formulas_of(unhurried));
}

TEST(Runs, GoOnFromACheckpointBitForBit) {
  std::string file;
  const auto run = [&](int generations, const SearchState* resume) {
    RunHooks hooks{.resume = resume};
    hooks.on_checkpoint = [&](const Config&, const Progress&, const SearchState& state) {
      file = encode_checkpoint({}, state);
    };
    return run_search(counted_config(generations), rough_samples(), hooks);
  };
  // The second part has a migration in it.
  const int migration = Config().migration.every;
  const Outcome unbroken = run(migration + 5, nullptr);
  SearchState expected = decode_checkpoint(file, "unbroken").state;
  run(migration - 5, nullptr);
  const SearchState halfway = decode_checkpoint(file, "halfway").state;
  const Outcome resumed = run(migration + 5, &halfway);
  SearchState found = decode_checkpoint(file, "resumed").state;

  EXPECT_EQ(formulas_of(resumed), formulas_of(unbroken));
  EXPECT_EQ(resumed.progress.evaluations, unbroken.progress.evaluations);
  // That section holds the seconds.
  EXPECT_EQ(expected.erase("progress") + found.erase("progress"), 2);
  EXPECT_EQ(found, expected);
}

TEST(Runs, GoOnBitForBitAfterAnInterruptWhileTheirNoiseIsDiagnosed) {
  Samples samples = rough_samples();
  samples.target[3] = -999;
  Config config = counted_config(64);
  config.loss.reset();
  const Outcome unbroken = run_search(config, samples);

  std::atomic<bool> interrupt = false;
  std::jthread user;
  SearchState saved;
  RunHooks hooks{.interrupt = &interrupt};
  // It lands before, in or after the diagnosis, and each must do.
  hooks.on_generation = [&](const Progress& progress) {
    if (progress.generations != 60) return;
    user = std::jthread([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      interrupt = true;
    });
  };
  hooks.on_checkpoint = [&](const Config&, const Progress&, const SearchState& state) { saved = state; };
  run_search(config, samples, hooks);
  const Outcome resumed = run_search(config, samples, {.resume = &saved});
  EXPECT_EQ(formulas_of(resumed), formulas_of(unbroken));
  EXPECT_EQ(resumed.progress.evaluations, unbroken.progress.evaluations);
}

TEST(Migration, BringsAnIslandTreesFromOthersAtTheDefaultsOfACpu) {
  const std::unique_ptr<Device> cpu = open_cpu(1);
  Config config = counted_config(1);
  const int due = config.migration.every;
  const SearchPlan plan = make_plan(config, rough_samples(), false);
  config.migration.every = 0;
  const SearchPlan plan_apart = make_plan(config, rough_samples(), false);
  Search search(*cpu, plan);
  Search apart(*cpu, plan_apart);
  for (int generation = 0; generation < due; ++generation) ASSERT_TRUE(search.advance() && apart.advance());
  const std::vector<Tree> before = search.trees();
  ASSERT_EQ(apart.trees(), before);
  ASSERT_TRUE(search.advance() && apart.advance());

  const std::vector<Tree> mixed = search.trees();
  const std::vector<Tree> unmixed = apart.trees();
  const Islands islands = plan.breeder.islands();
  int immigrants = 0;
  for (int tree = 0; tree < islands.trees; ++tree) {
    if (mixed[tree] == unmixed[tree]) continue;
    std::set<int> homes;
    for (int other = 0; other < islands.trees; ++other) {
      if (before[other].nodes == mixed[tree].nodes) homes.insert(islands.of(other));
    }
    immigrants += static_cast<int>(!homes.empty() && !homes.contains(islands.of(tree)));
  }
  EXPECT_GT(immigrants, 0);
}

}  // namespace
}  // namespace gpsr::test
