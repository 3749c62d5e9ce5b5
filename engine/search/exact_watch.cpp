#include "engine/search/exact_watch.hpp"

#include <algorithm>
#include <utility>

namespace gpsr {

Candidate candidate_of(const Member& member) { return {member.tree, member.fit.scale, member.fit.offset}; }

ExactWatch::ExactWatch(const Plan& plan, Finisher& finisher)
    : finisher_(finisher),
      suspicious_loss_(1e-8 * plan.survey.rows.variance + 100 * plan.loss_floor(plan.survey.rows)) {}

bool ExactWatch::is_exact(const Search& search, Finisher::Deadline deadline) {
  if (!(search.least_loss() <= suspicious_loss_)) return false;
  // Among ever longer approximations a law stands out as a sudden fall, so each suspect must beat the last tenfold.
  double bar = suspicious_loss_;
  std::set<double> suspects;
  for (const Member& member : shortlist(search.archive().holders())) {
    const double loss = member.fit.loss;
    if (loss > bar) continue;
    bar = loss / 10;
    if (!refuted_.contains(loss) && finisher_.confirm_exact(candidate_of(member), deadline)) return true;
    suspects.insert(loss);
  }
  refuted_ = std::move(suspects);
  return false;
}

}  // namespace gpsr
