// The basic blocks of code that was compiled with -fsanitize-coverage=trace-pc, as objdump shows them.
#pragma once

#include <cstdint>
#include <vector>

namespace simt {

struct BasicBlocks {
  std::uintptr_t first_address = 0;
  /// For each byte from `first_address` on: if a call of the tracing hook returns there, the number of its block.
  /// Block 0 is none, and has no instructions.
  std::vector<std::uint32_t> block_at;
  std::vector<std::uint32_t> instructions;  ///< Of each block.
};

/// Of the loaded file that holds `address`.
///
/// The host's instructions stand in for a GPU's. Moves between registers and the stack frame do not count, since a GPU
/// thread has far more registers, and nor does padding. A call of the math library counts as the code that a GPU
/// would have in its place.
BasicBlocks read_basic_blocks(const void* address);

}  // namespace simt
