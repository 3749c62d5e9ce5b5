// The stored part of a sweep's folder, from which its tables are made and `--resume` goes on.
//
// manifest.json holds the format's version and what each arm and problem was. journal.jsonl has a line for each
// finished run, and only ever grows.
#pragma once

#include <filesystem>
#include <string_view>

#include "engine/study/sweep/plan.hpp"
#include "engine/study/sweep/record.hpp"

namespace gpsr::study {

inline constexpr int kSweepFormatVersion = 1;
inline constexpr const char* kManifestFile = "manifest.json";
inline constexpr const char* kJournalFile = "journal.jsonl";

/// Adds lines to a file, each on the disk before `add` returns.
class LineFile {
 public:
  /// Throws std::system_error, as `add` does.
  explicit LineFile(std::filesystem::path path);
  LineFile(const LineFile&) = delete;
  LineFile& operator=(const LineFile&) = delete;
  ~LineFile();

  /// `line` has its end. If the disk takes only a part, that is removed again.
  void add(std::string_view line);

 private:
  std::filesystem::path path_;
  int file_;
};

/// A sweep from before `loss`, `limits.size` or `limits.depth` became "auto" goes on with the value that it had. This
/// gives a digit for each arm, for other ranks too,
std::string former_defaults(const std::filesystem::path& folder, const SweepPlan& plan);
/// and this puts those values into the plan.
void keep_former_defaults(SweepPlan& plan, const std::string& flags);

/// Readies the folder's manifest and journal for the plan, and returns the plan's runs that they already hold, apart
/// from failed ones. The plan may have other seeds, problems and grid values than before; runs that it lacks stay in
/// the journal. Throws InputError, and changes nothing, if the files are damaged or newer, or if an arm or a problem
/// of the same name was something else.
Records open_journal(const std::filesystem::path& folder, const SweepPlan& plan);

}  // namespace gpsr::study
