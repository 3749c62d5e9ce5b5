// Trees that may be exact. Float32 cannot tell a law from a close approximation, so the finisher has the last word.
#pragma once

#include <vector>

#include "engine/search/archive.hpp"

namespace gpsr {

/// A share of the variance, plus some times the rounding error.
inline double suspicious_loss(const SearchPlan& plan) {
  constexpr double kSuspiciousShare = 1e-8;
  constexpr double kTimesRounding = 100;
  return kSuspiciousShare * plan.data.variance + kTimesRounding * plan.loss_floor(plan.data.archive_rows);
}

/// Among ever longer approximations a law stands out as a sudden fall, so each must beat the last tenfold.
inline std::vector<Member> suspects_in(const Archive& archive, double bar) {
  std::vector<Member> suspects;
  for (Member& member : shortlist(archive.hall_of_fame())) {
    if (member.fit.loss > bar) continue;
    bar = member.fit.loss / 10;
    suspects.push_back(std::move(member));
  }
  return suspects;
}

}  // namespace gpsr
