// Counts the instructions that a GPU would issue for a kernel, from the basic blocks that each lane runs.
//
// Between two collectives, a warp issues a basic block as often as the lane that runs it most. That is the best case
// of reconvergence. The scheduler reports where the stretches end, and must run one warp's stretch at a time.
#pragma once

#include "tests/simt/control.hpp"

namespace simt::trace {

/// Until `stop`, the traced code's counts go into `launch`.
void start(Launch& launch);
void stop();
bool is_on();

/// The thread has reached a collective, or its end.
void pause_thread(unsigned thread);
/// So have all lanes of the warp.
void pause_warp(unsigned warp);
/// All warps of the block have reached a barrier, or their end.
void pause_block();
void end_block();

}  // namespace simt::trace
