// Physical units.
#pragma once

#include <array>
#include <string>

namespace gpsr {

/// The symbols of SI's base units.
inline constexpr std::array kBaseUnits{"kg", "m", "s", "A", "K", "mol", "cd"};

/// The exponent of each base unit.
using Dimension = std::array<double, kBaseUnits.size()>;

/// A number x in this unit is scale * x + offset in the base units.
struct Unit {
  std::string text = "1";  ///< As the user wrote it.
  Dimension dimension{};
  double scale = 1;
  double offset = 0;
};

/// Such as "kg m^2 s^-2", or "1".
std::string dimension_text(const Dimension& dimension);

}  // namespace gpsr
