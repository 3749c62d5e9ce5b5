// The CUDA runtime's functions for a small pretended GPU. Each has finished its work when it returns.
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "tests/simt/control.hpp"
#include "tests/simt/executor/device_memory.hpp"
#include "tests/simt/executor/sanitizers.hpp"
#include "tests/simt/executor/scheduler.hpp"
#include "tests/simt/executor/symbols.hpp"
#include "tests/simt/executor/trace.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
struct CUstream_st {
  std::int64_t synchronizations = 0;
};

struct CUevent_st {
  std::chrono::steady_clock::time_point time;
  const CUstream_st* stream = nullptr;
  std::int64_t synchronizations = 0;  ///< Of the stream, when it was recorded.
};

/// As the driver's does, a pool hands back what was freed at the next synchronization, unless its threshold keeps it.
struct CUmemPoolHandle_st {
  std::uint64_t release_threshold = 0;
  std::size_t spare_bytes = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace simt {
namespace {

constexpr std::size_t kTotalBytes = std::size_t{2} << 30;

Order default_order() {
  if (under_asan()) return Order::kRandom;
  return under_tsan() ? Order::kReverse : Order::kForward;
}

struct State {
  Order order = default_order();
  std::uint64_t seed = 1;
  int device_count = 1;
  std::size_t capacity = kTotalBytes;
  std::int64_t failing_launch = 0;
  cudaError_t injected_error = cudaSuccess;
  Counters counters;
  Model model;
  std::size_t stack_bytes = 0;  ///< Of a thread. The driver keeps the largest that it has had to provide.
  std::size_t peak_bytes = 0;
  std::vector<Launch>* traced = nullptr;

  [[nodiscard]] std::size_t stacks_of(std::size_t bytes) const {
    return bytes * model.multiprocessors * model.threads_per_multiprocessor;
  }
};

/// Guards the variables below. It is not held while a kernel runs, so that another thread can cancel one.
std::mutex state_mutex;
State state;
std::set<const void*> streams;
std::set<const void*> loaded_kernels;
std::map<const std::byte*, std::size_t> pinned;
std::set<cudaMemPool_t> pools;
std::map<const void*, std::pair<cudaMemPool_t, std::size_t>> pooled;
std::mutex launch_mutex;
thread_local cudaError_t last_error = cudaSuccess;

cudaError_t raise_error(cudaError_t error) { return last_error = error; }

/// Counts a call that was made on `stream`.
void count(std::int64_t Counters::* counter, const void* stream, std::size_t copied_bytes = 0) {
  const std::lock_guard lock(state_mutex);
  if (stream != nullptr && !streams.contains(stream)) fail("the stream %p was destroyed or never created", stream);
  ++(state.counters.*counter);
  state.counters.copied_bytes += static_cast<std::int64_t>(copied_bytes);
}

State snapshot() {
  const std::lock_guard lock(state_mutex);
  return state;
}

// These four need `state_mutex`.

std::size_t used_bytes() {
  std::size_t bytes = DeviceMemory::instance().used_bytes() + state.stacks_of(state.stack_bytes);
  for (const CUmemPoolHandle_st* pool : pools) bytes += pool->spare_bytes;
  return bytes;
}

std::size_t free_bytes() { return state.capacity - std::min(state.capacity, used_bytes()); }

void count_allocation(std::size_t bytes) {
  state.counters.allocated_bytes += static_cast<std::int64_t>(bytes);
  state.peak_bytes = std::max(state.peak_bytes, used_bytes());
}

/// The driver loads a kernel when it is first launched or asked about.
KernelResources load(const void* kernel) {
  if (loaded_kernels.insert(kernel).second) {
    std::this_thread::sleep_for(std::chrono::duration<double>(state.model.seconds_to_load_kernel));
  }
  return state.model.resources ? state.model.resources(kernel_name(kernel)) : KernelResources{};
}

bool reserve_stacks(const void* kernel) {
  const std::lock_guard lock(state_mutex);
  const std::size_t growth = std::max(load(kernel).stack_bytes, state.stack_bytes) - state.stack_bytes;
  if (state.stacks_of(growth) > free_bytes()) return false;
  state.stack_bytes += growth;
  count_allocation(state.stacks_of(growth));
  return true;
}

bool is_pinned(const void* memory) {
  const std::lock_guard lock(state_mutex);
  const auto* const address = static_cast<const std::byte*>(memory);
  const auto after = pinned.upper_bound(address);
  return after != pinned.begin() && address < std::prev(after)->first + std::prev(after)->second;
}

struct ErrorText {
  cudaError_t error;
  const char* name;
  const char* meaning;
};

ErrorText text_of(cudaError_t error) {
  constexpr std::array<ErrorText, 9> kTexts{{
      {cudaSuccess, "cudaSuccess", "no error"},
      {cudaErrorInvalidValue, "cudaErrorInvalidValue", "invalid argument"},
      {cudaErrorMemoryAllocation, "cudaErrorMemoryAllocation", "out of memory"},
      {cudaErrorInvalidConfiguration, "cudaErrorInvalidConfiguration", "invalid size of grid or block"},
      {cudaErrorInsufficientDriver, "cudaErrorInsufficientDriver", "the driver is missing or too old"},
      {cudaErrorInvalidDevice, "cudaErrorInvalidDevice", "no such device"},
      {cudaErrorNoKernelImageForDevice, "cudaErrorNoKernelImageForDevice", "no kernel image for the device"},
      {cudaErrorIllegalAddress, "cudaErrorIllegalAddress", "illegal memory access"},
      {cudaErrorLaunchFailure, "cudaErrorLaunchFailure", "unspecified launch failure"},
  }};
  for (const ErrorText& text : kTexts) {
    if (text.error == error) return text;
  }
  return {error, "cudaErrorUnknown", "unknown error"};
}

}  // namespace

void fail(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::fputs("simt: ", stderr);
  std::vfprintf(stderr, format, arguments);
  std::fputs("\n", stderr);
  va_end(arguments);
  std::abort();
}

int launch_kernel(const void* kernel, unsigned blocks, unsigned threads, const void* stream, Task thread) {
  if (blocks == 0 || blocks >> 31 != 0 || threads == 0 || threads > kMostThreads) {
    return raise_error(cudaErrorInvalidConfiguration);
  }
  const std::lock_guard turn(launch_mutex);
  count(&Counters::launches, stream);
  const State now = snapshot();
  if (now.counters.launches == now.failing_launch) return raise_error(now.injected_error);
  if (!reserve_stacks(kernel)) return raise_error(cudaErrorMemoryAllocation);
  const DeviceMemory::Access access(DeviceMemory::instance());
  if (now.traced != nullptr) trace::start(now.traced->emplace_back(Launch{kernel_name(kernel), blocks, threads}));
  const std::uint64_t seed = now.seed * 0x9e3779b97f4a7c15 + static_cast<std::uint64_t>(now.counters.launches);
  run_grid(blocks, threads, thread, now.order, seed);
  trace::stop();
  return cudaSuccess;
}

std::vector<Launch> trace_launches(const std::function<void()>& work) {
  const auto trace_into = [](std::vector<Launch>* launches) {
    const std::lock_guard lock(state_mutex);
    state.traced = launches;
  };
  std::vector<Launch> launches;
  trace_into(&launches);
  work();
  trace_into(nullptr);
  return launches;
}

void set_model(Model model) {
  const std::lock_guard lock(state_mutex);
  state.model = std::move(model);
}

void set_order(Order order, std::uint64_t seed) {
  const std::lock_guard lock(state_mutex);
  state.order = order;
  state.seed = seed;
}

void set_device_count(int count) {
  const std::lock_guard lock(state_mutex);
  state.device_count = count;
}

void set_free_bytes(std::size_t bytes) {
  const std::lock_guard lock(state_mutex);
  state.capacity = used_bytes() + bytes;
}

void fail_launch(std::int64_t nth, int error) {
  const std::lock_guard lock(state_mutex);
  state.failing_launch = state.counters.launches + nth;
  state.injected_error = static_cast<cudaError_t>(error);
}

Counters counters() { return snapshot().counters; }

std::size_t peak_bytes() { return snapshot().peak_bytes; }

void reset() {
  const std::lock_guard lock(state_mutex);
  state = {};
  loaded_kernels.clear();
  last_error = cudaSuccess;
}

}  // namespace simt

using simt::Counters;
using simt::DeviceMemory;

cudaError_t cudaGetDeviceCount(int* count) {
  const int devices = simt::snapshot().device_count;
  // With no driver, the real function leaves the count unwritten too.
  if (devices == 0) return simt::raise_error(cudaErrorInsufficientDriver);
  *count = devices;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return device >= 0 && device < simt::snapshot().device_count ? cudaSuccess
                                                               : simt::raise_error(cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (device < 0 || device >= simt::snapshot().device_count) return simt::raise_error(cudaErrorInvalidDevice);
  const simt::Model model = simt::snapshot().model;
  *properties = {.name = "fiber executor",
                 .uuid = {{static_cast<char>(device)}},
                 .totalGlobalMem = simt::kTotalBytes,
                 .major = 9,
                 .minor = 0,
                 .multiProcessorCount = model.multiprocessors,
                 .maxThreadsPerMultiProcessor = model.threads_per_multiprocessor,
                 .memoryPoolsSupported = 1};
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = simt::snapshot().device_count == 0 ? 0 : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  const std::lock_guard lock(simt::state_mutex);
  *free_bytes = simt::free_bytes();
  *total_bytes = simt::kTotalBytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  *memory = nullptr;
  if (bytes == 0) return cudaSuccess;
  const std::lock_guard lock(simt::state_mutex);
  if (bytes <= simt::free_bytes()) *memory = DeviceMemory::instance().allocate(bytes);
  if (*memory == nullptr) return simt::raise_error(cudaErrorMemoryAllocation);
  ++simt::state.counters.allocations;
  simt::count_allocation(bytes);
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  if (memory == nullptr) return cudaSuccess;
  simt::count(&Counters::releases, nullptr);
  DeviceMemory::instance().release(memory);
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  const std::lock_guard lock(simt::state_mutex);
  auto* const first = new (std::align_val_t{256}) std::byte[bytes];
  simt::pinned.emplace(first, bytes);
  *memory = first;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  const std::lock_guard lock(simt::state_mutex);
  if (simt::pinned.erase(static_cast<std::byte*>(memory)) == 0) simt::fail("cudaFreeHost: that memory is not pinned");
  operator delete[](memory, std::align_val_t{256});
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (properties->allocType != cudaMemAllocationTypePinned || properties->location.type != cudaMemLocationTypeDevice) {
    return simt::raise_error(cudaErrorInvalidValue);
  }
  const std::lock_guard lock(simt::state_mutex);
  *pool = *simt::pools.insert(new CUmemPoolHandle_st).first;
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  const std::lock_guard lock(simt::state_mutex);
  if (simt::pools.erase(pool) == 0) simt::fail("cudaMemPoolDestroy: there is no such pool");
  delete pool;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*attribute*/, void* value) {
  const std::lock_guard lock(simt::state_mutex);
  pool->release_threshold = *static_cast<const std::uint64_t*>(value);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool, cudaStream_t /*stream*/) {
  std::unique_lock lock(simt::state_mutex);
  const std::size_t reused = std::min(bytes, pool->spare_bytes);
  pool->spare_bytes -= reused;
  lock.unlock();
  if (const cudaError_t status = cudaMalloc(memory, bytes); status != cudaSuccess) return status;
  lock.lock();
  simt::state.counters.allocated_bytes -= static_cast<std::int64_t>(reused);
  simt::pooled[*memory] = {pool, bytes};
  return cudaSuccess;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t /*stream*/) {
  {
    const std::lock_guard lock(simt::state_mutex);
    if (const auto entry = simt::pooled.extract(memory)) entry.mapped().first->spare_bytes += entry.mapped().second;
  }
  return cudaFree(memory);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  DeviceMemory& memory = DeviceMemory::instance();
  const auto check = [&](const void* side, bool on_host, const char* what) {
    if (!on_host) simt::require_device_range(side, bytes, what);
    if (on_host && memory.spans(side)) simt::fail("%s is on the device, but the kind of copy says host", what);
  };
  check(to, kind == cudaMemcpyDeviceToHost, "cudaMemcpyAsync's destination");
  check(from, kind == cudaMemcpyHostToDevice, "cudaMemcpyAsync's source");
  if (kind == cudaMemcpyDeviceToDevice) {
    simt::count(&Counters::device_copies, stream);
  } else {
    simt::count(&Counters::copies, stream, bytes);
  }
  if (kind == cudaMemcpyDeviceToHost && !simt::is_pinned(to)) simt::count(&Counters::waits, stream);
  const DeviceMemory::Access access(memory);
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  simt::require_device_range(memory, bytes, "cudaMemsetAsync");
  simt::count(&Counters::memsets, stream);
  const DeviceMemory::Access access(DeviceMemory::instance());
  std::memset(memory, value, bytes);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  const std::lock_guard lock(simt::state_mutex);
  *stream = new CUstream_st;
  simt::streams.insert(*stream);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::lock_guard lock(simt::state_mutex);
  if (simt::streams.erase(stream) == 0) simt::fail("cudaStreamDestroy: there is no such stream");
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  simt::count(&Counters::waits, stream);
  const std::lock_guard lock(simt::state_mutex);
  if (stream != nullptr) ++stream->synchronizations;
  for (CUmemPoolHandle_st* pool : simt::pools) pool->spare_bytes = std::min(pool->spare_bytes, pool->release_threshold);
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  simt::count(&Counters::events, stream);
  *event = {std::chrono::steady_clock::now(), stream, stream->synchronizations};
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  for (const CUevent_st* event : {start, end}) {
    if (event->stream == nullptr) return simt::raise_error(cudaErrorInvalidValue);
    // A GPU need not have reached an event that the host has not waited for.
    if (event->synchronizations == event->stream->synchronizations) return simt::raise_error(cudaErrorNotReady);
  }
  *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*attribute*/, int /*device*/) {
  *value = static_cast<int>(simt::snapshot().model.limits_kernel_time);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit /*limit*/) {
  *value = simt::snapshot().stack_bytes;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  const std::lock_guard lock(simt::state_mutex);
  attributes->localSizeBytes = simt::load(kernel).stack_bytes;
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return std::exchange(simt::last_error, cudaSuccess); }
const char* cudaGetErrorName(cudaError_t error) { return simt::text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return simt::text_of(error).meaning; }
