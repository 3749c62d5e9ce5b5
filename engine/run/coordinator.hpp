// Makes one search of the searches of all ranks.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/run/peers.hpp"
#include "engine/search/search.hpp"

namespace gpsr {

/// What a rank wants at a meeting, and what all are then told.
struct Decision {
  std::optional<StopReason> stop;
  // Of these, only rank 0's proposal counts.
  bool checkpoint = false;
  std::optional<std::vector<double>> factors;  ///< Of the rows' weights, from a diagnosis of the noise.
  std::optional<std::vector<std::size_t>> rare_rows;
};

/// The ranks evolve apart, and meet at fixed generations. One that has a reason to stop goes to the next meeting at
/// once, and that meeting ends the search for all. So nothing depends on which rank is faster, unless the reason does.
class Coordinator {
 public:
  /// Without `peers` a meeting is due in every generation, and costs nothing.
  Coordinator(Peers* peers, const SearchPlan& plan, Search& search);

  /// Every rank calls it before its first generation, so that rank 0 learns at once of one that cannot start.
  /// Returns the most generations that any has behind it.
  std::int64_t await_all_ranks();

  [[nodiscard]] bool is_meeting_due() const;
  /// Unless the search stops, each rank's archive takes in that of the one before it in a ring, where a migration is
  /// due.
  Decision meet(Decision proposal);

  /// This rank's, with the work and the best losses that the others reported at the last meeting.
  [[nodiscard]] Progress progress() const;
  /// For rank 0, after the last meeting: the best trees of all archives.
  [[nodiscard]] std::vector<Member> finalists() const;

  /// Every rank must call it after the same meeting. Rank 0 gets the state of all, and the others nothing.
  [[nodiscard]] SearchState save();
  /// Takes this rank's part. Throws InputError if another number of ranks saved it.
  void load(const SearchState& state);

 private:
  [[nodiscard]] bool is_migration_due() const;
  [[nodiscard]] Message report(std::optional<StopReason> stop) const;
  void gather(Message own);

  Peers* peers_;
  const SearchPlan& plan_;
  Search& search_;
  /// The generation of the last meeting that did not end the search.
  std::int64_t met_at_ = 0;
  std::vector<Message> reports_;  ///< On rank 0, each rank's last.
};

}  // namespace gpsr
