// The generation loop's body, and all the state that it works on.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/search/archive.hpp"
#include "engine/search/plan.hpp"
#include "engine/search/schedule.hpp"

namespace gpsr {

/// It never reads a stop limit, and the clock only to report on itself.
class Search {
 public:
  /// `plan` must outlive it.
  Search(Device& device, const Plan& plan, std::span<const Tree> starting_trees);

  /// What a search takes of the device. It loads every kernel that the search will launch.
  static Footprint footprint(const Device& device, const Plan& plan);

  /// One generation, with one wait for the device. If that was cancelled in time to spoil the generation, nothing has
  /// changed and the result is false.
  bool advance();

  /// Takes another rank's holders into the archive. At the next migration they reach the islands from there.
  void welcome(std::vector<Member> migrants);

  [[nodiscard]] Progress& progress() { return progress_; }
  /// In the search's units.
  [[nodiscard]] double least_loss() const { return archive_.leader().loss; }
  [[nodiscard]] const Archive& archive() const { return archive_; }
  [[nodiscard]] const StageSeconds& stage_seconds() const { return stage_seconds_; }
  /// The last generation, island by island.
  [[nodiscard]] std::vector<Tree> trees() const;

  [[nodiscard]] SearchState save();
  /// The state may be of any released format.
  void load(const SearchState& state);

 private:
  /// What the device tells the host of a generation.
  struct Report {
    Tally tally;
    int is_dropped;
  };

  void solve(Pass pass, Population& population, Subset subset);
  void record(const FitPlan& fit_plan);
  void note_leader();
  void load_sections(const SearchState& state);

  Device& device_;
  const Plan& plan_;
  std::vector<Dataset> datasets_;
  Buffer<std::uint8_t> dataset_of_;
  TreeBatch starting_trees_;
  Breeder breeder_;
  Population parents_;
  Population children_;
  Buffer<Pass> passes_;
  Solver solver_;
  Archive archive_;
  Schedule schedule_;
  Buffer<Report> report_;
  HostCopy<Report> report_copy_;
  Progress progress_;
  StageSeconds stage_seconds_;
};

}  // namespace gpsr
