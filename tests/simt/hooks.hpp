// What the stand-in CUDA headers call in the executor. Tests use control.hpp instead.
#pragma once

#include <cstddef>
#include <cstdint>

namespace simt {

/// A callable that the caller keeps alive.
struct Task {
  void (*call)(const void*) = nullptr;
  const void* context = nullptr;

  void operator()() const { call(context); }
};

template <class F>
Task task_of(const F& function) {
  return {[](const void* context) { (*static_cast<const F*>(context))(); }, &function};
}

/// Returns a cudaError_t. One launch runs at a time, and has finished when the call returns.
int launch_kernel(const void* kernel, unsigned blocks, unsigned threads, const void* stream, Task thread);

/// Ends the process unless all the bytes lie in one device allocation.
void require_device_range(const void* first, std::size_t bytes, const char* what);
/// Ends the process unless `pointer` is null, or points into or just past a device allocation.
void require_device_argument(const void* pointer, std::size_t argument, std::size_t offset, const char* launch);

/// Prints a line in printf's format and ends the process.
[[noreturn]] __attribute__((format(printf, 1, 2))) void fail(const char* format, ...);

enum class Collective : std::uint8_t { kSyncThreads, kSyncWarp, kShuffle, kVote };

/// As a default argument, this is the place of the call.
struct Site {
  const char* file;
  int line;

  static constexpr Site here(const char* in_file = __builtin_FILE(), int at_line = __builtin_LINE()) {
    return {in_file, at_line};
  }
};

/// Waits for the other threads of the collective. A shuffle returns the `value` of the lane `source`, a vote
/// the lanes whose `value` is not zero, and a barrier of the block whether any thread's is not.
std::uint64_t meet(Collective collective, unsigned mask, std::uint64_t value, unsigned source, Site site);

/// Lets another warp of the block run.
void yield_warp();

}  // namespace simt
