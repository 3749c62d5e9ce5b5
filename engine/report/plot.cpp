#include "engine/report/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr double kWidth = 520;
constexpr double kHeight = 280;
constexpr double kTop = 10;
constexpr double kRight = kWidth - 24;
constexpr double kBottom = kHeight - 42;
constexpr double kCharacterWidth = 7;
constexpr double kTicksWanted = 6;

struct Tick {
  double share;
  std::string label;
};

/// The least of 1, 2 or 5 times a power of ten that is at least `size`.
double round_step(double size) {
  const double power = std::pow(10, std::floor(std::log10(size)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= size) return factor * power;
  }
  return 10 * power;
}

/// Places values along an axis, from 0 to 1.
class Scale {
 public:
  Scale(const Axis& axis, const std::vector<Series>& all, std::vector<double> Series::* values) : axis_(axis) {
    for (const Series& series : all) {
      if (!series.sets_scale) continue;
      for (const double value : series.*values) cover(value);
      for (const double value : values == &Series::y ? series.high : std::vector<double>()) cover(value);
    }
    for (const double value : axis.covers) cover(value);
    if (low_ > high_) low_ = high_ = 0;
    if (!axis.categories.empty()) {
      low_ = -0.5;
      high_ = static_cast<double>(axis.categories.size()) - 0.5;
    } else if (axis.is_log) {
      low_ = std::floor(low_) - (has_floor_ ? 1 : 0);
      high_ = std::max(std::ceil(high_), low_ + 1);
    } else {
      // Ticks must stay apart in float64 however narrow the range is.
      const double size = std::max(std::abs(low_), std::abs(high_));
      const double margin = low_ == high_ ? (size == 0 ? 1 : size / 10) : (high_ - low_) / 25;
      low_ -= std::max({margin, size * 1e-13, 1e-300});
      high_ += std::max({margin, size * 1e-13, 1e-300});
    }
  }

  [[nodiscard]] double share(double value) const { return std::clamp(share_of_position(position(value)), 0.0, 1.0); }
  /// The share that one unit takes up.
  [[nodiscard]] double unit() const { return 1 / (high_ - low_); }

  [[nodiscard]] std::vector<Tick> ticks() const {
    std::vector<Tick> ticks;
    ticks.reserve(axis_.categories.size());
    for (std::size_t i = 0; i < axis_.categories.size(); ++i) {
      ticks.push_back({share(static_cast<double>(i)), excerpt(axis_.categories[i])});
    }
    if (!ticks.empty()) return ticks;
    double step = round_step((high_ - low_) / kTicksWanted);
    if (axis_.is_log || is_whole_) step = std::max(step, 1.0);
    const double size = std::max(std::abs(low_), std::abs(high_));
    const int digits = static_cast<int>(std::floor(std::log10(size)) - std::floor(std::log10(step))) + 1;
    if (digits > 6) step = std::max(step, round_step((high_ - low_) / 4));
    for (auto i = static_cast<std::int64_t>(std::ceil(low_ / step)); static_cast<double>(i) * step <= high_; ++i) {
      const double at = static_cast<double>(i) * step;
      std::string label = fmt::format("{:.{}g}", at, digits > 6 ? 15 : 6);
      if (axis_.is_log) label = std::abs(at) > 3 ? fmt::format("1e{}", label) : fmt::format("{:g}", std::pow(10, at));
      ticks.push_back({share_of_position(at), label});
    }
    return ticks;
  }

 private:
  [[nodiscard]] double position(double value) const {
    if (axis_.is_log) return value > 0 ? std::log10(value) : low_;
    return std::clamp(value, -1e307, 1e307);  // So that a range stays finite.
  }

  [[nodiscard]] double share_of_position(double at) const { return (at - low_) / (high_ - low_); }

  void cover(double value) {
    if (!std::isfinite(value)) return;
    if (axis_.is_log && value <= 0) {
      has_floor_ = true;
      return;
    }
    low_ = std::min(low_, position(value));
    high_ = std::max(high_, position(value));
    is_whole_ = is_whole_ && value == std::floor(value) && axis_.covers.empty();
  }

  const Axis& axis_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  bool has_floor_ = false;  ///< A decade is kept for values that have no logarithm.
  bool is_whole_ = true;
};

std::string_view style_of(Mark mark) {
  if (mark == Mark::kLine || mark == Mark::kSteps) return "line";
  if (mark == Mark::kThin) return "thin";
  if (mark == Mark::kBand) return "band";
  if (mark == Mark::kSpans) return "spans";
  if (mark == Mark::kGuide) return "guide";
  if (mark == Mark::kPoints) return "points";
  if (mark == Mark::kHollowPoints) return "thin";
  if (mark == Mark::kRings) return "rings";
  return mark == Mark::kBars ? "bars" : "ticks";
}

bool is_round(Mark mark) { return mark == Mark::kPoints || mark == Mark::kHollowPoints || mark == Mark::kRings; }

std::string circle(double x, double y, double radius) {
  return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}"/>)", x, y, radius);
}

std::string path(const std::string& steps) { return fmt::format(R"(<path d="{}"/>)", steps); }

std::string group(Mark mark, int colour, const std::string& shapes) {
  return fmt::format(R"(<g class="{} c{}">{}</g>)", style_of(mark), colour, shapes);
}

std::string text(double x, double y, std::string_view anchor, const Html& words) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, words.markup());
}

Html legend_entry(const Series& series, int colour) {
  std::string shape = path("M0 6H18");
  if (is_round(series.mark)) shape = circle(9, 6, 4);
  if (series.mark == Mark::kBars || series.mark == Mark::kBand) shape = path("M4 1h10v10H4z");
  if (series.mark == Mark::kSpans) shape = path("M9 0v12");
  if (series.mark == Mark::kTicks) shape = path("M5 2v8M9 2v8M13 2v8");
  const std::string key = R"(<svg width="22" height="12">)" + group(series.mark, colour, shape) + "</svg>";
  return html::tag("span", Html::raw(key) + series.label);
}

class Canvas {
 public:
  explicit Canvas(const Plot& plot)
      : plot_(plot), x_(plot.x, plot.series, &Series::x), y_(plot.y, plot.series, &Series::y) {
    std::size_t widest = 0;
    for (const Tick& tick : y_.ticks()) widest = std::max(widest, tick.label.size());
    left_ = std::min(30 + kCharacterWidth * static_cast<double>(widest), kWidth / 2);
  }

  [[nodiscard]] std::string axes() const {
    std::string grid;
    std::string labels;
    for (const Tick& tick : x_.ticks()) {
      grid += fmt::format("M{:.1f} {}V{}", across(tick.share), kTop, kBottom);
      labels += text(across(tick.share), kBottom + 16, "middle", tick.label);
    }
    for (const Tick& tick : y_.ticks()) {
      grid += fmt::format("M{} {:.1f}H{}", left_, up(tick.share), kRight);
      labels += text(left_ - 6, up(tick.share) + 4, "end", tick.label);
    }
    labels += text(across(0.5), kHeight - 6, "middle", excerpt(plot_.x.label));
    labels += R"svg(<g transform="rotate(-90)">)svg" + text(-up(0.5), 13, "middle", excerpt(plot_.y.label)) + "</g>";
    return fmt::format(R"(<path class="grid" d="{}"/><path class="frame" d="M{} {}V{}H{}"/>{})", grid, left_, kTop,
                       kBottom, kRight, labels);
  }

  [[nodiscard]] std::string shapes(const Series& series) const {
    const Mark mark = series.mark;
    if (mark == Mark::kBand) return band(series);
    const bool is_crowded = std::ranges::any_of(
        plot_.series, [](const Series& any) { return any.mark == Mark::kPoints && any.x.size() > 60; });
    std::string circles;
    std::string steps;
    bool is_joined = false;
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      const double value = mark == Mark::kTicks ? 0 : series.y.at(i);
      const bool was_joined = std::exchange(is_joined, std::isfinite(series.x[i]) && std::isfinite(value));
      if (!is_joined) continue;
      const double x = across(x_.share(series.x[i]));
      const double y = up(y_.share(value));
      if (is_round(mark)) {
        circles += circle(x, y, mark == Mark::kRings ? 8 : is_crowded ? 2.2 : 3.5);
      } else if (mark == Mark::kTicks) {
        steps += fmt::format("M{:.1f} {}v-7", x, kBottom);
      } else if (mark == Mark::kSpans) {
        steps += fmt::format("M{:.1f} {:.1f}V{:.1f}", x, y, up(y_.share(series.high.at(i))));
      } else if (mark == Mark::kBars) {
        steps += bar(series, x, y);
      } else if (was_joined && mark == Mark::kSteps) {
        steps += fmt::format("H{:.1f}V{:.1f}", x, y);
      } else {
        steps += fmt::format("{}{:.1f} {:.1f}", was_joined ? 'L' : 'M', x, y);
      }
    }
    return steps.empty() ? circles : path(steps);
  }

 private:
  [[nodiscard]] double across(double share) const { return left_ + share * (kRight - left_); }
  [[nodiscard]] static double up(double share) { return kBottom - share * (kBottom - kTop); }

  /// An outline for each stretch that has values.
  [[nodiscard]] std::string band(const Series& series) const {
    std::string steps;
    std::string back;
    for (std::size_t i = 0; i <= series.x.size(); ++i) {
      if (i == series.x.size() || std::isnan(series.y.at(i) + series.high.at(i))) {
        if (!back.empty()) steps += std::exchange(back, "") + "z";
        continue;
      }
      const double x = across(x_.share(series.x[i]));
      steps += fmt::format("{}{:.1f} {:.1f}", back.empty() ? 'M' : 'L', x, up(y_.share(series.y[i])));
      back.insert(0, fmt::format("L{:.1f} {:.1f}", x, up(y_.share(series.high[i]))));
    }
    return path(steps);
  }

  [[nodiscard]] std::string bar(const Series& series, double x, double y) const {
    double before = 0;
    double all = 0;
    for (const Series& other : plot_.series) {
      if (&other == &series) before = all;
      if (other.mark == Mark::kBars) ++all;
    }
    const double width = 0.8 * x_.unit() * (kRight - left_) / all;
    return fmt::format("M{:.1f} {}V{:.1f}h{:.1f}V{}z", x + (before - all / 2) * width, kBottom, y, width, kBottom);
  }

  const Plot& plot_;
  Scale x_;
  Scale y_;
  double left_;
};

}  // namespace

Html draw(const Plot& plot) {
  const Canvas canvas(plot);
  std::string picture = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{})", kWidth, kHeight,
                                    Html(plot.title).markup(), canvas.axes());
  Html legend;
  int place = 0;
  for (const Series& series : plot.series) {
    const int colour = series.colour.value_or(place++ % (kGrey + 1));
    picture += "\n" + group(series.mark, colour, canvas.shapes(series));
    if (!series.label.empty()) legend += legend_entry(series, colour);
  }
  return html::tag("figure", html::tag("figcaption", plot.title) + Html::raw(picture + "</svg>") +
                                 html::tag("div", legend, "legend")) +
         "\n";
}

Html drawn_or_noted(const std::function<Html()>& make) {
  try {
    return make();
  } catch (const std::exception& error) {
    return html::tag("p", fmt::format("A plot could not be drawn: {}.", error.what()), "warning");
  }
}

}  // namespace gpsr
