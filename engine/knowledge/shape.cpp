#include "engine/knowledge/shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "engine/data/statistics.hpp"
#include "engine/formula/domain/enclosure.hpp"
#include "engine/formula/domain/interval.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// Over the whole domain, a formula may move against its trend by this share of the target's size, which is rounding.
constexpr double kSlack = 1e-12;
constexpr int kMostBoxes = 4000;
constexpr int kLinesOfTrend = 4;
constexpr int kMoreLines = 16;

int input_named(const std::string& name, const Samples& samples, std::string_view key) {
  const std::vector<Variable>& variables = samples.variables;
  std::vector<std::string> names;
  for (const bool exactly : {true, false}) {
    names.clear();
    for (int i = 0; i < std::ssize(variables); ++i) {
      const std::string& own =
          names.emplace_back(variables[i].kind == CellKind::kCategory ? variables[i].symbol : variables[i].column);
      if (exactly ? name == own || name == variables[i].symbol : fold(name) == fold(own)) return i;
    }
  }
  throw InputError(fmt::format("constraints.{} names {}, which is no input. The inputs are {}.", key, quote(name),
                               quote_all(names, "and")));
}

std::vector<double> centre_of_box(const std::vector<Interval>& box) {
  std::vector<double> point;
  point.reserve(box.size());
  for (const Interval side : box) point.push_back(std::midpoint(side.low, side.high));
  return point;
}

/// The roots of the factors of the product at `node`: those above the line, and those below.
void add_factors(const Expression& expression, int node, std::vector<int>& above, std::vector<int>& below) {
  const Op op = expression[node].op;
  if (op != Op::kMul && op != Op::kDiv) return above.push_back(node);
  add_factors(expression, expression.first_argument(node), above, below);
  add_factors(expression, node - 1, op == Op::kMul ? above : below, op == Op::kMul ? below : above);
}

/// With 1 - c/(u + c) for each u/(u + c). Intervals take the two uses of u apart, and would need boxes as small as c.
Expression with_single_uses(Expression expression) {
  for (int root = expression.size() - 1; root > 0; --root) {
    std::vector<int> above;
    std::vector<int> below;
    add_factors(expression, root, above, below);
    for (const int sum : below) {
      if (expression[sum].op != Op::kAdd) continue;
      const Expression terms[] = {expression.subtree(expression.first_argument(sum)), expression.subtree(sum - 1)};
      for (const int factor : above) {
        const auto* const shared = std::ranges::find(terms, expression.subtree(factor));
        if (shared == std::end(terms) || is_number(shared->root().op)) continue;
        const Expression one = Expression::literal(1);
        // With no division, it is not rewritten in its turn.
        const Expression ratio =
            one - terms[shared == terms ? 1 : 0] * Expression::call(Op::kInv, expression.subtree(sum));
        // The later goes first, so that the other keeps its place.
        return with_single_uses(sum > factor ? expression.with_subtree(sum, one).with_subtree(factor, ratio)
                                             : expression.with_subtree(factor, ratio).with_subtree(sum, one));
      }
    }
  }
  return expression;
}

/// Along an input in which the formula is monotonic, each extreme lies on a face of the box.
bool keeps_range(const Expression& expression, const std::vector<Interval>& box, Interval range) {
  const std::optional<Enclosure> whole = enclose(expression, box);
  if (!whole) return false;
  if (whole->value.low >= range.low && whole->value.high <= range.high) return true;
  std::vector<Interval> least = box;
  std::vector<Interval> most = box;
  for (int i = 0; i < std::ssize(box); ++i) {
    if (!expression.reads(i)) continue;
    const Interval slope = enclose(expression, box, i).value_or(Enclosure{}).slope;
    if (slope.low < 0 && slope.high > 0) continue;
    const Interval low_face{box[i].low, box[i].low};
    const Interval high_face{box[i].high, box[i].high};
    least[i] = slope.low >= 0 ? low_face : high_face;
    most[i] = slope.low >= 0 ? high_face : low_face;
  }
  return enclose(expression, least).value_or(Enclosure{}).value.low >= range.low &&
         enclose(expression, most).value_or(Enclosure{}).value.high <= range.high;
}

/// Halves boxes, each across the side that is longest for its domain, until `holds` on all. Returns one on which it
/// gave up, if it did.
std::optional<std::vector<Interval>> undecided_box(const Expression& expression, const std::vector<Interval>& domain,
                                                   const auto& holds) {
  constexpr double kLeastShare = 0x1p-44;
  std::vector<int> read;
  for (int i = 0; i < std::ssize(domain); ++i) {
    if (expression.reads(i) && domain[i].low < domain[i].high) read.push_back(i);
  }
  std::vector<std::vector<Interval>> open{domain};
  for (int tried = 0; !open.empty(); ++tried) {
    std::vector<Interval> box = std::move(open.back());
    open.pop_back();
    if (holds(box)) continue;
    const auto share = [&](int i) { return (box[i].high - box[i].low) / (domain[i].high - domain[i].low); };
    const auto longest = std::ranges::max_element(read, {}, share);
    if (tried >= kMostBoxes || longest == read.end() || share(*longest) < kLeastShare) return box;
    Interval& side = box[*longest];
    const Interval whole = side;
    side.high = std::midpoint(whole.low, whole.high);
    open.push_back(box);
    side = {side.high, whole.high};
    open.push_back(std::move(box));
  }
  return std::nullopt;
}

}  // namespace

Shape::Shape(const ConstraintsConfig& config, const Samples& samples)
    : range_(config.range), scale_(size_quantile(samples.target, 0.9)) {
  for (const std::vector<double>& column : samples.inputs) domain_.push_back(range_of(column));
  for (const auto& [name, ends] : config.domain) {
    Interval& side = domain_[input_named(name, samples, "domain")];
    side = {std::isinf(ends.low) ? side.low : ends.low, std::isinf(ends.high) ? side.high : ends.high};
    if (!(side.low <= side.high && std::isfinite(side.high - side.low)))
      throw InputError(fmt::format("constraints.domain runs from {} to {} for {}. Give both ends.", side.low, side.high,
                                   quote(name)));
  }
  for (const std::string& name : config.increasing) trends_.push_back({input_named(name, samples, "increasing"), 1});
  for (const std::string& name : config.decreasing) trends_.push_back({input_named(name, samples, "decreasing"), -1});
  // Several inputs have corners to try as well.
  const int count = kLinesOfTrend * std::max<int>(static_cast<int>(trends_.size()), domain_.size() > 1 ? 2 : 1);
  few_ = lines(count);
  many_ = lines(kMoreLines * count);
}

/// A lone input's lines follow each other across its domain. Otherwise each crosses the whole of one input's, with the
/// others at an end or at random.
Shape::Lines Shape::lines(int count) const {
  Lines lines{.columns = std::vector<std::vector<double>>(domain_.size())};
  std::minstd_rand random;
  const auto uniform = [&] { return static_cast<double>(random()) / std::minstd_rand::max(); };
  for (int line = 0; line < count; ++line) {
    const Trend trend =
        trends_.empty() ? Trend{line % static_cast<int>(domain_.size()), 0} : trends_[line % trends_.size()];
    lines.trends.push_back(trend.sign);
    for (int input = 0; input < std::ssize(domain_); ++input) {
      const double held = std::clamp(3 * uniform() - 1, 0.0, 1.0);
      for (int point = 0; point < kPointsOfLine; ++point) {
        const bool is_inner = domain_.size() > 1 && point > 0 && point < kPointsOfLine - 1;
        double along = (point + (is_inner ? uniform() - 0.5 : 0)) / (kPointsOfLine - 1);
        if (domain_.size() == 1) along = (line + along) / count;
        lines.columns[input].push_back(
            std::lerp(domain_[input].low, domain_[input].high, input == trend.input ? along : held));
      }
    }
  }
  return lines;
}

Shape::Verdict Shape::sample(const Expression& expression) const {
  const std::vector<double> values = evaluate(expression, many_.columns, many_.trends.size() * kPointsOfLine);
  const auto excess = [&](double value) { return std::max(range_.low - value, value - range_.high); };
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double fall = i % kPointsOfLine == 0 ? 0 : many_.trends[i / kPointsOfLine] * (values[i - 1] - values[i]);
    if (!std::isfinite(values[i]) || fall > kSlack * std::max(scale_, std::abs(values[i]))) return {false};
  }
  const std::size_t worst = std::ranges::max_element(values, {}, excess) - values.begin();
  if (excess(values[worst]) <= 0) return {};
  Verdict verdict{false, std::vector<double>(), values[worst]};
  for (const std::vector<double>& column : many_.columns) verdict.point->push_back(column[worst]);
  return verdict;
}

bool Shape::keeps_trend(const Expression& expression, const std::vector<Interval>& box, Trend trend) const {
  const std::optional<Enclosure> enclosure = enclose(expression, box, trend.input);
  if (!enclosure) return false;
  const double fall = trend.sign > 0 ? -enclosure->slope.low : enclosure->slope.high;
  return fall <= 0 || fall * (domain_[trend.input].high - domain_[trend.input].low) <= kSlack * scale_;
}

Shape::Verdict Shape::prove(const Expression& expression) const {
  if (Verdict sampled = sample(expression); !sampled.holds) return sampled;
  const Expression other = with_single_uses(expression);
  const bool has_other = other != expression;
  for (const Trend trend : trends_) {
    const auto holds = [&](const std::vector<Interval>& box) {
      return keeps_trend(expression, box, trend) || (has_other && keeps_trend(other, box, trend));
    };
    if (expression.reads(trend.input) && undecided_box(expression, domain_, holds)) return {false};
  }
  const std::optional<std::vector<Interval>> box =
      undecided_box(expression, domain_, [&](const std::vector<Interval>& own) {
        if (!has_other) return keeps_range(expression, own, range_);
        // Each end of the range may show in only one of the forms.
        const auto either = [&](Interval end) {
          return keeps_range(expression, own, end) || keeps_range(other, own, end);
        };
        return either({.low = range_.low}) && either({.high = range_.high});
      });
  if (!box) return {};
  Verdict verdict{false, centre_of_box(*box)};
  std::vector<std::vector<double>> columns;
  for (const double value : *verdict.point) columns.push_back({value});
  verdict.value = evaluate(expression, columns, 1).front();
  const bool is_bounded = std::isfinite(range_.low) || std::isfinite(range_.high);
  return is_bounded && enclose(expression, *box) ? verdict : Verdict{false};
}

}  // namespace gpsr
