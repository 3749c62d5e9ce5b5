// The GPU behind a Device, and how kernels are launched on it.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/device.hpp"

namespace gpsr {

inline constexpr int kWarpSize = 32;

/// Throws std::runtime_error, naming what was being done, unless `status` is success.
void check(cudaError_t status, const char* action);

class GpuDevice final : public Device {
 public:
  explicit GpuDevice(int index);
  ~GpuDevice() override;

  [[nodiscard]] bool is_gpu() const override;
  [[nodiscard]] std::string name() const override;
  [[nodiscard]] int concurrency() const override;
  [[nodiscard]] std::size_t free_bytes() const override;
  [[nodiscard]] std::size_t bytes_for_stacks(std::size_t stack_bytes) const override;
  void* allocate(std::size_t bytes) override;
  void release(void* memory) noexcept override;
  void upload(void* to, const void* from, std::size_t bytes) override;
  void download(void* to, const void* from, std::size_t bytes) override;
  void clear(void* memory, std::size_t bytes) override;
  void synchronize() override;
  void* allocate_on_host(std::size_t bytes) override;
  void release_on_host(void* memory) noexcept override;
  void queue_download(void* to, const void* from, std::size_t bytes) override;
  void mark_time() override;
  std::vector<double> take_laps() override;
  void cancel() override;
  [[nodiscard]] const int* cancel_flag() const override;

  /// Makes this GPU the calling thread's current one, and returns the stream for work on it.
  [[nodiscard]] cudaStream_t stream() const;

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), std::int64_t blocks, int threads, const Arguments&... arguments) const {
    if (blocks == 0) return;
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(blocks));
    config.blockDim = dim3(static_cast<unsigned>(threads));
    config.stream = stream();
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
  }

  /// Has the driver load `kernel` now, and compile it if need be, rather than at its first launch. Returns the stack
  /// that a thread of it needs.
  template <class... Parameters>
  std::size_t load(void (*kernel)(Parameters...)) const {
    activate();
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
    return attributes.localSizeBytes;
  }

  /// Whether the driver ends a kernel that runs for some seconds, as it does on a GPU that drives a display.
  [[nodiscard]] bool limits_kernel_time() const override { return limits_kernel_time_; }

 private:
  void activate() const;
  void create_pool();
  void close() noexcept;

  int index_;
  std::string model_;
  int resident_threads_ = 0;
  bool limits_kernel_time_ = false;
  cudaMemPool_t pool_ = nullptr;  ///< Null on a GPU that has none.
  cudaStream_t stream_ = nullptr;
  cudaStream_t cancel_stream_ = nullptr;  ///< So that the flag is set while a kernel runs, not after it.
  int* cancel_flag_ = nullptr;
  std::vector<cudaEvent_t> events_;
  std::size_t marks_ = 0;  ///< The events that are in use.
};

/// `device` must be a GPU.
inline const GpuDevice& as_gpu(const Device& device) { return static_cast<const GpuDevice&>(device); }

inline std::int64_t blocks_for(std::int64_t items, int items_per_block) {
  return (items + items_per_block - 1) / items_per_block;
}

__device__ inline std::int64_t thread_in_grid() {
  return static_cast<std::int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

}  // namespace gpsr
