// Reads units as people type them: "km/h", "m s^-2", "J/(mol K)". docs/data.md lists the forms.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "engine/data/units/unit.hpp"

namespace gpsr {

inline constexpr std::size_t kMaxUnitBytes = 200;
inline constexpr int kMaxUnitNesting = 8;
inline constexpr double kMaxUnitExponent = 100;

struct UnitFactor {
  Unit unit;  ///< One word, or a number.
  double exponent = 1;
};

/// Throws InputError, pointing at the character, on a mistake, on a text with two readings, or past a limit. The
/// message calls the text `noun`. Only a temperature scale that stands alone has an offset: in J/°C it is a difference.
Unit parse_unit(std::string_view text, std::string_view noun = "the unit");

/// The same as a product, in the order of the text.
std::vector<UnitFactor> parse_unit_factors(std::string_view text, std::string_view noun = "the unit");

}  // namespace gpsr
