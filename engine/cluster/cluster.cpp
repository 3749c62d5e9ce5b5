#include "engine/cluster/cluster.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <tuple>
#include <utility>

#include "engine/cluster/share.hpp"

namespace gpsr {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr const char* kDismissal = "dismissal";

}  // namespace

Cluster::Cluster() : awaits_answer_(size()) {
  if (size() == 1) return;
  const Share share = share_of(views_of(ranks_, true), rank());
  placement_ = {std::max(share.cores, 1), share.gpu_turn};
}

Cluster::~Cluster() {
  on_silence_ = nullptr;
  if (rank() != 0 && !is_dismissed_) {
    send(0, {});
    std::ignore = receive(0);
  }
  for (int helper = 1; helper < size() && rank() == 0; ++helper) {
    if (!awaits_answer_[helper]) std::ignore = receive(helper);
    send(helper, {{kDismissal, {}}});
  }
  ranks_.leave();
}

bool Cluster::all_agree(const std::string& text) const {
  return std::ranges::count(ranks_.exchange(text), text) == size();
}

void Cluster::watch(const std::atomic<bool>& interrupt, std::function<void(int rank)> on_silence) {
  interrupt_ = &interrupt;
  on_silence_ = std::move(on_silence);
}

bool Cluster::await_next_search() {
  if (is_dismissed_) return false;
  auto watcher = std::exchange(on_silence_, nullptr);
  send(0, {});
  is_dismissed_ = receive(0).contains(kDismissal);
  on_silence_ = std::move(watcher);
  return !is_dismissed_;
}

void Cluster::begin_next_search() {
  for (int helper = 1; helper < size(); ++helper) {
    hear(helper);
    answer(helper, {});
  }
}

Message Cluster::ask(const Message& message) {
  send(0, message);
  Message answer = receive(0);
  is_dismissed_ = answer.contains(kDismissal);
  if (is_dismissed_) throw Dismissed();
  return answer;
}

Message Cluster::hear(int helper) {
  Message question = receive(helper);
  awaits_answer_[helper] = true;
  return question;
}

void Cluster::answer(int helper, const Message& message) {
  send(helper, message);
  awaits_answer_[helper] = false;
}

void Cluster::send(int to, const Message& message) const { ranks_.send(to, message, pause_for(to)); }

Message Cluster::receive(int from) const {
  for (const std::function<void()> pause = pause_for(from);; pause()) {
    if (std::optional<Ranks::Received> received = ranks_.receive(from, pause)) return std::move(received->message);
  }
}

std::function<void()> Cluster::pause_for(int rank) const {
  return [this, rank, start = Clock::now(), calm_until = Clock::now(), has_told = false]() mutable {
    const Clock::time_point now = Clock::now();
    now - start < 200us ? std::this_thread::yield() : std::this_thread::sleep_for(now - start < 100ms ? 50us : 1ms);
    if (!on_silence_ || has_told) return;
    if (!*interrupt_) calm_until = now;
    has_told = now - start > 1min || now - calm_until > 300ms;
    if (has_told) on_silence_(rank);
  };
}

}  // namespace gpsr
