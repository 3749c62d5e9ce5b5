#include "engine/fit/thresholds.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "engine/formula/numbers.hpp"

namespace gpsr {
namespace {

constexpr int kMostScanRounds = 6;
constexpr double kLeastScanGain = 1e-4;  ///< The share of the loss that a round must remove for another to follow.
constexpr FitOptions kFitAfterScan{20, 1e-8};

// The wide scan tries so many of the gaps between the few rows' breakpoints, each with the other constants refitted.
constexpr std::size_t kWidePlaces = 48;
constexpr FitOptions kFitInScan{3, 1e-4};

// The near scan finds the breakpoints of all rows by their effect on the loss. It starts from a grid over a few
// breakpoints on each side, with ever wider steps beyond, and then subdivides at both ends of the best plateau.
constexpr std::ptrdiff_t kNearBreakpoints = 4;
constexpr int kNearPlaces = 12;  ///< On each side.
constexpr int kWidenings = 6;
constexpr double kWideningFactor = 4;
constexpr int kSubdivisions = 7;
constexpr int kPartsOfSubdivision = 5;

constexpr int kDigitsOfEdge = 4;
/// A value of so few digits is worth moving the other thresholds of its jump for.
constexpr int kDigitsWorthMoving = 3;
/// Of a plateau's width. A step that is closer to a row could change sides with the rounding of that row's inputs.
constexpr double kPlateauMargin = 1e-3;

Interval bounds_of(const ThresholdOptions& options, int place) {
  return place >= 0 && place < std::ssize(options.bounds) ? options.bounds[place] : Interval{};
}

Direction along(const Expression& expression, std::size_t constant) {
  Direction direction(expression.constants().size());
  direction[constant] = 1;
  return direction;
}

/// The formulas at each multiple of a direction from one.
class ThresholdScan {
 public:
  struct Plateau {
    Interval moves;
    double inner;  ///< Its middle, or else some move on it.
    double loss;
  };

  ThresholdScan(Expression origin, Direction direction, FormulaFitter& fitter, const ThresholdOptions& options)
      : origin_(std::move(origin)),
        direction_(std::move(direction)),
        fitter_(fitter),
        bounds_(options.bounds),
        breakpoints_(breakpoints(origin_, direction_, fitter.few_rows().inputs, fitter.few_rows().rows())) {}

  [[nodiscard]] Expression at(double move) const {
    std::vector<double> values = origin_.constants();
    for (std::size_t k = 0; k < values.size(); ++k) values[k] += move * direction_[k];
    return origin_.with_constants(values);
  }

  [[nodiscard]] ScoredFormula best_anywhere() const {
    const std::size_t gaps = std::max<std::size_t>(breakpoints_.size(), 1) - 1;
    const std::size_t count = std::min(gaps, kWidePlaces);
    std::vector<ScoredFormula> formulas{{origin_}};
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t gap = (2 * i + 1) * gaps / (2 * count);
      const double move = std::midpoint(breakpoints_[gap], breakpoints_[gap + 1]);
      if (is_allowed(move)) formulas.push_back({at(move)});
    }
    fitter_.fit(formulas, kFitInScan);
    return *std::ranges::min_element(formulas, {}, &ScoredFormula::loss);
  }

  /// With the other constants as they are. Of plateaus that tie, it takes the origin's.
  Plateau best_nearby() {
    score(first_moves());
    for (int round = 0; round < kSubdivisions; ++round) {
      const auto [first, last] = best_run();
      std::vector<double> moves;
      if (first != losses_.begin()) subdivide(std::prev(first)->first, first->first, kPartsOfSubdivision, moves);
      if (last != std::prev(losses_.end())) subdivide(last->first, std::next(last)->first, kPartsOfSubdivision, moves);
      score(moves);
    }
    const auto [first, last] = best_run();
    Plateau plateau{{first->first, last->first}, std::midpoint(first->first, last->first), first->second};
    if (first == losses_.begin()) plateau.moves.low = -kInfinity;
    if (last == std::prev(losses_.end())) plateau.moves.high = kInfinity;
    if (std::isinf(plateau.moves.high - plateau.moves.low)) plateau.inner = std::clamp(0.0, first->first, last->first);
    return plateau;
  }

 private:
  using Point = std::map<double, double>::const_iterator;

  [[nodiscard]] bool is_allowed(double move) const {
    const std::vector<double> values = bounds_.empty() ? std::vector<double>() : at(move).constants();
    for (std::size_t k = 0; k < bounds_.size(); ++k) {
      if (direction_[k] != 0 && (values[k] < bounds_[k].low || values[k] > bounds_[k].high)) return false;
    }
    return true;
  }

  static void subdivide(double low, double high, int parts, std::vector<double>& moves) {
    for (int i = 1; i < parts; ++i) moves.push_back(std::lerp(low, high, static_cast<double>(i) / parts));
  }

  [[nodiscard]] std::vector<double> first_moves() const {
    std::vector<double> moves{0};
    if (breakpoints_.empty()) return moves;
    const std::ptrdiff_t next = std::ranges::lower_bound(breakpoints_, 0.0) - breakpoints_.begin();
    const double low = breakpoints_[std::max<std::ptrdiff_t>(next - kNearBreakpoints, 0)];
    const double high = breakpoints_[std::min(next + kNearBreakpoints, std::ssize(breakpoints_)) - 1];
    const double reach = std::max(-low, high);
    subdivide(-reach, reach, 2 * kNearPlaces, moves);
    for (int i = 0; i < kWidenings; ++i) {
      const double move = reach * std::pow(kWideningFactor, i);
      moves.insert(moves.end(), {-move, move});
    }
    return moves;
  }

  void score(std::span<const double> moves) {
    std::vector<ScoredFormula> formulas;
    for (const double move : moves) formulas.push_back({at(move)});
    fitter_.fit(formulas, kScoreOnly);
    for (std::size_t i = 0; i < moves.size(); ++i)
      losses_[moves[i]] = is_allowed(moves[i]) ? formulas[i].loss : kInfinity;
  }

  /// The first and the last of the neighbouring moves that have the least loss.
  [[nodiscard]] std::pair<Point, Point> best_run() const {
    auto first = std::ranges::min_element(losses_, {}, [](const auto& point) { return point.second; });
    const auto ties = [least = first->second](Point point) {
      return is_no_worse(point->second, least, kRoundingShare);
    };
    if (ties(losses_.find(0))) first = losses_.find(0);
    auto last = first;
    while (first != losses_.begin() && ties(std::prev(first))) --first;
    while (std::next(last) != losses_.end() && ties(std::next(last))) ++last;
    return {first, last};
  }

  Expression origin_;
  Direction direction_;
  FormulaFitter& fitter_;
  std::span<const Interval> bounds_;
  std::vector<double> breakpoints_;
  std::map<double, double> losses_;  ///< By move.
};

/// In the middle of the best plateau nearby, which leaves the most room to the next direction.
ScoredFormula centred_on_plateau(ScoredFormula formula, const Direction& direction, FormulaFitter& fitter,
                                 const ThresholdOptions& options) {
  ThresholdScan scan(formula.expression, direction, fitter, options);
  ScoredFormula moved = fitter.fit(scan.at(scan.best_nearby().inner), kScoreOnly);
  return is_no_worse(moved.loss, formula.loss, kRoundingShare) ? std::move(moved) : std::move(formula);
}

/// A row may lie on the jump itself, as x = 5 does in sign(x - 5). No scan meets a plateau of one point.
ScoredFormula with_row_on_jump(ScoredFormula formula, const Direction& direction, FormulaFitter& fitter,
                               const ThresholdOptions& options) {
  if (std::ranges::count(direction, 0.0) + 1 != std::ssize(direction)) return formula;
  const auto constant = static_cast<std::size_t>(std::ranges::find(direction, 1.0) - direction.begin());
  std::vector<double> points =
      breakpoints(formula.expression, direction, fitter.few_rows().inputs, fitter.few_rows().rows());
  std::ranges::sort(points, {}, [](double point) { return std::abs(point); });
  points.resize(std::min<std::size_t>(points.size(), 2));
  const std::vector<double> start = formula.expression.constants();
  const Interval bounds = bounds_of(options, static_cast<int>(constant));
  for (const double point : points) {
    std::vector<double> values = start;
    values[constant] = std::clamp(round_to_digits(start[constant] + point, 3 * kDigitsOfEdge), bounds.low, bounds.high);
    if (!is_short(values[constant], 2 * kDigitsOfEdge)) continue;
    ScoredFormula rival = fitter.fit(formula.expression.with_constants(values), kFitInScan);
    if (rival.loss < formula.loss / 2 - kRoundingLoss) formula = std::move(rival);
  }
  return formula;
}

class ThresholdRounder {
 public:
  ThresholdRounder(ScoredFormula formula, FormulaFitter& fitter, const ThresholdOptions& options)
      : formula_(std::move(formula)), fitter_(fitter), options_(options) {}

  /// Factors come first: a term can make up for a small change in a factor, and seldom the reverse.
  ScoredFormula run() && {
    while (!has_passed(options_.deadline)) {
      const std::vector<int> nodes = open_nodes(formula_.expression);
      if (nodes.empty()) break;
      round(*std::ranges::min_element(nodes, {}, [&](int node) { return is_summand(node); }));
    }
    return std::move(formula_);
  }

 private:
  /// Those of the flat constants that are yet to be rounded.
  [[nodiscard]] std::vector<int> open_nodes(const Expression& expression) const {
    const std::vector<bool> is_flat = flat_constants(expression);
    const std::vector<int> places = expression.constant_places();
    std::vector<int> nodes;
    for (int i = 0; i < expression.size(); ++i) {
      const bool is_done = std::ranges::count(rounded_parameters_, expression[i].index) > 0;
      if (places[i] != kUnnamed && is_flat[places[i]] && !is_done) nodes.push_back(i);
    }
    return nodes;
  }

  [[nodiscard]] int parent_of(int node) const {
    int parent = node + 1;
    while (parent - formula_.expression[parent].length >= node) ++parent;
    return parent;
  }

  [[nodiscard]] int sibling_of(int node) const {
    const int parent = parent_of(node);
    return node == parent - 1 ? formula_.expression.first_argument(parent) : parent - 1;
  }

  [[nodiscard]] bool is_summand(int node) const {
    const Op op = formula_.expression[parent_of(node)].op;
    return op == Op::kAdd || op == Op::kSub;
  }

  [[nodiscard]] Expression with_value(int node, double value) const {
    const Expression& expression = formula_.expression;
    if (expression[node].index == kUnnamed) return expression.with_subtree(node, Expression::literal(value));
    std::vector<double> values = expression.constants();
    values[expression[node].index] = value;
    return expression.with_constants(values);
  }

  /// For the unnamed factor c at `node`: c*u becomes u/d, and c*u + b becomes (u + b*d)/d. A period is more often a
  /// simple number than its inverse is, and the division is exact where u is a multiple of it.
  [[nodiscard]] Expression with_divisor(int node, double divisor) const {
    const Expression& expression = formula_.expression;
    const int product = parent_of(node);
    const Expression u = expression.subtree(sibling_of(node));
    const int sum = parent_of(product);
    const Expression::Node term = expression[sum - 1];
    if (!is_summand(product) || term.op != Op::kConstant || term.index != kUnnamed) {
      return expression.with_subtree(product, u / Expression::literal(divisor));
    }
    const Expression shifted = Expression::call(expression[sum].op, u, Expression::constant(term.value * divisor));
    return expression.with_subtree(sum, shifted / Expression::literal(divisor));
  }

  /// Takes `rival` if it fits as well, perhaps once the open constants of the jump at `jump` have moved.
  bool take(Expression rival, int jump, bool may_move_others) {
    ScoredFormula scored = fitter_.fit(std::move(rival), kScoreOnly);
    const auto fits = [&] { return is_no_worse(scored.loss, formula_.loss, kRoundingShare); };
    for (const int node : may_move_others ? open_nodes(scored.expression) : std::vector<int>()) {
      if (fits() || jump_above(scored.expression, node) != jump) continue;
      const Direction direction = along(scored.expression, scored.expression.constant_places()[node]);
      scored = centred_on_plateau(std::move(scored), direction, fitter_, options_);
    }
    if (!fits()) return false;
    formula_ = std::move(scored);
    return true;
  }

  /// Tries the numbers of so many digits that are nearest to the plateau's middle. With no digits, that is 0.
  bool take_with_digits(int node, Interval plateau, int digits) {
    const Expression::Node number = formula_.expression[node];
    const int jump = jump_above(formula_.expression, node);
    const double middle = std::midpoint(plateau.low, plateau.high);
    const bool is_factor = !is_summand(node) && digits <= kDigitsWorthMoving;
    const bool is_in_floor = formula_.expression[jump].op == Op::kFloor;
    const bool may_divide =
        is_factor && is_in_floor && number.index == kUnnamed && formula_.expression[parent_of(node)].op == Op::kMul;
    const auto divides = [&] {
      return may_divide && take(with_divisor(node, round_to_digits(1 / middle, digits)), jump, true);
    };
    if (digits == 0 && is_factor) return false;
    if (std::abs(middle) < 1 && divides()) return true;

    // A floor is meant to have rows on its jumps, as in floor(n/7), so it may also take the plateau's ends.
    const double margin = kPlateauMargin * (plateau.high - plateau.low);
    const Interval bounds = bounds_of(options_, number.index);
    std::vector<double> tried;
    for (const double near : {middle, plateau.low, plateau.high}) {
      const double value = digits == 0 ? 0 : round_to_digits(near, digits);
      const bool is_inside = value >= plateau.low + margin && value <= plateau.high - margin;
      if (std::ranges::count(tried, value) > 0 || value < bounds.low || value > bounds.high) continue;
      tried.push_back(value);
      if ((is_inside || is_in_floor || is_factor) && take(with_value(node, value), jump, is_factor)) return true;
    }
    return std::abs(middle) >= 1 && divides();
  }

  void round(int node) {
    const Expression::Node number = formula_.expression[node];
    Interval plateau = plateau_of(formula_.expression, formula_.expression.constant_places()[node], fitter_, options_);
    if (number.index != kUnnamed) rounded_parameters_.push_back(number.index);
    // The rows say nothing of a jump beyond them.
    if (std::isinf(plateau.high - plateau.low)) plateau = {number.value, number.value};
    for (int digits = 0; digits < kAllDigits; ++digits) {
      if (take_with_digits(node, plateau, digits)) return;
    }
    formula_.expression = with_value(node, number.value);
  }

  ScoredFormula formula_;
  FormulaFitter& fitter_;
  const ThresholdOptions& options_;
  std::vector<int> rounded_parameters_;  ///< By place.
};

/// u + 0 is u, where rounding has made it.
Expression without_zero_terms(Expression expression) {
  for (int i = expression.size() - 1; i > 0; --i) {
    const bool is_sum = expression[i].op == Op::kAdd || expression[i].op == Op::kSub;
    if (!is_sum || expression.subtree(i - 1) != Expression::literal(0) || jump_above(expression, i) < 0) continue;
    expression = expression.with_subtree(i, expression.subtree(i - 2));
    --i;
  }
  return expression;
}

}  // namespace

ScoredFormula fit_thresholds(Expression expression, FormulaFitter& fitter, const ThresholdOptions& options) {
  ScoredFormula formula = fitter.fit(std::move(expression), kScoreOnly);
  const Samples& rows = fitter.few_rows();
  for (int round = 0; round < kMostScanRounds && std::isfinite(formula.loss); ++round) {
    const double before = formula.loss;
    for (const Direction& direction : directions_of_jumps(formula.expression, rows.inputs, rows.rows())) {
      if (formula.loss <= kRoundingLoss || has_passed(options.deadline)) return formula;
      if (!options.stays_near) formula = ThresholdScan(formula.expression, direction, fitter, options).best_anywhere();
      formula = centred_on_plateau(std::move(formula), direction, fitter, options);
      formula = with_row_on_jump(fitter.fit(std::move(formula.expression), kFitAfterScan), direction, fitter, options);
    }
    if (formula.loss >= (1 - kLeastScanGain) * before) break;
  }
  return formula;
}

ScoredFormula round_thresholds(Expression expression, FormulaFitter& fitter, const ThresholdOptions& options) {
  ScoredFormula formula = fitter.fit(std::move(expression), kScoreOnly);
  if (!std::isfinite(formula.loss)) return formula;
  const bool has_unnamed = std::ranges::any_of(formula.expression.nodes(), [](const Expression::Node& node) {
    return node.op == Op::kConstant && node.index == kUnnamed;
  });
  formula = ThresholdRounder(std::move(formula), fitter, options).run();
  if (has_unnamed) formula.expression = without_zero_terms(std::move(formula.expression));
  return formula;
}

Interval plateau_of(const Expression& expression, std::size_t constant, FormulaFitter& fitter,
                    const ThresholdOptions& options) {
  const Interval moves = ThresholdScan(expression, along(expression, constant), fitter, options).best_nearby().moves;
  const double value = expression.constants()[constant];
  return {value + moves.low, value + moves.high};
}

}  // namespace gpsr
