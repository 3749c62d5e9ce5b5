#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "engine/results/checkpoint.hpp"
#include "engine/results/history.hpp"
#include "engine/results/output_folder.hpp"
#include "engine/results/review.hpp"
#include "engine/support/atomic_file.hpp"

namespace gpsr {

std::filesystem::path checkpoint_in(const std::filesystem::path& folder);
std::filesystem::path result_in(const std::filesystem::path& folder);
std::filesystem::path report_in(const std::filesystem::path& folder);

/// What a new folder under runs/ is named after: "flow" for flow.tsv.gz.
std::string folder_label(const std::filesystem::path& data);

/// Whether the folder holds any file of a run.
bool holds_results(const std::filesystem::path& folder);

/// Throws InputError if a run's file would replace a folder or the `data`, or, without `overwrite`, anything.
void check_replaceable(const std::filesystem::path& folder, const std::filesystem::path& data, bool overwrite);

/// Removes the files of a run, and no others. Throws std::system_error.
void remove_results(const std::filesystem::path& folder);

/// The files of one run. Whatever the folder held stays as it was until this run has a checkpoint or results on the
/// disk, and the folder never holds the files of two runs.
class RunFiles {
 public:
  /// Goes on with the run `resumed`, if there is one. Throws InputError if the folder cannot be written, or holds
  /// results and `overwrite` is not set.
  RunFiles(const Config& config, bool overwrite, const CheckpointHeader* resumed = nullptr);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }

  /// Of this run, not of one that it will replace.
  [[nodiscard]] bool has_checkpoint() const { return owns_folder_ && std::filesystem::exists(checkpoint_in(folder())); }

  /// Adds to the hooks, so that the search writes its history and checkpoints here. It outlives a full disk, with a
  /// warning: its front can still be delivered, and the disk may be cleared in the meantime.
  void follow(RunHooks& hooks, const std::string& data_hash);

  /// `step` is called whenever a checkpoint or results are on the disk, just before they get their names. It may throw
  /// std::system_error, which counts as the disk's refusal of those.
  void before_publishing(std::function<void()> step) { before_publishing_ = std::move(step); }

  void record(const Progress& progress) { history_->add(progress); }

  [[nodiscard]] std::span<const Progress> history_outline() const { return history_->outline(); }

  /// With history.csv up to it. Throws std::system_error if the disk refuses.
  void save_checkpoint(const CheckpointHeader& header, const SearchState& state);

  /// Writes the report that `save` will publish. Throws std::system_error if the disk refuses.
  void prepare_report(std::string_view html);

  /// Throws std::system_error if the disk refuses, or, with the results saved, if it refused the last checkpoint.
  void save(const Results& results);

 private:
  /// Call it once the files that replace another run's are sealed.
  void take_over();

  OutputFolder folder_;
  std::optional<History> history_;
  std::unique_ptr<AtomicFile> report_;
  std::function<void()> before_publishing_;
  bool owns_folder_;
  std::exception_ptr checkpoint_failure_;
};

}  // namespace gpsr
