// A list in data.target: an ordinary run for each of its columns, in a subfolder of the output.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/data/csv/table.hpp"
#include "engine/run/run.hpp"

namespace gpsr {

struct Target {
  std::string name;    ///< As the table spells it.
  std::string folder;  ///< Of ASCII letters, digits, `-` and `_`. No other target's differs from it only in case.
};

/// Whether data.target is a list, which may have one name.
bool has_target_list(const Config& config);

/// Those that the config lists, which gets the table's spelling of them. Throws InputError on a missing column, and on
/// one that is named twice.
std::vector<Target> resolve_targets(const Table& table, DataConfig& config);

std::vector<std::string> target_names(std::span<const Target> targets);

/// The config of the run for one target of the list.
Config config_for_target(Config whole, const Target& target);

/// Throws the InputError that `run_search` would throw before any work, so that a later target cannot be refused after
/// hours of search for the earlier ones. It sends nothing to the `peers`.
void check_search(const Config& config, const Samples& samples, Peers* peers = nullptr,
                  const SearchState* resume = nullptr);

}  // namespace gpsr
