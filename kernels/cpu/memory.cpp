#include "kernels/cpu/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace gpsr {
namespace {

/// Of a line such as "MemAvailable: 123 kB".
std::size_t bytes_in(const char* path, const std::string& key, std::size_t otherwise) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return std::stoull(line.substr(key.size())) * 1024;
  }
  return otherwise;
}

}  // namespace

std::size_t available_memory() {
  const std::size_t physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  std::size_t bytes = bytes_in("/proc/meminfo", "MemAvailable:", physical);
  const auto keep_within = [&](std::size_t limit, const char* key) {
    bytes = std::min(bytes, limit - std::min(limit, bytes_in("/proc/self/status", key, 0)));
  };
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) keep_within(limit.rlim_cur, "VmSize:");
  if (rlimit limit{}; getrlimit(RLIMIT_DATA, &limit) == 0) keep_within(limit.rlim_cur, "VmData:");

  // A scheduler sets its limit on some ancestor of the process's control group.
  std::ifstream groups("/proc/self/cgroup");
  std::filesystem::path group = "/";
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) group = line.substr(3);
  }
  for (;; group = group.parent_path()) {
    std::size_t limit = 0;
    if (std::ifstream("/sys/fs/cgroup" + (group / "memory.max").string()) >> limit) keep_within(limit, "RssAnon:");
    if (!group.has_relative_path()) return bytes;
  }
}

}  // namespace gpsr
