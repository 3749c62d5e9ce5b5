#include "engine/data/units/unit.hpp"

#include <fmt/format.h>

#include <cmath>

namespace gpsr {

std::string dimension_text(const Dimension& dimension) {
  constexpr double kLeastExponent = 1e-9;
  std::string text;
  for (std::size_t i = 0; i < dimension.size(); ++i) {
    if (std::abs(dimension[i]) < kLeastExponent) continue;
    text += fmt::format("{}{}", text.empty() ? "" : " ", kBaseUnits[i]);
    if (std::abs(dimension[i] - 1) >= kLeastExponent) text += fmt::format("^{:.6g}", dimension[i]);
  }
  return text.empty() ? "1" : text;
}

}  // namespace gpsr
