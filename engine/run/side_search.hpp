// Side searches: short searches from a fresh start, whose best trees join the main one.
//
// Which dimensionless groups are the law's own cannot be known, and a law that is plain in one choice of them may be
// out of reach in another. So with `constants.dimensionless` each side search has other groups. With a template, each
// looks for one part anew, beside the best that are known of the others.
#pragma once

#include <optional>
#include <vector>

#include "engine/search/search.hpp"

namespace gpsr {

class SideSearches {
 public:
  /// `samples` are the user's. `plan` must outlive it.
  SideSearches(const SearchPlan& plan, const Samples& samples);

  static bool are_used(const SearchPlan& plan);

  /// It depends on the search's state alone.
  [[nodiscard]] bool is_due(Search& main) const;

  struct Finds {
    std::vector<Tree> trees;  ///< For the main search.
    double evaluations = 0;
  };

  /// None if the device was cancelled.
  [[nodiscard]] std::optional<Finds> run(Device& device, Search& main) const;

 private:
  [[nodiscard]] SearchPlan with_other_groups(std::uint64_t seed) const;
  [[nodiscard]] std::optional<SearchPlan> for_one_part(std::uint64_t seed, const Search& main) const;
  [[nodiscard]] std::optional<Tree> in_main_groups(const SearchPlan& side, const Member& member) const;

  const SearchPlan& plan_;
  Samples sample_;
};

}  // namespace gpsr
