// The ranks of one search, over MPI.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "engine/cluster/ranks.hpp"
#include "engine/run/peers.hpp"

namespace gpsr {

/// Every rank makes one. Without a launcher it is a cluster of one.
class Cluster final : public Peers {
 public:
  Cluster();
  /// Rank 0 dismisses the helpers here, and they wait for that: a launcher may kill all ranks once one has left.
  ~Cluster() override;

  /// Every rank must call it. Whether all gave the same text.
  [[nodiscard]] bool all_agree(const std::string& text) const;

  /// `on_silence` is told of a rank that keeps this one waiting: after a minute, or very soon once `interrupt` is
  /// set, because that is how a launcher announces the death of a rank, a second before it kills the rest.
  void watch(const std::atomic<bool>& interrupt, std::function<void(int rank)> on_silence);

  /// For a helper that has left a search: whether another follows. Rank 0 may take long to finish the front, so this
  /// wait is not watched.
  [[nodiscard]] bool await_next_search();
  /// For rank 0, before each search but the first.
  void begin_next_search();

  [[nodiscard]] int rank() const override { return ranks_.rank(); }
  [[nodiscard]] int size() const override { return ranks_.size(); }
  [[nodiscard]] Placement placement() const override { return placement_; }

  Message ask(const Message& message) override;
  Message hear(int helper) override;
  void answer(int helper, const Message& message) override;

 private:
  void send(int to, const Message& message) const;
  [[nodiscard]] Message receive(int from) const;
  /// What to call again and again while waiting for that rank.
  [[nodiscard]] std::function<void()> pause_for(int rank) const;

  Ranks ranks_;
  Placement placement_;
  std::vector<bool> awaits_answer_;  ///< For each helper, on rank 0.
  bool is_dismissed_ = false;
  const std::atomic<bool>* interrupt_ = nullptr;
  std::function<void(int)> on_silence_;
};

}  // namespace gpsr
