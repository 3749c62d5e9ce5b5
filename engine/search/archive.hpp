// The archive keeps a hall of fame: the best tree that has been seen in each niche of complexity and constants.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/search/archive_steps.hpp"
#include "engine/search/evaluator.hpp"
#include "engine/search/plan.hpp"
#include "engine/search/state.hpp"
#include "solver/solver.hpp"

namespace gpsr {

/// Its losses are in float64, on the archive's rows. The host keeps a copy, so reading it never waits for the device.
class Archive {
 public:
  /// `plan` must outlive it.
  Archive(Device& device, const SearchPlan& plan);

  /// Without the solver's scratch.
  static Footprint footprint(const Device& device, const SearchPlan& plan);
  /// That of `promote`.
  static Footprint solver_footprint(const Device& device, const SearchPlan& plan);

  // These two only queue work.

  /// Takes the most promising trees of `population` through the archive's rows. In a generation that fits constants
  /// theirs are fitted there, under the guard. It changes nothing that lasts.
  void promote(Population& population, const std::uint8_t* dataset_of, bool is_fit_due, Solver& solver);
  /// Keeps the best of those trees, unless `*skip` is nonzero. The host sees that after the device's next wait.
  void absorb(const int* skip, GenerationStats* stats);

  /// The trees that no shorter one matches, in device memory.
  [[nodiscard]] BatchView front();
  [[nodiscard]] Leader leader() const { return *leader_copy_.data(); }

  /// A member for each niche, empty where it has none.
  [[nodiscard]] std::vector<Member> hall_of_fame() const { return hall_of_fame_.members_in(hall_of_fame_copy_.data()); }
  /// The same from a section, which must come from an archive of this shape. Throws InputError.
  [[nodiscard]] std::vector<Member> decode_hall_of_fame(const SearchState& state, const std::string& name) const;
  /// Takes in the hall of fame of another archive on the same rows.
  void merge(std::vector<Member> others);

  void save(SearchState& state) const;
  void load(const SearchState& state);
  /// Scores its trees again and forgets its records, for a state that was saved on other rows.
  void rescore();

 private:
  void set_hall_of_fame(const std::vector<Member>& members);
  void publish();

  Device& device_;
  const SearchPlan& plan_;
  double loss_floor_;
  Evaluator evaluator_;
  Buffer<Promotion> promotions_;
  Population hall_of_fame_;
  Buffer<TreeRange> front_;
  Buffer<Leader> leader_;
  HostCopy<std::byte> hall_of_fame_copy_;
  HostCopy<Leader> leader_copy_;

  // For each of the islands' datasets, and each niche.
  Population nominees_;
  Buffer<double> records_;
  Buffer<Counter> bids_;
  Buffer<double> claims_;
  Buffer<Action> actions_;
};

/// For each niche, the better tree of two halls of fame. The first wins a tie.
std::vector<Member> better_of(std::vector<Member> first, std::vector<Member> second);

/// The trees that none matches with no more complexity and constants, and short ones that come close. Shortest first.
std::vector<Member> shortlist(std::vector<Member> hall_of_fame);

}  // namespace gpsr
