#include <algorithm>
#include <stdexcept>

#include "kernels/cuda/gpu_device.cuh"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

GpuList explain_absence(cudaError_t status) {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0) return {{}, "no NVIDIA driver is loaded"};
  if (status == cudaSuccess || status == cudaErrorNoDevice) return {{}, "the NVIDIA driver shows no GPU"};
  return {{}, std::string("CUDA cannot start: ") + cudaGetErrorString(status), true};
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Or the application's next check would take it for its own.
  const std::string message = std::string("the GPU failed while ") + action + ": " + cudaGetErrorString(status) + " (" +
                              cudaGetErrorName(status) + ")";
  if (status == cudaErrorMemoryAllocation) throw std::runtime_error(message);
  throw GpuFault(message);
}

GpuDevice::GpuDevice(int index) : index_(index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "describing itself");
  model_ = properties.name;
  resident_threads_ = properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor;
  int has_timeout = 0;
  check(cudaDeviceGetAttribute(&has_timeout, cudaDevAttrKernelExecTimeout, index), "describing itself");
  limits_kernel_time_ = has_timeout != 0;
  try {
    activate();
    if (properties.memoryPoolsSupported != 0) create_pool();
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
    check(cudaStreamCreateWithFlags(&cancel_stream_, cudaStreamNonBlocking), "creating a stream");
    cancel_flag_ = static_cast<int*>(GpuDevice::allocate(sizeof(int)));
    GpuDevice::clear(cancel_flag_, sizeof(int));
    GpuDevice::synchronize();
  } catch (...) {
    close();
    throw;
  }
}

GpuDevice::~GpuDevice() { close(); }

// A pool hands freed memory back to the driver at each synchronization, down to its release threshold, and a solver
// that fits batch after batch would have it mapped anew each time. The default pool's threshold belongs to the
// application.
void GpuDevice::create_pool() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = index_;
  check(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
  std::uint64_t kept_bytes = std::uint64_t{1} << 30U;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept_bytes), "creating a memory pool");
}

void GpuDevice::close() noexcept {
  GpuDevice::release(cancel_flag_);
  for (cudaStream_t stream : {stream_, cancel_stream_}) {
    if (stream == nullptr) continue;
    static_cast<void>(cudaStreamSynchronize(stream));
    static_cast<void>(cudaStreamDestroy(stream));
  }
  for (cudaEvent_t event : events_) static_cast<void>(cudaEventDestroy(event));
  if (pool_ != nullptr) static_cast<void>(cudaMemPoolDestroy(pool_));
  static_cast<void>(cudaGetLastError());  // A later search on this thread must not take it for its own.
}

void GpuDevice::activate() const { check(cudaSetDevice(index_), "being selected"); }

cudaStream_t GpuDevice::stream() const {
  activate();
  return stream_;
}

bool GpuDevice::is_gpu() const { return true; }

std::string GpuDevice::name() const { return "cuda:" + std::to_string(index_) + " (" + model_ + ")"; }

int GpuDevice::concurrency() const { return resident_threads_ / kWarpSize; }

std::size_t GpuDevice::free_bytes() const {
  activate();
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reporting its memory");
  return free;
}

// The driver reserves the largest stack so far for every thread that the GPU can hold, and never gives it back.
std::size_t GpuDevice::bytes_for_stacks(std::size_t stack_bytes) const {
  activate();
  std::size_t reserved = 0;
  check(cudaDeviceGetLimit(&reserved, cudaLimitStackSize), "reporting its memory");
  return (stack_bytes - std::min(stack_bytes, reserved)) * resident_threads_;
}

void* GpuDevice::allocate(std::size_t bytes) {
  activate();
  void* memory = nullptr;
  check(pool_ != nullptr ? cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_) : cudaMalloc(&memory, bytes),
        ("allocating " + std::to_string(bytes) + " bytes").c_str());
  return memory;
}

void GpuDevice::release(void* memory) noexcept {
  // After a fault every call fails, and the fault has already been reported.
  if (memory == nullptr || cudaSetDevice(index_) != cudaSuccess) return;
  // cudaFree would wait for the streams of all the runs that share this GPU.
  static_cast<void>(pool_ != nullptr ? cudaFreeAsync(memory, stream_) : cudaFree(memory));
}

void GpuDevice::upload(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream()), "receiving data");
  synchronize();
}

void GpuDevice::download(void* to, const void* from, std::size_t bytes) {
  // A copy to pageable memory would do the waiting itself, with no promise that `cancel` can get past it.
  synchronize();
  queue_download(to, from, bytes);
  synchronize();
}

void GpuDevice::clear(void* memory, std::size_t bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, stream()), "clearing memory");
}

void GpuDevice::synchronize() { check(cudaStreamSynchronize(stream()), "running kernels"); }

void* GpuDevice::allocate_on_host(std::size_t bytes) {
  activate();
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "pinning host memory");
  return memory;
}

void GpuDevice::release_on_host(void* memory) noexcept {
  if (cudaSetDevice(index_) != cudaSuccess) return;
  static_cast<void>(cudaStreamSynchronize(stream_));  // After an exception, a download may still be on its way there.
  static_cast<void>(cudaFreeHost(memory));
}

void GpuDevice::queue_download(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream()), "returning results");
}

void GpuDevice::mark_time() {
  activate();
  if (marks_ == events_.size()) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "creating an event");
    events_.push_back(event);
  }
  check(cudaEventRecord(events_[marks_++], stream_), "timing its work");
}

std::vector<double> GpuDevice::take_laps() {
  std::vector<double> laps;
  for (std::size_t i = 1; i < marks_; ++i) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, events_[i - 1], events_[i]), "timing its work");
    laps.push_back(milliseconds / 1e3);
  }
  marks_ = 0;
  return laps;
}

void GpuDevice::cancel() {
  // A copy, because a fill may be a kernel, which would queue behind the ones that it is meant to stop.
  static constexpr int kCancelled = 1;
  activate();
  check(cudaMemcpyAsync(cancel_flag_, &kCancelled, sizeof kCancelled, cudaMemcpyHostToDevice, cancel_stream_),
        "being cancelled");
  check(cudaStreamSynchronize(cancel_stream_), "being cancelled");
}

const int* GpuDevice::cancel_flag() const { return cancel_flag_; }

GpuList list_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    static_cast<void>(cudaGetLastError());
    return explain_absence(status);
  }
  GpuList list;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describing itself");
    list.gpus.push_back({properties.name, properties.major, properties.minor, properties.multiProcessorCount,
                         properties.totalGlobalMem});
    std::ranges::copy(properties.uuid.bytes, list.gpus.back().uuid.begin());
  }
  return list;
}

std::unique_ptr<Device> open_gpu(int index) {
  const GpuList list = list_gpus();
  if (list.gpus.empty()) throw InputError("cuda was asked for, but there is no GPU to use: " + list.why_none);
  if (index < 0 || index >= static_cast<int>(list.gpus.size())) {
    throw InputError("there is no GPU cuda:" + std::to_string(index) +
                     "; the last one is cuda:" + std::to_string(list.gpus.size() - 1));
  }
  return std::make_unique<GpuDevice>(index);
}

}  // namespace gpsr
