#include "tests/simt/executor/trace.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "tests/simt/executor/basic_blocks.hpp"
#include "tests/simt/executor/scheduler.hpp"

namespace simt::trace {
namespace {

/// How often a basic block has run in the current stretch.
struct Runs {
  std::uint32_t by_this_lane;
  std::uint32_t most;  ///< By any one lane.
  std::uint32_t second_most;
};

Launch* current = nullptr;
BasicBlocks blocks;
std::vector<Runs> runs;
std::vector<std::uint32_t> run_by_lane;
std::vector<std::uint32_t> run_by_warp;

// Of the current thread block.
std::array<std::int64_t, kMostThreads> thread_instructions{};
std::array<std::int64_t, kMostThreads / 32> issued_since_barrier{};
std::int64_t path = 0;

}  // namespace

void start(Launch& launch) { current = &launch; }
void stop() { current = nullptr; }
bool is_on() { return current != nullptr; }

void pause_thread(unsigned thread) {
  std::int64_t instructions = 0;
  for (const std::uint32_t block : run_by_lane) {
    Runs& of = runs[block];
    const std::uint32_t count = std::exchange(of.by_this_lane, 0);
    if (of.most == 0) run_by_warp.push_back(block);
    of.second_most = std::max(of.second_most, std::min(of.most, count));
    of.most = std::max(of.most, count);
    instructions += std::int64_t{count} * blocks.instructions[block];
  }
  run_by_lane.clear();
  thread_instructions[thread] += instructions;
  current->thread_instructions += instructions;
}

void pause_warp(unsigned warp) {
  for (const std::uint32_t block : run_by_warp) {
    const Runs of = std::exchange(runs[block], {});
    const std::int64_t each = blocks.instructions[block];
    issued_since_barrier[warp] += each * of.most;
    current->issued += each * of.most;
    current->issued_for_one_lane += each * (of.most - of.second_most);
  }
  run_by_warp.clear();
}

void pause_block() {
  path += std::ranges::max(issued_since_barrier);
  issued_since_barrier.fill(0);
}

void end_block() {
  current->block_paths.push_back(std::exchange(path, 0));
  for (unsigned thread = 0; thread < current->threads; ++thread) {
    current->longest_thread = std::max(current->longest_thread, std::exchange(thread_instructions[thread], 0));
  }
}

}  // namespace simt::trace

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the compiler calls it by this name.
extern "C" void __sanitizer_cov_trace_pc() {
  using namespace simt::trace;
  if (current == nullptr) return;
  const void* const caller = __builtin_return_address(0);
  if (runs.empty()) [[unlikely]] {
    blocks = simt::read_basic_blocks(caller);
    runs.resize(blocks.instructions.size());
  }
  // A hook that was the last call of its function returns to that function's caller, which starts no block.
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(caller) - blocks.first_address;
  if (offset >= blocks.block_at.size()) return;
  const std::uint32_t block = blocks.block_at[offset];
  if (runs[block].by_this_lane++ == 0) run_by_lane.push_back(block);
}
