#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <set>
#include <system_error>

#include "engine/config/load.hpp"
#include "engine/formula/parse.hpp"
#include "engine/results/formats.hpp"
#include "engine/results/resume.hpp"
#include "engine/results/run_files.hpp"
#include "engine/results/tables.hpp"
#include "tests/helpers/scratch.hpp"

namespace gpsr {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const LoadedSamples kData{.samples = {.variables = {{"T (K)", "T_K"}, {"T", "T"}, {"K!", "K"}},
                                      .inputs = {{1, 2}, {3, 4}, {5, 6}},
                                      .target_name = "y",
                                      .target = {1, 2}}};
const SearchState kState{{"empty", {}}, {"trees", {0, 255, 10, 13}}};

Model model(const std::string& text) { return model_of(parse_typed(text, kData.samples.variables), {}); }

Outcome outcome_with_seed(std::uint64_t seed) {
  Outcome outcome;
  outcome.config.seed = seed;
  outcome.front.rows = {{model("0.1"), "0.1", 1, 1, 0.1 + 0.2, 0.25, std::nullopt},
                        {model("Max(T_K, 1.23456)"), "Max(T_K, 1.23456)", 3, 3, 1e-31, 0, 1}};
  outcome.front.best = 1;
  return outcome;
}

std::set<std::string> names_in(const std::filesystem::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

TEST(Formats, FrontCsvKeepsEveryDigitAndQuotesExpressions) {
  EXPECT_EQ(front_csv({outcome_with_seed(1), kData}),
            "complexity,loss,mse,r2,validation_mse,validation_r2,best,expression\n"
            "1,0.25,0.30000000000000004,,,,0,\"0.1\"\n3,0,1e-31,1,,,1,\"Max(T_K, 1.23456)\"\n");
}

TEST(Formats, TableMarksThePickAndExplainsTheSymbolsThatItUses) {
  EXPECT_THAT(front_table({outcome_with_seed(1), kData}),
              AllOf(testing::ContainsRegex("\n\\* +3 .*Max\\(T_K, 1.23\\)\n"), HasSubstr("y = Max(T_K, 1.23456)"),
                    HasSubstr("T_K is the column \"T (K)\""), Not(HasSubstr("K!"))));
}

TEST(Review, WeighsValidationRowsAndWarnsWhereThePickHasNoValue) {
  LoadedSamples data = kData;
  data.validation = {
      .variables = kData.samples.variables, .inputs = {{1, -1}, {0, 0}, {0, 0}}, .target = {0, 4}, .weights = {3, 1}};
  Outcome outcome;
  outcome.front = {{{model("2*T_K")}, {model("sqrt(T_K)")}}, 1};
  const Review review = review_front(outcome, data);
  EXPECT_EQ(review.front[0].validation->mse, 12);
  EXPECT_EQ(review.front[0].validation->r2, -3);
  EXPECT_EQ(review.front[1].validation->mse, std::nullopt);
  EXPECT_THAT(review.warnings, testing::Contains(HasSubstr("validation rows")));
}

TEST(Review, GivesThePicksErrorsUnderTheRunsLoss) {
  LoadedSamples data{.samples = {.variables = kData.samples.variables, .inputs = {{}, {}, {}}}};
  for (int row = 0; row < 40; ++row) {
    for (std::vector<double>& column : data.samples.inputs) column.push_back(row);
    data.samples.target.push_back(2.5 * row + 0.1 * std::sin(7 * row) + (row == 5 ? 100 : 0));
  }
  Outcome outcome;
  outcome.front.rows = {{model("2.5*T")}};
  const auto error = [&] { return review_front(outcome, data).pick().model.parameters[0].standard_error.value(); };
  EXPECT_GT(error(), 0.1);
  outcome.config.loss = LossKind::kHuber;
  outcome.config.loss_threshold = 0.2;
  // Without the outlier, the noise of 0.07 over the length 143 of the input would give 0.0005.
  EXPECT_NEAR(error(), 0.0005, 0.0001);
}

TEST(Checkpoint, GivesBackWhatItWasGiven) {
  const Checkpoint read = decode_checkpoint(encode_checkpoint({"{}", "ab", 7}, kState), "c");
  EXPECT_EQ(read.header.config, "{}");
  EXPECT_EQ(read.header.data_hash, "ab");
  EXPECT_EQ(read.header.generations, 7);
  EXPECT_EQ(read.state, kState);
}

TEST(Checkpoint, IsRefusedIfCutAnywhereOrChangedInAnyByte) {
  const std::string whole = encode_checkpoint({"{}", "ab", 7}, kState);
  const auto refusal = [](const std::string& bytes) { return test::refusal([&] { decode_checkpoint(bytes, "c"); }); };
  for (std::size_t at = 0; at < whole.size(); ++at) {
    EXPECT_THAT(refusal(whole.substr(0, at)), HasSubstr(at == 0 ? "empty" : "cut short")) << at;
    std::string changed = whole;
    changed[at] ^= 1;
    EXPECT_THAT(refusal(changed), HasSubstr("--overwrite")) << at;
  }
  EXPECT_THAT(refusal(whole + "x"), HasSubstr("damaged"));
}

Config resume(const std::string& recorded, const std::vector<std::string>& assignments) {
  std::vector<Override> overrides;
  overrides.reserve(assignments.size());
  for (const std::string& assignment : assignments) overrides.push_back(parse_override(assignment));
  return resumed_config({"c", {recorded}}, [&](const Config& base) { return make_config(overrides, base); });
}

TEST(Resume, KeepsWhatWasRecordedButNotTheMachine) {
  const std::string recorded = R"({"preset": "paper", "seed": 18446744073709551615, "population": {"size": 77},
      "limits": {"size": 11}, "threads": 3, "device": "cuda", "stop": {"seconds": 99},
      "experimental": {"blocks": true}})";
  const Config config = resume(recorded, {"population.size=auto", "seed=null"});
  EXPECT_EQ(config.seed, 18446744073709551615U);
  EXPECT_EQ(config.population.size, 77);
  EXPECT_EQ(config.limits.size, 11);
  EXPECT_EQ(config.stop.seconds, 99);
  EXPECT_EQ(config.threads, std::nullopt);
  EXPECT_EQ(config.device.kind, DeviceChoice::Kind::kAuto);

  const StopConfig stop = resume(recorded, {"stop.generations=5"}).stop;
  EXPECT_EQ(stop.generations, 5);
  EXPECT_EQ(stop.seconds, std::nullopt);
  EXPECT_THAT(test::refusal([&] { resume(recorded, {"limits.size=12"}); }), HasSubstr(R"("limits.size" was 11)"));
}

TEST(History, OutlinesALongRunFromEndToEnd) {
  const test::Scratch scratch;
  History history(scratch.path() / "history.csv", 0);
  for (int generation = 1; generation <= 5003; ++generation) {
    history.add({.generations = generation, .fitted = generation == 2501});
  }
  const std::vector<Progress>& outline = history.outline();
  EXPECT_THAT(outline.size(), AllOf(testing::Ge(500), testing::Le(1000)));
  EXPECT_EQ(outline.front().generations, 1);
  EXPECT_EQ(outline.back().generations, 5003);
  EXPECT_EQ(std::ranges::count(outline, true, &Progress::fitted), 1);
}

class RunFilesTest : public testing::Test {
 protected:
  void save(std::uint64_t seed, bool overwrite) {
    RunFiles files(config, overwrite);
    files.prepare_report("");
    files.save({outcome_with_seed(seed), kData});
  }
  void fill_disk_for(const std::string& name) { create_symlink("/dev/full", folder / ("." + name + ".partial")); }

  test::Scratch scratch;
  std::filesystem::path folder = scratch.path() / "a/b";
  Config config{.output = folder};
};

TEST_F(RunFilesTest, ReplacesResultsOnlyWhenTold) {
  save(11, false);
  EXPECT_THAT(test::refusal([&] { save(22, false); }), HasSubstr("--overwrite"));
  EXPECT_THAT(scratch.read("a/b/result.json"), HasSubstr("\"seed\": 11"));
  save(22, true);
  EXPECT_THAT(scratch.read("a/b/result.json"), HasSubstr("\"seed\": 22"));
  EXPECT_THAT(names_in(folder), ElementsAre("front.csv", "history.csv", "report.html", "result.json"));
}

TEST_F(RunFilesTest, LeavesOldResultsWhenARunEndsWithoutSaving) {
  save(11, false);
  RunFiles(config, true).record({.generations = 1});
  EXPECT_EQ(scratch.read("a/b/history.csv"), kHistoryHeader);
  EXPECT_THAT(names_in(folder), ElementsAre("front.csv", "history.csv", "report.html", "result.json"));
}

TEST_F(RunFilesTest, LeavesOldResultsWhenTheLastFileCannotBeWritten) {
  save(11, false);
  fill_disk_for("result.json");
  RunFiles files(config, true);
  files.record({.generations = 1});
  EXPECT_THROW(files.save({outcome_with_seed(22), kData}), std::system_error);
  EXPECT_EQ(scratch.read("a/b/history.csv"), kHistoryHeader);
  EXPECT_THAT(scratch.read("a/b/result.json"), HasSubstr("\"seed\": 11"));
}

TEST_F(RunFilesTest, DropsTheEarlierReportOfAResumedRunThatHasNone) {
  save(11, false);
  const CheckpointHeader header;
  RunFiles(config, true, &header).save({outcome_with_seed(11), kData});
  EXPECT_THAT(names_in(folder), ElementsAre("front.csv", "history.csv", "result.json"));
}

TEST_F(RunFilesTest, NeverHoldsTheFilesOfTwoRuns) {
  save(11, false);
  RunFiles(config, true).save_checkpoint({}, kState);
  EXPECT_THAT(names_in(folder), ElementsAre("checkpoint.bin", "history.csv"));
}

TEST_F(RunFilesTest, KeepsTheLastCheckpointOnAFullDiskAndRecovers) {
  RunFiles files(config, false);
  files.save_checkpoint({.generations = 1}, kState);
  fill_disk_for("checkpoint.bin");
  EXPECT_THROW(files.save_checkpoint({.generations = 2}, kState), std::system_error);
  EXPECT_EQ(read_checkpoint(checkpoint_in(folder))->header.generations, 1);
  EXPECT_THROW(files.save({outcome_with_seed(11), kData}), std::system_error);
  EXPECT_THAT(scratch.read("a/b/result.json"), HasSubstr("\"seed\": 11"));

  files.save_checkpoint({.generations = 3}, kState);
  files.save({outcome_with_seed(11), kData});
  EXPECT_EQ(read_checkpoint(checkpoint_in(folder))->header.generations, 3);
}

TEST_F(RunFilesTest, ResumesTheHistoryFromTheCheckpointsRow) {
  const std::string kept = std::string(kHistoryHeader) + "1,0.1,5,1,,0,3.00\n2,0.2,9,0,0.5,3,4.00\n";
  scratch.write("a/b/history.csv", kept + "3,0.3,13,0,0.5,3,4.00\n1");
  const CheckpointHeader header{.generations = 2};
  RunFiles files(config, true, &header);
  files.record({.generations = 3, .evaluations = 4e6, .best_mse = std::numeric_limits<double>::infinity()});
  files.save_checkpoint({.generations = 3}, kState);
  EXPECT_EQ(scratch.read("a/b/history.csv"), kept + "3,0.0000,4000000,0,,0,0.00\n");
}

TEST_F(RunFilesTest, RemovesAFolderThatItMadeForNothing) {
  EXPECT_EQ(RunFiles(config, false).folder(), folder);
  EXPECT_FALSE(std::filesystem::exists(folder));
}

TEST_F(RunFilesTest, RefusesAFolderThatAnotherRunIsWriting) {
  RunFiles first(config, false);
  EXPECT_THAT(test::refusal([&] { save(22, true); }), HasSubstr("another run"));
  first.save({outcome_with_seed(11), kData});
  EXPECT_THAT(scratch.read("a/b/result.json"), HasSubstr("\"seed\": 11"));
}

TEST_F(RunFilesTest, NeverReplacesTheData) {
  config.data.path = scratch.write("a/b/history.csv", "year,price\n");
  EXPECT_THAT(test::refusal([&] { save(11, true); }), HasSubstr("no result"));
  EXPECT_EQ(scratch.read("a/b/history.csv"), "year,price\n");
}

}  // namespace
}  // namespace gpsr
