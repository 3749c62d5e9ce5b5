// Turns the contenders of model selection into the pick and its alternatives.
#pragma once

#include "engine/finish/context.hpp"
#include "engine/forms/selection.hpp"

namespace gpsr {

/// The likeliest contenders that have a value on every row, fitted there, with their weights. The first is rounded. A
/// contender that the user gave is its entry of `given`. `fitter` has all of the context's rows.
std::vector<FrontRow> likeliest_rows(const FinishContext& context, FormulaFitter& fitter,
                                     const forms::Selection& selection, std::span<const FrontRow> given,
                                     Deadline deadline);

/// Makes it the front's pick. The rows that it beats leave, and so do those that fit better and are no longer.
void insert_pick(Front& front, FrontRow pick);

/// Where the pick is far longer than a row that already explains nearly everything, the rest may be a systematic error
/// of the measurement. No likelihood of random noise can say so, and that row is listed whatever its weight.
void add_leading_term(Front& front);

/// Forms are first weighed on a few rows, and the deadline may leave it at that. If a row of the front that is no
/// longer than the likeliest has under a third of its loss on all rows, that row takes the place of them all.
void replace_misled_pick(std::vector<FrontRow>& likeliest, const Front& front);

}  // namespace gpsr
