// The generation loop's body, and all the state that it works on.
#pragma once

#include <optional>
#include <vector>

#include "engine/search/archive.hpp"
#include "engine/search/plan.hpp"
#include "engine/search/progress.hpp"
#include "engine/search/regression/regressor.hpp"
#include "engine/search/schedule.hpp"

namespace gpsr {

/// It never reads a stop limit, and the clock only to report on itself.
class Search {
 public:
  /// `plan` must outlive it.
  Search(Device& device, const SearchPlan& plan);

  /// What a search takes of the device. It loads every kernel that the search will launch.
  static Footprint footprint(const Device& device, const SearchPlan& plan);

  /// One generation, with one wait for the device. If that was cancelled before the generation was whole, nothing has
  /// changed and the result is false. `guests` take the last places of the first island, and cost a copy to the device.
  bool advance(std::span<const Tree> guests = {});

  /// Takes another rank's hall of fame into the archive. At the next migration its trees reach the islands from there.
  void merge_migrants(std::vector<Member> migrants);

  [[nodiscard]] Progress& progress() { return progress_; }
  /// On the scaled columns.
  [[nodiscard]] double least_loss() const { return archive_.leader().loss; }
  [[nodiscard]] const Archive& archive() const { return archive_; }
  [[nodiscard]] StageSeconds& stage_seconds() { return stage_seconds_; }
  /// The last generation, island by island.
  [[nodiscard]] std::vector<Tree> trees() const;

  [[nodiscard]] SearchState save();
  /// The state may be of any released format.
  void load(const SearchState& state);
  /// The factors of the rows' weights that its plan must have before it is loaded.
  static std::vector<double> saved_factors(const SearchState& state, const SearchPlan& plan);
  /// The same for the rare ones among so many rows of the table. They come before the factors.
  static std::vector<std::size_t> saved_rare_rows(const SearchState& state, const SearchPlan& plan, std::size_t rows);
  /// Scores every tree again, after loading a state that was saved on other rows or weights.
  void rescore();
  /// A cancel may have cut that short, so whoever loads the saved state must repeat it.
  void mark_unscored() { is_unscored_ = true; }

 private:
  /// What the device tells the host of a generation.
  struct Report {
    GenerationStats stats;
    int is_dropped;
  };

  void solve(Action action, Population& population, Subset subset);
  void record(const FitPlan& fit_plan);
  void note_leader();
  void load_sections(const SearchState& state);

  Device& device_;
  const SearchPlan& plan_;
  Evaluator evaluator_;
  Buffer<std::uint8_t> dataset_of_;
  TreeBatch starting_trees_;
  Breeder breeder_;
  std::optional<regression::Regressor> regressor_;
  Population parents_;
  Population children_;
  Buffer<Action> actions_;
  Solver solver_;
  Archive archive_;
  Schedule schedule_;
  Buffer<Report> report_;
  HostCopy<Report> report_copy_;
  Progress progress_;
  StageSeconds stage_seconds_;
  bool is_unscored_ = false;
};

}  // namespace gpsr
