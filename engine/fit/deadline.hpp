#pragma once

#include <chrono>
#include <optional>

namespace gpsr {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

inline bool has_passed(const Deadline& deadline) { return deadline && std::chrono::steady_clock::now() > *deadline; }

}  // namespace gpsr
