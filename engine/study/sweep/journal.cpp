#include "engine/study/sweep/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "engine/formula/numbers.hpp"
#include "engine/support/atomic_file.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr::study {
namespace {

constexpr std::string_view kWayOut = "Choose another --output, or start again with --overwrite.";

/// Calls `visit` with the stored name of each plain member of a run that did not fail.
template <class AnyRecord, class Visit>
void visit_results(AnyRecord& record, Visit visit) {
  visit("expression", record.expression);
  visit("complexity", record.complexity);
  visit("mse", record.mse);
  visit("test_mse", record.test_mse);
  visit("test_nmse", record.test_nmse);
  visit("generations", record.generations);
  visit("fit_generations", record.fit_generations);
  visit("evaluations", record.evaluations);
  visit("seconds", record.seconds);
  visit("fit_seconds", record.fit_seconds);
  visit("stopped_by", record.stopped_by);
  visit("device", record.device);
  visit("warnings", record.warnings);
}

[[noreturn]] void refuse(const std::filesystem::path& place, const std::string& cause) {
  throw InputError(fmt::format("{}: cannot resume, because {}. {}", place.string(), cause, kWayOut));
}

Json read_manifest(const std::filesystem::path& path) {
  Json manifest = Json::parse(std::ifstream(path), nullptr, false);
  const auto has = [&](const char* key, Json::value_t type) {
    return manifest.contains(key) && manifest[key].type() == type;
  };
  if (has("format_version", Json::value_t::number_unsigned) && manifest["format_version"] > kSweepFormatVersion) {
    throw InputError(fmt::format("{}: it has format version {}, and this gpsr reads up to {}. Use a newer gpsr.",
                                 path.string(), dump(manifest["format_version"]), kSweepFormatVersion));
  }
  if (!has("format_version", Json::value_t::number_unsigned) || !has("grid", Json::value_t::array) ||
      !has("problems", Json::value_t::object) || !has("arms", Json::value_t::object)) {
    refuse(path, "the file is missing or damaged");
  }
  return manifest;
}

// The bits of `former_defaults`.
constexpr unsigned kSquaredLoss = 1;
constexpr unsigned kFixedSize = 2;
constexpr unsigned kFixedDepth = 4;

/// Keys that only one side has are passed over, since a later gpsr has more.
void check_arm(const std::filesystem::path& folder, const Arm& arm, const Json& stored) {
  if (stored.contains("data") != arm.settings.contains("data")) {
    refuse(folder, "one of the two sweeps is over problems, and the other over a table");
  }
  for (const auto& [key, value] : arm.settings) {
    if (!stored.contains(key) || stored[key] == Json::parse(value)) continue;
    if (key == "data") refuse(folder, "the rows of " + arm.config.data.path.string() + " are not those of its runs");
    refuse(folder, fmt::format("the runs of {} had {} = {}, and now it is {}", excerpt(arm.label), quote(key),
                               excerpt(dump(stored[key])), excerpt(value)));
  }
}

void merge_plan(const std::filesystem::path& folder, const SweepPlan& plan, Json& manifest) {
  if (manifest["grid"] != Json(plan.grid_keys)) {
    refuse(folder, fmt::format("its grid had the keys {}, and now has {}", excerpt(dump(manifest["grid"])),
                               excerpt(dump(plan.grid_keys))));
  }
  for (const Problem& problem : plan.problems) {
    const Json law = problem.formula + " for " + problem.describe_domain();
    Json& stored = manifest["problems"][problem.id];
    if (!stored.is_null() && stored != law) refuse(folder, "the problem " + quote(problem.id) + " was " + dump(stored));
    stored = law;
  }
  for (const Arm& arm : plan.arms) {
    Json& stored = manifest["arms"][arm.label];
    if (!stored.is_null()) {
      check_arm(folder, arm, stored);
      continue;
    }
    for (const auto& [key, value] : arm.settings) stored[key] = Json::parse(value);
  }
}

/// Returns the bytes of the whole lines. What follows them is a line that a crash cut short.
std::uintmax_t read_journal(const std::filesystem::path& path, const SweepPlan& plan, Records& records) {
  std::map<std::string, std::size_t> problems;
  std::map<std::uint64_t, std::size_t> seeds;
  std::map<std::string, std::size_t> arms;
  for (std::size_t i = 0; i < plan.problem_ids.size(); ++i) problems[plan.problem_ids[i]] = i;
  for (std::size_t i = 0; i < plan.seeds.size(); ++i) seeds[plan.seeds[i]] = i;
  for (std::size_t i = 0; i < plan.arms.size(); ++i) arms[plan.arms[i].label] = i;

  std::ifstream file(path, std::ios::binary);
  std::uintmax_t bytes = 0;
  std::string line;
  for (std::size_t number = 1; std::getline(file, line) && !file.eof(); ++number) {
    bytes += line.size() + 1;
    if (line.find_first_not_of(" \r") == std::string::npos) continue;
    std::optional<Record> record = decode_record(line);
    if (!record || (!record->failed() && record->judgement.has_value() != plan.has_laws())) {
      throw InputError(fmt::format("{}:{}: this line is damaged. Delete it, and --resume will repeat its run.",
                                   path.string(), number));
    }
    if (!plan.has_laws()) record->problem = plan.problem_ids.front();  // A table is known by its rows, not its name.
    if (record->failed() || !problems.contains(record->problem) || !seeds.contains(record->seed) ||
        !arms.contains(record->arm)) {
      continue;
    }
    const std::size_t run = plan.number({problems[record->problem], seeds[record->seed], arms[record->arm]});
    records[run] = std::move(record);
  }
  if (!file.eof()) refuse(path, "the file cannot be read");
  return bytes;
}

}  // namespace

std::string former_defaults(const std::filesystem::path& folder, const SweepPlan& plan) {
  const Json manifest = Json::parse(std::ifstream(folder / kManifestFile), nullptr, false);
  const Json stored = manifest.contains("arms") && manifest["arms"].is_object() ? manifest["arms"] : Json::object();
  const auto is_squared = [](const Json& arm) { return arm.contains("loss") && arm["loss"] == "squared"; };
  // Their settings have no "pick".
  const bool is_from_before = std::any_of(stored.begin(), stored.end(),
                                          [&](const Json& arm) { return is_squared(arm) && !arm.contains("pick"); });
  std::string flags;
  for (const Arm& arm : plan.arms) {
    const bool stays =
        stored.contains(arm.label) ? is_squared(stored[arm.label]) : arm.label.find("loss=") == std::string::npos;
    const auto had = [&](const char* key, int value) {
      const auto has_it = [&](const Json& one) { return one.contains(key) && one[key] == value; };
      if (stored.contains(arm.label)) return has_it(stored[arm.label]);
      return arm.label.find(key) == std::string::npos && !stored.empty() &&
             std::all_of(stored.begin(), stored.end(), has_it);
    };
    const AutoLimits is_auto = arm.config.auto_limits;
    flags += static_cast<char>('0' + (is_from_before && !arm.config.loss && stays ? kSquaredLoss : 0) +
                               (is_auto.size && had("limits.size", Limits().size) ? kFixedSize : 0) +
                               (is_auto.depth && had("limits.depth", Limits().depth) ? kFixedDepth : 0));
  }
  return flags;
}

void keep_former_defaults(SweepPlan& plan, const std::string& flags) {
  for (std::size_t i = 0; i < std::min(flags.size(), plan.arms.size()); ++i) {
    Arm& arm = plan.arms[i];
    const auto keeps = [&](unsigned bit) { return (static_cast<unsigned>(flags[i] - '0') & bit) != 0; };
    if (keeps(kSquaredLoss))
      std::tie(arm.config.loss, arm.settings["loss"]) = std::pair(LossKind::kSquared, R"("squared")");
    if (keeps(kFixedSize))
      std::tie(arm.config.auto_limits.size, arm.settings["limits.size"]) =
          std::pair(false, std::to_string(Limits().size));
    if (keeps(kFixedDepth))
      std::tie(arm.config.auto_limits.depth, arm.settings["limits.depth"]) =
          std::pair(false, std::to_string(Limits().depth));
  }
}

std::string encode_record(const Record& record) {
  Json line;
  line["problem"] = record.problem;
  line["seed"] = record.seed;
  line["arm"] = record.arm;
  line["rank"] = record.rank;
  line["version"] = record.version;
  if (record.failed()) {
    line["error"] = record.error;
    return dump(line);
  }
  if (record.judgement) {
    line["verdict"] = verdict_name(record.judgement->verdict);
    line["paper"] = record.judgement->meets_paper;
  }
  visit_results(record, [&](const char* name, const auto& value) { line[name] = value; });
  Json& curve = line["curve"] = Json::array();
  for (const CurvePoint& point : record.curve) {
    curve.push_back(Json::array({point.generation, round_to_digits(point.seconds, 4), round_to_digits(point.nmse, 4)}));
  }
  return dump(line);
}

std::optional<Record> decode_record(const std::string& line) {
  try {
    const Json stored = Json::parse(line);
    Record record;
    stored.at("problem").get_to(record.problem);
    stored.at("seed").get_to(record.seed);
    stored.at("arm").get_to(record.arm);
    stored.at("rank").get_to(record.rank);
    record.version = stored.value("version", "");
    if (stored.contains("error")) stored["error"].get_to(record.error);
    if (record.failed()) return record;
    for (const Verdict verdict : {Verdict::kExact, Verdict::kContains, Verdict::kWrong}) {
      if (stored.value("verdict", "") != verdict_name(verdict)) continue;
      record.judgement = {verdict, stored.at("paper").get<bool>()};
    }
    visit_results(record, [&]<class Value>(const char* name, Value& value) {
      if constexpr (std::is_same_v<Value, double>) {  // JSON has null for infinity.
        value = stored.at(name).is_null() ? kInfinity : stored[name].get<double>();
      } else {
        stored.at(name).get_to(value);
      }
    });
    for (const Json& point : stored.at("curve")) {
      record.curve.push_back({point.at(0).get<std::int64_t>(), point.at(1).get<double>(), point.at(2).get<double>()});
    }
    return record;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

LineFile::LineFile(std::filesystem::path path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)) {
  if (file_ < 0) throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
}

LineFile::~LineFile() { close(file_); }

void LineFile::add(std::string_view line) {
  const off_t start = lseek(file_, 0, SEEK_END);
  ssize_t written = 0;
  while (!line.empty() && (written = write(file_, line.data(), line.size())) > 0) line.remove_prefix(written);
  // Some file systems cannot sync, and say so with EINVAL.
  if (line.empty() && (fdatasync(file_) == 0 || errno == EINVAL)) return;
  const int error = errno;
  [[maybe_unused]] const int ignored = ftruncate(file_, start);
  throw std::system_error(error, std::generic_category(), "cannot write " + path_.string());
}

Records open_journal(const std::filesystem::path& folder, const SweepPlan& plan) {
  const std::filesystem::path journal = folder / kJournalFile;
  const bool has_runs = std::filesystem::exists(journal) && !std::filesystem::is_empty(journal);
  Json manifest;
  if (has_runs) {
    manifest = read_manifest(folder / kManifestFile);
  } else {
    manifest["format_version"] = kSweepFormatVersion;
    manifest["grid"] = plan.grid_keys;
    manifest["problems"] = manifest["arms"] = Json::object();
  }
  merge_plan(folder, plan, manifest);
  Records records(plan.runs());
  if (has_runs) std::filesystem::resize_file(journal, read_journal(journal, plan, records));
  write_whole(folder / kManifestFile, dump(manifest, 1) + "\n");
  return records;
}

}  // namespace gpsr::study
