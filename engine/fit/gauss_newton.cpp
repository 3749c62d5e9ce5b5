#include "engine/fit/gauss_newton.hpp"

#include <Eigen/Householder>
#include <Eigen/SVD>
#include <algorithm>
#include <limits>

#include "engine/fit/linearization.hpp"

namespace gpsr {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::size_t kBlockRows = 256;
/// With columns of length 1, a singular value below this is rounding error.
constexpr double kLeastSingularValue = 1e-12;
/// A constant that has more than this share in a direction that the data leaves open is not identified.
constexpr double kMostOpenShare = 1e-8;

/// Replaces the top square of `stack` by the R of its QR factorization, with no overflow in the squares.
void triangulate(MatrixXd& stack) {
  const Index columns = stack.cols();
  VectorXd sizes(columns);
  for (Index k = 0; k < columns; ++k) {
    sizes[k] = std::max(stack.col(k).cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
    stack.col(k) /= sizes[k];
  }
  VectorXd essential;
  VectorXd scratch(columns);
  for (Index k = 0; k < columns; ++k) {
    const Index height = stack.rows() - k;
    double tau = 0;
    double diagonal = 0;
    essential.resize(height - 1);
    stack.col(k).tail(height).makeHouseholder(essential, tau, diagonal);
    stack.bottomRightCorner(height, columns - k - 1).applyHouseholderOnTheLeft(essential, tau, scratch.data());
    stack(k, k) = diagonal;
    stack.col(k).tail(height - 1).setZero();
    stack.col(k) *= sizes[k];
  }
}

/// The R of the weighted columns: the Jacobian, the negated residuals, and the size of each row's rounding error.
MatrixXd triangle(const Expression& expression, Index constants, const Samples& rows, std::span<const double> weights,
                  SerialNoise serial) {
  const Index columns = constants + 2;
  std::vector<Whitener> whiteners(serial.share > 0 ? constants + 1 : 0, Whitener(serial));
  MatrixXd stack = MatrixXd::Zero(columns + static_cast<Index>(kBlockRows), columns);
  for (std::size_t first = 0; first < rows.rows(); first += kBlockRows) {
    const std::size_t count = std::min(kBlockRows, rows.rows() - first);
    const Linearization linear(expression, rows, weights, first, count);
    const auto block = [&](Index column) { return &stack(columns, column); };
    for (Index k = 0; const std::vector<double>& column : linear.jacobian()) std::ranges::copy(column, block(k++));
    std::ranges::transform(linear.residuals(), block(constants), std::negate());
    for (int i = 0; i < expression.size(); ++i) {
      const std::vector<double> derivatives = linear.derivatives(i);
      for (std::size_t row = 0; row < count; ++row) {
        block(constants + 1)[row] +=
            std::numeric_limits<double>::epsilon() * std::abs(derivatives[row] * linear.values(i)[row]);
      }
    }
    for (Index k = 0; k < std::ssize(whiteners); ++k) {
      for (double& entry : std::span(block(k), count)) entry = whiteners[k].next(entry);
    }
    triangulate(stack);
  }
  return stack.topRows(columns);
}

double length(const MatrixXd& matrix, Index column) {
  double sum = 0;
  for (Index row = 0; row < matrix.rows(); ++row) sum = std::hypot(sum, matrix(row, column));
  return sum;
}

}  // namespace

GaussNewton::GaussNewton(const Expression& expression, const Samples& rows, std::span<const double> weights,
                         const GaussNewtonOptions& options)
    : residual_(kInfinity), freedom_(rows.rows()) {
  const std::vector<double> values = expression.constants();
  const Index count = std::ssize(values);
  step_.resize(count);
  errors_.resize(count, kNaN);
  root_.resize(count);
  const MatrixXd upper = triangle(expression, count, rows, weights, options.serial);
  if (!upper.allFinite()) return;
  residual_ = length(upper, count);
  rounding_ = length(upper, count + 1);
  if (count == 0) return;

  MatrixXd jacobian = upper.topLeftCorner(count, count);
  VectorXd lengths(count);
  for (Index k = 0; k < count; ++k) {
    lengths[k] = length(jacobian, k);
    // As for a rate so high that its exponential has died out on every row.
    const bool has_no_effect = lengths[k] * std::max(std::abs(values[k]), 1.0) <= rounding_;
    if (has_no_effect || (!options.is_held.empty() && options.is_held[k])) lengths[k] = kInfinity;
    jacobian.col(k) /= lengths[k];
  }
  const Eigen::JacobiSVD<MatrixXd, Eigen::NoQRPreconditioner> svd(jacobian, Eigen::ComputeFullU | Eigen::ComputeFullV);
  MatrixXd root = MatrixXd::Zero(count, count);  // Of the inverse of J'J, with columns of length 1: V S^-1.
  VectorXd open_shares = VectorXd::Zero(count);
  for (Index j = 0; j < count; ++j) {
    const double singular = svd.singularValues()[j];
    if (singular < kLeastSingularValue || freedom_ == 0) {
      open_shares += svd.matrixV().col(j).cwiseAbs2();
      continue;
    }
    --freedom_;
    const double along = svd.matrixU().col(j).dot(upper.col(count).head(count));
    removable_ = std::hypot(removable_, along);
    for (Index k = 0; k < count; ++k) {
      const double move = root(k, j) = svd.matrixV()(k, j) / singular;
      step_[k] += along / lengths[k] * move;
    }
  }
  if (!options.variances.empty()) {
    const MatrixXd middle = triangle(expression, count, rows, options.variances, {}).topLeftCorner(count, count);
    const MatrixXd inverse = root.lazyProduct(root.transpose());
    root = (middle * lengths.cwiseInverse().asDiagonal()).lazyProduct(inverse).transpose();
  }
  for (Index k = 0; k < count; ++k) {
    if (open_shares[k] <= kMostOpenShare) errors_[k] = root.row(k).norm() / lengths[k];
    for (Index j = 0; j < count; ++j) root_[k].push_back(root(k, j) / lengths[k]);
  }
}

}  // namespace gpsr
