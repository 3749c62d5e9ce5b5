// What a config says of the answer, checked against the samples and ready for the search and the finish.
#pragma once

#include <optional>

#include "engine/config/config.hpp"
#include "engine/formula/template.hpp"
#include "engine/knowledge/reduction.hpp"
#include "engine/knowledge/shape.hpp"

namespace gpsr {

/// A search looks for an *inner* formula. The model is that with its definitions written out, put through the inverse
/// link, and restored from the dimensionless groups.
struct Knowledge {
  Definitions definitions;
  bool searches_definitions = false;   ///< One is among the functions.
  std::optional<Template> outer_form;  ///< Without the inverse link.
  bool has_groups = false;
  bool is_likelihood = false;
  std::optional<Op> inverse_link;
  std::optional<Reduction> reduction;
  std::optional<Shape> shape;

  /// Whether the inner formula has a structure that algebra on the model would lose.
  [[nodiscard]] bool is_structured() const { return outer_form || searches_definitions || has_groups || is_likelihood; }
  [[nodiscard]] bool is_empty() const { return !is_structured() && !reduction && !shape; }
  /// Whether the noise can be judged on the search's own rows.
  [[nodiscard]] bool allows_reweighing() const { return !has_groups && !reduction; }

  /// From a formula of the groups, if there are any, to one of the user's inputs.
  [[nodiscard]] Expression restored(const Expression& formula) const {
    return reduction ? reduction->restore(formula) : formula;
  }
};

/// Throws InputError on a mistake in the template or the constraints, and on units that cannot give the target.
Knowledge knowledge_of(const Config& config, const Samples& samples);

}  // namespace gpsr
