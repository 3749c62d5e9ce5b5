#pragma once

#include <chrono>
#include <optional>

namespace gpsr {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

inline bool has_passed(const Deadline& deadline) { return deadline && std::chrono::steady_clock::now() > *deadline; }

/// The time when this share of what is left has gone.
inline Deadline partway_to(Deadline deadline, double share) {
  const auto now = std::chrono::steady_clock::now();
  if (!deadline || *deadline <= now) return deadline;
  return now + std::chrono::duration_cast<std::chrono::steady_clock::duration>((*deadline - now) * share);
}

}  // namespace gpsr
