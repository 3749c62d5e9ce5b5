#include "engine/results/run_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "engine/config/load.hpp"
#include "engine/results/formats.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

constexpr const char* kResult = "result.json";
constexpr const char* kFront = "front.csv";
constexpr const char* kHistory = "history.csv";
constexpr const char* kReport = "report.html";
constexpr const char* kCheckpoint = "checkpoint.bin";
constexpr std::array kAllFiles{kResult, kCheckpoint, kFront, kReport, kHistory};

}  // namespace

std::filesystem::path checkpoint_in(const std::filesystem::path& folder) { return folder / kCheckpoint; }
std::filesystem::path result_in(const std::filesystem::path& folder) { return folder / kResult; }
std::filesystem::path report_in(const std::filesystem::path& folder) { return folder / kReport; }

std::string folder_label(const std::filesystem::path& data) {
  const std::string name = data.filename().string();
  return name.empty() || name.starts_with('.') ? "run" : name.substr(0, name.find('.'));
}

bool holds_results(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::ranges::any_of(kAllFiles, [&](const char* name) { return exists(folder / name, ignored); });
}

void check_replaceable(const std::filesystem::path& folder, const std::filesystem::path& data, bool overwrite) {
  for (const char* name : kAllFiles) {
    std::error_code ignored;
    const std::filesystem::path path = folder / name;
    if (!std::filesystem::exists(path, ignored)) continue;
    if (std::filesystem::is_directory(path, ignored) || std::filesystem::equivalent(path, data, ignored)) {
      throw InputError(path.string() + ": a result would replace this, which is no result. Choose another --output.");
    }
    if (!overwrite) {
      throw InputError(
          fmt::format("{}: the folder already holds results ({}). Add --resume to go on from them or --overwrite to "
                      "replace them, or choose another --output.",
                      folder.string(), name));
    }
  }
}

void remove_results(const std::filesystem::path& folder) {
  for (const char* name : kAllFiles) std::filesystem::remove(folder / name);
}

RunFiles::RunFiles(const Config& config, bool overwrite, const CheckpointHeader* resumed)
    : folder_(config.output, folder_label(config.data.path)), owns_folder_(resumed != nullptr) {
  check_replaceable(folder(), config.data.path, overwrite);
  try {
    history_.emplace(folder() / kHistory, resumed != nullptr ? resumed->generations : 0);
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("{}: cannot write in the output folder: {}. Choose another with --output.",
                                 folder().string(), error.code().message()));
  }
}

void RunFiles::follow(RunHooks& hooks, const std::string& data_hash) {
  hooks.on_generation = [this, next = hooks.on_generation](const Progress& progress) {
    record(progress);
    if (next) next(progress);
  };
  hooks.on_checkpoint = [this, data_hash, before = hooks](const Config& resolved, const Progress& progress,
                                                          const SearchState& state) {
    try {
      save_checkpoint({config_text(resolved), data_hash, progress.generations}, state);
      // A launcher may kill the run before its front is finished.
      if (before.interrupt != nullptr && *before.interrupt) before.on_info("Wrote a checkpoint, for --resume");
    } catch (const std::system_error& error) {
      before.on_warning(fmt::format("{}. Any earlier checkpoint is still whole.", error.what()));
    }
  };
}

void RunFiles::take_over() {
  if (before_publishing_) before_publishing_();
  if (!owns_folder_) remove_results(folder());
  owns_folder_ = true;
  history_->file().publish();
}

void RunFiles::save_checkpoint(const CheckpointHeader& header, const SearchState& state) {
  try {
    history_->file().seal();
    AtomicFile checkpoint(checkpoint_in(folder()));
    checkpoint.write(encode_checkpoint(header, state));
    checkpoint.seal();
    take_over();
    checkpoint.publish();
    checkpoint_failure_ = nullptr;
  } catch (const std::system_error&) {
    checkpoint_failure_ = std::current_exception();
    throw;
  }
}

void RunFiles::prepare_report(std::string_view html) {
  report_.reset();
  auto report = std::make_unique<AtomicFile>(folder() / kReport);
  report->write(html);
  report->seal();
  report_ = std::move(report);
}

void RunFiles::save(const Results& results) {
  const std::unique_ptr<AtomicFile> report = std::move(report_);
  AtomicFile front(folder() / kFront);
  AtomicFile result(folder() / kResult);
  front.write(front_csv(results));
  result.write(result_json(results));
  for (AtomicFile* file : {&history_->file(), &front, &result}) file->seal();
  take_over();
  if (report) {
    report->publish();
  } else {
    std::filesystem::remove(folder() / kReport);  // A resumed run's would show the earlier front.
  }
  front.publish();
  // result.json goes last, so whoever sees a new one sees the rest.
  result.publish();
  if (checkpoint_failure_) std::rethrow_exception(checkpoint_failure_);
}

}  // namespace gpsr
