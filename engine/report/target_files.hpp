#pragma once

#include <vector>

#include "engine/results/run_files.hpp"
#include "engine/results/target_index.hpp"

namespace gpsr {

/// The folder of a run with a list of targets: its index, and the page that links the targets' reports. Whatever it
/// and the targets' subfolders held stays as it was until one target has a checkpoint or results on the disk. Then all
/// that goes at once, so that neither `predict` nor a resume mixes two runs.
class TargetFiles {
 public:
  /// What becomes of the results that are there.
  enum class Old : std::uint8_t { kRefuse, kOverwrite, kResume };

  /// Throws InputError as RunFiles does, for the folder or for any target's subfolder.
  TargetFiles(Config whole, std::vector<Target> targets, Old old);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }

  /// Call it with each target's files before its search. It must outlive them.
  void follow(RunFiles& files);

  /// Brings the page up to date with the targets' results. If the disk refuses, that is only a warning.
  void save_page(const MessageHook& on_warning) const;

 private:
  void take_over();

  OutputFolder folder_;
  Config whole_;
  TargetIndex index_;
  Old old_;
  bool owns_folder_ = false;
};

}  // namespace gpsr
