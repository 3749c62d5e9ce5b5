#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>

#include "engine/config/load.hpp"
#include "kernels/error.hpp"
#include "tests/helpers/scratch.hpp"

namespace gpsr {
namespace {

using testing::HasSubstr;

const std::filesystem::path kSource = GPSR_SOURCE_DIR;

Config parse(const std::string& text, const std::vector<std::string>& assignments = {}) {
  std::vector<Override> overrides;
  overrides.reserve(assignments.size());
  for (const std::string& assignment : assignments) overrides.push_back(parse_override(assignment));
  return make_config(parse_json(text, "c.json"), {"c.json", "/configs"}, overrides);
}

double weight(const Config& config, Op op) { return config.functions[static_cast<int>(op)]; }

constexpr const char* kFull = R"({
  "data": {"path": "p.csv", "target": "period", "inputs": ["length", "angle"], "weights": "w", "missing": "drop",
           "separator": "\t", "decimal": ",", "encoding": "latin1", "header": 3},
  "functions": ["+", "sin"], "limits": {"size": 30, "depth": 9}, "population": {"size": 4096, "islands": 8},
  "initialization": {"method": "full"}, "selection": {"method": "proportional"}, "crossover": {"method": "leaf_biased"},
  "mutation": {"weights": {"hoist": 7}},
  "constants": {"every": 5, "trees": "random", "method": "gradient_descent", "jacobian": "finite_difference"},
  "stop": {"seconds": 0.1, "generations": 5e2, "exact": false},
  "device": "cuda:1", "runner": "intra", "threads": 3, "precision": "float64",
  "seed": 18446744073709551615, "output": "out"})";

TEST(Config, PutsEachKeyInItsField) {
  const Config config = parse(kFull);
  EXPECT_EQ(config.data.path, "/configs/p.csv");
  EXPECT_EQ(config.data.inputs, (std::vector<std::string>{"length", "angle"}));
  EXPECT_EQ(config.data.missing, Missing::kDrop);
  EXPECT_EQ(config.data.format.separator, '\t');
  EXPECT_EQ(weight(config, Op::kSin), 1);
  EXPECT_EQ(weight(config, Op::kMul), 0);
  EXPECT_EQ(config.limits.depth, 9);
  EXPECT_EQ(config.population.islands, 8);
  EXPECT_EQ(config.initialization.method, Initialization::kFull);
  EXPECT_EQ(config.selection.method, Selection::kProportional);
  EXPECT_EQ(config.crossover.method, Crossover::kLeafBiased);
  EXPECT_EQ(config.mutation.weights[static_cast<int>(Mutation::kHoist)], 7);
  EXPECT_EQ(config.constants.schedule.trees, FitTrees::kRandom);
  EXPECT_EQ(config.constants.method, Method::kGradientDescent);
  EXPECT_EQ(config.constants.jacobian, Jacobian::kFiniteDifference);
  EXPECT_EQ(config.stop.generations, 500);
  EXPECT_EQ(config.device.kind, DeviceChoice::Kind::kCuda);
  EXPECT_EQ(config.device.index, 1);
  EXPECT_EQ(config.runner, Runner::kIntra);
  EXPECT_EQ(config.precision, Precision::kFloat64);
  EXPECT_EQ(config.seed, 18446744073709551615U);
  EXPECT_EQ(config.output, "/configs/out");
}

TEST(Config, LoadsAgainFromItsResolvedForm) {
  for (const char* text : {"{}", kFull, R"({"preset": "paper", "stop": {"r2": null}, "precision": "auto"})"}) {
    const std::string resolved = config_to_json(parse(text)).dump();
    EXPECT_EQ(config_to_json(parse(resolved)).dump(), resolved);
  }
}

TEST(Config, AcceptsSwitchesThatHaveGoneButNoneThatNeverWere) {
  for (const std::string name : {"blocks", "restarts", "skip_repeats", "varied_islands"}) {
    const Config config = parse(R"({"experimental": {")" + name + R"(": true}})", {"experimental." + name + "=false"});
    EXPECT_EQ(config_text(config), config_text(parse("{}"))) << name;
  }
  EXPECT_THROW(parse(R"({"experimental": {"restart": true}})"), InputError);
}

TEST(Config, TakesTheGuidedMutationsAloneButNotWhereTheyAreSwitchedOff) {
  const std::string only_guided = R"({"mutation": {"weights":
      {"subtree": 0, "point": 0, "hoist": 0, "insert": 0, "delete": 0, "constant": 0, "guided": 1}}})";
  EXPECT_EQ(parse(only_guided).mutation.guided_weight, 1);
  EXPECT_THROW(parse(only_guided, {"experimental.growth=false"}), InputError);
}

TEST(Config, PinsThePaperPreset) {
  const Json resolved = config_to_json(parse(R"({"preset": "paper"})"));
  for (const auto& item : resolved.at("experimental").items()) EXPECT_FALSE(item.value() == true) << item.key();
  const Json pinned = read_json(kSource / "tests/engine/config/paper.json");
  const Json leaves = pinned.flatten();
  for (const auto& leaf : leaves.items()) {
    const Json::json_pointer key(leaf.key());
    EXPECT_EQ(resolved.at(key), pinned.at(key)) << leaf.key();
  }
  EXPECT_EQ(resolved.at("functions").size(), pinned.at("functions").size());
  for (const auto& item : resolved.at("mutation").at("weights").items()) {
    if (item.key() == "guided") continue;  // Their switch is off.
    EXPECT_EQ(item.value() > 0, item.key() == "subtree") << item.key();
  }
}

TEST(Config, PutsThePresetUnderEveryOtherKey) {
  const Config config = parse(R"({"constants": {"every": 5}})", {"limits.size=20", "preset=paper"});
  EXPECT_EQ(config.constants.schedule.every, 5);
  EXPECT_EQ(config.limits.size, 20);
  EXPECT_EQ(config.population.size, 600);
  EXPECT_EQ(parse(R"({"preset": "paper"})", {"preset=null"}).population.size, Config().population.size);
}

TEST(Config, TakesOverridesInTurn) {
  const Config config = parse(kFull, {"seed=1", "seed=2", "data.path=d.csv", "data.target=2024", "threads=auto",
                                      R"(stop={"r2": 0.5})", "stop.seconds=null", "functions.cos=0.5", "device=cpu"});
  EXPECT_EQ(config.seed, 2);
  EXPECT_EQ(config.data.path, "d.csv");
  EXPECT_EQ(config.data.target, "2024");
  EXPECT_EQ(config.threads, std::nullopt);
  EXPECT_EQ(config.stop.r2, 0.5);
  EXPECT_EQ(config.stop.generations, 500);
  EXPECT_EQ(config.stop.seconds, std::nullopt);
  EXPECT_EQ(weight(config, Op::kCos), 0.5);
  EXPECT_EQ(weight(config, Op::kSin), 1);
  EXPECT_EQ(config.device.kind, DeviceChoice::Kind::kCpu);
}

TEST(Config, ChangesOneMemberOfAnObjectAndKeepsTheRest) {
  const Json limits =
      config_to_json(parse(R"({"limits": {"costs": {"sin": 3, "/": 2}, "forbid_inside": {"sin": ["sin"]}}})",
                           {"limits.costs.sin=4", R"(limits.forbid_inside.exp=["log"])"}))["limits"];
  EXPECT_EQ(limits["costs"].dump(), R"({"/":2,"sin":4})");
  EXPECT_EQ(limits["forbid_inside"].dump(), R"({"exp":["log"],"sin":["sin"]})");
  EXPECT_THAT(test::refusal([] { parse("{}", {"limits.costs.sine=2"}); }), HasSubstr(R"(Did you mean "sin"?)"));
}

TEST(Config, LoadsAFileAsPeopleWriteIt) {
  test::Scratch scratch;
  const Config config =
      load_config(scratch.write("sub/c.json",
                                "\uFEFF// mine\r\n{ /* \" */ \"data\": {\"path\": \"a//#b.csv\",},\r\n"
                                "  # quick\r\n \"stop.generations\": \"7\", \"device\": \"CPU\",\r\n}"));
  EXPECT_EQ(config.data.path, scratch.path() / "sub/a/#b.csv");
  EXPECT_EQ(config.stop.generations, 7);
  EXPECT_EQ(config.device.kind, DeviceChoice::Kind::kCpu);
  EXPECT_THAT(test::refusal([&] { load_config(scratch.write("c.json", "{}")); }),
              HasSubstr("\"data.path\" is missing"));
}

TEST(Config, NamesTheKeyOrPlaceOfEachFault) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"", "c.json: the file is empty"},
      {"[]", "must be an object"},
      {"{\n  \"seed\": 1\n  \"threads\": 2\n}", "c.json:3:"},
      {"{\n  'seed': 1}", "c.json:2:3: not valid JSON"},
      {R"({"output": "C:\data"})", "backslash"},
      {R"({"seed": 1e999})", "c.json:1:10: not valid JSON. Number too big"},
      {"{} /*", "c.json:1:6: not valid JSON. A comment is malformed or never ends"},
      {std::string(100'000, '[') + std::string(100'000, ']'), "nested more than 32 deep"},
      {R"({"stop": {"seconds": 1, "seconds": 2}})", R"("stop.seconds" is given twice)"},
      {R"({"stop": {"seconds": 1}, "stop.seconds": 2})", R"("stop.seconds" is given twice)"},
      {R"({"populaton": {"size": 9}})", R"(unknown key "populaton". Did you mean "population"?)"},
      {R"({"stop": {"secs": 9}})", R"(Did you mean "stop.seconds"?)"},
      {R"({"generations": 9})", R"(Did you mean "stop.generations"?)"},
      {R"({"limit.size": 9})", R"(Did you mean "limits.size"?)"},
      {R"({"limits": {"zebra": 9}})", R"(The keys in "limits" are "size")"},
      {R"({"stop": 9})", R"("stop" must be an object)"},
      {R"({"limits": {"size": 129}})", R"("limits.size" must be "auto" or a whole number from 1 to 128, not 129)"},
      {R"({"limits": {"size": 2.5}})", "not 2.5"},
      {R"({"migration": {"every": 1e10}})", "from 0 to 2147483647"},
      {R"({"threads": 0})", R"("threads" must be "auto" or a whole number)"},
      {R"({"seed": -1})", R"("seed" must be a whole number)"},
      {R"({"stop": {"seconds": 0}})", "above 0"},
      {R"({"stop": {"mse": "nan"}})", R"("stop.mse" must be a number)"},
      {R"({"linear_scaling": 1})", "true or false"},
      {R"({"precision": "half"})", R"("auto", "float32" or "float64", not "half")"},
      {R"({"device": "cuda:x"})", "cuda:N"},
      {R"({"preset": "fast"})", R"(must be "paper")"},
      {R"({"data": {"inputs": "x"}})", "a list of names"},
      {R"({"functions": ["sine"]})", R"(Did you mean "sin"?)"},
      {R"({"functions": {"+": -1}})", "a weight"},
      {R"({"functions": []})", "at least one function"},
      {R"({"population": {"size": 4, "islands": 3}})", "population.islands"},
      {R"({"preset": "paper", "mutation": {"weights": {"subtree": 0}}})", "mutation.weights"},
  };
  for (const auto& fault : cases) {
    EXPECT_THAT(test::refusal([&] { parse(fault.first); }),
                testing::AllOf(testing::StartsWith("c.json"), HasSubstr(fault.second)));
  }
  EXPECT_THAT(test::refusal([] { parse("{}", {"seed=x"}); }), testing::StartsWith("--set: \"seed\" must be"));
  EXPECT_THAT(test::refusal([] { parse("{}", {"seed"}); }), HasSubstr("KEY=VALUE"));
}

TEST(Config, HasEveryKeyFunctionAndLossInItsManual) {
  std::ifstream file(kSource / "docs/config.md");
  const std::string manual(std::istreambuf_iterator<char>(file), {});
  for (const std::string& key : config_keys()) EXPECT_NE(manual.find('`' + key + '`'), std::string::npos) << key;
  const auto row_of = [&](const std::string& key) {
    const std::size_t start = manual.find("| `" + key + "` |");
    return manual.substr(start, manual.find('\n', start) - start);
  };
  std::string functions = row_of("functions");
  std::ranges::replace(functions, '`', ' ');
  for (const Op op : all_functions()) EXPECT_THAT(functions, HasSubstr(std::string(" ") + info(op).name + " "));
  for (const LossInfo& loss : kLosses) EXPECT_THAT(row_of("loss"), HasSubstr(std::string("`") + loss.name + "`"));
}

}  // namespace
}  // namespace gpsr
