#include "engine/fit/sensitivity.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/fit/jumps.hpp"
#include "kernels/scalar_math.hpp"

namespace gpsr {
namespace {

/// A column with less than this of its squared length outside the earlier ones adds only rounding error.
constexpr double kLeastPivot = 1e-13;
/// The share of a change that the normal equations may leave unexplained by rounding alone.
constexpr double kBlur = 1e-9;

/// A scan of a threshold may win back a change of so small a share of the rows.
constexpr double kShareWonBack = 0.1;

/// Scales `vector` to length 1, without overflow, and returns the length that it had.
double normalize(std::vector<double>& vector) {
  double largest = 0;
  for (const double value : vector) largest = std::max(largest, std::abs(value));
  if (!std::isnormal(largest)) {
    std::ranges::fill(vector, 0);
    return 0;
  }
  for (double& value : vector) value *= 1 / largest;
  const double length = std::sqrt(dot(vector, vector));
  for (double& value : vector) value *= 1 / length;
  return length * largest;
}

}  // namespace

double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

Sensitivity::Sensitivity(const Expression& expression, const FormulaFitter& fitter)
    : expression_(expression),
      linear_(expression, fitter.few_rows(), fitter.few_rows().weights, 0, fitter.few_rows().rows(), fitter.loss(),
              fitter.unit()),
      columns_(linear_.jacobian()) {
  for (int i = 0; i < expression.size(); ++i) {
    if (expression[i].op == Op::kConstant) nodes_.push_back(i);
  }
  for (std::vector<double>& column : columns_) normalize(column);
  const std::size_t count = nodes_.size();
  gram_.resize(count * count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j <= i; ++j) gram_[i * count + j] = dot(columns_[i], columns_[j]);
  }
  least_loss_ = unexplained(linear_.residuals(), constants_outside(-1, -1));
}

std::vector<int> Sensitivity::constants_outside(int node, int kept) const {
  const auto is_in = [&](int i, int top) { return top >= 0 && i <= top && i > top - expression_[top].length; };
  std::vector<int> free;
  free.reserve(nodes_.size());
  for (int k = 0; k < std::ssize(nodes_); ++k) {
    if (!is_in(nodes_[k], node) || is_in(nodes_[k], kept)) free.push_back(k);
  }
  return free;
}

/// A Cholesky factorization that passes over dependent columns, with `vector` as its last row.
double Sensitivity::unexplained(std::span<const double> vector, std::span<const int> free) const {
  const std::size_t count = free.size();
  std::vector<double> lower((count + 1) * (count + 1));
  double rest = 0;
  for (std::size_t i = 0; i <= count; ++i) {
    double* const row = &lower[i * (count + 1)];
    rest = i < count ? gram_[free[i] * (nodes_.size() + 1)] : dot(vector, vector);
    for (std::size_t j = 0; j < i; ++j) {
      const double* const earlier = &lower[j * (count + 1)];
      const double product = i < count ? gram_[free[i] * nodes_.size() + free[j]] : dot(vector, columns_[free[j]]);
      row[j] = (product - dot({row, j}, {earlier, j})) * earlier[j];
      rest -= row[j] * row[j];
    }
    row[i] = rest > kLeastPivot ? 1 / std::sqrt(rest) : 0;
  }
  return rest;
}

/// No derivative reaches through a jump, so the change is carried up to it by value.
double Sensitivity::rise_under_jump(int node, std::span<const double> replacement, int jump) const {
  std::vector<double> values(replacement.begin(), replacement.end());
  for (int parent = node + 1; node != jump; ++parent) {
    if (parent - expression_[parent].length >= node) continue;
    const int first = expression_.first_argument(parent);
    for (std::size_t row = 0; row < values.size(); ++row) {
      const auto argument = [&](int i) { return i == node ? values[row] : linear_.values(i)[row]; };
      values[row] = apply(expression_[parent].op, argument(first), argument(parent - 1));
    }
    node = parent;
  }
  const double changed = std::transform_reduce(values.begin(), values.end(), linear_.values(jump).begin(), 0.0,
                                               std::plus(), std::not_equal_to());
  return changed <= kShareWonBack * static_cast<double>(values.size()) ? 0 : rise(jump, values);
}

double Sensitivity::rise(int node, std::span<const double> replacement, int kept) const {
  if (const int jump = jump_above(expression_, node); jump >= 0 && expression_[jump].op != Op::kMod) {
    return rise_under_jump(node, replacement, jump);
  }
  std::vector<double> changed = linear_.derivatives(node);
  const std::span<const double> old = linear_.values(node);
  for (std::size_t row = 0; row < changed.size(); ++row) {
    changed[row] = linear_.residuals()[row] + changed[row] * (replacement[row] - old[row]);
  }
  return unexplained(changed, constants_outside(node, kept)) - least_loss_ - kBlur * dot(changed, changed);
}

double Sensitivity::margin(int node, double rise) const {
  std::vector<double> column = linear_.derivatives(node);
  const double length = normalize(column);
  return std::sqrt(rise / std::max(unexplained(column, constants_outside(node, -1)), kLeastPivot)) / length;
}

}  // namespace gpsr
