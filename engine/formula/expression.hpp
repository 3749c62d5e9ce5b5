// A formula on the host: a tree of any size that carries its own numbers.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/tree.hpp"

namespace gpsr {

/// The index of a constant that is no named parameter, and so shares its value with no other node.
inline constexpr int kUnnamed = -1;

/// Always one whole expression, in postfix order like a Tree.
class Expression {
 public:
  struct Node {
    Op op;
    int length;    ///< Nodes in the subtree that ends here.
    int index;     ///< A variable's column, a parameter's place, or kUnnamed.
    double value;  ///< Of a constant or a literal.

    friend bool operator==(const Node&, const Node&) = default;
  };

  /// The literal 0.
  Expression() : Expression(Node{Op::kLiteral, 1, kUnnamed, 0}) {}

  static Expression variable(int column) { return Expression({Op::kVariable, 1, column, 0}); }
  static Expression constant(double value) { return Expression({Op::kConstant, 1, kUnnamed, value}); }
  static Expression literal(double value) { return Expression({Op::kLiteral, 1, kUnnamed, value}); }
  /// A constant that all nodes of the same `place` share. Places must run from 0 without gaps.
  static Expression parameter(int place, double value = 1) { return Expression({Op::kConstant, 1, place, value}); }
  /// The negative of an unnamed number is a number.
  static Expression call(Op op, Expression argument);
  static Expression call(Op op, Expression first, const Expression& second);

  /// Nodes that share a number in `tree` each get a copy of it.
  static Expression from_tree(const Tree& tree);
  /// Its constants are in the order of `constants`. Throws InputError past the limits of a Tree, or on a call of a
  /// definition that is not among `defined`.
  [[nodiscard]] Tree to_tree(const OpSet& defined = {}) const;

  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  [[nodiscard]] const Node& operator[](int i) const { return nodes_[i]; }
  [[nodiscard]] const Node& root() const { return nodes_.back(); }
  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }

  /// Where the first argument of the function at `i` ends. The last one ends at `i - 1`.
  [[nodiscard]] int first_argument(int i) const {
    return is_binary(nodes_[i].op) ? i - 1 - nodes_[i - 1].length : i - 1;
  }
  [[nodiscard]] Expression subtree(int i) const;
  [[nodiscard]] Expression with_subtree(int i, const Expression& replacement) const;
  /// With `replacements[c]` in place of the variable c.
  [[nodiscard]] Expression substituted(std::span<const Expression> replacements) const;

  /// With each number but pi rounded to so many significant digits.
  [[nodiscard]] Expression with_digits(int digits) const;
  /// With literals for the numbers at these nodes, and unnamed constants for all others.
  [[nodiscard]] Expression with_literals(const std::function<bool(int node)>& is_literal) const;

  /// What fitting may move: the parameters by place, then the unnamed constants from left to right.
  [[nodiscard]] std::vector<double> constants() const;
  [[nodiscard]] Expression with_constants(std::span<const double> values) const;
  /// For each node, its place in `constants`, or kUnnamed if it is no constant.
  [[nodiscard]] std::vector<int> constant_places() const;

  /// The inputs, numbers and functions of the printed formula. A negative number, a square, `cbrt` and `relu`
  /// count once. `1/x` and `x**3` show a number, and it counts.
  [[nodiscard]] int complexity() const;
  /// A lone leaf has depth 1.
  [[nodiscard]] int depth() const;

  /// Whether node `i` is a number that is the exponent of a power.
  [[nodiscard]] bool is_exponent(int i) const {
    return is_number(nodes_[i].op) && i + 1 < size() && nodes_[i + 1].op == Op::kPow;
  }
  [[nodiscard]] bool reads(int column) const;

  /// Whether the two differ at most in the values of their constants.
  [[nodiscard]] bool has_shape_of(const Expression& other) const;

  friend bool operator==(const Expression&, const Expression&) = default;

 private:
  explicit Expression(Node leaf) : nodes_{leaf} {}
  explicit Expression(std::vector<Node> nodes);

  std::vector<Node> nodes_;
};

Expression operator+(Expression a, const Expression& b);
Expression operator-(Expression a, const Expression& b);
Expression operator*(Expression a, const Expression& b);
Expression operator/(Expression a, const Expression& b);

}  // namespace gpsr
