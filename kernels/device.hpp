// Where a run's memory lives and its kernels run.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gpsr {

enum class Isa : std::uint8_t { kPortable, kAvx2, kAvx512 };

/// What some work takes of a device's memory.
struct Footprint {
  std::size_t bytes = 0;
  std::size_t stack_bytes = 0;  ///< Of one thread of a GPU. All kernels share the stacks.

  /// Of work that holds its memory at the same time.
  Footprint operator+(Footprint other) const { return {bytes + other.bytes, std::max(stack_bytes, other.stack_bytes)}; }
  /// Of work that reuses it.
  [[nodiscard]] Footprint or_else(Footprint other) const {
    return {std::max(bytes, other.bytes), std::max(stack_bytes, other.stack_bytes)};
  }
};

/// One stream of work on a GPU, or a team of CPU threads. Work runs in the order in which it was given.
/// One host thread uses a device at a time, except that any thread may call `cancel`.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual bool is_gpu() const = 0;
  /// "cpu (AVX-512)" or "cuda:0 (NVIDIA H100)".
  [[nodiscard]] virtual std::string name() const = 0;
  /// How many trees it works on at once: threads on a CPU, resident warps on a GPU.
  [[nodiscard]] virtual int concurrency() const = 0;
  /// As a GPU that drives a display does.
  [[nodiscard]] virtual bool limits_kernel_time() const { return false; }
  [[nodiscard]] virtual std::size_t free_bytes() const = 0;
  /// The further memory that it takes to run kernels with so much stack a thread.
  [[nodiscard]] virtual std::size_t bytes_for_stacks(std::size_t stack_bytes) const = 0;

  /// Uninitialized, and aligned to 64 bytes or more.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// `from` may be reused when this returns.
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  /// Waits for all earlier work.
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual void clear(void* memory, std::size_t bytes) = 0;
  virtual void synchronize() = 0;

  /// Host memory that `queue_download` can write to, aligned like the device's.
  virtual void* allocate_on_host(std::size_t bytes) = 0;
  virtual void release_on_host(void* memory) noexcept = 0;
  /// Does not wait: `to` holds the bytes after the next `synchronize`.
  virtual void queue_download(void* to, const void* from, std::size_t bytes) = 0;

  /// Notes the time at which all earlier work ends, without waiting for that.
  virtual void mark_time() = 0;
  /// The seconds from each mark to the next, which are then forgotten. It must follow a `synchronize`.
  virtual std::vector<double> take_laps() = 0;

  /// Makes long kernels, running or yet to run, return early with meaningless results. It cannot be undone.
  virtual void cancel() = 0;
  /// In device memory: nonzero after `cancel`.
  [[nodiscard]] virtual const int* cancel_flag() const = 0;
};

/// The instruction sets that this CPU has, best last.
std::vector<Isa> supported_isas();
const char* isa_name(Isa isa);
/// The cores that this process may use.
int available_cores();

/// `threads` of 0 takes every core, and no `isa` the best.
std::unique_ptr<Device> open_cpu(int threads = 0, std::optional<Isa> isa = std::nullopt);

struct GpuInfo {
  std::string name;
  int major = 0;  ///< Compute capability.
  int minor = 0;
  int multiprocessors = 0;
  std::size_t bytes = 0;
  std::array<char, 16> uuid{};
};

struct GpuList {
  std::vector<GpuInfo> gpus;
  std::string why_none;   ///< When `gpus` is empty: "no NVIDIA driver is loaded", say.
  bool is_fault = false;  ///< There is a driver, and it failed.
};

GpuList list_gpus();

/// A stream of its own on the GPU `index`. Throws InputError if there is no such GPU.
std::unique_ptr<Device> open_gpu(int index = 0);

}  // namespace gpsr
