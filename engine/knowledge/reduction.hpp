// Buckingham's theorem: a law that holds in any units is m * f(p1, p2, ...), where the monomial m of the inputs has the
// target's dimension, and each dimensionless group p is a monomial too. So the search need only find f, which has fewer
// arguments, and every f gives a consistent formula.
#pragma once

#include <span>
#include <vector>

#include "engine/data/objective.hpp"
#include "engine/data/samples.hpp"
#include "engine/formula/evaluate.hpp"

namespace gpsr {

/// What monomials are made of: an input, counted from the zero of its scale, or the length of a vector of inputs.
struct Quantity {
  Expression expression;
  Dimension dimension{};
  double scale = 1;          ///< Of its unit.
  bool is_positive = false;  ///< Or zero, so that it has any power.
};

/// An exponent for each quantity.
using Monomial = std::vector<double>;

class Reduction {
 public:
  /// Throws InputError, naming the dimension that is missing, if no monomial has the target's.
  explicit Reduction(const Samples& samples);

  /// Takes other groups and another m, by chance, of those that are about as plain.
  void choose_anew(std::uint64_t seed);

  /// The same model as `formula` is under `other`, which must be a copy of this that has chosen anew.
  [[nodiscard]] Expression translated(const Expression& formula, const Reduction& other) const;

  struct Rows {
    Samples samples;
    Objective objective;  ///< Its loss is the same number as that of the whole formula on the user's rows.
  };

  /// The groups, and the target over m. Rows on which those have no value are left out.
  [[nodiscard]] Rows reduce(const Samples& samples, const Objective& objective) const;

  /// Each group on so many of the user's rows, and then m.
  [[nodiscard]] std::vector<std::vector<double>> columns(Columns inputs, std::size_t rows) const;

  /// What is added to the target to count it from the zero of its scale.
  [[nodiscard]] double target_shift() const { return target_shift_; }

  [[nodiscard]] int groups() const { return static_cast<int>(groups_.size()); }

  /// m * f in the user's inputs, with as few divisions as will do. Variables past the groups follow the inputs.
  [[nodiscard]] Expression restore(const Expression& reduced) const;

 private:
  friend class Restorer;

  [[nodiscard]] Expression product(const Monomial& exponents, std::optional<Expression> factor) const;
  /// It makes a group's number that in coherent units, as 1000 does for km/m. None if it is 1.
  [[nodiscard]] std::optional<Expression> conversion(const Monomial& exponents) const;

  /// A monomial without a dimension, as a formula of the groups.
  [[nodiscard]] Expression in_groups(const Monomial& exponents) const;

  /// Of the quantities that the others are measured by.
  struct Choice {
    std::vector<int> basis;
    std::vector<Monomial> groups;
    Monomial leading;
    double cost;
  };

  int inputs_;
  std::vector<int> divisors_;         ///< The quantities that may be in a basis.
  std::vector<Choice> choices_;       ///< By rising cost.
  std::vector<Quantity> quantities_;  ///< The inputs come first.
  std::vector<int> basis_;            ///< Of the present choice.
  std::vector<Monomial> groups_;
  Monomial leading_;
  double target_shift_ = 0;
};

}  // namespace gpsr
