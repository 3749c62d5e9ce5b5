// Decides which thread of a block runs next, and completes collectives.
//
// A warp runs as far as it can before the next one starts, which is the worst case for a missing barrier. A thread
// that must wait picks its successor and switches straight to it. A thread gets a fiber only when it starts, and one
// that ends hands its fiber on, so a kernel that never waits runs on a single fiber.
#include "tests/simt/executor/scheduler.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "tests/simt/executor/fiber.hpp"
#include "tests/simt/executor/sanitizers.hpp"
#include "tests/simt/executor/shared_memory.hpp"
#include "tests/simt/executor/trace.hpp"
#include "tests/simt/include/device_functions.h"

uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;
dim3 gridDim;

namespace simt {
namespace {

constexpr unsigned kLanes = 32;
constexpr unsigned kNobody = ~0U;

struct Thread {
  Fiber* fiber = nullptr;  ///< Null unless it has started and not ended.
  Collective collective = Collective::kSyncThreads;
  unsigned mask = 0;
  unsigned source = 0;
  Site site{};
  std::uint64_t value = 0;
  std::uint64_t result = 0;
};

/// For ThreadSanitizer. Successive barriers alternate, or a thread that has already reached the second would lend
/// its accesses to one that is still leaving the first.
struct BarrierTokens {
  std::array<std::uint64_t, 2> tokens{};
  unsigned completed = 0;

  void* current() { return &tokens[completed % 2]; }
};

/// Each set has a bit for each lane.
struct Warp {
  unsigned live = 0;
  unsigned ready = 0;
  unsigned waiting = 0;  ///< At a collective of the warp. Live lanes in neither set are at __syncthreads.
  BarrierTokens barrier;
};

bool at_same_collective(const Thread& a, const Thread& b) {
  return a.site.line == b.site.line && a.collective == b.collective && a.mask == b.mask;
}

class Scheduler {
 public:
  void run(unsigned blocks, unsigned threads, Task body, Order order, std::uint64_t seed);
  [[gnu::always_inline]] inline std::uint64_t meet(Collective collective, unsigned mask, std::uint64_t value,
                                                   unsigned source, Site site);
  void yield_warp();
  [[noreturn]] void serve_threads() noexcept;

 private:
  void run_block(Fiber& host);
  [[gnu::always_inline]] inline void pass_to(unsigned next);
  Fiber& idle_fiber(unsigned thread);
  unsigned next_thread();
  bool move_to_next_warp();
  unsigned next_lane(unsigned ready);
  bool complete_warp_collectives();
  bool complete_block_barrier();
  [[noreturn]] void report(unsigned thread, const char* problem) const;

  std::array<Thread, kMostThreads> threads_;
  std::array<Warp, kMostThreads / kLanes> warps_;
  unsigned warp_count_ = 0;
  unsigned warp_ = 0;
  BarrierTokens barrier_;
  bool has_met_ = false;
  bool is_traced_ = false;

  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<Fiber*> idle_;
  Fiber* running_ = nullptr;
  Fiber* host_ = nullptr;
  std::uint64_t start_token_ = 0;
  std::uint64_t end_token_ = 0;

  Task body_;
  Order order_ = Order::kForward;
  std::minstd_rand random_;
};

Scheduler scheduler;

void Scheduler::run(unsigned blocks, unsigned threads, Task body, Order order, std::uint64_t seed) {
  body_ = body;
  is_traced_ = trace::is_on();
  order_ = is_traced_ ? Order::kForward : order;
  random_.seed(seed);
  gridDim = blocks;
  blockDim = threads;
  warp_count_ = (threads + kLanes - 1) / kLanes;

  // The host makes them all: to ThreadSanitizer, a new fiber comes after everything that its maker has done.
  while (fibers_.size() < threads) {
    fibers_.push_back(std::make_unique<Fiber>([] { scheduler.serve_threads(); }, fibers_.size()));
    idle_.push_back(fibers_.back().get());
  }

  std::vector<unsigned> sequence(blocks);
  std::iota(sequence.begin(), sequence.end(), 0U);
  if (order_ == Order::kReverse) std::reverse(sequence.begin(), sequence.end());
  if (order_ == Order::kRandom) std::shuffle(sequence.begin(), sequence.end(), random_);

  Fiber host;
  poison_shared_memory();
  for (const unsigned block : sequence) {
    // Threads cannot share memory without meeting, so other kernels are spared the cost.
    if (has_met_) poison_shared_memory();
    blockIdx.x = block;
    run_block(host);
    if (is_traced_) trace::end_block();
  }
}

void Scheduler::run_block(Fiber& host) {
  for (unsigned w = 0; w < warp_count_; ++w) {
    const unsigned lanes = std::min(kLanes, blockDim.x - w * kLanes);
    warps_[w].live = warps_[w].ready = ~0U >> (kLanes - lanes);
  }
  has_met_ = false;
  warp_ = order_ == Order::kReverse ? 0 : warp_count_ - 1;
  move_to_next_warp();
  running_ = host_ = &host;
  publish(&start_token_);
  pass_to(next_thread());
  observe(&end_token_);
  running_ = host_ = nullptr;
}

void Scheduler::serve_threads() noexcept {
  for (;;) {
    observe(&start_token_);
    body_();
    publish(&end_token_);
    if (is_traced_) trace::pause_thread(threadIdx.x);

    threads_[threadIdx.x].fiber = nullptr;
    const unsigned others = ~(1U << threadIdx.x % kLanes);
    warps_[warp_].live &= others;
    warps_[warp_].ready &= others;
    if (!under_tsan()) idle_.push_back(running_);
    pass_to(next_thread());
  }
}

void Scheduler::pass_to(unsigned next) {
  Fiber* to = host_;
  if (next != kNobody) {
    Thread& thread = threads_[next];
    if (thread.fiber == nullptr) thread.fiber = &idle_fiber(next);
    to = thread.fiber;
    threadIdx.x = next;
  }
  Fiber* const from = running_;
  running_ = to;
  if (to != from) from->switch_to(*to);
}

Fiber& Scheduler::idle_fiber(unsigned thread) {
  // ThreadSanitizer tells threads apart by their fibers, so there each thread of a block has its own.
  if (under_tsan()) return *fibers_[thread];
  Fiber& fiber = *idle_.back();
  idle_.pop_back();
  return fiber;
}

unsigned Scheduler::next_thread() {
  if (warps_[warp_].ready == 0) {
    if (is_traced_) trace::pause_warp(warp_);
    if (complete_warp_collectives()) {
      if (order_ == Order::kRandom && random_() % 8 == 0) move_to_next_warp();
    } else if (!move_to_next_warp()) {
      if (is_traced_) trace::pause_block();
      if (!complete_block_barrier()) return kNobody;
      move_to_next_warp();
    }
  }
  return warp_ * kLanes + next_lane(warps_[warp_].ready);
}

/// Moves to a warp that has a ready lane, if there is one.
bool Scheduler::move_to_next_warp() {
  const unsigned step = order_ == Order::kReverse ? warp_count_ - 1 : 1;
  unsigned w = order_ == Order::kRandom ? random_() % warp_count_ : warp_;
  for (unsigned tried = 0; tried < warp_count_; ++tried) {
    w = (w + step) % warp_count_;
    if (warps_[w].ready != 0) {
      warp_ = w;
      return true;
    }
  }
  return false;
}

unsigned Scheduler::next_lane(unsigned ready) {
  if (order_ == Order::kForward) return std::countr_zero(ready);
  if (order_ == Order::kReverse) return kLanes - 1 - std::countl_zero(ready);
  const int first = static_cast<int>(random_() % kLanes);
  return (first + std::countr_zero(std::rotr(ready, first))) % kLanes;
}

/// For the current warp, none of whose lanes can run. Lanes that have exited are not waited for, as on a GPU.
bool Scheduler::complete_warp_collectives() {
  Warp& warp = warps_[warp_];
  Thread* const lanes = &threads_[std::size_t{warp_} * kLanes];
  for (unsigned unseen = warp.waiting; unseen != 0;) {
    const Thread& first = lanes[std::countr_zero(unseen)];
    unsigned arrived = 0;
    unsigned votes = 0;
    for (unsigned rest = unseen; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      if (!at_same_collective(first, lanes[lane])) continue;
      arrived |= 1U << lane;
      votes |= static_cast<unsigned>(lanes[lane].value != 0) << lane;
    }
    unseen &= ~arrived;
    if (arrived != (first.mask & warp.live)) continue;

    for (unsigned rest = arrived; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      Thread& thread = lanes[lane];
      if (thread.collective != Collective::kShuffle) {
        thread.result = votes;
      } else if ((arrived >> thread.source & 1) != 0) {
        thread.result = lanes[thread.source].value;
      } else {
        report(warp_ * kLanes + lane, "a shuffle reads a lane that has exited or is not in the mask");
      }
    }
    if (first.collective == Collective::kSyncWarp) ++warp.barrier.completed;
    warp.waiting &= ~arrived;
    warp.ready |= arrived;
  }
  return warp.ready != 0;
}

/// For a block in which no thread can run. False if all have ended.
bool Scheduler::complete_block_barrier() {
  const Thread* first = nullptr;
  bool any = false;
  for (unsigned w = 0; w < warp_count_; ++w) {
    Warp& warp = warps_[w];
    if (warp.waiting != 0) {
      report(w * kLanes + std::countr_zero(warp.waiting), "divergent collective: a lane of the mask is elsewhere");
    }
    for (unsigned rest = warp.live; rest != 0; rest &= rest - 1) {
      const unsigned thread = w * kLanes + std::countr_zero(rest);
      if (first == nullptr) first = &threads_[thread];
      if (!at_same_collective(*first, threads_[thread])) report(thread, "divergent __syncthreads");
      any |= threads_[thread].value != 0;
    }
    warp.ready = warp.live;
  }
  for (unsigned thread = 0; thread < blockDim.x; ++thread) threads_[thread].result = static_cast<std::uint64_t>(any);
  ++barrier_.completed;
  return first != nullptr;
}

std::uint64_t Scheduler::meet(Collective collective, unsigned mask, std::uint64_t value, unsigned source, Site site) {
  if (running_ == nullptr) fail("%s:%d: a collective was called on the host", site.file, site.line);
  Thread& thread = threads_[threadIdx.x];
  thread.collective = collective;
  thread.mask = mask;
  thread.source = source;
  thread.site = site;
  thread.value = value;
  has_met_ = true;
  if (is_traced_) trace::pause_thread(threadIdx.x);

  Warp& warp = warps_[warp_];
  const unsigned self = 1U << threadIdx.x % kLanes;
  if ((mask & self) == 0) report(threadIdx.x, "the calling lane is not in the mask");
  warp.ready &= ~self;
  if (collective != Collective::kSyncThreads) warp.waiting |= self;

  // Barriers order memory. Shuffles and votes do not.
  void* token = nullptr;
  if (collective == Collective::kSyncThreads) token = barrier_.current();
  if (collective == Collective::kSyncWarp) token = warp.barrier.current();
  if (token != nullptr) publish(token);
  pass_to(next_thread());
  if (token != nullptr) observe(token);
  return thread.result;
}

void Scheduler::yield_warp() {
  if (running_ == nullptr) fail("an atomic was called on the host");
  if (is_traced_) return;
  move_to_next_warp();
  pass_to(next_thread());
}

void Scheduler::report(unsigned thread, const char* problem) const {
  const Thread& t = threads_[thread];
  fail("%s:%d: block %u, thread %u, mask %08x: %s", t.site.file, t.site.line, blockIdx.x, thread, t.mask, problem);
}

}  // namespace

void run_grid(unsigned blocks, unsigned threads, Task thread, Order order, std::uint64_t seed) {
  scheduler.run(blocks, threads, thread, order, seed);
}

std::uint64_t meet(Collective collective, unsigned mask, std::uint64_t value, unsigned source, Site site) {
  return scheduler.meet(collective, mask, value, source, site);
}

void yield_warp() { scheduler.yield_warp(); }

}  // namespace simt
