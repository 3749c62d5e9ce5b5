#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iterator>
#include <set>
#include <system_error>

#include "apps/gpsr/predict.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr::app {
namespace {

/// What came through a pipe, as a file in memory. Each model reads the table in its own way, and a pipe gives it once.
class PipeCopy {
 public:
  explicit PipeCopy(const std::string& pipe) : descriptor_(memfd_create("gpsr", MFD_CLOEXEC)) {
    std::ifstream from(pipe, std::ios::binary);
    std::ofstream to(path(), std::ios::binary);
    if (from.peek() != EOF) to << from.rdbuf();
    if (from.is_open() && to.flush()) return;
    const int cause = errno;
    close(descriptor_);
    throw std::system_error(cause, std::generic_category(), "cannot keep a copy of " + pipe);
  }
  PipeCopy(const PipeCopy&) = delete;
  PipeCopy& operator=(const PipeCopy&) = delete;
  ~PipeCopy() { close(descriptor_); }

  [[nodiscard]] std::string path() const { return fmt::format("/dev/fd/{}", descriptor_); }

 private:
  int descriptor_;
};

/// A spreadsheet would take a cell that starts with one of `=+-@` for a formula, unless an apostrophe comes first.
std::string header_cell(std::string name) {
  if (trim(name).find_first_of("=+-@") == 0) name.insert(0, 1, '\'');
  if (name.find_first_of(",;\"\t\r\n") == std::string::npos) return name;
  std::string cell = "\"";
  for (const char c : name) cell.append(c == '"' ? 2 : 1, c);
  return cell + "\"";
}

std::string header_of(const TargetIndex& index, bool with_interval) {
  const auto suffixes = with_interval ? std::vector{"", "_lower", "_upper"} : std::vector{""};
  std::set<std::string> cells;
  std::string header;
  for (const Target& target : index.targets) {
    for (const char* suffix : suffixes) {
      const std::string cell = header_cell(target.name + suffix);
      if (!cells.insert(cell).second)
        ask_for_one_target(index, "two columns would be called " + quote(target.name + suffix));
      header += (header.empty() ? "" : ",") + cell;
    }
  }
  return header;
}

}  // namespace

std::string predict_targets(const TargetIndex& index, PredictArguments options, Console& console) {
  const bool are_several = index.targets.size() > 1;
  if (are_several && options.model.complexity) ask_for_one_target(index, "--complexity is for one target's front");
  const std::string header = header_of(index, options.interval.has_value());
  std::vector<SavedModel> models;
  models.reserve(index.targets.size());
  for (const Target& target : index.targets)
    models.push_back(load_target_model(index, target, options.model.complexity));

  std::optional<PipeCopy> copy;
  if (std::error_code ignored; are_several && std::filesystem::is_other(options.input, ignored)) {
    options.input = copy.emplace(options.input).path();
  }
  Columns columns;
  for (const SavedModel& model : models) {
    std::ranges::move(predict_columns(model, options, quote(model.equation.target) + ": ", console),
                      std::back_inserter(columns));
    if (columns.back().size() == columns.front().size()) continue;
    ask_for_one_target(index, "their runs read different numbers of rows from " + options.input);
  }
  return csv_text(header, columns);
}

}  // namespace gpsr::app
