// Plots as inline SVG, for the pages of html.hpp, whose styles they use.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/report/html.hpp"

namespace gpsr {

struct Axis {
  std::string label;
  bool is_log = false;                  ///< Values of 0 or less are then drawn at the low end.
  std::vector<double> covers;           ///< Values that the axis spans besides the series', such as 0 and 1.
  std::vector<std::string> categories;  ///< If any, they name the values 0, 1, 2 and so on.
};

enum class Mark : std::uint8_t {
  kLine,
  kSteps,  ///< Each value holds until the next x.
  kGuide,  ///< A thin dashed line.
  kPoints,
  kHollowPoints,
  kRings,  ///< Circles around points of another series.
  kBars,   ///< From the bottom of the plot, a unit of x apart. Several series of bars stand side by side.
  kTicks,  ///< Along the bottom, at each x. They need no y.
  kThin,   ///< A thin line.
  kBand,   ///< The area from y up to `high`.
  kSpans,  ///< At each x, a stroke from y up to `high`.
};

inline constexpr int kGrey = 7;

/// Every point is drawn, so thin a long series first. One that is not finite is left out, and breaks a line.
struct Series {
  std::string label;  ///< Empty keeps it out of the legend.
  Mark mark = Mark::kLine;
  std::vector<double> x;
  std::vector<double> y;
  std::optional<int> colour;  ///< From 0 to kGrey. By default they follow the order of the series.
  std::vector<double> high;
  bool sets_scale = true;  ///< Otherwise whatever is off the plot is drawn at its edge.
};

struct Plot {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
};

/// A figure with its title and legend.
Html draw(const Plot& plot);

/// What `make` returns. If it throws, a note that says so, and the page goes on.
Html drawn_or_noted(const std::function<Html()>& make);

}  // namespace gpsr
