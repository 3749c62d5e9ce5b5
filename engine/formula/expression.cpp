#include "engine/formula/expression.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/formula/numbers.hpp"

namespace gpsr {
namespace {

bool is_unnamed_number(const Expression::Node& node) { return is_number(node.op) && node.index == kUnnamed; }

}  // namespace

/// Works out the lengths.
Expression::Expression(std::vector<Node> nodes) : nodes_(std::move(nodes)) {
  for (int i = 0; i < size(); ++i) {
    int length = 1;
    for (int argument = 0; argument < arity(nodes_[i].op); ++argument) length += nodes_[i - length].length;
    nodes_[i].length = length;
  }
}

Expression Expression::call(Op op, Expression argument) {
  if (op == Op::kNeg && is_unnamed_number(argument.root())) {
    argument.nodes_.back().value *= -1;
  } else {
    argument.nodes_.push_back({op, argument.size() + 1, kUnnamed, 0});
  }
  return argument;
}

Expression Expression::call(Op op, Expression first, const Expression& second) {
  const std::size_t size = first.nodes_.size() + second.nodes_.size() + 1;
  if (first.nodes_.capacity() < size) first.nodes_.reserve(2 * size);
  first.nodes_.insert(first.nodes_.end(), second.nodes_.begin(), second.nodes_.end());
  first.nodes_.push_back({op, static_cast<int>(size), kUnnamed, 0});
  return first;
}

Expression Expression::from_tree(const Tree& tree) {
  std::vector<Node> nodes;
  nodes.reserve(tree.nodes.size());
  for (const gpsr::Node node : tree.nodes) {
    const int index = node.op == Op::kVariable ? node.index : kUnnamed;
    nodes.push_back({node.op, 0, index, is_number(node.op) ? tree.numbers[node.index] : 0});
  }
  return Expression(std::move(nodes));
}

Tree Expression::to_tree(const OpSet& defined) const {
  Tree tree;
  tree.nodes.reserve(nodes_.size());
  tree.numbers = constants();
  const std::vector<int> places = constant_places();
  for (int i = 0; i < size(); ++i) {
    const Node& node = nodes_[i];
    int index = node.op == Op::kVariable ? node.index : std::max(places[i], 0);
    if (node.op == Op::kLiteral) {
      index = static_cast<int>(tree.numbers.size());
      tree.numbers.push_back(node.value);
    }
    tree.push(node.op, index);
  }
  validate(tree, kMaxVariables, defined);
  return tree;
}

Expression Expression::subtree(int i) const {
  return Expression(std::vector<Node>(nodes_.begin() + (i + 1 - nodes_[i].length), nodes_.begin() + (i + 1)));
}

Expression Expression::with_subtree(int i, const Expression& replacement) const {
  std::vector<Node> nodes;
  nodes.reserve(nodes_.size() + replacement.nodes_.size());
  nodes.insert(nodes.end(), nodes_.begin(), nodes_.begin() + (i + 1 - nodes_[i].length));
  nodes.insert(nodes.end(), replacement.nodes_.begin(), replacement.nodes_.end());
  nodes.insert(nodes.end(), nodes_.begin() + (i + 1), nodes_.end());
  return Expression(std::move(nodes));
}

Expression Expression::substituted(std::span<const Expression> replacements) const {
  std::vector<Node> nodes;
  for (const Node& node : nodes_) {
    const std::span<const Node> part =
        node.op == Op::kVariable ? replacements[node.index].nodes() : std::span(&node, 1);
    nodes.insert(nodes.end(), part.begin(), part.end());
  }
  return Expression(std::move(nodes));
}

std::vector<int> Expression::constant_places() const {
  int next = 0;
  for (const Node& node : nodes_) {
    if (node.op == Op::kConstant) next = std::max(next, node.index + 1);
  }
  std::vector<int> places(nodes_.size(), kUnnamed);
  for (int i = 0; i < size(); ++i) {
    if (nodes_[i].op == Op::kConstant) places[i] = nodes_[i].index == kUnnamed ? next++ : nodes_[i].index;
  }
  return places;
}

std::vector<double> Expression::constants() const {
  const std::vector<int> places = constant_places();
  std::vector<double> values(*std::ranges::max_element(places) + 1);
  for (int i = 0; i < size(); ++i) {
    if (places[i] != kUnnamed) values[places[i]] = nodes_[i].value;
  }
  return values;
}

Expression Expression::with_constants(std::span<const double> values) const {
  Expression result = *this;
  const std::vector<int> places = constant_places();
  for (int i = 0; i < size(); ++i) {
    if (places[i] != kUnnamed) result.nodes_[i].value = values[places[i]];
  }
  return result;
}

int Expression::complexity() const {
  int count = size();
  for (int i = 1; i < size(); ++i) {
    const Op op = nodes_[i].op;
    if (!is_leaf(op)) count += info(op).complexity - 1;
    if (!is_unnamed_number(nodes_[i - 1])) continue;
    // These print just as a square, a relu and a negative number do.
    const double last = nodes_[i - 1].value;
    if ((op == Op::kPow && last == 2) || (op == Op::kMax && last == 0) || (op == Op::kNeg && last > 0)) --count;
  }
  return count;
}

int Expression::depth() const {
  std::vector<int> depths(nodes_.size(), 1);
  for (int i = 1; i < size(); ++i) {
    if (!is_leaf(nodes_[i].op)) depths[i] += std::max(depths[first_argument(i)], depths[i - 1]);
  }
  return depths.back();
}

bool Expression::reads(int column) const {
  return std::ranges::any_of(nodes_,
                             [&](const Node& node) { return node.op == Op::kVariable && node.index == column; });
}

bool Expression::has_shape_of(const Expression& other) const {
  return std::ranges::equal(nodes_, other.nodes_, [](const Node& a, const Node& b) {
    return a.op == b.op && a.index == b.index && (a.op != Op::kLiteral || a.value == b.value);
  });
}

Expression Expression::with_digits(int digits) const {
  Expression rounded = *this;
  for (Node& node : rounded.nodes_) {
    if (std::abs(node.value) != std::numbers::pi) node.value = round_to_digits(node.value, digits);
  }
  return rounded;
}

Expression Expression::with_literals(const std::function<bool(int node)>& is_literal) const {
  Expression result = *this;
  for (int i = 0; i < size(); ++i) {
    if (is_number(nodes_[i].op))
      result.nodes_[i] = {is_literal(i) ? Op::kLiteral : Op::kConstant, 1, kUnnamed, nodes_[i].value};
  }
  return result;
}

Expression operator+(Expression a, const Expression& b) { return Expression::call(Op::kAdd, std::move(a), b); }
Expression operator-(Expression a, const Expression& b) { return Expression::call(Op::kSub, std::move(a), b); }
Expression operator*(Expression a, const Expression& b) { return Expression::call(Op::kMul, std::move(a), b); }
Expression operator/(Expression a, const Expression& b) { return Expression::call(Op::kDiv, std::move(a), b); }

}  // namespace gpsr
