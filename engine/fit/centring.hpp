// An input far from zero, such as a date, makes a slope and a level nearly one constant, and an exponential overflow.
// Where another parameter can make up for it, the fit counts such an input from its first value.
#pragma once

#include "engine/fit/linear_parts.hpp"
#include "engine/fit/polish.hpp"
#include "engine/fit/starts.hpp"

namespace gpsr {

class Centring {
 public:
  /// It adds the shifted inputs to `rows`, which must outlive it. A parameter with bounds makes up for nothing.
  Centring(const Expression& expression, const Bounds& bounds, Samples& rows);

  /// The same nodes, reading the shifted inputs.
  [[nodiscard]] const Expression& centred() const { return centred_; }

  /// A parameter that makes up for a shift is open, unless all have values.
  [[nodiscard]] Start start_from(const Start& start) const;

  /// The user's formula with the values of this centred one. A phase is the one nearest to its start, or to zero.
  [[nodiscard]] Expression uncentred(const Expression& fitted, const Start& start) const;

 private:
  /// The constants with which `to` is the same function as `from`.
  [[nodiscard]] Expression moved(Expression from, const Expression& to) const;

  const Samples& rows_;
  Expression original_;
  Expression centred_;
  std::vector<LinearPart> parts_;  ///< Those that are shifted, each with a level or else a scale.
};

}  // namespace gpsr
