#include "kernels/cpu/cpu_device.hpp"

#include <fmt/core.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <fstream>
#include <new>
#include <thread>

#include "kernels/cpu/memory.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

constexpr std::align_val_t kAlignment{64};

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace

std::string CpuDevice::name() const { return fmt::format("cpu ({})", isa_name(isa_)); }

std::size_t CpuDevice::free_bytes() const { return available_memory(); }

void* CpuDevice::allocate(std::size_t bytes) { return ::operator new(bytes, kAlignment); }

void CpuDevice::release(void* memory) noexcept { ::operator delete(memory, kAlignment); }

std::vector<double> CpuDevice::take_laps() {
  std::vector<double> laps;
  for (std::size_t i = 1; i < marks_.size(); ++i) {
    laps.push_back(std::chrono::duration<double>(marks_[i] - marks_[i - 1]).count());
  }
  marks_.clear();
  return laps;
}

void CpuDevice::cancel() { std::atomic_ref(cancelled_).store(1, std::memory_order_relaxed); }

void CpuDevice::run(std::int64_t count, std::int64_t grain, const void* context, RangeFunction function) const {
  if (count <= 0) return;
  const bool is_divisible = threads_ > 1 && count > grain;
  const double start = is_divisible ? seconds_on(CLOCK_MONOTONIC) : 0;
  const int threads = is_divisible ? governor_.threads(start) : 1;
  if (threads == 1) return function(context, 0, count);

  double alone = 0;
#pragma omp parallel num_threads(threads) reduction(+ : alone)
  {
    const double cpu_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
#pragma omp for schedule(dynamic) nowait
    for (std::int64_t begin = 0; begin < count; begin += grain)
      function(context, begin, std::min(begin + grain, count));
    alone = seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
  }
  const double end = seconds_on(CLOCK_MONOTONIC);
  governor_.record(end, end - start, alone);
}

std::vector<Isa> supported_isas() {
  std::vector<Isa> isas{Isa::kPortable};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) isas.push_back(Isa::kAvx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    isas.push_back(Isa::kAvx512);
  }
#endif
  return isas;
}

const char* isa_name(Isa isa) {
  if (isa == Isa::kAvx512) return "AVX-512";
  return isa == Isa::kAvx2 ? "AVX2" : "portable";
}

int available_cores() {
  cpu_set_t allowed;
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                  ? CPU_COUNT(&allowed)
                  : static_cast<int>(std::thread::hardware_concurrency());
  // A container may see every core of its host and be allowed the time of a few.
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = std::min(cores, static_cast<int>((quota + period - 1) / period));
  }
  return std::max(cores, 1);
}

std::unique_ptr<Device> open_cpu(int threads, std::optional<Isa> isa) {
  const std::vector<Isa> isas = supported_isas();
  if (isa && std::ranges::find(isas, *isa) == isas.end()) {
    throw InputError(fmt::format("this CPU does not have {}", isa_name(*isa)));
  }
  return std::make_unique<CpuDevice>(threads > 0 ? threads : available_cores(), isa.value_or(isas.back()));
}

}  // namespace gpsr
