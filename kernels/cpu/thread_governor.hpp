// Decides how many of a device's threads to use.
//
// A parallel loop ends with its last thread. Where other programs share the cores, that one is often off its core for a
// whole time slice, which is longer than a generation, and a team is slower than one thread. No result depends on the
// number of threads, so it can follow the clock.
#pragma once

#include <algorithm>

namespace gpsr {

/// All times are in seconds.
class ThreadGovernor {
 public:
  explicit ThreadGovernor(int most) : most_(most), threads_(most) {}

  /// For a loop that starts at `now`.
  int threads(double now) {
    if (threads_ < most_ && now >= next_try_) {
      threads_ = std::min(most_, 2 * threads_);
      next_try_ = now + pause_;
    }
    return threads_;
  }

  /// A loop has ended at `now`, after `taken`. One thread would have needed `alone`.
  void record(double now, double taken, double alone) {
    lead_ = std::min(lead_ + alone - taken, kMostLead);
    if (lead_ == kMostLead && threads_ == most_) pause_limit_ = kFirstPause;
    if (lead_ > -kTolerance) return;
    threads_ = std::max(1, threads_ / 2);
    pause_ = std::min(-lead_ * kPauseForLoss, pause_limit_);
    pause_limit_ = std::min(kPauseGrowth * pause_limit_, kLongestPause);
    next_try_ = now + pause_;
    lead_ = 0;
  }

 private:
  static constexpr double kMostLead = 0.02;     ///< So that a change of load shows soon.
  static constexpr double kTolerance = 0.002;   ///< Threads take time to start and to wake.
  static constexpr double kPauseForLoss = 100;  ///< Tries that keep failing cost about 1% of the time.
  static constexpr double kFirstPause = 0.1;    ///< One stall, as of a virtual machine, is no sign of lasting load.
  static constexpr double kPauseGrowth = 4;     ///< Of the limit on a pause, with each failure in a row.
  static constexpr double kLongestPause = 5;

  int most_;
  int threads_;
  double lead_ = 0;  ///< Of the team over one thread, since it last shrank.
  double pause_ = 0;
  double pause_limit_ = kFirstPause;
  double next_try_ = 0;
};

}  // namespace gpsr
