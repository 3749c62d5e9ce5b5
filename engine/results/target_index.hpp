// The result.json of a run with a list of targets, which says where each one's own results are.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/results/saved_model.hpp"
#include "engine/results/targets.hpp"

namespace gpsr {

struct TargetIndex {
  std::filesystem::path file;
  std::vector<Target> targets;
  std::string config;  ///< Of the whole, as JSON. A resumed run takes it for the targets that had not begun.

  [[nodiscard]] std::filesystem::path folder_of(const Target& target) const {
    return file.parent_path() / target.folder;
  }
};

std::string index_json(std::span<const Target> targets, const Config& whole);

/// `run` is a folder or its result.json. None if that lists no targets. Throws InputError if the list is damaged or of
/// a newer format.
std::optional<TargetIndex> read_target_index(const std::filesystem::path& run);

/// As `load_model`. It also throws InputError if the target's run has not ended, or another has replaced it.
SavedModel load_target_model(const TargetIndex& index, const Target& target, std::optional<int> complexity);

/// The error for what needs one formula. `cause` says why, and the rest names the subfolders.
[[noreturn]] void ask_for_one_target(const TargetIndex& index, const std::string& cause);

}  // namespace gpsr
