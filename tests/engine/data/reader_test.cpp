#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "engine/data/csv/cells.hpp"
#include "engine/data/load.hpp"
#include "engine/support/lines.hpp"
#include "kernels/tree.hpp"
#include "tests/helpers/scratch.hpp"

namespace gpsr {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

LoadedSamples load(std::string_view bytes, DataConfig config = {}) {
  test::Scratch scratch;
  config.path = scratch.write("t.csv", bytes);
  return load_samples(config);
}

std::string refusal(std::string_view bytes, const DataConfig& config = {}) {
  return test::refusal([&] { load(bytes, config); });
}

std::string repeat(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xFF);
    bytes += static_cast<char>(big_endian ? unit & 0xFF : unit >> 8);
  }
  return bytes;
}

std::string utf32(std::string_view ascii) {
  std::string bytes;
  for (const char c : ascii) bytes += c + "\0\0\0"s;
  return bytes;
}

/// A way to save the table (a, b, y) = (1.5, -2, 1200), (0.25, 4, 7.5).
struct Form {
  const char* name;
  std::string bytes;
  const char* note = "";  ///< What the summary must say.
  std::vector<std::string> inputs{"a", "b"};
};

const std::string kRows = "1.5,-2,1200\n0.25,4,7.5\n";
const std::string kSpacedRows = "  1.5   -2   1200\n 0.25    4    7.5\n";
const std::vector<std::string> kUnnamed{"x1", "x2"};

const std::vector<Form> kForms{
    {"Clean", "a,b,y\n" + kRows},
    {"ExcelWithBomAndCrlf", "\uFEFFa,b,y\r\n1.5,-2,1200\r\n0.25,4,7.5\r\n,,\r\n,,\r\n"},
    {"ExcelSeparatorLine", "sep=;\na;b;y\n1.5;-2;1200\n0.25;4;7.5", "line 1"},
    {"ExcelPaddedTitle", "Run 7,,\nRate,50,\n,,\na,b,y\n" + kRows, "skipped 2 lines above"},
    {"ExcelTotals", "name,a,b,y\np,1.5,-2,1200\nq,0.25,4,7.5\nTotal,1.75,2,1207.5\n", "below the table (line 4)"},
    {"ExcelFormats", "a,b,y\n150%,(2),\"$1,200.00\"\n25%,4,$7.50\n", "5% read as 0.05"},
    {"LineEndInAName", "\"a\n(m)\",b,y\n" + kRows, "", {"a (m)", "b"}},
    {"LineEndInARemark", "a,b,y,note\n1.5,-2,1200,\"one\n2,3,4\"\n0.25,4,7.5,5\" pipe\n"},
    {"QuotedNames", "\"a, \"\"b\"\"\",'b',y\n" + kRows, "", {"a, \"b\"", "b"}},
    {"DecimalCommas", "a;b;y\n1,5;-2;1200\n0,25;4;7,5\n", "decimal commas"},
    {"QuotedDecimalCommas", "a,b,y\n\"1,5\",-2,1200\n\"0,25\",4,\"7,5\"\n", "decimal commas"},
    {"SpacedDecimalCommas", "1,5 -2 1200\n0,25 4 7,5\n", "decimal commas", kUnnamed},
    {"EachColumnsOwnDecimalMark", "a;b;y\n1,5;-2.0;1200\n0,25;4.000;7,5\n", "points in others"},
    {"CommasInNames", "a, m;b, s;y, N\n1,5;-2,0;1200,0\n0,25;4,0;7,5\n", "", {"a, m", "b, s"}},
    {"ThousandsPoints", "a;b;y\n1,5;-2;1.200\n0,25;4;7,5\n", "thousands marks"},
    {"ThousandsSpaces", "1,5\t-2\t1 200\n0,25\t4\t7,5\n", "thousands marks", kUnnamed},
    {"Tabs", "a a\tb\ty\n1.5\t-2\t1200\n0.25\t4\t7.5\n", "tabs", {"a a", "b"}},
    {"AlignedByTabs", "a\tb\ty\n1.5\t\t-2\t1200\n0.25\t4\t\t7.5\n"},
    {"AlignedBySpaces", "    a    b      y\n" + kSpacedRows, "spaces"},
    {"AlignedNamesWithSpaces", "sensor 1   sensor 2   y\n" + kSpacedRows, "", {"sensor 1", "sensor 2"}},
    {"AlignedNamesWithUnits", "a (m) b [s] y\n" + kSpacedRows, "", {"a (m)", "b [s]"}},
    {"AlignedWithARule", "Run 3 of 5\n\na b y\n--- --- ---\n" + kSpacedRows + "(2 rows)\n", "below the table"},
    {"Markdown", "```\n| a | b | y |\n|---|---|---|\n| 1.5 | -2 | 1200 |\n| 0.25 | 4 | 7.5 |\n```\n"},
    {"SpacesAfterCommas", "a , b, y \n1.5 , -2, 1200 \n0.25, 4, 7.5\n"},
    {"TrailingSeparator", "a,b,y,\n1.5,-2,1200,\n0.25,4,7.5,\n"},
    {"TrailingSeparatorInRowsOnly", "a,b,y\n1.5,-2,1200,\n0.25,4,7.5,\n"},
    {"BlankRows", "a,b,y\n\n1.5,-2,1200\n   \n0.25,4,7.5\n\n", "blank line"},
    {"TitleOfTheSameWidth", "Flow, lab 3, March\na,b,y\n" + kRows, "above the table (line 1)"},
    {"GroupNames", "Inputs,,Output\na,b,c\n" + kRows, "above the table (line 1)"},
    {"UnitsRow", "a,b,c\nkg,m/s,°C\n" + kRows, "under the header (line 2)"},
    {"UnitsInBrackets", "a,b,c\n[furlong],,[fortnight]\n" + kRows, "under the header"},
    {"UnitsWithAOne", "a,b,c\nm,1,-\n" + kRows, "under the header"},
    {"UnitsOfDashes", "a,b,c\n-,-,-\n" + kRows, "under the header"},
    {"UnitsOfDashesAndGaps", "a;b;c\n;-;\n1.5;-2;1200\n0.25;4;7.5\n", "under the header"},
    {"Comments", "# made on 3 May\na,b,y\n1.5,-2,1200\n#9,9,9\n0.25,4,7.5\n", "1 comment (line 4)"},
    {"RepeatedHeader", "a,b,y\n1.5,-2,1200\n\uFEFFa,b,y\n0.25,4,7.5\n", "repeated header"},
    {"NoHeader", kRows, "no header", kUnnamed},
    {"TitleAndNoHeader", "Run 7\n" + kRows, "no header; skipped 1 line", kUnnamed},
    {"CountAndNoHeader", "2\n" + kSpacedRows, "no header; skipped 1 line", kUnnamed},
    {"NumPyHeader", "# first try\n# a b y\n1.5e+00 -2.0e+00 1.2e+03\n2.5e-01 4.0e+00 7.5e+00\n", "line 1"},
    {"NumPyHeaderWithOtherSeparator", "# a b y\n" + kRows},
    {"CommentThatIsNoHeader", "# measured on a rainy day\n" + kSpacedRows, "no header", kUnnamed},
    {"MatlabHeader", "% a b y\n% (m) (s) (N)\n" + kSpacedRows},
    {"PandasIndex", ",a,b,y\n7,1.5,-2,1200\n3,0.25,4,7.5\n", "index column"},
    {"PandasNumberedColumns", ",0,1,2\n0,1.5,-2,1200\n1,0.25,4,7.5\n", "index column", {"0", "1"}},
    {"NumbersAsNames", "400,410,y\n" + kRows, "", {"400", "410"}},
    {"RWriteCsv", "\"\",\"a\",\"b\",\"y\"\n\"1\",1.5,-2,1200\n\"2\",0.25,4,7.5\n", "index column"},
    {"RWriteTable", "\"a\" \"b\" \"y\"\n\"1\" 1.5 -2 1200\n\"2\" 0.25 4 7.5\n", "index column"},
    {"Fortran", " a b y\n  0.15D+01 -2.  +.12E+04\n  .25d0  4.0000  0.75D+01\n\x1A"},
    {"Instrument", repeat("Gain,12\nSerial: 4471\n", 3) + "[Data]\na,b,y\n" + kRows + "END\n", "7 lines above"},
    {"SomeLabelsStartWithAHash", "id,a,b,y\n#1,1.5,-2,1200\n# S7,9,9,9\nS2,0.25,4,7.5\n", "1 comment (line 3)"},
    {"Nist", "Data:  1 Response (y)\n       2 Predictors\n\nData:  a  b  y\n" + kSpacedRows, "2 lines above"},
    {"JoinedFilesWithUnits", "a,b,y\nm,s,N\n1.5,-2,1200\n\"A\", B,Y\nm,s,N\n0.25,4,7.5\n", "2 repeated headers"},
    {"SpacesInCells", "day,a,b,y\n1 2 3 May 2000 4,1.5,-2,1200\n1 2 4 May 2000 4,0.25,4,7.5\n"},
    {"LabelsThatStartWithAHash", "id,a,b,y\n#1,1.5,-2,1200\n#2,0.25,4,7.5\n"},
    {"DatesAndTimes", "day,a,b,y\n1 May 2024 12:00,1.5,-2,1200\n2 May 2024 12:00,0.25,4,7.5\n"},
    {"Windows1252", "\xB5m,\x80,y\r\n" + kRows, "Windows-1252", {"µm", "€"}},
    {"OldMac", "\241C,b,y\r1.5,-2,1200\r0.25,4,7.5\r", "Macintosh", {"°C", "b"}},
    {"Utf16", utf16(u"\uFEFFθ\tb\ty\r\n1.5\t-2\t1200\r\n0.25\t4\t7.5\r\n", false), "UTF-16LE", {"θ", "b"}},
    {"Utf32", "\xFF\xFE\0\0"s + utf32("a,b,y\n" + kRows), "UTF-32LE"},
    {"Utf8WithAStrayByte", "µ,b,y,note\n1.5,-2,1200,caf\xE9\n0.25,4,7.5,ok\n", "", {"µ", "b"}},
    {"Utf16WithALineEndsByte", utf16(u"上,b,y\n1.5,-2,1200\n0.25,4,7.5", false), "UTF-16LE", {"上", "b"}},
    {"Utf16WithoutAMark", utf16(u"a,b,y\n1.5,-2,1200\n0.25,4,7.5", true), "UTF-16BE"},
};

TEST(Reader, GivesTheCleanFilesSamplesForEveryForm) {
  for (const Form& form : kForms) {
    SCOPED_TRACE(form.name);
    LoadedSamples loaded;
    EXPECT_EQ(test::refusal([&] { loaded = load(form.bytes); }), "not refused");
    EXPECT_THAT(loaded.samples.inputs, ElementsAre(ElementsAre(1.5, 0.25), ElementsAre(-2, 4)));
    EXPECT_THAT(loaded.samples.target, ElementsAre(1200, 7.5));
    EXPECT_EQ(loaded.config.inputs, form.inputs);
    EXPECT_THAT(loaded.summary, AllOf(HasSubstr("Read 2 rows"), HasSubstr(form.note)));
  }
}

TEST(Reader, ReadsEveryFormAgainWithItsResolvedConfig) {
  for (const Form& form : kForms) {
    SCOPED_TRACE(form.name);
    const LoadedSamples first = load(form.bytes);
    const LoadedSamples second = load(form.bytes, first.config);
    EXPECT_EQ(second.samples.inputs, first.samples.inputs);
    EXPECT_EQ(second.samples.target, first.samples.target);
  }
}

TEST(Reader, NamesTheLineAndColumnOfABadCellWhereverItIs) {
  for (const std::string cell : {"", "NaN", "NA", "N/A", "inf", "-Inf", "#DIV/0!", "#N/A", "*****", "1e999", "ca. 3"}) {
    SCOPED_TRACE(cell);
    EXPECT_THAT(refusal("x,y\n1," + cell + "\n2,4\n3,6\n"), HasSubstr("t.csv:2: column \"y\""));
    EXPECT_THAT(refusal("x,y\n" + cell + ",1\n2,4\n3,6\n"), HasSubstr("t.csv:2: column \"x\""));
    EXPECT_THAT(refusal("x,y\n1,2\n\n2,4\n" + cell + ",6\n"),
                AllOf(HasSubstr("t.csv:5: column \"x\""), HasSubstr(cell)));
    const LoadedSamples dropped = load(fmt::format("x,y\n1,2\n{0},4\n3,{0}\n4,8\n", cell), {.missing = Missing::kDrop});
    EXPECT_THAT(dropped.samples.target, ElementsAre(2, 8));
    EXPECT_THAT(dropped.summary, HasSubstr("dropped 2 rows"));
  }
}

TEST(Reader, IgnoresBadCellsInColumnsThatAreNotUsed) {
  EXPECT_THAT(load("a,b,y\n1,NA,2\n2,3,4\n", {.inputs = {{"a"}}}).samples.target, ElementsAre(2, 4));
}

TEST(Reader, LeavesOutTextAndDatesWithAWarningUnlessAskedFor) {
  const std::string file = "day,x,t,who\n2024-05-01,1,2,Ann\n02.05.2024,2,4,Bo\n";
  const LoadedSamples loaded = load(file);
  EXPECT_EQ(loaded.samples.target_name, "t");
  EXPECT_THAT(loaded.warnings, ElementsAre(HasSubstr(R"("day" and "who")")));
  EXPECT_THAT(refusal(file, {.inputs = {{"who"}}}), HasSubstr(R"(column "who" holds text such as "Ann")"));
}

TEST(Reader, WarnsOfAHeaderThatIsOneNameShortUnlessRWroteIt) {
  for (const char* file : {"day,x,y\n2024-03-01,1,3,0\n2024-03-02,2,5,1\n", "x,y\n1,3,0\n2,5,1\n",
                           "\"day\",\"x\",\"y\"\n\"May\",1,3,0\n\"June\",2,5,1\n"}) {
    EXPECT_THAT(load(file).warnings, ElementsAre(HasSubstr("t.csv:1: the header is one name short"))) << file;
  }
  EXPECT_THAT(load("\"x\" \"y\"\n\"1\" 3 0\n\"2\" 5 1\n").warnings, IsEmpty());
  EXPECT_THAT(load("x z\n1.5 2 3\n2.5 3 4\n").warnings, ElementsAre(HasSubstr("one name short")));
}

TEST(Reader, RefusesASecondTableEvenWhereRowsMayBeDropped) {
  const std::string first = "x,y\n1,2\n2,4\n3,6\n";
  const std::vector<std::pair<std::string, const char*>> cases{{first + "y,x\n8,4\n", ":5:"},
                                                               {first + "\nt,v\n8,4\n", ":6:"},
                                                               {first + "\nRun 2,\nt,v\n8,4\n", ":7:"},
                                                               {first + "\nt,v,w\n8,4,1\n", ":6:"},
                                                               {"# x y\n1 2\n2 4\n# y x\n8 4\n", ":4:"},
                                                               {"id,y\na,1\nb,2\nc,3\n\nname,mass\nd,4\n", ":6:"}};
  for (const auto& [file, line] : cases) {
    EXPECT_THAT(refusal(file, {.missing = Missing::kDrop}), AllOf(HasSubstr(line), HasSubstr("second table"))) << file;
  }
  EXPECT_EQ(load(first + "n.d.,n.d.\n<0.1,<0.2\n4,low\n5,10\n", {.missing = Missing::kDrop}).samples.rows(), 4);
  EXPECT_THAT(load(first + "\na,b,c\n" + repeat("1,2,3\n", 9)).warnings, ElementsAre(HasSubstr("t.csv:2: rows of")));
}

TEST(Reader, TellsARowWhoseLabelStartsWithAHashFromAComment) {
  const LoadedSamples loaded = load("id,x,y\n#1,1,2\nS2,2,4\n#remark,on,this\n#3,3,6\n");
  EXPECT_THAT(loaded.samples.target, ElementsAre(2, 4, 6));
  EXPECT_THAT(loaded.warnings, testing::Contains(HasSubstr("t.csv:2: this line starts with #")));
  EXPECT_EQ(load("day,x,y\n2024-01-01,1,2\n#2024-01-02,2,99\n2024-01-03,3,6\n").samples.rows(), 2);
}

TEST(Reader, NeverPassesOverALastColumnThatResemblesNumbers) {
  for (const char* cell : {"2.0 N", "2 ± 0.1", "<5", "CHF 2.50", "3kg", "1.23(4)"}) {
    EXPECT_THAT(refusal(fmt::format("t,x,f\n1,2,{0}\n2,3,{0}\n", cell)), HasSubstr(R"(last column, "f")")) << cell;
  }
  for (const char* cell : {"fine", "run 3", "S1", "2024-05-01", "12:30", "#4"}) {
    EXPECT_EQ(load(fmt::format("t,x,f\n1,2,{0}\n2,3,{0}\n", cell)).samples.target_name, "x") << cell;
  }
}

TEST(Reader, KeepsEveryRowForPredictions) {
  const std::vector<std::pair<const char*, std::string>> cases{
      {"id,x\nA,\nB,2\nC,\n", "nan 2 nan "},
      {"id,x\nA,n.d.\nB,<1\n#3,3\nD,low\n", "nan nan 3 nan "},
      {"Title\nx,z\nm,s\n,\n1,1\n\n,\n3,3\n,\n", "nan 1 nan 3 nan "},
      {"x\n\n1\n\n\"\"\nNA\n2\n\n", "nan 1 nan nan nan 2 "},
      {"x,z\n-,-\n2,1\n---,---\n3,1\n-,-\n", "nan 2 nan 3 nan "},
      {"| x | z |\n|---|---|\n| 2 | 1 |\n", "2 "},
      {"x\n1,5\n2,5\n", "1.5 2.5 "},
      {"x\n1\n2\n3\n4\n\nlow\n5\n", "1 2 3 4 nan nan 5 "},
      {"id;x\nA;\nB;\n", "nan nan "},
      {"id,x\nA,1\nmeasured by Ann\n", "1 "}};
  for (const auto& [file, expected] : cases) {
    test::Scratch scratch;
    const Table table = read_table(scratch.write("t.csv", file), {}, {.names = {"x"}, .every_row = true});
    std::string values;
    for (const double value : table.columns[table.find("x", "")].values) values += fmt::format("{} ", value);
    EXPECT_EQ(values, expected) << file;
  }
}

TEST(Reader, SettlesTheEncodingLateInAFileThatBeginsAsAscii) {
  const LoadedSamples loaded = load("x,y\n" + repeat("1,2\n", 100'000) +
                                    "3,\x96"
                                    "4\n");
  EXPECT_EQ(loaded.samples.target.back(), -4);
  EXPECT_THAT(loaded.summary, HasSubstr("Windows-1252"));
  EXPECT_THAT(load("# µ\nT (\xB0),y\n1,2\n").warnings, ElementsAre(HasSubstr("data.encoding")));
}

TEST(Reader, TakesTheColumnCalledTargetOrYElseTheLast) {
  EXPECT_EQ(load("y,target,z\n1,2,3\n").samples.target_name, "target");
  EXPECT_EQ(load("x,Y,z\n1,2,3\n").samples.target_name, "Y");
  EXPECT_EQ(load("p,q,r\n1,2,3\n").samples.target_name, "r");
  EXPECT_EQ(load("p,q,r\n1,2,3\n", {.weights = "r"}).samples.target_name, "q");
  EXPECT_EQ(load("p,Q,r\n1,2,3\n", {.target = " q"}).samples.target_name, "Q");
  EXPECT_THAT(refusal("p,q,r\n1,2,\n3,4,\n"), HasSubstr(R"(the last column, "r")"));
  EXPECT_THAT(refusal("p,q\n1.5,\n3.5,\n"), HasSubstr(R"(the last column, "q")"));
  EXPECT_THAT(refusal("time,flow\n1,2\n", {.target = "flwo"}), HasSubstr(R"(Did you mean "flow"?)"));
  EXPECT_THAT(refusal("x,y\n1,2\n", {.target = "y", .inputs = {{"y"}}}), HasSubstr("named twice"));
}

TEST(Reader, KeepsWeightsApartAndLeavesOutRowsOfWeightZero) {
  const LoadedSamples loaded = load("x,y,w\n1,2,1\n2,4,2\n3,6,1\n4,100,0\n", {.weights = "w"});
  EXPECT_THAT(loaded.samples.inputs, ElementsAre(ElementsAre(1, 2, 3)));
  EXPECT_THAT(loaded.samples.weights, ElementsAre(1, 2, 1));
  EXPECT_THAT(loaded.summary, HasSubstr("1 row of weight 0"));
  EXPECT_THAT(refusal("x,y,w\n1,2,1\n2,4,-1\n", {.weights = "w"}), HasSubstr(":3: column \"w\" holds the negative"));
  EXPECT_THAT(refusal("x,y,w\n1,2,0\n", {.weights = "w"}), HasSubstr("weight 0"));
}

TEST(Reader, HoldsOutWholeRowsInTheirOrder) {
  std::string file = "x,w,y\n";
  for (int i = 1; i <= 10; ++i) file += std::to_string(i) + "," + std::to_string(i) + "," + std::to_string(i) + "\n";
  DataConfig config{.weights = "w", .validation = 0.3};
  const LoadedSamples random = load(file, config);
  // Checkpoints rely on the split and on the hash staying as they are.
  EXPECT_THAT(random.validation.target, ElementsAre(3, 5, 7));
  EXPECT_EQ(random.hash, "2b8fe52e7eda0ed2");
  for (const Samples& part : {random.samples, random.validation}) {
    EXPECT_THAT(part.inputs, ElementsAre(part.target));
    EXPECT_EQ(part.weights, part.target);
  }
  config.validation_rows = ValidationRows::kLast;
  EXPECT_THAT(load(file, config).samples.target, ElementsAre(1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(load(file, config).validation.target, ElementsAre(8, 9, 10));
  EXPECT_EQ(load(file, {.validation = 0.001}).validation.rows(), 1);
  EXPECT_EQ(load("x,y\n1,2\n2,4\n", {.validation = 0.9}).samples.rows(), 1);
  EXPECT_THAT(refusal("x,y\n1,2\n", {.validation = 0.5}), HasSubstr("data.validation"));
}

TEST(Reader, HashesTheNamesAndNumbersAndNotTheirSpelling) {
  const std::string hash = load("x,y\n0,2.5\n3,4\n").hash;
  EXPECT_EQ(load("# again\r\nx;y\r\n-0,0;2,50\r\n3;4e0\r\n").hash, hash);
  for (const char* other : {"t,y\n0,2.5\n3,4\n", "x,y\n3,4\n0,2.5\n", "x,y\n0,2.5000000000000004\n3,4\n"}) {
    EXPECT_NE(load(other).hash, hash) << other;
  }
}

TEST(Reader, RefusesAMarkWithTwoReadingsUntilTheConfigSettlesIt) {
  for (const std::string file : {"x;y\n1;1,234\n2;2,468\n", "x,y\n1,\"1,234\"\n2,\"2,468\"\n"}) {
    EXPECT_THAT(refusal(file), AllOf(HasSubstr("t.csv:2"), HasSubstr("1,234"), HasSubstr("data.decimal")));
    EXPECT_THAT(load(file, {.format = {.decimal = ','}}).samples.target, ElementsAre(1.234, 2.468));
    EXPECT_THAT(load(file, {.format = {.decimal = '.'}}).samples.target, ElementsAre(1234, 2468));
  }
  EXPECT_THAT(load("x;y\n1;1.234\n2;2.468\n").warnings, ElementsAre(HasSubstr("data.decimal")));
  EXPECT_THAT(load("x,y\n1,1.234\n2,2.468\n").warnings, IsEmpty());
}

TEST(Reader, NeverTakesAStrayDecimalMarkForThousands) {
  EXPECT_THAT(refusal("x;y\n1;1,5\n2;2.125\n3;3,25\n"), HasSubstr("t.csv:3: \"2.125\""));
  EXPECT_THAT(refusal("x;y\n1;1,5\n2;2.5\n3;3,25\n"), HasSubstr("t.csv:3: column \"y\" holds \"2.5\""));
  EXPECT_THAT(refusal("x\ty\n1\t1,5\n" + repeat("2\t2.125\n", 9)), HasSubstr("data.decimal"));
}

TEST(Reader, DoesNotGuessAColumnsMarkWhereOtherColumnsDisagree) {
  EXPECT_THAT(refusal("a;b;y\n0,5;0.5;1,234\n1,5;1.5;2,468\n"), AllOf(HasSubstr("1,234"), HasSubstr("data.decimal")));
}

TEST(Reader, SettlesTheDecimalMarkLateInAFileOfWholeNumbers) {
  const std::string start = "x;y\n" + repeat("1;2\n", 5000);
  EXPECT_EQ(load(start + "3;4,5\n").samples.target.back(), 4.5);
  EXPECT_EQ(load(start + "3;4.5\n").samples.target.back(), 4.5);
  EXPECT_THAT(refusal(start + "3;4,500\n"), HasSubstr("t.csv:5002"));
}

TEST(Reader, KeepsRowsWhoseLabelsOnlyLookLikeTotals) {
  EXPECT_EQ(load("kind,x,y\nmax,1,2\nmean,2,4\nmax,3,6\nmean,4,8\n").samples.rows(), 4);
  EXPECT_EQ(load("kind,x,y\npoor,1,2\naverage,2,4\naverage,3,6\n").samples.rows(), 3);
  EXPECT_EQ(load("kind,y\npoor,2\naverage,4\naverage,4\npoor,2\naverage,4\n").samples.rows(), 5);
  test::Scratch scratch;
  const Wanted wanted{.names = {"kind"}, .every_row = true, .text_names = {"kind"}};
  EXPECT_EQ(read_table(scratch.write("t.csv", "kind,x\npoor,1\naverage,2\n"), {}, wanted).rows(), 2);
}

TEST(Reader, TakesALastTotalForNoGroupUnlessItsNameRecurs) {
  const auto groups = [](const std::string& rows) {
    return load("kind,x,y\n" + rows, {.group = "kind"}).samples.groups.names;
  };
  EXPECT_THAT(groups("a,1,2\na,2,4\nb,3,6\nb,4,9\nTotal,10,21\n"), ElementsAre("a", "b"));
  EXPECT_THAT(groups("1,1,2\n1,2,4\n2,3,6\n2,4,9\nTotal,10,21\n"), ElementsAre("1", "2"));
  EXPECT_THAT(groups("a,1,2\na,2,4\nmean,3,6\nmean,4,9\n"), ElementsAre("a", "mean"));
  EXPECT_THAT(groups("mean,3,6\na,1,2\na,2,4\nmean,4,9\n"), testing::UnorderedElementsAre("a", "mean"));
}

TEST(Reader, FollowsTheConfigOnHeaderSeparatorAndEncoding) {
  EXPECT_THAT(load("1,2\n3,4\n5,6\n", {.format = {.header = 2}}).samples.target, ElementsAre(6));
  EXPECT_EQ(load("1,2\n3,4\n5,6\n", {.format = {.header = 2}}).samples.target_name, "4");
  EXPECT_THAT(load("p,q\nr,s\n1,2\n", {.format = {.header = 1}}).summary, HasSubstr("target \"q\""));
  EXPECT_THAT(load("0,1,2\n.5,.5,.5\n", {.format = {.header = 0}}).samples.target, ElementsAre(2, 0.5));
  EXPECT_THAT(load("0,1,2\n.5,.5,.5\n").warnings, ElementsAre(HasSubstr("data.header")));
  EXPECT_THAT(load("x:y\n1:2\n", {.format = {.separator = ':'}}).samples.target, ElementsAre(2));
  EXPECT_EQ(load("x,\xE6\n1,2\n", {.format = {.encoding = "windows-1251"}}).samples.target_name, "ж");
  EXPECT_THAT(refusal("x,y\n1,2\n", {.format = {.encoding = "klingon"}}), HasSubstr("data.encoding"));
}

TEST(Reader, NamesTheCauseOfWhatItRefuses) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"", "empty"},
      {"x,y\n", "no rows"},
      {"y\n1\n2\n", "no input"},
      {"p,q\nr,s\n", "no row has a number"},
      {"a,a,y\n1,2,3\n", "duplicate name: columns 1 and 2"},
      {"a,y,y\n1,2,3\n", "duplicate name: columns 2 and 3"},
      {"a,b,y\n1,2\n4,5,6\n7,8,9\n", "t.csv:2: a ragged row"},
      {"a,b,y\n1,2,3\n4,5,6,7\n7,8,9\n", "t.csv:3: a ragged row"},
      {"a,b,y\n1,2,3\n4,5,6\n7", "t.csv:4: a ragged row"},
      {"1 2\n4 5 6\n7 8 9\n", "t.csv:1: a ragged row"},
      {"a,b,y\n1,2,3\npause\n7,8,9\n", "t.csv:3: a ragged row"},
      {"a,b,c,y\n1,2,3\n4,5,6\n", "t.csv:2: a ragged row"},
      {"x,y\n1,5,2,5\n3,5,4,5\n", "t.csv:1: the header has 2 names but the rows have 4"},
      {"x,y\n1,2\n\"3,4\n5,6\n", "t.csv:3: a quote opens"},
      {"PK\3\4\0\0"s, ".xlsx"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "git lfs pull"},
      {"x,y\n1,2\n\0\0\0"s, "t.csv:3: a zero byte"},
      {"{\"x\": [1, 2]}\n", "JSON"},
  };
  for (const auto& [bytes, cause] : cases) EXPECT_THAT(refusal(bytes), HasSubstr(cause)) << bytes;
}

TEST(Reader, RefusesWhatPassesItsLimits) {
  EXPECT_THAT(refusal("x,y\n1,2\n" + std::string(kMaxLineBytes + 1, '1')), HasSubstr("t.csv:3: the line is longer"));
  EXPECT_THAT(refusal(repeat("1,", kMaxColumns) + "1\n"), HasSubstr("more than 100000 columns"));
  EXPECT_THAT(refusal(repeat("1,", kMaxVariables + 1) + "1\n"), HasSubstr("limit of 32000"));
}

TEST(Reader, CountsLinesAcrossItsBuffers) {
  // Five bytes a line put a buffer's end between some CR and its LF.
  EXPECT_THAT(refusal("x,y\r\n" + repeat("1,2\r\n", 200'000) + "3,NA\r\n"), HasSubstr("t.csv:200002:"));
  EXPECT_THAT(load("x,y\r\n" + repeat("1,2\r\n", 200'000)).summary, Not(HasSubstr("blank")));
}

TEST(Reader, ReadsOrRefusesAnyDamagedFile) {
  constexpr std::string_view kDamage = "\n\r\t ,;.\"#-|1e%(\xFF";
  test::Scratch scratch;
  std::uint64_t state = 1;
  const auto draw = [&](std::size_t below) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % below;
  };
  for (int trial = 0; trial < 3000; ++trial) {
    std::string bytes = kForms[draw(kForms.size())].bytes;
    for (std::size_t edits = 1 + draw(4); edits > 0 && !bytes.empty(); --edits) {
      const std::size_t at = draw(bytes.size());
      const std::size_t removed = draw(2) * draw(12);
      bytes.replace(at, removed, draw(2), kDamage[draw(kDamage.size())]);
    }
    DataConfig config{.path = scratch.write("t.csv", bytes)};
    if (trial % 4 == 0) config.format.header = static_cast<int>(draw(4));
    const std::string message = test::refusal([&] {
      const Samples samples = load_samples(config).samples;
      EXPECT_GT(samples.rows(), 0) << bytes;
      EXPECT_THAT(samples.inputs, testing::Each(testing::SizeIs(samples.rows()))) << bytes;
      EXPECT_THAT(samples.target, testing::Each(Not(testing::IsNan()))) << bytes;
    });
    EXPECT_THAT(message, testing::AnyOf("not refused", HasSubstr("t.csv"))) << bytes;
  }
}

}  // namespace
}  // namespace gpsr
