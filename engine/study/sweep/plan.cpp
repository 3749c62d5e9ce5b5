#include "engine/study/sweep/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/config/fields.hpp"
#include "engine/study/sweep/request.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr::study {
namespace {

constexpr std::size_t kMaxArms = 4096;
constexpr std::size_t kMaxRuns = 1'000'000;
constexpr int kDefaultSeeds = 5;
constexpr double kDefaultValidation = 0.2;
constexpr const char* kVariantKey = "variant";

void read(const fields::Field& field, const std::string& key, const Entry& entry) {
  try {
    field.read(entry.value);
  } catch (const fields::BadValue& error) {
    fail(entry.origin, fmt::format("{} {}.", quote(key), error.what()));
  }
}

void read_sampling(Sampling& sampling, const std::string& key, const Entry& entry) {
  read(key == "rows" ? fields::whole(sampling.rows, {1, kMaxSampledRows})
                     : fields::number(sampling.noise, {0, kMaxNoise}),
       key, entry);
}

std::vector<std::string> one_or_more_texts(const std::string& key, const Entry& entry) {
  if (entry.value.is_string()) return {entry.value.get<std::string>()};
  std::optional<std::vector<std::string>> texts;
  read(fields::texts(texts), key, entry);
  if (!texts || texts->empty()) fail(entry.origin, quote(key) + " must name at least one.");
  return *texts;
}

/// Whether a key says how to read a table, which a sweep over problems has none of.
bool is_table_key(std::string_view key) { return key.starts_with("data.") && key != "data.search_rows"; }

void require_one_target(DataConfig& data, const Origin& origin) {
  if (data.targets.size() == 1) data.target = data.targets.front();
  if (data.targets.size() <= 1) return;
  fail(origin, R"(a list in "data.target" and a sweep cannot be combined: each arm is scored on one target. )"
               R"(Sweep each on its own, with "data.inputs" to keep the others out.)");
}

class Planner {
 public:
  Planner(const std::filesystem::path& path, std::span<const Override> overrides) : request_(path, overrides) {
    plan_.source = path;
    plan_.name = path.stem().string();
  }

  SweepPlan build() {
    read_problems();
    read_options();
    read_base();
    read_axes();
    std::size_t arms = 1;
    for (const GridKey& axis : axes_) {
      plan_.grid_keys.push_back(axis.key);
      arms *= axis.values.value.size();
      if (arms > kMaxArms)
        fail(axis.values.origin, fmt::format("the grid has over {} arms. Make it smaller.", kMaxArms));
    }
    for (std::size_t arm = 0; arm < arms; ++arm) plan_.arms.push_back(make_arm(arm, arms));
    warn_of_equal_arms();
    if (!plan_.has_laws()) name_table();
    read_seeds();
    read_sets();
    read_published();
    if (plan_.runs() > kMaxRuns) {
      fail(request_.origin(), fmt::format("{} runs are more than the limit of {}. Use fewer seeds, problems or arms.",
                                          plan_.runs(), kMaxRuns));
    }
    return std::move(plan_);
  }

 private:
  void read_problems() {
    const Entry* sources = request_.find("problems");
    if (sources == nullptr) return;
    const Entry* only = request_.find("only");
    const auto parts = only != nullptr ? one_or_more_texts("only", *only) : std::vector<std::string>{""};
    std::set<std::string> ids;
    std::set<std::string> matched;
    for (const std::string& source : one_or_more_texts("problems", *sources)) {
      for (Problem& problem : load_problems(source, sources->origin.folder)) {
        if (!ids.insert(problem.id).second) {
          fail(sources->origin, fmt::format("two problems have the id {}. Keep one.", quote(problem.id)));
        }
        bool is_wanted = false;
        for (const std::string& part : parts) {
          if (problem.id.find(part) == std::string::npos) continue;
          matched.insert(part);
          is_wanted = true;
        }
        if (!is_wanted) continue;
        plan_.problem_ids.push_back(problem.id);
        plan_.problems.push_back(std::move(problem));
      }
    }
    for (const std::string& part : parts) {
      if (only == nullptr || matched.contains(part)) continue;
      fail(only->origin, fmt::format("no problem's id contains {}. See `gpsr problems list`.", quote(part)));
    }
  }

  void require_laws(bool needed, const std::string& key, const Origin& origin) const {
    if (plan_.has_laws() == needed) return;
    fail(origin, quote(key) + (needed ? R"( applies to "problems", and this sweep has none. Remove it.)"
                                      : R"( applies to your own table, but this sweep has "problems". Remove either: )"
                                        "--set problems=null sweeps the table."));
  }

  void read_options() {
    for (const std::string key : {"only", "rows", "noise", "criterion"}) {
      const Entry* entry = request_.find(key);
      if (entry == nullptr) continue;
      require_laws(true, key, entry->origin);
      if (is_among(key, kSamplingKeys)) read_sampling(sampling_, key, *entry);
      if (key == "criterion") read(fields::choice(plan_.criterion, {"exact", "paper"}), key, *entry);
    }
    if (const Entry* entry = request_.find("output")) {
      const Override output{"output", plain(entry->value), entry->origin, entry->value.is_string()};
      plan_.output = make_config({&output, 1}).output;
    }
    for (const Override& change : request_.base_overrides()) {
      if (is_table_key(change.key)) require_laws(false, change.key, change.origin);
    }
  }

  void read_base() {
    const Entry* entry = request_.find("base");
    base_ = entry != nullptr ? *entry : Entry{Json::object(), request_.origin()};
    if (base_.value.is_string()) {
      const std::filesystem::path path = base_.origin.folder / base_.value.get<std::string>();
      base_ = {read_json(path), {path.string(), path.parent_path()}};
    }
  }

  /// The variants are the first axis of the grid, whose values are their names.
  void read_axes() {
    axes_ = request_.grid();
    variants_ = request_.find("variants");
    if (variants_ == nullptr) return;
    const Json& all = variants_->value;
    if (!all.is_object() || all.empty() || !std::ranges::all_of(all, &Json::is_object)) {
      fail(variants_->origin,
           R"("variants" must give each name its settings, such as {"few": {"population.size": 64}}.)");
    }
    Json names = Json::array();
    for (const auto& item : all.items()) names.push_back(item.key());
    axes_.insert(axes_.begin(), {kVariantKey, {names, variants_->origin}});
  }

  /// A run's key goes to `overrides`, and a key of the sampling to the arm.
  void set_key(Arm& arm, const std::string& key, const Entry& entry, std::vector<Override>& overrides) const {
    if (is_table_key(key)) require_laws(false, key, entry.origin);
    if (is_among(key, kSamplingKeys)) {
      require_laws(true, key, entry.origin);
      read_sampling(arm.sampling, key, entry);
    } else {
      overrides.push_back({key, dump(entry.value), entry.origin});
    }
  }

  void set_variant(Arm& arm, const std::string& name, std::vector<Override>& overrides) const {
    const Origin origin{fmt::format("{}: variant {}", variants_->origin.place, quote(name)), variants_->origin.folder};
    const Json& settings = variants_->value.at(name);
    if (trim(name).empty()) fail(origin, "a variant needs a name.");
    const Json leaves = settings.flatten();
    std::set<std::string> seen;
    for (const auto& leaf : leaves.items()) {
      std::string key = leaf.key();
      std::ranges::replace(key, '/', '.');
      if (!seen.insert(key).second) fail(origin, quote(key.substr(1)) + " is given twice. Keep one.");
    }
    for (const auto& item : settings.items()) {
      refuse_key_of_whole_sweep(item.key(), "a variant", origin);
      if (item.key() == "data" && item.value().is_object()) {
        for (const auto& inner : item.value().items()) {
          set_key(arm, "data." + inner.key(), {inner.value(), origin}, overrides);
        }
      } else {
        set_key(arm, item.key(), {item.value(), origin}, overrides);
      }
    }
  }

  void read_sets() {
    const Entry* entry = request_.find("seeds_per_set");
    if (entry == nullptr) return;
    require_laws(true, "seeds_per_set", entry->origin);
    int& size = plan_.seeds_per_set.emplace();
    read(fields::whole(size, {1, kMaxRuns}), "seeds_per_set", *entry);
    if (plan_.seeds.size() % size == 0) return;
    fail(entry->origin, fmt::format(R"("seeds_per_set" is {}, and the sweep has {}. Make "seeds" a multiple of it.)",
                                    size, count_of(plan_.seeds.size(), "seed")));
  }

  void read_published() {
    const Entry* entry = request_.find("published");
    if (entry == nullptr) return;
    if (!plan_.seeds_per_set || variants_ == nullptr) {
      fail(entry->origin, R"("published" needs "variants" and "seeds_per_set". Add them, or remove it.)");
    }
    if (!entry->value.is_object()) {
      fail(entry->origin, R"("published" must give names of variants a count of problems, such as {"few": 10}.)");
    }
    for (const auto& item : entry->value.items()) {
      if (!variants_->value.contains(item.key())) {
        fail(entry->origin,
             fmt::format(R"("published" names {}, which is not among the "variants". Remove it.)", quote(item.key())));
      }
      double count = 0;
      read(fields::number(count, fields::kNotNegative), "published." + item.key(), {item.value(), entry->origin});
      for (Arm& arm : plan_.arms) {
        if (arm.values.front() == item.key()) arm.published = count;
      }
    }
  }

  /// The grid's last key changes fastest.
  Arm make_arm(std::size_t number, std::size_t stride) {
    Arm arm{.sampling = sampling_};
    std::vector<Override> overrides = request_.base_overrides();
    for (const auto& [key, values] : axes_) {
      stride /= values.value.size();
      const Json& value = values.value[number / stride % values.value.size()];
      arm.values.push_back(plain(value));
      arm.label += fmt::format("{}{}={}", arm.label.empty() ? "" : ", ", key, plain(value));
      if (variants_ != nullptr && arm.values.size() == 1) {
        set_variant(arm, plain(value), overrides);
      } else {
        set_key(arm, key, {value, values.origin}, overrides);
      }
    }
    if (arm.label.empty()) arm.label = "base";
    arm.config = make_config(base_.value, base_.origin, overrides);
    arm.config.output.reset();
    require_one_target(arm.config.data, base_.origin);
    if (arm.config.pick == Pick::kValidation) {
      fail(base_.origin, R"("pick" cannot be "validation" in a sweep, which scores the pick on the rows held out.)");
    }
    if (arm.config.data.validation == 0) arm.config.data.validation = kDefaultValidation;

    std::string device = base_.value.contains("device") ? dump(base_.value["device"]) : "";
    for (const Override& change : overrides) {
      if (change.key == "device") device = change.value;
    }
    arm.names_its_gpu = device.find(':') != std::string::npos;
    note_settings(arm);
    return arm;
  }

  void note_settings(Arm& arm) {
    Json config = config_to_json(arm.config);
    std::string table_settings;
    for (const std::string& key : config_keys()) {
      const std::string value = dump(value_at(config, key));
      if (is_table_key(key)) {
        table_settings += value + "\n";
      } else if (key == "threads" ? arm.is_timed() : !is_among(key, "seed output device runner checkpoint.seconds")) {
        arm.settings[key] = value;
      }
    }
    if (plan_.has_laws()) {
      arm.settings["rows"] = dump(arm.sampling.rows);
      arm.settings["noise"] = dump(arm.sampling.noise);
      return;
    }
    table_settings += dump(config["initialization"]["formulas"]);  // Screening keeps their inputs.
    if (!tables_.contains(table_settings)) tables_[table_settings] = load_table(arm.config);
    arm.table = tables_[table_settings];
    arm.settings["data"] = dump(arm.table->hash);
    arm.settings["data.validation"] = dump(config["data"]["validation"]);
    arm.settings["data.validation_rows"] = dump(config["data"]["validation_rows"]);
  }

  std::shared_ptr<const LoadedSamples> load_table(const Config& config) {
    if (config.data.path.empty()) {
      fail(request_.origin(),
           R"(there is nothing to run on. Add "problems": "inner18", or give the base a "data.path".)");
    }
    LoadedSamples loaded = load_samples(config.data, config.typed_formulas());
    plan_.notes.push_back(loaded.summary);
    plan_.warnings.insert(plan_.warnings.end(), loaded.warnings.begin(), loaded.warnings.end());
    return std::make_shared<const LoadedSamples>(std::move(loaded));
  }

  /// As a switch that no longer does anything makes them.
  void warn_of_equal_arms() {
    std::map<std::string, const Arm*> firsts;
    for (const Arm& arm : plan_.arms) {
      const std::string all = fmt::format("{} {} {}", arm.sampling.rows, arm.sampling.noise, config_text(arm.config));
      const auto [first, is_new] = firsts.emplace(all, &arm);
      if (is_new) continue;
      plan_.warnings.push_back(
          fmt::format("some arms have the same settings, such as {} and {}.", first->second->label, arm.label));
      return;
    }
  }

  void name_table() {
    const std::filesystem::path& path = plan_.arms.front().config.data.path;
    const bool is_one = std::ranges::all_of(plan_.arms, [&](const Arm& arm) { return arm.config.data.path == path; });
    plan_.problem_ids = {is_one ? plain(Json::parse(dump(path.filename().string()))) : "data"};
  }

  void read_seeds() {
    const Entry* entry = request_.find("seeds");
    if (entry == nullptr || !entry->value.is_array()) {
      int count = kDefaultSeeds;
      if (entry != nullptr) read(fields::whole(count, {1, kMaxRuns}), "seeds", *entry);
      const std::uint64_t first = plan_.arms.front().config.seed.value_or(1);
      for (int i = 0; i < count; ++i) plan_.seeds.push_back(first + i);
      return;
    }
    std::set<std::uint64_t> seen;
    for (const Json& value : entry->value) {
      std::optional<std::uint64_t> seed;
      read(fields::seed(seed), "seeds", {value, entry->origin});
      if (seed && seen.insert(*seed).second) plan_.seeds.push_back(*seed);
    }
    if (seen.empty() || seen.size() != entry->value.size()) {
      fail(entry->origin, R"("seeds" must be a count, or a list of different whole numbers.)");
    }
  }

  SweepConfig request_;
  SweepPlan plan_;
  Entry base_;
  const Entry* variants_ = nullptr;
  std::vector<GridKey> axes_;
  Sampling sampling_;
  std::map<std::string, std::shared_ptr<const LoadedSamples>> tables_;
};

}  // namespace

bool SweepPlan::share_a_test(std::size_t first, std::size_t second) const {
  if (arms[first].table == arms[second].table) return true;
  const Samples& a = arms[first].table->validation;
  const Samples& b = arms[second].table->validation;
  return a.target == b.target && a.weights == b.weights;
}

std::string SweepPlan::describe(std::size_t run) const {
  const RunKey at = key(run);
  return fmt::format("{}, seed {}, {}", problem_ids[at.problem], seeds[at.seed], arms[at.arm].label);
}

SweepPlan load_plan(const std::filesystem::path& path, std::span<const Override> overrides) {
  if (is_among(fold(path.extension().string()), ".csv .tsv .gz .dat")) {
    throw InputError(fmt::format(R"({}: a sweep starts from a config, such as {{"base": {{"data": {{"path": {}}}}}, )"
                                 R"("grid": {{"constants.every": [0, 1, 5]}}}}.)",
                                 path.string(), dump(path.filename().string())));
  }
  return Planner(path, overrides).build();
}

std::string fingerprint(const SweepPlan& plan) {
  std::string text;
  for (const Problem& problem : plan.problems) text += problem.id + problem.formula + problem.describe_domain() + "\n";
  for (const std::uint64_t seed : plan.seeds) text += fmt::format("{}\n", seed);
  for (const Arm& arm : plan.arms) {
    text += arm.label;
    for (const auto& [key, value] : arm.settings) text += fmt::format("\n{}={}", key, value);
  }
  return std::to_string(std::hash<std::string>{}(text));
}

}  // namespace gpsr::study
