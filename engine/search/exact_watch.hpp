// Notices when the archive holds a tree that fits exactly.
#pragma once

#include <set>

#include "engine/finish/finish.hpp"
#include "engine/search/search.hpp"

namespace gpsr {

Candidate candidate_of(const Member& member);

/// Float32 cannot tell a law from a close approximation, so the few trees that come close go to the finisher.
class ExactWatch {
 public:
  ExactWatch(const Plan& plan, Finisher& finisher);

  /// It depends on the archive alone, unless the deadline passes.
  bool is_exact(const Search& search, Finisher::Deadline deadline);

 private:
  Finisher& finisher_;
  double suspicious_loss_;
  std::set<double> refuted_;  ///< By their losses, the archive's trees that have been tried.
};

}  // namespace gpsr
