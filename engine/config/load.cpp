#include "engine/config/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/config/keys.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

using Kind = fields::Field::Kind;

struct Setting {
  std::string key;
  Json value;
  const Origin* origin;
};

std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }

/// Gathers settings as a flat list, so that a preset named anywhere can go under all of them.
class ConfigBuilder {
 public:
  explicit ConfigBuilder(Config base) : config_(std::move(base)) {}

  void add_document(const Json& document, const Origin& origin) {
    if (!document.is_object()) fail(origin, R"(a config must be an object, such as {"data": {"path": "data.csv"}}.)");
    for (const auto& item : document.items()) add(item.key(), item.value(), origin);
    std::set<std::string_view> seen;
    for (const Setting& setting : settings_) {
      if (!seen.insert(setting.key).second) fail(origin, quote(setting.key) + " is given twice. Keep one.");
    }
  }

  void add_override(const Override& change) {
    const Key* key = find(change.key);
    Json value = change.value;
    if (!change.verbatim && Json::accept(change.value)) {
      value = parse_json(change.value, change.origin.place);
      // A column or a folder may be called 2024.
      const bool is_list = key != nullptr && key->field.kind == Kind::kTextOrList && value.is_array() &&
                           !value.empty() && value.front().is_string();
      if (key != nullptr && key->field.kind != Kind::kValue && !value.is_string() && !value.is_null() && !is_list) {
        value = change.value;
      }
    }
    add(change.key, value, change.origin);
  }

  Config build() {
    bool names_preset = false;
    for (const Setting& setting : settings_) {
      if (setting.key != "preset") continue;
      apply(setting);
      names_preset = config_.preset.has_value();
    }
    if (names_preset) {
      apply_paper_preset(config_);
      switch_off_experiments();
    }
    const auto is_definition = [](const Setting& setting) { return setting.key.starts_with("definitions"); };
    if (std::ranges::any_of(settings_, is_definition)) apply_definitions(is_definition);
    for (const Setting& setting : settings_) {
      if (!is_definition(setting)) apply(setting);
    }
    config_.data.target_kind = config_.loss == LossKind::kLogistic  ? TargetKind::kYesOrNo
                               : config_.loss == LossKind::kPoisson ? TargetKind::kCount
                                                                    : TargetKind::kNumber;
    check_together();
    check_knowledge();
    return config_;
  }

 private:
  [[nodiscard]] const Key* find(std::string_view name) const {
    const auto found = std::ranges::find(keys_, name, &Key::name);
    return found == keys_.end() ? nullptr : &*found;
  }

  /// For "functions.sin" and the like, the key whose value is an object with such members.
  [[nodiscard]] const Key* find_owner(std::string_view name) const {
    const Key* key = find(name.substr(0, name.rfind('.')));
    Json value;
    if (key != nullptr) key->field.write(value);
    return value.is_object() ? key : nullptr;
  }

  /// The keys and sections directly in `section`, which is empty for the top.
  [[nodiscard]] std::vector<std::string> children(const std::string& section) const {
    const std::string prefix = section.empty() ? "" : section + ".";
    std::vector<std::string> names;
    for (const Key& key : keys_) {
      if (!key.name.starts_with(prefix)) continue;
      const std::string name = key.name.substr(prefix.size(), key.name.find('.', prefix.size()) - prefix.size());
      if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
    return names;
  }

  void add(const std::string& name, const Json& value, const Origin& origin) {
    if (is_retired_key(name)) return;
    if (find(name) != nullptr || find_owner(name) != nullptr) {
      settings_.push_back({name, value, &origin});
      return;
    }
    const std::vector<std::string> inside = children(name);
    if (name.empty() || inside.empty()) fail(origin, fmt::format("unknown key {}. {}", quote(name), suggest(name)));
    if (name == "constraints" && value.is_null()) {
      for (const std::string& key : inside) add(fmt::format("{}.{}", name, key), value, origin);
    } else if (!value.is_object()) {
      fail(origin, fmt::format("{} must be an object with keys among {}.", quote(name), quote_all(inside, "and")));
    }
    for (const auto& item : value.items()) add(name + "." + item.key(), item.value(), origin);
  }

  /// A misspelling within its section, or a key put in the wrong one, or else what the section holds.
  [[nodiscard]] std::string suggest(const std::string& name) const {
    std::string section = name.substr(0, name.size() - std::min(name.size(), last_part(name).size() + 1));
    const auto did_you_mean = [](const std::string& key) { return "Did you mean " + quote(key) + "?"; };
    std::vector<std::string> all;
    std::vector<std::string> misplaced;
    for (const Key& key : keys_) {
      all.push_back(key.name);
      if (last_part(key.name) == last_part(name)) misplaced.push_back(key.name);
    }
    const std::vector<std::string> siblings = children(section);
    const std::string prefix = section.empty() ? "" : section + ".";
    if (siblings.empty()) {
      if (const auto near = nearest(name, all)) return did_you_mean(*near);
      section.clear();
    }
    if (!misplaced.empty()) return "Did you mean " + quote_all(misplaced, "or") + "?";
    if (const auto near = nearest(last_part(name), siblings)) return did_you_mean(prefix + *near);
    for (const std::string& sibling : siblings) {
      const std::string_view typed = last_part(name);
      const bool is_short_form = typed.size() >= 3 && sibling.starts_with(typed.substr(0, 3));
      if (is_short_form || typed.find(sibling) != std::string_view::npos) return did_you_mean(prefix + sibling);
    }
    return fmt::format("The keys {} are {}.", section.empty() ? "at the top" : "in " + quote(section),
                       quote_all(children(section), "and", keys_.size()));
  }

  void apply(const Setting& setting) {
    const Key* key = find(setting.key);
    Json value = setting.value;
    if (key == nullptr) {  // One function's entry, which leaves the others as they are.
      key = find_owner(setting.key);
      key->field.write(value);
      value[std::string(last_part(setting.key))] = setting.value;
    } else if (key->field.kind == Kind::kPath && value.is_string() && !trim(value.get<std::string>()).empty()) {
      value = resolve(value.get<std::string>(), setting.origin->folder);
    }
    try {
      key->field.read(value);
    } catch (const fields::BadValue& error) {
      fail(*setting.origin, fmt::format("{} {}.", quote(key->name), error.what()));
    } catch (const InputError& error) {
      fail(*setting.origin, fmt::format("{}: {}", quote(key->name), error.what()));
    }
  }

  /// Other keys know a definition by its place, so what the base says of its own is carried over by name.
  void apply_definitions(const auto& is_definition) {
    std::vector<Setting> carried;
    for (const char* name : {"functions", "limits.costs", "limits.forbid_inside"}) {
      if (std::ranges::count(settings_, name, &Setting::key) > 0) continue;
      find(name)->field.write(carried.emplace_back(name, Json(), settings_.front().origin).value);
    }
    for (const Setting& setting : settings_) {
      if (is_definition(setting)) apply(setting);
    }
    for (const Setting& setting : carried) apply(setting);
  }

  static std::string resolve(const std::string& path, const std::filesystem::path& folder) {
    const char* home = std::getenv("HOME");
    return home != nullptr && path.starts_with("~/") ? home + path.substr(1) : (folder / path).string();
  }

  void switch_off_experiments() {
    for (const Key& key : keys_) {
      if (!key.name.starts_with("experimental.")) continue;
      Json value;
      key.field.write(value);
      if (value.is_boolean()) key.field.read(false);
    }
  }

  /// Blames the last setting whose key starts with `prefix`.
  [[noreturn]] void fail_at(std::string_view prefix, const std::string& message) const {
    const auto last = std::find_if(settings_.rbegin(), settings_.rend(),
                                   [&](const Setting& setting) { return setting.key.starts_with(prefix); });
    fail(last == settings_.rend() ? Origin{"config"} : *last->origin, message);
  }

  void check_together() const {
    const auto is_positive = [](double weight) { return weight > 0; };
    if (std::ranges::none_of(config_.functions, is_positive)) {
      fail_at("functions", R"("functions" must have at least one function with a weight above 0.)");
    }
    const bool is_guided = config_.experimental.guided_mutations && config_.mutation.guided_weight.value_or(0) > 0;
    if (config_.mutation.rate > 0 && !is_guided && std::ranges::none_of(config_.mutation.weights, is_positive)) {
      fail_at("mutation.", R"("mutation.weights" are all 0, or switched off. Raise one, or set "mutation.rate" to 0.)");
    }
    if (config_.data.has_sigma() && config_.data.weights) {
      fail_at("data.sigma", R"("data.sigma" and "data.weights" both say how much each row counts. Keep one.)");
    }
    if (config_.data.has_sigma() && info(config_.loss_kind()).is_relative) {
      fail_at("loss", R"("data.sigma" and the "loss" "relative" both say how large the noise is. Keep one.)");
    }
    if (config_.pick == Pick::kValidation && config_.data.validation == 0) {
      fail_at("pick",
              R"("pick" is "validation", but no rows are held out. Set "data.validation" to a share such as 0.2.)");
    }
    const auto& [size, islands] = config_.population;
    if (size && islands && *size < 2 * *islands) {
      fail_at("population.", fmt::format(R"("population.size" is {}, too few for 2 trees on each of {}. )"
                                         R"(Raise it, or lower "population.islands".)",
                                         *size, count_of(*islands, "island")));
    }
  }

  void check_knowledge() const {
    const auto refuse_both = [&](bool is_so, const char* first, const std::string& second, const char* cause) {
      if (is_so) fail_at(first, fmt::format("{} and {} cannot be combined: {}.", quote(first), second, cause));
    };
    const bool is_dimensionless = config_.constants.are_dimensionless;
    refuse_both(config_.data.has_sigma() && Loss{config_.loss_kind()}.is_likelihood(), "data.sigma",
                fmt::format(R"(the "loss" "{}")", info(config_.loss_kind()).name),
                "both say how large the noise is. Keep one");
    refuse_both(config_.outer_form && is_dimensionless, "template", quote("constants.dimensionless"),
                "a template's constants have units. Leave out the latter, and each is told its unit");
    refuse_both(config_.outer_form && config_.starting_formulas, "template", quote("initialization.formulas"),
                "a whole formula does not say what the template's functions are. Keep one");
    if (is_dimensionless && !config_.data.units.is_set()) {
      fail_at("constants.dimensionless", R"("constants.dimensionless" needs the columns' units. Set "data.units".)");
    }
    for (const std::string& name : config_.constraints.increasing) {
      if (std::ranges::count(config_.constraints.decreasing, name) == 0) continue;
      fail_at("constraints", fmt::format(R"({} is in both "constraints.increasing" and "constraints.decreasing". )"
                                         "Keep one, or leave it out of data.inputs.",
                                         quote(name)));
    }
  }

  Config config_;
  std::vector<Key> keys_ = keys_of(config_);
  std::vector<Setting> settings_;
};

}  // namespace

void fail(const Origin& origin, const std::string& message) {
  throw InputError(fmt::format("{}: {}", origin.place, message));
}

Override parse_override(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos || equals == 0) {
    throw InputError(fmt::format("--set: {} must be KEY=VALUE, such as stop.seconds=10.", quote(assignment)));
  }
  return {std::string(trim(assignment.substr(0, equals))), std::string(assignment.substr(equals + 1))};
}

Config make_config(const Json& document, const Origin& origin, std::span<const Override> overrides,
                   const Config& base) {
  ConfigBuilder builder(base);
  builder.add_document(document, origin);
  for (const Override& change : overrides) builder.add_override(change);
  return builder.build();
}

Config make_config(std::span<const Override> overrides, const Config& base) {
  return make_config(Json::object(), {}, overrides, base);
}

Config load_config(const std::filesystem::path& path, std::span<const Override> overrides, const Config& base) {
  const Origin origin{path.string(), path.parent_path()};
  Config config = make_config(read_json(path), origin, overrides, base);
  if (config.data.path.empty()) fail(origin, R"("data.path" is missing. Add "data": {"path": "your.csv"}.)");
  return config;
}

Json& value_at(Json& config, std::string key) {
  std::ranges::replace(key, '.', '/');
  return config[Json::json_pointer("/" + key)];
}

Json config_to_json(Config config) {
  Json document = Json::object();
  for (const Key& key : keys_of(config)) key.field.write(value_at(document, key.name));
  return document;
}

std::string config_text(const Config& config) { return json_text(config_to_json(config)); }

Config config_from_text(const std::string& text, const Origin& origin) {
  return make_config(parse_json(text, origin.place), origin);
}

OpSet Config::function_set() const {
  OpSet set;
  for (const Op op : all_functions()) {
    if (functions[static_cast<int>(op)] > 0) set.add(op);
  }
  return set;
}

std::vector<std::string> Config::typed_formulas() const {
  std::vector<std::string> texts = starting_formulas.value_or(std::vector<std::string>());
  if (outer_form) texts.push_back(*outer_form);
  texts.insert(texts.end(), constraints.increasing.begin(), constraints.increasing.end());
  texts.insert(texts.end(), constraints.decreasing.begin(), constraints.decreasing.end());
  for (const auto& [name, ends] : constraints.domain) texts.push_back(name);
  return texts;
}

std::vector<std::string> config_keys() {
  Config config;
  std::vector<std::string> names;
  for (const Key& key : keys_of(config)) names.push_back(key.name);
  return names;
}

}  // namespace gpsr
