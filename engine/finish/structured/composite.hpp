// An inner formula on the host, in the pieces that the finish may change.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/knowledge/knowledge.hpp"

namespace gpsr {

/// Its parts may call definitions. Without a template it has one, of the inputs.
struct Composite {
  std::vector<double> named;  ///< The values of the template's constants.
  std::vector<Expression> parts;

  /// The named ones, and then each part's from left to right.
  [[nodiscard]] std::vector<double> constants() const;
  [[nodiscard]] Composite with_constants(std::span<const double> values) const;

  /// The parts with their constants as parameters, in that order.
  [[nodiscard]] std::vector<Expression> numbered_parts() const;

  /// The whole, with those parameters, and each call of a definition as one node. None if it is longer than a tree.
  [[nodiscard]] std::optional<Expression> joined(const Knowledge& knowledge) const;
  /// The same with the definitions written out.
  [[nodiscard]] std::optional<Expression> written(const Knowledge& knowledge) const;

  /// Whether the two differ at most in the values of their constants.
  [[nodiscard]] bool has_shape_of(const Composite& other) const;
};

/// From a tree that holds the members of a template, as in operators/parts.hpp.
Composite composite_of(const Tree& tree, const Template& form);
/// The inverse.
Expression members_of(const Composite& composite);

}  // namespace gpsr
