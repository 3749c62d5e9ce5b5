// What one word of a unit means, such as "km", "°C" or "mM".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/data/units/unit.hpp"

namespace gpsr {

/// None for an unknown word, and for one that people use for different units.
std::optional<Unit> unit_named(const std::string& word);

/// The cause and the way out, for a word that `unit_named` does not take.
std::string why_no_unit(const std::string& word);

}  // namespace gpsr
