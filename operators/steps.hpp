// Every step of this layer that a GPU runs, for the files in cuda/ to instantiate.
#pragma once

#include "operators/breeding_steps.hpp"
#include "operators/ranking_steps.hpp"

#define GPSR_OPERATOR_STEPS(X) X(RankIsland) X(WeighByLoss) X(ListChild) X(EditChild) X(CheckChild)
