#include "engine/results/targets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "engine/run/setup.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kLongestFolderName = 40;

/// The name's runs of ASCII letters and digits, joined by `_`. With no dot, it is neither `..` nor a file of a run.
std::string portable_name(const std::string& name) {
  std::string portable;
  bool is_after_gap = false;
  for (const char c : name) {
    const bool is_kept = is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (is_kept && is_after_gap && !portable.empty()) portable += '_';
    if (is_kept) portable += c;
    is_after_gap = !is_kept;
  }
  return portable.empty() ? "target" : portable.substr(0, kLongestFolderName);
}

/// `taken` is in lower case, since results get copied to file systems that ignore case.
std::string claim_folder(const std::string& name, std::set<std::string>& taken) {
  const std::string stem = portable_name(name);
  std::string folder = stem;
  for (int number = 2; !taken.insert(fold(folder)).second; ++number) folder = fmt::format("{}-{}", stem, number);
  return folder;
}

}  // namespace

bool has_target_list(const Config& config) { return !config.data.target && !config.data.targets.empty(); }

std::vector<Target> resolve_targets(const Table& table, DataConfig& config) {
  std::vector<Target> targets;
  std::set<std::size_t> columns;
  std::set<std::string> folders;
  for (std::string& name : config.targets) {
    const std::size_t column = table.find(name, "data.target");
    name = table.columns[column].name;
    if (!columns.insert(column).second) {
      throw InputError(fmt::format("{}: column {} is named twice in data.target. Keep one.", table.file, quote(name)));
    }
    targets.push_back({name, claim_folder(name, folders)});
  }
  return targets;
}

std::vector<std::string> target_names(std::span<const Target> targets) {
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), &Target::name);
  return names;
}

Config config_for_target(Config whole, const Target& target) {
  whole.data.target = target.name;
  if (whole.output) *whole.output /= target.folder;
  return whole;
}

void check_search(const Config& config, const Samples& samples, Peers* peers, const SearchState* resume) {
  const std::optional<MergedSamples> merged = merge_copies(samples);
  std::ignore = set_up(config, merged ? merged->samples : samples, {.resume = resume, .peers = peers});
}

}  // namespace gpsr
