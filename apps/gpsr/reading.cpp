#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "apps/gpsr/commands.hpp"
#include "engine/config/load.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr::app {

Config reading_config(std::span<const std::string> assignments, std::vector<std::string> other_keys,
                      const Config& base) {
  std::vector<std::string> keys{"data.missing",    "data.separator", "data.decimal",
                                "data.date_order", "data.encoding",  "data.header"};
  std::ranges::move(other_keys, std::back_inserter(keys));
  std::vector<Override> overrides;
  for (const std::string& assignment : assignments) {
    overrides.push_back(parse_override(assignment));
    if (std::ranges::count(keys, overrides.back().key) > 0) continue;
    throw InputError(fmt::format("--set: this command has no key {}. It has {}.", quote(overrides.back().key),
                                 quote_all(keys, "and")));
  }
  return make_config(overrides, base);
}

}  // namespace gpsr::app
