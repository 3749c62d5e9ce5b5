// Shape constraints: where a formula must rise or fall, and the range that it must keep to, all over a box of inputs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/config/config.hpp"
#include "engine/data/samples.hpp"
#include "engine/knowledge/lines.hpp"

namespace gpsr {

class Shape {
 public:
  /// Throws InputError on a name that is no input.
  Shape(const ConstraintsConfig& config, const Samples& samples);

  /// Runs of kPointsOfLine points in the domain, which are the same on every platform.
  struct Lines {
    std::vector<std::vector<double>> columns;
    std::vector<std::int8_t> trends;  ///< For each: 1 if a formula must not fall along it, -1 if not rise, or 0.
  };
  [[nodiscard]] const Lines& few_lines() const { return few_; }

  [[nodiscard]] const std::vector<Interval>& domain() const { return domain_; }
  [[nodiscard]] Interval range() const { return range_; }
  /// The size of the target, which tolerances are shares of.
  [[nodiscard]] double scale() const { return scale_; }

  struct Verdict {
    bool holds = true;
    /// If it is the range alone that fails: the point where the formula was seen furthest outside it, and its value.
    std::optional<std::vector<double>> point;
    double value = 0;
  };

  /// On some hundreds of points.
  [[nodiscard]] Verdict sample(const Expression& expression) const;

  /// By branch and bound on its enclosures. A formula that cannot be decided within a count of boxes does not hold.
  [[nodiscard]] Verdict prove(const Expression& expression) const;

 private:
  struct Trend {
    int input;
    std::int8_t sign;
  };

  [[nodiscard]] Lines lines(int count) const;
  [[nodiscard]] bool keeps_trend(const Expression& expression, const std::vector<Interval>& box, Trend trend) const;

  std::vector<Interval> domain_;
  std::vector<Trend> trends_;
  Interval range_;
  double scale_;
  Lines few_;
  Lines many_;
};

}  // namespace gpsr
