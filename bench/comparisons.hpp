// A GPU beside all the cores of its machine, in the same run. Each comparison prints a table in Markdown.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpsr::bench {

struct ComparisonOptions {
  std::filesystem::path laws;  ///< A problem file.
  bool is_smoke = false;       ///< Tiny sizes, which only show that it runs.
};

std::vector<std::string> comparison_names();

/// Throws InputError if there is no GPU.
void compare(const std::string& name, const ComparisonOptions& options);

}  // namespace gpsr::bench
