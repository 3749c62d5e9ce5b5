// Every step of the search, for the files in cuda/ to instantiate.
#pragma once

#include "engine/search/archive_steps.hpp"
#include "engine/search/composition_steps.hpp"
#include "engine/search/evaluation_steps.hpp"
#include "engine/search/regression/writing.hpp"
#include "engine/search/shape_steps.hpp"

#define GPSR_SEARCH_STEPS(X) \
  X(ChooseWork) X(ChooseBest) X(NoteCancel) X(CountWork) X(BidForNiche) X(Nominate) X(FillNiche) X(ListFront)

// Only a search that uses these loads them.
#define GPSR_OPTIONAL_STEPS(X) \
  X(WriteOut) X(TakeBack) X(CheckShape) X(regression::PoseProblem) X(regression::WriteChild)
