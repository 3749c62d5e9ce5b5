#include "engine/data/text_columns.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/data/dates.hpp"
#include "engine/data/load.hpp"
#include "tests/helpers/scratch.hpp"

namespace gpsr {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

/// A table of these cells as the column "c", and a target.
LoadedSamples load_cells(const std::vector<std::string>& cells, DataConfig config = {}) {
  std::string file = "c,y\n";
  for (const std::string& cell : cells) file += fmt::format("\"{}\",{}\n", cell, file.size());
  test::Scratch scratch;
  config.path = scratch.write("t.csv", file);
  return load_samples(config);
}

std::string refusal_of_cells(const std::vector<std::string>& cells, const DataConfig& config = {}) {
  return test::refusal([&] { load_cells(cells, config); });
}

TEST(Dates, AreReadInEverySpelling) {
  constexpr double kFourthOfSeptember = 1725408000;  // In 2024, by `date -u -d 2024-09-04 +%s`.
  DateParser parser;
  for (const char* cell :
       {"2024-09-04", "2024/9/4", "2024.09.04", "4 Sep 2024", "04-SEP-24", "4 september 2024", "Sep 4 2024",
        "September 4th, 2024", "Sept. 4, 2024", "Wed, 04 Sep 2024", "04sep2024", "2024-Sep-04", "2024-09-04T00:00:00Z",
        "2024-09-04 02:00:00+02:00", "2024-09-03T18:30:00-0530", "4 Sep 2024 12:00 AM", "2024-09-04 00:00:00 UTC",
        "2024-09-04T01:00+0100"}) {
    EXPECT_EQ(parser.date(cell, {}), kFourthOfSeptember) << cell;
  }
  for (const char* cell : {"2024-09", "Sep 2024", "09/2024"}) {
    EXPECT_EQ(parser.date(cell, {}), kFourthOfSeptember - 3 * kSecondsPerDay) << cell;
  }
  EXPECT_EQ(parser.date("04.09.2024 0:00:01,5", DateOrder::kDayFirst), kFourthOfSeptember + 1.5);
  EXPECT_EQ(parser.date("9/4/24 1:00 pm", DateOrder::kMonthFirst), kFourthOfSeptember + 13 * 3600);
  EXPECT_EQ(parser.date("24-09-04", DateOrder::kYearFirst), kFourthOfSeptember);
  EXPECT_EQ(parser.date("1600-01-01", {}), -11676096000);
}

TEST(Dates, AreNotFoundInOtherText) {
  for (const char* cell :
       {"", ":", "2023-02-29", "2024-13-01", "2024", "10-20", "1.2024", "12:30", "May", "Mar-24", "2024-09-04 noon",
        "2024-09-04 25:61", "2024-09-04 99:00", "1-2-3-4", "2024-09-045", "1.2.3"}) {
    EXPECT_FALSE(DateParser().is_date(cell)) << cell;
  }
}

TEST(Times, AreSecondsOfADayOrOfADuration) {
  const std::vector<std::pair<const char*, double>> cases{
      {"13:05", 47100},     {"1:05 PM", 47100},          {"12:00:30 am", 30},          {"0:00:01.25", 1.25},
      {"36:00:00", 129600}, {"1 days 12:00:00", 129600}, {"-1 days +23:00:00", -3600}, {"2 days", 172800}};
  for (const auto& [cell, seconds] : cases) EXPECT_EQ(DateParser().time(cell), seconds) << cell;
  for (const char* cell : {"", "12", "1:75", "1:00:75", "0:00-.5", "1:00:999999999999", "13:00 PM", "12:30.5",
                           "rainy days", "2 days late"}) {
    EXPECT_THAT(DateParser().time(cell), testing::IsNan()) << cell;
  }
}

TEST(TextColumns, CountDaysFromTheEarliestAndSaySo) {
  const LoadedSamples loaded = load_cells({"2024-03-01", "2024-02-28 12:00", "1 Jan 2025"});
  EXPECT_THAT(loaded.samples.inputs, ElementsAre(ElementsAre(2, 0.5, 308)));
  EXPECT_THAT(loaded.summary, HasSubstr(R"("c" in days since 2024-02-28)"));
}

TEST(TextColumns, TakeTheOrderOfDayAndMonthFromTheDatesOrTheKeyAndNeverGuess) {
  const LoadedSamples proven = load_cells({"01/03/2024", "13/03/2024"});
  EXPECT_THAT(proven.samples.inputs, ElementsAre(ElementsAre(0, 12)));
  EXPECT_EQ(proven.config.date_order, DateOrder::kDayFirst);
  EXPECT_THAT(load_cells({"3/1/24", "3/13/24"}).samples.inputs, ElementsAre(ElementsAre(0, 12)));

  const std::vector<std::string> cells{"03/03/2024", "04/03/2024"};
  EXPECT_THAT(refusal_of_cells(cells), AllOf(HasSubstr("t.csv:3"), HasSubstr("data.date_order")));
  EXPECT_THAT(load_cells(cells, {.date_order = DateOrder::kMonthFirst}).samples.inputs[0], ElementsAre(0, 31));
  EXPECT_THAT(load_cells({"15/03/24", "16/03/24"}).samples.inputs[0], ElementsAre(0, 1));
  EXPECT_THAT(refusal_of_cells({"24/03/01", "24/03/02"}), HasSubstr("two readings"));
  EXPECT_THAT(refusal_of_cells({"15-03-24", "16-03-24"}), HasSubstr("two readings"));
  EXPECT_THAT(refusal_of_cells({"13/03/2024", "03/14/2024"}, {.missing = Missing::kDrop}),
              AllOf(HasSubstr("t.csv:3"), HasSubstr("another order")));
}

TEST(TextColumns, TreatADamagedDateAsAMissingValue) {
  const std::vector<std::string> cells{"2024-02-28", "2024-02-30", "2024-03-01", "", "2024-03-02"};
  EXPECT_THAT(refusal_of_cells(cells), HasSubstr(R"(t.csv:3: column "c" holds "2024-02-30", which is not a date)"));
  EXPECT_THAT(load_cells(cells, {.missing = Missing::kDrop}).samples.inputs[0], ElementsAre(0, 2, 3));
}

TEST(TextColumns, GiveBooleansOneVariableAndCategoriesOneEach) {
  EXPECT_THAT(load_cells({"TRUE", "no", "Yes", "false"}).samples.inputs, ElementsAre(ElementsAre(1, 0, 1, 0)));
  const Samples samples = load_cells({"oak", "none", "NA", "Oak"}, {.missing = Missing::kDrop}).samples;
  EXPECT_THAT(samples.variables, ElementsAre(Field(&Variable::symbol, "c_none"), Field(&Variable::symbol, "c_oak")));
  EXPECT_THAT(samples.inputs, ElementsAre(ElementsAre(0, 1, 0), ElementsAre(1, 0, 1)));
}

TEST(TextColumns, AreNoCategoriesWhereTheyNameEachRowOrHoldQuantities) {
  EXPECT_THAT(refusal_of_cells({"Ann", "Bo", "Cy"}), AllOf(HasSubstr("no input"), HasSubstr("must repeat")));
  EXPECT_THAT(refusal_of_cells({"1 N", "2 N", "2 N", "3 N"}), HasSubstr(R"(text such as "1 N")"));
  EXPECT_THAT(load_cells({"1 N", "2 N", "2 N", "1 N"}).warnings, ElementsAre(HasSubstr("resembles a number")));
  std::vector<std::string> many(1000);
  for (std::size_t i = 0; i < many.size(); ++i) many[i] = fmt::format("site{}", i % 101);
  EXPECT_THAT(refusal_of_cells(many), HasSubstr("at most 100"));
}

TEST(TextColumns, KeepQuotesAndSignsAndWarnOfSpellingsThatMerge) {
  EXPECT_THAT(load_cells({R"(2"" pipe)", "-", "+", "-", "+", R"(2"" pipe)"}).samples.variables,
              ElementsAre(Field(&Variable::reference, "+"), Field(&Variable::reference, "-"),
                          Field(&Variable::reference, R"(2" pipe)")));
  EXPECT_THAT(load_cells({"Co", "CO", "N", "N"}).warnings, ElementsAre(HasSubstr(R"("Co" and "CO" are one category)")));
}

TEST(TextColumns, NumberCategoriesInOtherScriptsAndWarnOfALoneOne) {
  const LoadedSamples loaded = load_cells({"дуб", "вяз", "дуб", "вяз", "дуб."});
  EXPECT_THAT(symbols_of(loaded.samples.variables), ElementsAre("c_1", "c_2", "c_3"));
  EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr(R"(t.csv:6: only this row has the category "дуб.")")));
}

TEST(TextColumns, LeaveRemarksOutBesideADateAndKeepAFirstRowWithoutItsNumber) {
  test::Scratch scratch;
  const DataConfig config{.path =
                              scratch.write("t.csv",
                                            "day,y,ok,note\n2024-01-01,,k,\n2024-01-02,1,k,a\n2024-01-03,2,k,a\n"
                                            "2024-01-04,3,k,b\n2024-01-05,4,k,\n2024-01-06,5,k,\n2024-01-07,6,k,\n")};
  EXPECT_THAT(test::refusal([&] { load_samples(config); }), HasSubstr(R"(t.csv:2: column "y" is empty)"));
  EXPECT_THAT(*load_samples({.path = config.path, .missing = Missing::kDrop}).config.inputs, ElementsAre("day"));
}

TEST(TextColumns, AreNotMadeOfReadingsThatAreMostlyCensored) {
  const std::vector<std::string> cells{"n.d.", "n.d.", "1", "n.d.", "2", "n.d.", "3", "n.d."};
  EXPECT_THAT(load_cells(cells, {.inputs = {{"c"}}, .missing = Missing::kDrop}).samples.inputs,
              ElementsAre(ElementsAre(1, 2, 3)));
}

TEST(TextColumns, LeaveAColumnOfNumbersAloneThoughItBeginsWithGaps) {
  std::vector<std::string> cells(3000, "NA");
  cells.insert(cells.end(), {"1", "0", "1"});
  const LoadedSamples loaded = load_cells(cells, {.inputs = {{"c"}}, .missing = Missing::kDrop});
  EXPECT_THAT(loaded.samples.variables, ElementsAre(Field(&Variable::kind, CellKind::kNumber)));
}

}  // namespace
}  // namespace gpsr
