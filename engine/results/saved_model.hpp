// A formula from the results of a run.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "engine/data/options.hpp"
#include "engine/fit/prediction.hpp"
#include "engine/formula/print/text.hpp"

namespace gpsr {

struct SavedModel {
  std::string text;   ///< The `expression` of result.json.
  Equation equation;  ///< Its inputs are those that it reads, in the run's order.
  Missing missing = Missing::kError;
  std::optional<DateOrder> date_order;
  FileFormat format;             ///< What the run's config settled about its file.
  std::vector<Interval> ranges;  ///< Of the equation's inputs on the run's rows. Empty in the oldest results.

  // For intervals.
  std::vector<Variable> variables;     ///< All of the run's, which the mixture's models may read.
  Mixture mixture;                     ///< It has no components if the result stores no errors.
  std::optional<std::string> weights;  ///< The run's column of weights, or else
  std::optional<std::string> sigma;    ///< of error bars.
};

/// The pick of the run in `folder`, or its front's formula of that complexity. Throws InputError if there is none, or
/// if result.json is absent, damaged or of a newer format.
SavedModel load_model(const std::filesystem::path& folder, std::optional<int> complexity);

/// The same from the text of a result.json.
SavedModel model_from_text(const std::string& result, std::optional<int> complexity);

}  // namespace gpsr
