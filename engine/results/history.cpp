#include "engine/results/history.hpp"

#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <string>
#include <utility>

#include "engine/data/csv/cells.hpp"
#include "engine/data/csv/numbers.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kMostOutlineRows = 1000;

enum HistoryColumn : std::uint8_t { kGeneration = 0, kFitted = 3, kBestLoss = 4, kColumns = 7 };

}  // namespace

History::History(const std::filesystem::path& path, std::int64_t resumed_at) : file_(path) {
  file_.write(kHistoryHeader);
  std::ifstream old(path);
  // A killed run leaves rows past its checkpoint, and the last of them may lack its end.
  for (std::string line; resumed_at > 0 && std::getline(old, line) && !old.eof();) {
    const Cells cells = split_cells(line, ',');
    const double generation = cells.size() == kColumns ? parse_number(cells[kGeneration], '.') : 0;
    if (!(generation >= 1 && generation <= static_cast<double>(resumed_at))) continue;
    file_.write(line + "\n");
    add_to_outline({.generations = static_cast<std::int64_t>(generation),
                    .fitted = cells[kFitted] == "1",
                    .best_mse = parse_number(cells[kBestLoss], '.')});
  }
}

void History::add(const Progress& progress) {
  file_.write(fmt::format("{},{:.4f},{:.0f},{},{},{},{:.2f}\n", progress.generations, progress.seconds,
                          progress.evaluations, progress.fitted ? 1 : 0,
                          std::isfinite(progress.best_mse) ? fmt::format("{}", progress.best_mse) : "",
                          progress.best_complexity, progress.mean_size));
  add_to_outline(progress);
}

void History::add_to_outline(Progress progress) {
  if (outline_.size() > 1 && outline_.back().generations % stride_ != 0) {
    progress.fitted = progress.fitted || outline_.back().fitted;
    outline_.pop_back();
  }
  outline_.push_back(progress);
  if (outline_.size() <= kMostOutlineRows) return;
  stride_ *= 2;
  for (const Progress& row : std::exchange(outline_, {})) add_to_outline(row);
}

}  // namespace gpsr
