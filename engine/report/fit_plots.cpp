#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/data/statistics.hpp"
#include "engine/formula/domain/interval.hpp"
#include "engine/report/plotted_rows.hpp"
#include "engine/report/report.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kMostPoints = 1000;  ///< In a plot,
constexpr std::size_t kPointsOfPage = 2400;
constexpr std::size_t kMostBinnedRows = 50000;
constexpr std::size_t kMostInputs = 12;  ///< With a plot of the residuals,
constexpr std::size_t kMostSlices = 4;   ///< and with one of the pick.
constexpr std::size_t kCurvePoints = 300;
constexpr std::size_t kGroupCurvePoints = 120;
constexpr std::size_t kMostGroupBands = 3;  ///< In a plot. More would hide each other.
constexpr std::size_t kAlternativesDrawn = 3;
constexpr double kReachBeyond = 0.25;  ///< Of an input's range.
constexpr double kLevel = 0.95;
constexpr double kRatioOfDecades = 100;  ///< From the least to the largest value, for a logarithmic axis.

bool spans_decades(Interval range) { return range.low > 0 && range.high > kRatioOfDecades * range.low; }

/// With the unit of that place in `samples.units`, unless the name ends in it.
std::string with_unit(const std::string& name, const Samples& samples, std::size_t place) {
  const std::string unit = samples.units.empty() ? "1" : samples.units[place].text;
  const bool is_said = unit == "1" || name.ends_with("(" + unit + ")") || name.ends_with("[" + unit + "]");
  return is_said ? name : fmt::format("{} ({})", name, unit);
}

/// A line through the inputs, along which curves are drawn.
struct CurveGrid {
  std::vector<double> x;
  std::vector<std::vector<double>> columns;
  Interval view;  ///< Curves break off outside it, so that a pole does not flatten the rest.

  [[nodiscard]] Series curve(std::string label, Mark mark, const Model& model, int colour) const {
    std::vector<double> values = evaluate(model.expression, columns, x.size());
    std::ranges::replace_if(values, [&](double value) { return value < view.low || value > view.high; }, kNaN);
    return {std::move(label), mark, x, std::move(values), colour};
  }

  [[nodiscard]] Series band(std::string label, const Mixture& mixture, int group, int colour) const {
    Band band = prediction_band(mixture, columns, x.size(), {}, kLevel, std::vector(x.size(), group));
    for (std::vector<double>* edge : {&band.lower, &band.upper}) {
      for (double& value : *edge) value = std::clamp(value, view.low, view.high);
    }
    return {std::move(label), Mark::kBand, x, band.lower, colour, band.upper};
  }
};

class FitPlots {
 public:
  explicit FitPlots(const Results& results)
      : review_(results.review),
        pick_(review_.pick().model),
        samples_(review_.sample ? *review_.sample : results.data.samples) {
    for (const bool is_read : {true, false}) {
      for (int i = 0; i < std::ssize(samples_.inputs) && inputs_.size() < kMostInputs; ++i) {
        if (pick_.expression.reads(i) == is_read) inputs_.push_back(i);
      }
      if (is_read) read_ = inputs_.size();
    }
    const std::size_t most =
        is_chance() ? kMostBinnedRows
                    : std::min(kMostPoints, kPointsOfPage / (inputs_.size() + 1 + std::min(read_, kMostSlices)));
    if (std::max(samples_.rows(), review_.validation.rows()) > most) note_ = ", some rows";
    sets_ = sets_by_role(results, most);
    for (const std::vector<double>& column : sets_.front().rows.inputs) medians_.push_back(quantile(column, 0.5));
    if (samples_.groups.is_set()) panels_ = sets_by_group(results, kMostSlices / slices(), most);
  }

  [[nodiscard]] Html figures() const {
    Html html;
    const auto add = [&](const auto& make) { html += drawn_or_noted([&] { return draw(make()); }); };
    if (is_chance()) add([&] { return calibration(); });
    if (!is_chance() && (read_ > 1 || !panels_.empty())) add([&] { return against_pick(); });
    for (const int input : std::span(inputs_).first(slices())) {
      if (panels_.empty()) add([&] { return along(input, sets_); });
      for (const RowSets& panel : panels_) add([&] { return along(input, panel); });
    }
    for (const int input : inputs_) add([&] { return residuals_along(input); });
    return notes() + html::tag("div", html, "plots");
  }

 private:
  [[nodiscard]] bool is_chance() const { return review_.mixture.loss == LossKind::kLogistic; }
  [[nodiscard]] bool is_count() const { return review_.mixture.loss == LossKind::kPoisson; }
  [[nodiscard]] bool is_relative() const { return review_.mixture.proportional_floor == 0; }
  [[nodiscard]] std::size_t slices() const { return std::clamp<std::size_t>(read_, 1, kMostSlices); }

  [[nodiscard]] Html notes() const {
    std::set<std::optional<int>> shown;
    for (const RowSets& panel : panels_) {
      for (const PlottedRows& set : panel) shown.insert(set.group);
    }
    std::string text;
    if (shown.size() < samples_.groups.names.size()) {
      text = fmt::format(
          "The curves are those of {} of the {} groups, evenly spaced in their order. The other plots "
          "draw on all groups. ",
          shown.size(), samples_.groups.names.size());
    }
    if (is_chance()) {
      text += "A point is the mean of a bin of rows. If the pick is right, about 95% of the strokes reach its line.";
    }
    return text.empty() ? Html() : html::tag("p", trim(text), "note");
  }

  [[nodiscard]] Interval range_along(int input, const RowSets& sets) const {
    Interval range{kInfinity, -kInfinity};
    for (const RowSets* some : {&sets_, &sets}) {
      for (const PlottedRows& set : *some) {
        const auto [low, high] = range_of(set.rows.inputs[input]);
        range = {std::min(range.low, low), std::max(range.high, high)};
      }
    }
    return range;
  }

  /// Even values from near zero span decades too, but their median is not far below the largest.
  [[nodiscard]] Axis axis_of(int input, const RowSets& sets) const {
    constexpr double kRatioToMedian = 4;
    const Interval range = range_along(input, sets);
    return {with_unit(samples_.variables[input].column, samples_, input),
            spans_decades(range) && range.high > kRatioToMedian * medians_[input]};
  }

  [[nodiscard]] std::string in_target_unit(const std::string& name) const {
    return with_unit(name, samples_, samples_.inputs.size());
  }

  [[nodiscard]] std::string positive_class() const {
    return samples_.classes.empty() ? "1" : quote(samples_.classes.back());
  }

  /// Every input at its median, but for this one.
  [[nodiscard]] std::vector<std::vector<double>> slice(int input, const std::vector<double>& x) const {
    std::vector<std::vector<double>> columns;
    columns.reserve(medians_.size());
    for (const double median : medians_) columns.emplace_back(x.size(), median);
    columns[input] = x;
    return columns;
  }

  /// From beyond one end of the rows to beyond the other, but not across zero.
  [[nodiscard]] static std::vector<double> reach_of(Interval range, bool is_log, std::size_t points) {
    const auto [low, high] = range;
    std::vector<double> x;
    for (std::size_t i = 0; i <= points; ++i) {
      const double share =
          std::lerp(-kReachBeyond / 2, 1 + kReachBeyond, static_cast<double>(i) / static_cast<double>(points));
      const double at = is_log ? low * std::pow(high / low, share) : low + share * (high - low);
      if ((low < 0 || at >= 0) && (high > 0 || at <= 0)) x.push_back(at);
    }
    return x;
  }

  [[nodiscard]] const Model& model_of(const PlottedRows& set) const {
    return set.group && !pick_.groups.empty() ? pick_.groups[*set.group] : pick_;
  }

  /// With several inputs, each row is moved to the slice by the pick, and keeps its residual in units of the noise.
  [[nodiscard]] std::vector<double> targets_on_slice(int input, const PlottedRows& set) const {
    if (read_ <= 1) return set.rows.target;
    std::vector<double> values =
        evaluate(model_of(set).expression, slice(input, set.rows.inputs[input]), set.rows.rows());
    for (std::size_t row = 0; row < values.size(); ++row) {
      const double miss = set.rows.target[row] - set.values[row];
      const double ratio = values[row] / set.values[row];
      values[row] = is_count() ? std::max(values[row] + miss * std::sqrt(ratio), 0.0)
                               : values[row] + miss * (is_relative() ? ratio : 1);
    }
    return values;
  }

  [[nodiscard]] std::string title_along(int input) const {
    const std::string groups = panels_.empty() ? "" : " by " + excerpt(samples_.groups.column);
    if (read_ <= 1) return "Fit" + groups + note_;
    return fmt::format("Along {}{}, the others at their medians{}", excerpt(samples_.variables[input].column), groups,
                       note_);
  }

  /// Returns the range of the points. A yes or no cannot be moved to a slice, so with several inputs it gets none.
  Interval add_rows(Plot& plot, int input, const RowSets& sets) const {
    Interval y = is_chance() ? Interval{0, 1} : Interval{kInfinity, -kInfinity};
    for (const PlottedRows& set : sets) {
      if (is_chance()) {
        if (read_ <= 1) add_binned_points(plot, set, set.rows.inputs[input], set.rows.target, y);
        continue;
      }
      const std::vector<double> values = targets_on_slice(input, set);
      add_points(plot, set, set.rows.inputs[input], values);
      if (set.role == PlottedRows::Role::kLeftOut) continue;
      for (const double value : values) y = {std::fmin(y.low, value), std::fmax(y.high, value)};
    }
    return y;
  }

  [[nodiscard]] Plot along(int input, const RowSets& sets) const {
    Plot plot{title_along(input), axis_of(input, sets), {in_target_unit(samples_.target_name)}};
    if (is_chance()) plot.y = {"chance of " + positive_class(), false, {0, 1}};
    const Interval y = add_rows(plot, input, sets);
    plot.y.is_log = spans_decades(y) && review_.mixture.proportional_floor.has_value();
    const double reach = y.high > y.low ? y.high - y.low : std::abs(y.high);
    CurveGrid grid{
        .x = reach_of(range_along(input, sets), plot.x.is_log, panels_.empty() ? kCurvePoints : kGroupCurvePoints),
        .view = plot.y.is_log ? Interval{y.low / kRatioOfDecades, y.high * kRatioOfDecades}
                              : Interval{y.low - reach, y.high + reach}};
    grid.columns = slice(input, grid.x);
    if (panels_.empty()) {
      add_curves(plot, grid);
    } else {
      add_group_curves(plot, grid, sets);
    }
    return plot;
  }

  [[nodiscard]] std::string band_label() const { return is_chance() ? "95% interval" : "95% of new readings"; }

  void add_curves(Plot& plot, const CurveGrid& grid) const {
    plot.series.insert(plot.series.begin(), grid.band(band_label(), review_.mixture, -1, kPick));
    for (std::size_t i = 0; i < std::min(review_.alternatives.size(), kAlternativesDrawn); ++i)
      plot.series.push_back(
          grid.curve(i == 0 ? "alternatives" : "", Mark::kThin, review_.alternatives[i].model, kGrey));
    for (std::size_t i = 0; i < std::min(review_.given.size(), kAlternativesDrawn); ++i)
      plot.series.push_back(grid.curve(i == 0 ? "yours" : "", Mark::kLine, review_.given[i].model, kGiven));
    plot.series.push_back(grid.curve("pick", Mark::kLine, pick_, kPick));
  }

  /// The colours stand for groups, so the legend explains the other marks in grey.
  void add_group_curves(Plot& plot, const CurveGrid& grid, const RowSets& sets) const {
    using Role = PlottedRows::Role;
    const auto count = [&](Role role) -> std::size_t { return std::ranges::count(sets, role, &PlottedRows::role); };
    const bool has_points = !plot.series.empty();
    const bool has_own_bands = !pick_.groups.empty() && count(Role::kFitted) <= kMostGroupBands;
    for (const PlottedRows& set : sets) {
      if (set.role != Role::kFitted || pick_.groups.empty()) continue;
      if (has_own_bands)
        plot.series.insert(plot.series.begin(), grid.band("", review_.mixture, set.group.value_or(-1), set.colour));
      plot.series.push_back(grid.curve(has_points ? "" : set.label, Mark::kLine, model_of(set), set.colour));
    }
    if (pick_.groups.empty()) {
      plot.series.insert(plot.series.begin(), grid.band(band_label(), review_.mixture, -1, kGrey));
      plot.series.push_back(grid.curve("pick", Mark::kLine, pick_, kGrey));
    }
    if (has_own_bands) plot.series.push_back({band_label(), Mark::kBand, {}, {}, kGrey});
    if (has_points && count(Role::kHeldOut) > 0)
      plot.series.push_back({"validation", Mark::kHollowPoints, {}, {}, kGrey});
    if (count(Role::kLeftOut) > 0) plot.series.push_back({"not fitted", Mark::kRings, {}, {}, kGrey});
  }

  [[nodiscard]] Plot against_pick() const {
    Plot plot{"Fit" + note_, {in_target_unit("the pick's value")}, {in_target_unit(samples_.target_name)}};
    for (const PlottedRows& set : sets_) add_points(plot, set, set.values, set.rows.target);
    const auto [low, high] = range_of(sets_.front().rows.target);
    plot.series.push_back({"pick", Mark::kGuide, {low, high}, {low, high}, kPick});
    return plot;
  }

  [[nodiscard]] Plot calibration() const {
    Plot plot{"Calibration" + note_,
              {"the pick's chance of " + positive_class(), false, {0, 1}},
              {"observed share", false, {0, 1}}};
    for (const PlottedRows& set : sets_) add_binned_points(plot, set, set.values, set.rows.target, {0, 1});
    plot.series.push_back({"pick", Mark::kGuide, {0, 1}, {0, 1}, kPick});
    return plot;
  }

  /// A count's deviation is the root of its mean, which gives Pearson's residuals.
  [[nodiscard]] std::vector<double> scaled_residuals(const PlottedRows& set) const {
    std::vector<double> misses = set.rows.target;
    for (std::size_t row = 0; row < misses.size(); ++row) {
      misses[row] -= set.values[row];
      if (is_count()) misses[row] /= std::sqrt(set.values[row]);
      if (is_relative()) misses[row] *= 100 / std::abs(set.values[row]);
    }
    return misses;
  }

  [[nodiscard]] std::string residual_label() const {
    if (is_chance()) return "observed share − pick";
    if (is_count()) return "(data − pick) / √pick";
    return is_relative() ? "data − pick, in % of the pick" : in_target_unit("data − pick");
  }

  [[nodiscard]] Plot residuals_along(int input) const {
    Plot plot{"Residuals" + note_, axis_of(input, {}), {residual_label()}};
    for (const PlottedRows& set : sets_) {
      if (is_chance()) {
        add_binned_points(plot, set, set.rows.inputs[input], scaled_residuals(set), {-1, 1});
      } else {
        add_points(plot, set, set.rows.inputs[input], scaled_residuals(set));
      }
    }
    const auto [low, high] = range_along(input, {});
    plot.series.push_back({"pick", Mark::kGuide, {low, high}, {0, 0}, kPick});
    return plot;
  }

  const Review& review_;
  const Model& pick_;
  const Samples& samples_;
  std::vector<int> inputs_;  ///< Those that the pick reads come first,
  std::size_t read_ = 0;     ///< and are so many.
  RowSets sets_;
  std::vector<RowSets> panels_;  ///< With groups, the rows of each plot along an input.
  std::vector<double> medians_;
  std::string note_;
};

}  // namespace

Html fit_plots(const Results& results) {
  return drawn_or_noted([&] { return FitPlots(results).figures(); });
}

}  // namespace gpsr
