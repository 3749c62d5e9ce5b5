#include "engine/config/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/support/strings.hpp"

namespace gpsr::fields {
namespace {

constexpr double kLargestExactWhole = 0x1p53;

[[noreturn]] void refuse(const Json& value, const std::string& wanted) {
  throw BadValue(fmt::format("must be {}, not {}", wanted, excerpt(dump(value))));
}

/// The value as a keyword, in which case does not count. Empty if it is not text.
std::string word(const Json& value) { return value.is_string() ? fold(value.get_ref<const std::string&>()) : ""; }

bool is_auto(const Json& value) { return value.is_null() || word(value) == "auto"; }

template <class T>
std::optional<T> parse_all(std::string_view text) {
  T parsed{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), parsed);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(parsed) : std::nullopt;
}

/// A number, in quotes or not.
std::optional<double> as_number(const Json& value) {
  return value.is_number() ? value.get<double>() : parse_all<double>(word(value));
}

bool is_within(std::optional<double> value, Range range) {
  return value && std::isfinite(*value) && *value <= range.most &&
         (range.above ? *value > range.least : *value >= range.least);
}

std::string describe(Range range) {
  if (std::isinf(range.least)) return fmt::format("of at most {}", range.most);
  if (std::isinf(range.most)) return fmt::format("{} {}", range.above ? "above" : "of at least", range.least);
  if (range.above) return fmt::format("above {} and at most {}", range.least, range.most);
  return fmt::format("from {} to {}", range.least, range.most);
}

double read_number(const Json& value, Range range, const std::string& alternative = "") {
  const std::optional<double> parsed = as_number(value);
  if (!is_within(parsed, range)) refuse(value, alternative + "a number " + describe(range));
  return *parsed;
}

template <class T>
T read_whole(const Json& value, Range range, const std::string& alternative = "") {
  const std::optional<double> parsed = as_number(value);
  const double most = std::min(static_cast<double>(std::numeric_limits<T>::max()), kLargestExactWhole);
  if (parsed && *parsed > most) range.most = std::min(range.most, most);
  if (!is_within(parsed, range) || *parsed != std::floor(*parsed)) {
    refuse(value, alternative + "a whole number " + describe(range));
  }
  return static_cast<T>(*parsed);
}

std::string read_text(const Json& value) {
  if (word(value).empty()) refuse(value, "a name in quotes");
  return value.get<std::string>();
}

int read_choice(const Json& value, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, word(value));
  if (found == names.end()) refuse(value, quote_all(names, "or"));
  return static_cast<int>(found - names.begin());
}

/// Those of the table, and the definitions that a tree can hold, each with its name.
std::vector<std::pair<Op, std::string>> named_functions(const Definitions& definitions) {
  std::vector<std::pair<Op, std::string>> functions;
  for (const Op op : all_functions()) functions.emplace_back(op, info(op).name);
  for (const Op op : ops_of(definitions)) functions.emplace_back(op, definitions[definition_of(op)].name);
  return functions;
}

Op read_function(const Json& name, const Definitions& definitions) {
  std::vector<std::string> names;
  std::string known;
  for (const auto& [op, own] : named_functions(definitions)) {
    if (name == own) return op;
    known += " " + names.emplace_back(own);
  }
  if (const std::optional<Op> op = find_function(word(name))) return *op;
  for (const Definition& definition : definitions) {
    if (name != definition.name) continue;
    throw BadValue(
        fmt::format("names {}, which has {}. The search takes functions of one or two. Call it in \"template\"",
                    quote(definition.name), count_of(definition.arguments.size(), "argument")));
  }
  const std::string typed = name.is_string() ? word(name) : dump(name);
  const std::optional<std::string> near = typed == "^" || typed == "**" ? "pow"
                                          : typed == "ln"               ? "log"
                                                                        : nearest(typed, names);
  throw BadValue(fmt::format("names the unknown function {}.{} The functions are{}", quote(typed),
                             near ? " Did you mean " + quote(*near) + "?" : "", known));
}

Interval read_interval(const Json& value) {
  const std::string wanted = "two numbers in rising order, such as [0, 60], or null for either";
  if (!value.is_array() || value.size() != 2) refuse(value, wanted);
  const auto end = [&](const Json& entry, double none) {
    if (!entry.is_null() && !is_within(as_number(entry), {-kInfinity})) refuse(value, wanted);
    return entry.is_null() ? none : *as_number(entry);
  };
  const Interval ends{end(value[0], -kInfinity), end(value[1], kInfinity)};
  if (ends.low >= ends.high) refuse(value, wanted);
  return ends;
}

Json interval_json(Interval ends) {
  return Json::array(
      {std::isinf(ends.low) ? Json() : Json(ends.low), std::isinf(ends.high) ? Json() : Json(ends.high)});
}

std::vector<std::string> read_texts(const Json& value) {
  if (!value.is_array() || value.empty() || !std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_string))) {
    refuse(value, R"(a list of names in quotes, such as ["a", "b"])");
  }
  return value.get<std::vector<std::string>>();
}

/// The members of an object of texts. A number counts as its text, and null as no members.
std::vector<std::pair<std::string, std::string>> read_pairs(const Json& value, const std::string& wanted) {
  if (!value.is_object() && !value.is_null()) refuse(value, wanted);
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const auto& item : value.items()) {
    if (!item.value().is_string() && !item.value().is_number()) refuse(value, wanted);
    pairs.emplace_back(item.key(), item.value().is_string() ? item.value().get<std::string>() : dump(item.value()));
  }
  return pairs;
}

/// A member whose none is written as `none`, which is null or "auto".
template <class T, class Read>
Field optional_field(std::optional<T>& member, const Json& none, Read read) {
  const bool automatic = !none.is_null();
  return {[&member, read, automatic](const Json& value) {
            member = (automatic ? is_auto(value) : value.is_null()) ? std::nullopt : std::optional<T>(read(value));
          },
          [&member, automatic](Json& out) { out = member      ? Json(*member)
                                                  : automatic ? Json("auto")
                                                              : Json(); }};
}

Field of_kind(Field::Kind kind, Field field) {
  field.kind = kind;
  return field;
}

}  // namespace

Field flag(bool& member) {
  return {[&member](const Json& value) {
            const std::string typed = value.is_boolean() ? dump(value) : word(value);
            if (typed != "true" && typed != "false") refuse(value, "true or false");
            member = typed == "true";
          },
          [&member](Json& out) { out = member; }};
}

Field whole(int& member, Range range) {
  return {[&member, range](const Json& value) { member = read_whole<int>(value, range); },
          [&member](Json& out) { out = member; }};
}

Field number_or_auto(std::optional<double>& member, Range range) {
  return optional_field(member, "auto",
                        [range](const Json& value) { return read_number(value, range, "\"auto\" or "); });
}

Field whole_or_auto(std::optional<int>& member, Range range) {
  return optional_field(member, "auto",
                        [range](const Json& value) { return read_whole<int>(value, range, "\"auto\" or "); });
}

Field whole_or_auto(int& member, bool& is_auto, int least, Range range) {
  return {[&member, &is_auto, least, range](const Json& value) {
            std::optional<int> given;
            whole_or_auto(given, range).read(value);
            member = given.value_or(least);
            is_auto = !given;
          },
          [&member, &is_auto, least](Json& out) { out = is_auto && member == least ? Json("auto") : Json(member); }};
}

Field number(double& member, Range range) {
  return {[&member, range](const Json& value) { member = read_number(value, range); },
          [&member](Json& out) { out = member; }};
}

Field whole(std::optional<std::int64_t>& member, Range range) {
  return optional_field(member, nullptr, [range](const Json& value) { return read_whole<std::int64_t>(value, range); });
}

Field number(std::optional<double>& member, Range range) {
  return optional_field(member, nullptr, [range](const Json& value) { return read_number(value, range); });
}

Field seed(std::optional<std::uint64_t>& member) {
  return optional_field(member, nullptr, [](const Json& value) {
    // Not through a double, which would round a seed above 2^53.
    const auto exact = parse_all<std::uint64_t>(value.is_number() ? dump(value) : word(value));
    return exact ? *exact : read_whole<std::uint64_t>(value, kNotNegative);
  });
}

Field text(std::optional<std::string>& member) {
  return of_kind(Field::Kind::kText, optional_field(member, nullptr, read_text));
}

Field text_or_auto(std::optional<std::string>& member) {
  return of_kind(Field::Kind::kText, optional_field(member, "auto", read_text));
}

Field column_or_number(std::variant<std::monostate, std::string, double>& member, Range range) {
  return {[&member, range](const Json& value) {
            member = std::monostate();
            if (value.is_string()) member = read_text(value);
            if (!value.is_string() && !value.is_null()) member = read_number(value, range, "a column's name or ");
          },
          [&member](Json& out) {
            out = Json();
            if (const auto* column = std::get_if<std::string>(&member)) out = *column;
            if (const auto* value = std::get_if<double>(&member)) out = *value;
          }};
}

Field texts(std::optional<std::vector<std::string>>& member) { return optional_field(member, nullptr, read_texts); }

Field names(std::vector<std::string>& member) {
  return {[&member](const Json& value) {
            member = value.empty() ? std::vector<std::string>() : read_texts(value.is_string() ? Json{value} : value);
          },
          [&member](Json& out) { out = member; }};
}

Field target(DataConfig& member) {
  const auto read = [&member](const Json& value) {
    member.targets = value.is_array() ? read_texts(value) : std::vector<std::string>();
    text(member.target).read(value.is_array() ? Json() : value);
  };
  const auto write = [&member](Json& out) {
    text(member.target).write(out);
    if (!member.target && !member.targets.empty()) out = member.targets;
  };
  return {read, write, Field::Kind::kTextOrList};
}

Field units(UnitsConfig& member) {
  const auto read = [&member](const Json& value) {
    member = {.is_in_header = word(value) == "header"};
    if (!member.is_in_header) member.of_columns = read_pairs(value, R"("header" or units such as {"speed": "km/h"})");
  };
  const auto write = [&member](Json& out) {
    out = member.is_in_header ? Json("header") : Json::object();
    for (const auto& [column, unit] : member.of_columns) out[column] = unit;
  };
  return {read, write};
}

Field definitions(Definitions& member) {
  const auto read = [&member](const Json& value) {
    member = parse_definitions(read_pairs(value, R"json(functions such as {"bump(u)": "exp(-u**2)"})json"));
  };
  const auto write = [&member](Json& out) {
    out = Json::object();
    for (const Definition& definition : member) out[definition.head] = definition.text;
  };
  return {read, write};
}

Field interval(Interval& member) {
  return {[&member](const Json& value) { member = value.is_null() ? Interval{} : read_interval(value); },
          [&member](Json& out) {
            out = std::isinf(member.low) && std::isinf(member.high) ? Json() : interval_json(member);
          }};
}

Field named_intervals(std::vector<std::pair<std::string, Interval>>& member) {
  const auto read = [&member](const Json& value) {
    if (!value.is_object() && !value.is_null()) refuse(value, R"(ranges such as {"x": [0, 60]})");
    member.clear();
    for (const auto& item : value.items()) member.emplace_back(item.key(), read_interval(item.value()));
  };
  const auto write = [&member](Json& out) {
    out = Json::object();
    for (const auto& [name, ends] : member) out[name] = interval_json(ends);
  };
  return {read, write};
}

Field path(std::filesystem::path& member) {
  return {[&member](const Json& value) { member = value.is_null() ? "" : read_text(value); },
          [&member](Json& out) { out = member.empty() ? Json() : Json(std::filesystem::absolute(member).string()); },
          Field::Kind::kPath};
}

Field path(std::optional<std::filesystem::path>& member) {
  return {[&member](const Json& value) {
            member = value.is_null() ? std::nullopt : std::optional<std::filesystem::path>(read_text(value));
          },
          [&member](Json& out) { out = member ? Json(std::filesystem::absolute(*member).string()) : Json(); },
          Field::Kind::kPath};
}

Field preset(std::optional<std::string>& member) {
  return optional_field(member, nullptr, [](const Json& value) {
    read_choice(value, {"paper"});
    return word(value);
  });
}

Field character(std::optional<char>& member, std::string allowed) {
  const auto name_of = [](char c) { return c == '\t' ? "tab" : c == ' ' ? "space" : std::string(1, c); };
  const auto read = [&member, name_of, allowed = std::move(allowed)](const Json& value) {
    member.reset();
    std::vector<std::string> names{"auto"};
    for (const char c : allowed) {
      names.push_back(name_of(c));
      if (value == std::string(1, c) || word(value) == names.back()) member = c;
    }
    if (!member && !is_auto(value)) refuse(value, quote_all(names, "or"));
  };
  return {read, [&member, name_of](Json& out) { out = member ? name_of(*member) : "auto"; }, Field::Kind::kText};
}

Field function_weights(FunctionWeights& member, const Definitions& definitions) {
  const auto read = [&member, &definitions](const Json& value) {
    if (!value.is_structured()) refuse(value, R"(a list such as ["+", "sin"] or weights such as {"+": 1, "sin": 0.5})");
    member = {};
    for (const auto& item : value.items()) {
      const Op op = read_function(value.is_array() ? item.value() : Json(item.key()), definitions);
      const std::optional<double> weight = value.is_array() ? 1 : as_number(item.value());
      if (!is_within(weight, {0, 1e6})) refuse(item.value(), "a weight from 0 to 1000000 for " + quote(item.key()));
      member[static_cast<int>(op)] = *weight;
    }
  };
  const auto write = [&member, &definitions](Json& out) {
    out = Json::object();
    for (const auto& [op, name] : named_functions(definitions)) {
      if (member[static_cast<int>(op)] > 0) out[name] = member[static_cast<int>(op)];
    }
  };
  return {read, write};
}

Field function_costs(Limits& member, const Definitions& definitions) {
  const auto read = [&member, &definitions](const Json& value) {
    if (!value.is_object()) refuse(value, R"(costs such as {"sin": 3})");
    std::ranges::fill(member.extra_cost, 0);
    for (const auto& item : value.items()) {
      const Op op = read_function(item.key(), definitions);
      member.extra_cost[static_cast<int>(op)] = read_whole<int>(item.value(), {1, 100}) - 1;
    }
  };
  const auto write = [&member, &definitions](Json& out) {
    out = Json::object();
    for (const auto& [op, name] : named_functions(definitions)) {
      if (const int extra = member.extra_cost[static_cast<int>(op)]; extra > 0) out[name] = 1 + extra;
    }
  };
  return {read, write};
}

Field forbidden_nesting(Limits& member, const Definitions& definitions) {
  const auto read = [&member, &definitions](const Json& value) {
    if (!value.is_object()) refuse(value, R"(lists such as {"sin": ["sin", "cos"]})");
    std::ranges::fill(member.forbidden_inside, OpSet{});
    for (const auto& item : value.items()) {
      OpSet& forbidden = member.forbidden_inside[static_cast<int>(read_function(item.key(), definitions))];
      if (!item.value().is_array()) refuse(item.value(), "a list of functions for " + quote(item.key()));
      for (const Json& name : item.value()) forbidden.add(read_function(name, definitions));
    }
  };
  const auto write = [&member, &definitions](Json& out) {
    out = Json::object();
    const std::vector<std::pair<Op, std::string>> functions = named_functions(definitions);
    for (const auto& [outer, outer_name] : functions) {
      for (const auto& [inner, inner_name] : functions) {
        if (member.forbidden_inside[static_cast<int>(outer)].has(inner)) out[outer_name].push_back(inner_name);
      }
    }
  };
  return {read, write};
}

Field device(DeviceChoice& member) {
  using Kind = DeviceChoice::Kind;
  const auto read = [&member](const Json& value) {
    const std::string name = word(value);
    const auto index = name.starts_with("cuda:") ? parse_all<std::uint16_t>(name.substr(5)) : std::nullopt;
    if (is_auto(value)) {
      member = {Kind::kAuto};
    } else if (name == "cpu") {
      member = {Kind::kCpu};
    } else if (name == "cuda" || index) {
      member = {Kind::kCuda, index.value_or(0)};
    } else {
      refuse(value, R"("auto", "cpu", "cuda" or "cuda:N")");
    }
  };
  const auto write = [&member](Json& out) {
    out = member.kind == Kind::kAuto  ? "auto"
          : member.kind == Kind::kCpu ? "cpu"
                                      : fmt::format("cuda:{}", member.index);
  };
  return {read, write};
}

Field choice(std::vector<std::string> names, std::function<int()> get, std::function<void(int)> set) {
  return {[names, set = std::move(set)](const Json& value) { set(read_choice(value, names)); },
          [names = std::move(names), get = std::move(get)](Json& out) { out = names.at(get()); }};
}

}  // namespace gpsr::fields
