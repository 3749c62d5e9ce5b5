// `estimate_group_errors`. With a group's Jacobian [A B], of its own and the shared constants, let V = (A'A)^-1 and
// K = V A'B. The shared constants have the covariance S^-1, where S is the sum over the groups of B'B - B'A K. The own
// ones have V, and move by -K times the error of the shared ones.
#include <Eigen/Dense>
#include <algorithm>
#include <cmath>

#include "engine/data/groups.hpp"
#include "engine/fit/groups.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/fit/linearization.hpp"
#include "engine/fit/sensitivity.hpp"

namespace gpsr {
namespace {

/// A matrix R such that R R' is the inverse of a Gram matrix, without the directions that it leaves open.
struct InverseRoot {
  Eigen::MatrixXd root;
  std::vector<bool> is_identified;
  int rank = 0;
};

/// By Cholesky's method, which skips a column that those before it explain. `raw` are the columns' squared lengths.
InverseRoot inverse_root(const Eigen::MatrixXd& gram, const Eigen::VectorXd& raw) {
  constexpr double kLeastPivot = 1e-13;
  constexpr double kLeastShare = 1e-8;
  const Eigen::Index size = gram.rows();
  InverseRoot result{Eigen::MatrixXd::Zero(size, size), std::vector<bool>(size, true)};
  for (Eigen::Index k = 0; k < size; ++k) {
    Eigen::VectorXd direction =
        -result.root.lazyProduct(Eigen::VectorXd(result.root.transpose().lazyProduct(gram.col(k))));
    direction[k] += 1;
    const double pivot = direction.dot(gram.lazyProduct(direction));
    if (pivot > kLeastPivot * raw[k]) {
      result.root.col(k) = direction / std::sqrt(pivot);
      ++result.rank;
      continue;
    }
    for (Eigen::Index j = 0; j <= k; ++j) {
      if (j == k || direction[j] * direction[j] * raw[j] > kLeastShare * raw[k]) result.is_identified[j] = false;
    }
  }
  return result;
}

/// J'J with the constants in this order.
Eigen::MatrixXd gram_of(const Model& model, const Samples& rows, std::span<const std::size_t> order) {
  constexpr std::size_t kBlock = 1024;
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(std::ssize(order), std::ssize(order));
  for (std::size_t first = 0; first < rows.rows(); first += kBlock) {
    const std::vector<std::vector<double>> columns =
        Linearization(model.expression, rows, rows.weights, first, std::min(kBlock, rows.rows() - first)).jacobian();
    for (Eigen::Index i = 0; i < gram.rows(); ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) gram(j, i) = gram(i, j) += dot(columns[order[i]], columns[order[j]]);
    }
  }
  return gram;
}

void set_errors(Model& model, std::span<const std::size_t> order, const Eigen::MatrixXd& root,
                const std::vector<bool>& is_identified) {
  const std::size_t count = model.constants().size();
  model.covariance_root.assign(count, std::vector<double>(count));
  for (Eigen::Index i = 0; i < root.rows(); ++i) {
    for (Eigen::Index j = 0; j < root.cols(); ++j) model.covariance_root[order[i]][j] = root(i, j);
    Parameter& parameter = model.parameters[order[i]];
    const double error = root.row(i).norm();
    parameter.is_identified = is_identified[i];
    parameter.standard_error = is_identified[i] && std::isfinite(error) ? std::optional(error) : std::nullopt;
  }
}

}  // namespace

void estimate_group_errors(Model& model, const Samples& rows, std::span<const double> weights, Loss loss) {
  std::vector<std::size_t> order;
  for (const bool is_own : {true, false}) {
    for (std::size_t k = 0; k < model.constants().size(); ++k) {
      if (model.parameters[k].is_per_group == is_own && model.parameters[k].kind == Parameter::Kind::kFree)
        order.push_back(k);
    }
  }
  const Eigen::Index own = std::ranges::count(model.parameters, true, &Parameter::is_per_group);
  const Eigen::Index shared = std::ssize(order) - own;
  const std::vector<double> values = values_of(model, rows);
  const std::vector<double> working = working_weights(values, rows.target, weights, loss);
  const Samples plain{.inputs = rows.inputs, .target = rows.target};

  std::vector<InverseRoot> blocks;
  std::vector<Eigen::MatrixXd> couplings;
  Eigen::MatrixXd schur = Eigen::MatrixXd::Zero(shared, shared);
  Eigen::VectorXd raw = Eigen::VectorXd::Zero(shared);
  auto freedom = static_cast<double>(rows.rows());
  for (std::size_t group = 0; const std::vector<std::size_t>& members : rows_by_group(rows.groups)) {
    const Eigen::MatrixXd gram = gram_of(model.groups[group++], take_rows(plain, working, members), order);
    const Eigen::MatrixXd& root =
        blocks.emplace_back(inverse_root(gram.topLeftCorner(own, own), gram.diagonal().head(own))).root;
    const Eigen::MatrixXd whitened = root.transpose().lazyProduct(gram.topRightCorner(own, shared));
    couplings.emplace_back(root.lazyProduct(whitened));
    schur += gram.bottomRightCorner(shared, shared) - whitened.transpose().lazyProduct(whitened);
    raw += gram.diagonal().tail(shared);
    freedom -= blocks.back().rank;
  }
  const InverseRoot border = inverse_root(schur, raw);
  freedom -= border.rank;

  double squares = 0;
  for (std::size_t row = 0; row < rows.rows(); ++row)
    squares += working[row] * std::pow(values[row] - rows.target[row], 2);
  const bool is_known = rows.has_error_bars || loss.is_likelihood();
  const double noise = is_known ? 1 : (freedom > 0 ? std::sqrt(squares / freedom) : kNaN);
  model.deviation = noise;
  model.freedom = is_known ? kInfinity : freedom;
  Eigen::MatrixXd root = Eigen::MatrixXd::Zero(own + shared, own + shared);
  root.bottomRightCorner(shared, shared) = noise * border.root;
  for (std::size_t group = 0; group < blocks.size(); ++group) {
    root.topLeftCorner(own, own) = noise * blocks[group].root;
    root.topRightCorner(own, shared) = -noise * couplings[group].lazyProduct(border.root);
    std::vector<bool> is_identified = blocks[group].is_identified;
    is_identified.insert(is_identified.end(), border.is_identified.begin(), border.is_identified.end());
    Model& member = model.groups[group];
    set_errors(member, order, root, is_identified);
    member.deviation = model.deviation;
    member.freedom = model.freedom;
    if (group == 0) set_errors(model, order, root, is_identified);
  }
  for (Parameter& parameter : model.parameters) {
    if (parameter.is_per_group) parameter.standard_error.reset();
  }
}

}  // namespace gpsr
