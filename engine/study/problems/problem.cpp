#include "engine/study/problems/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/formula/parse.hpp"
#include "engine/study/problems/sample.hpp"
#include "engine/support/json.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr::study {
namespace {

constexpr std::size_t kMaxIdBytes = 200;
constexpr std::string_view kExample = R"json({"id": "decay", "formula": "2*exp(-x0)", "domain": [[0, 5]]})json";

Json member(const Json& object, const char* key) { return object.contains(key) ? object[key] : Json(); }

void read_range_options(const Json& entry, InputRange& range) {
  for (const auto& item : entry.items()) {
    const Json& value = item.value();
    if (item.key() == "log" || item.key() == "integer") {
      if (!value.is_boolean()) throw InputError(quote(item.key()) + " must be true or false.");
      (item.key() == "log" ? range.logarithmic : range.integer) = value.get<bool>();
    } else if (item.key() == "sign") {
      if (value != "+" && value != "-" && value != "both") throw InputError(R"("sign" must be "+", "-" or "both".)");
      if (value != "+") range.sign = value == "-" ? InputRange::Sign::kNegative : InputRange::Sign::kBoth;
    } else if (item.key() != "lo" && item.key() != "hi") {
      throw InputError(
          fmt::format(R"(a range has no key {}, only "lo", "hi", "log", "sign" and "integer".)", quote(item.key())));
    }
  }
}

InputRange read_range(const Json& entry) {
  const bool is_pair = entry.is_array() && entry.size() == 2;
  const Json low = is_pair ? entry[0] : member(entry, "lo");
  const Json high = is_pair ? entry[1] : member(entry, "hi");
  if (!low.is_number() || !high.is_number()) {
    throw InputError(fmt::format(R"(each entry of "domain" must be [lo, hi] or {{"lo": ..., "hi": ...}}, not {}.)",
                                 excerpt(dump(entry))));
  }
  InputRange range{low.get<double>(), high.get<double>()};
  if (!is_pair) read_range_options(entry, range);
  if (range.low > range.high || !std::isfinite(range.high - range.low)) {
    throw InputError(fmt::format("the range {} must go from low to high, with a finite width.", excerpt(dump(entry))));
  }
  if (range.logarithmic && range.low <= 0) {
    throw InputError(R"(a range with "log" must lie above 0. For negative values, add "sign": "-".)");
  }
  if (!range.logarithmic && range.sign != InputRange::Sign::kPositive) {
    throw InputError(R"("sign" goes with "log": true. Otherwise give the ends their signs.)");
  }
  return range;
}

Problem read_problem(const Json& entry) {
  const Json id = member(entry, "id");
  const Json formula = member(entry, "formula");
  const Json domain = member(entry, "domain");
  if (!id.is_string() || !formula.is_string() || !domain.is_array() || domain.empty()) {
    throw InputError(fmt::format("it needs an id, a formula and a range for each input, as in {}.", kExample));
  }
  Problem problem{.id = id.get<std::string>(), .formula = formula.get<std::string>()};
  const auto is_unfit = [](unsigned char c) { return c < ' ' || c == '/'; };
  if (problem.id.empty() || problem.id.size() > kMaxIdBytes || std::ranges::any_of(problem.id, is_unfit)) {
    throw InputError(fmt::format(R"(an id names a file, so it has 1 to {} bytes and no "/".)", kMaxIdBytes));
  }
  if (domain.size() > kMaxVariables) throw InputError(fmt::format("it has more than {} inputs.", kMaxVariables));
  for (const Json& range : domain) problem.domain.push_back(read_range(range));
  problem.law = parse(problem.formula, problem.symbols(), {});
  const auto [least, most] = std::ranges::minmax(test_samples(problem, 0).target);
  if (least == most) throw InputError("its formula is constant on its domain, so there is no law to recover.");
  return problem;
}

std::vector<Problem> read_problems(const Json& document, const std::string& place) {
  if (!document.is_array() || document.empty()) {
    throw InputError(fmt::format("{}: a problem file must be a list, such as [{}].", place, kExample));
  }
  std::vector<Problem> problems;
  std::set<std::string> ids;
  for (const Json& entry : document) {
    try {
      Problem problem = read_problem(entry);
      if (!ids.insert(problem.id).second) throw InputError("an earlier problem has this id. Rename one.");
      problems.push_back(std::move(problem));
    } catch (const InputError& error) {
      const Json id = member(entry, "id");
      const std::string name = id.is_string() ? quote(id.get<std::string>()) : std::to_string(problems.size() + 1);
      throw InputError(fmt::format("{}: problem {}: {}", place, name, error.what()));
    }
  }
  return problems;
}

}  // namespace

std::vector<std::string> Problem::symbols() const {
  std::vector<std::string> names(domain.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = fmt::format("x{}", i);
  return names;
}

std::string Problem::describe_domain() const {
  std::string text;
  for (std::size_t i = 0; i < domain.size(); ++i) {
    const InputRange& range = domain[i];
    const char* sign = range.sign == InputRange::Sign::kBoth ? "+-" : "-";
    text += fmt::format("{}x{} in {}[{}, {}]{}{}", i > 0 ? ", " : "", i,
                        range.sign == InputRange::Sign::kPositive ? "" : sign, range.low, range.high,
                        range.logarithmic ? " log" : "", range.integer ? " integer" : "");
  }
  return text;
}

std::vector<Problem> parse_problems(std::string_view json, const std::string& place) {
  return read_problems(parse_json(std::string(json), place), place);
}

std::vector<Problem> load_problems(const std::string& suite_or_path, const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const Suite& suite : built_in_suites()) {
    if (suite.name == suite_or_path) return parse_problems(suite.json, suite_or_path);
    names.emplace_back(suite.name);
  }
  const std::filesystem::path path = folder / suite_or_path;
  if (std::error_code ignored; suite_or_path.empty() || !std::filesystem::exists(path, ignored)) {
    throw InputError(fmt::format("{}: no such problem file, and the built-in suites are {}.", path.string(),
                                 quote_all(names, "and")));
  }
  return read_problems(read_json(path), path.string());
}

}  // namespace gpsr::study
