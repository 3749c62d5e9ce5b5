#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/formula/domain/interval.hpp"
#include "engine/report/plot.hpp"
#include "engine/report/report.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kMostPoints = 1000;  ///< In a plot,
constexpr std::size_t kPointsOfPage = 2400;
constexpr std::size_t kMostInputs = 12;  ///< With a plot of the residuals,
constexpr std::size_t kMostSlices = 4;   ///< and with one of the pick.
constexpr std::size_t kCurvePoints = 300;
constexpr std::size_t kAlternativesDrawn = 3;
constexpr double kReachBeyond = 0.25;  ///< Of an input's range.
constexpr double kLevel = 0.95;
constexpr double kRatioOfDecades = 100;  ///< From the least to the largest value, for a logarithmic axis.

/// Some rows, and the pick's residuals on them.
struct PlottedRows {
  std::string label;
  Colour colour;
  Samples rows;
  std::vector<double> misses;  ///< The data less the pick.
};

bool spans_decades(Interval range) { return range.low > 0 && range.high > kRatioOfDecades * range.low; }

class FitPlots {
 public:
  explicit FitPlots(const Results& results)
      : review_(results.review),
        pick_(review_.pick().model.expression),
        samples_(review_.sample ? *review_.sample : results.data.samples) {
    for (const bool is_read : {true, false}) {
      for (int i = 0; i < std::ssize(samples_.inputs) && inputs_.size() < kMostInputs; ++i) {
        if (pick_.reads(i) == is_read) inputs_.push_back(i);
      }
      if (is_read) read_ = inputs_.size();
    }
    const std::size_t most = std::min(kMostPoints, kPointsOfPage / (inputs_.size() + 1 + std::min(read_, kMostSlices)));
    const Samples& validation = review_.validation;
    const std::vector<std::size_t>& outliers = results.outcome.front.noise.outliers;
    const auto add = [&](std::string label, Colour colour, const Samples& rows) {
      if (rows.rows() == 0) return;
      if (rows.rows() > most) note_ = ", some rows";
      PlottedRows& set = sets_.emplace_back(std::move(label), colour, sample_with_extremes(rows, rows.weights, most));
      set.misses = residuals_of(pick_, set.rows);
      for (double& miss : set.misses) miss = -miss;
    };
    add(validation.rows() > 0 ? "training" : "data", kTraining,
        outliers.empty() ? samples_ : take_rows(samples_, samples_.weights, rows_without(outliers, samples_.rows())));
    add("validation", kValidation, validation);
    add("not fitted", kBadReading, take_rows(samples_, samples_.weights, outliers));
  }

  [[nodiscard]] Html figures() const {
    Html html = read_ > 1 ? draw(against_pick()) : Html();
    for (std::size_t i = 0; i < std::clamp<std::size_t>(read_, 1, kMostSlices); ++i) html += draw(along(inputs_[i]));
    for (const int input : inputs_) html += draw(residuals_along(input));
    return html;
  }

 private:
  /// Bad readings would flatten the rest, so they go to the edge.
  static void add_points(Plot& plot, const PlottedRows& set, const std::vector<double>& x,
                         const std::vector<double>& y) {
    const bool is_bad = set.colour == kBadReading;
    if (set.rows.has_error_bars && !is_bad) {
      Series& bars = plot.series.emplace_back(
          Series{set.colour == kTraining ? "error bars" : "", Mark::kSpans, x, y, set.colour, y});
      for (std::size_t row = 0; row < y.size(); ++row) {
        bars.y[row] -= 1 / std::sqrt(set.rows.weights[row]);
        bars.high[row] += 1 / std::sqrt(set.rows.weights[row]);
      }
    }
    plot.series.push_back({set.label, is_bad ? Mark::kRings : Mark::kPoints, x, y, set.colour, {}, !is_bad});
  }

  [[nodiscard]] Interval range_along(int input) const {
    Interval range{kInfinity, -kInfinity};
    for (const PlottedRows& set : sets_) {
      const auto [low, high] = range_of(set.rows.inputs[input]);
      range = {std::min(range.low, low), std::max(range.high, high)};
    }
    return range;
  }

  [[nodiscard]] Axis axis_of(int input) const {
    return {samples_.variables[input].column, spans_decades(range_along(input))};
  }

  /// Every input at its median, but for this one.
  [[nodiscard]] std::vector<std::vector<double>> slice(int input, const std::vector<double>& x) const {
    std::vector<std::vector<double>> columns;
    for (const std::vector<double>& column : sets_.front().rows.inputs)
      columns.emplace_back(x.size(), quantile(column, 0.5));
    columns[input] = x;
    return columns;
  }

  /// From beyond one end of the rows to beyond the other, but not across zero.
  [[nodiscard]] std::vector<double> reach_of(int input) const {
    const auto [low, high] = range_along(input);
    std::vector<double> x;
    for (std::size_t i = 0; i <= kCurvePoints; ++i) {
      const double share = std::lerp(-kReachBeyond / 2, 1 + kReachBeyond, static_cast<double>(i) / kCurvePoints);
      const double at = spans_decades({low, high}) ? low * std::pow(high / low, share) : low + share * (high - low);
      if ((low < 0 || at >= 0) && (high > 0 || at <= 0)) x.push_back(at);
    }
    return x;
  }

  /// With several inputs, each row is moved to the slice by the pick, and keeps its residual.
  [[nodiscard]] Plot along(int input) const {
    const std::string title =
        read_ > 1 ? fmt::format("Along {}, the others at their medians", excerpt(samples_.variables[input].column))
                  : "Fit";
    Plot plot{title + note_, axis_of(input), {samples_.target_name}};
    Interval y{kInfinity, -kInfinity};
    for (const PlottedRows& set : sets_) {
      const std::vector<double>& x = set.rows.inputs[input];
      std::vector<double> values = evaluate(pick_, slice(input, x), x.size());
      for (std::size_t row = 0; row < x.size(); ++row) {
        const bool is_relative = review_.mixture.proportional_floor == 0;
        const double own = set.rows.target[row];
        values[row] = read_ <= 1
                          ? own
                          : (is_relative ? values[row] * own / (own - set.misses[row]) : values[row] + set.misses[row]);
        if (set.colour != kBadReading) y = {std::fmin(y.low, values[row]), std::fmax(y.high, values[row])};
      }
      add_points(plot, set, x, values);
    }
    plot.y.is_log = spans_decades(y) && review_.mixture.proportional_floor.has_value();
    add_curves(plot, input, y);
    return plot;
  }

  /// They break off far from the data, so that a pole does not flatten the rest.
  void add_curves(Plot& plot, int input, Interval y) const {
    const double reach = y.high > y.low ? y.high - y.low : std::abs(y.high);
    const Interval view = plot.y.is_log ? Interval{y.low / kRatioOfDecades, y.high * kRatioOfDecades}
                                        : Interval{y.low - reach, y.high + reach};
    const std::vector<double> x = reach_of(input);
    const std::vector<std::vector<double>> columns = slice(input, x);
    const auto add_curve = [&](std::string label, Mark mark, const ReviewedRow& row, int colour) {
      std::vector<double> values = evaluate(row.model.expression, columns, x.size());
      std::ranges::replace_if(values, [&](double value) { return value < view.low || value > view.high; }, kNaN);
      plot.series.push_back({std::move(label), mark, x, std::move(values), colour});
    };
    Band band = prediction_band(review_.mixture, columns, x.size(), {}, kLevel);
    for (std::vector<double>* edge : {&band.lower, &band.upper}) {
      for (double& value : *edge) value = std::clamp(value, view.low, view.high);
    }
    plot.series.insert(plot.series.begin(), {"95% of new readings", Mark::kBand, x, band.lower, kPick, band.upper});
    for (std::size_t i = 0; i < std::min(review_.alternatives.size(), kAlternativesDrawn); ++i) {
      add_curve(i == 0 ? "alternatives" : "", Mark::kThin, review_.alternatives[i], kGrey);
    }
    for (std::size_t i = 0; i < std::min(review_.given.size(), kAlternativesDrawn); ++i) {
      add_curve(i == 0 ? "yours" : "", Mark::kLine, review_.given[i], kGiven);
    }
    add_curve("pick", Mark::kLine, review_.pick(), kPick);
  }

  [[nodiscard]] Plot against_pick() const {
    Plot plot{"Fit" + note_, {"the pick's value"}, {samples_.target_name}};
    for (const PlottedRows& set : sets_)
      add_points(plot, set, evaluate(pick_, set.rows.inputs, set.rows.rows()), set.rows.target);
    const auto [low, high] = range_of(sets_.front().rows.target);
    plot.series.push_back({"pick", Mark::kGuide, {low, high}, {low, high}, kPick});
    return plot;
  }

  [[nodiscard]] Plot residuals_along(int input) const {
    const bool is_relative = review_.mixture.proportional_floor == 0;
    Plot plot{"Residuals" + note_, axis_of(input), {is_relative ? "data − pick, in % of the pick" : "data − pick"}};
    for (const PlottedRows& set : sets_) {
      std::vector<double> misses = set.misses;
      for (std::size_t row = 0; is_relative && row < misses.size(); ++row) {
        misses[row] *= 100 / std::abs(set.rows.target[row] - misses[row]);
      }
      add_points(plot, set, set.rows.inputs[input], misses);
    }
    const auto [low, high] = range_along(input);
    plot.series.push_back({"pick", Mark::kGuide, {low, high}, {0, 0}, kPick});
    return plot;
  }

  const Review& review_;
  const Expression& pick_;
  const Samples& samples_;
  std::vector<int> inputs_;  ///< Those that the pick reads come first,
  std::size_t read_ = 0;     ///< and are so many.
  std::vector<PlottedRows> sets_;
  std::string note_;
};

}  // namespace

Html fit_plots(const Results& results) { return html::tag("div", FitPlots(results).figures(), "plots"); }

}  // namespace gpsr
