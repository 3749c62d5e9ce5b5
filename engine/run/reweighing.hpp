// Under the loss "auto", a search now and then has its noise diagnosed, and goes on with weights that suit it.
#pragma once

#include "engine/finish/front.hpp"
#include "engine/fit/deadline.hpp"
#include "engine/search/plan.hpp"
#include "engine/search/progress.hpp"

namespace gpsr {

inline Candidate candidate_of(const Member& member) { return {member.tree, member.fit.scale, member.fit.offset}; }

/// Only on rank 0, and only after generations at which all ranks meet.
bool is_diagnosis_due(const SearchPlan& plan, const Progress& progress);

/// The factors of SearchData under which these trees, or a general shape, explain its sample best.
std::vector<double> diagnose_noise(const SearchPlan& plan, std::span<const Member> trees, Deadline deadline);

struct PlainFigures {
  double loss;
  double variance;  ///< Of the target.
};

/// Of the hall of fame's leader, on the rows that the factors keep but without their weights.
PlainFigures plain_figures(const SearchPlan& plan, std::span<const Member> hall_of_fame);

}  // namespace gpsr
