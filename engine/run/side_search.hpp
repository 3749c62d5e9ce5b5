// Side searches: short searches from a fresh start, whose best trees join the main one.
//
// In a plain run, each looks for one part of a good formula, or for a function of fewer inputs. Which dimensionless
// groups are the law's own cannot be known, and a law that is plain in one choice of them may be out of reach in
// another. So with `constants.dimensionless` a side search has other groups, or fewer. With a template, each looks for
// one part anew, beside the best that are known of the others.
#pragma once

#include <functional>
#include <optional>
#include <random>
#include <vector>

#include "engine/search/search.hpp"

namespace gpsr {

class SideSearches {
 public:
  /// `samples` are the user's. `plan` must outlive it.
  SideSearches(const SearchPlan& plan, const Samples& samples);

  static bool are_used(const SearchPlan& plan);
  /// The most memory that one takes, beside a main search of so many bytes.
  static std::size_t bytes_beside(const Device& device, const SearchPlan& plan, std::size_t main_bytes);

  /// It depends on the search's state alone.
  [[nodiscard]] bool is_due(Search& main) const;

  struct Finds {
    std::vector<Tree> trees;     ///< For the main search.
    std::vector<Tree> suspects;  ///< The same, of those that may be exact.
    double evaluations = 0;
  };

  /// None if the device was cancelled.
  [[nodiscard]] std::optional<Finds> run(Device& device, Search& main) const;

 private:
  struct Side {
    SearchPlan plan;
    /// From a formula of its unscaled columns to what a tree of the main search holds.
    std::function<Expression(const Expression&)> to_main;
  };

  [[nodiscard]] Side with_other_groups(Config config) const;
  // `front` has the most accurate first.
  [[nodiscard]] std::optional<Side> with_fewer_groups(Config config, std::span<const Member> front,
                                                      std::mt19937_64& random) const;
  [[nodiscard]] std::optional<Side> for_one_part(Config config, std::span<const Member> front,
                                                 std::mt19937_64& random) const;
  [[nodiscard]] std::optional<Side> for_subproblem(Config config, const Expression& base,
                                                   std::mt19937_64& random) const;
  [[nodiscard]] Samples few_rows() const;
  [[nodiscard]] Config draw_config(std::mt19937_64& random) const;
  [[nodiscard]] std::optional<Finds> search(Device& device, const std::optional<Side>& side) const;
  [[nodiscard]] std::optional<Finds> search_subproblems(Device& device, std::span<const Member> front,
                                                        std::mt19937_64& random) const;
  [[nodiscard]] Finds finds_of(Search& search, const Side& side) const;
  [[nodiscard]] const Member& draw_base(std::span<const Member> front, std::mt19937_64& random) const;

  const SearchPlan& plan_;
  Samples sample_;
};

}  // namespace gpsr
