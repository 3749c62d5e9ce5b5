// The parts of a search's plan that follow from what the user knows.
#pragma once

#include "engine/search/plan.hpp"

namespace gpsr {

/// Sets the plan's composition, shape and parts, from its knowledge and its data. Throws InputError if the template and
/// the definitions together are past a limit.
void add_knowledge(SearchPlan& plan);

/// A member's formula on the search's columns, written out and without any link. None if it is too long.
std::optional<Expression> inner_formula(const SearchPlan& plan, const Member& member);

}  // namespace gpsr
