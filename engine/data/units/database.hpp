// The names and prefixes that UDUNITS-2 knows. Its database is part of the program, and is read at the first call.
// Any thread may call these.
#pragma once

#include <optional>
#include <string>

#include "engine/data/units/unit.hpp"

namespace gpsr {

/// Whether the database has this very name or symbol, with no prefix.
bool is_in_udunits(const std::string& name);

/// None if UDUNITS cannot read the text, or takes it for a logarithm or a time since some date.
std::optional<Unit> read_with_udunits(const std::string& text);

}  // namespace gpsr
