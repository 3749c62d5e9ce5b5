#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/config/config.hpp"
#include "engine/config/fields.hpp"

namespace gpsr {

struct Key {
  std::string name;  ///< Dotted.
  fields::Field field;
};

/// Every config key, bound to its member of `config`, in the order in which a config is written.
std::vector<Key> keys_of(Config& config);

/// Whether it is a switch that has gone. Stored configs name it, so it is accepted, and does nothing.
bool is_retired_key(std::string_view name);

}  // namespace gpsr
