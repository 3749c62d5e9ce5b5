#pragma once

#include "engine/config/config.hpp"
#include "engine/data/samples.hpp"
#include "engine/fit/deadline.hpp"

namespace gpsr::forms {

struct SelectionOptions {
  OpSet functions;
  Limits limits;
  Loss loss;
  bool diagnoses_noise = true;  ///< Otherwise the noise is what the loss and the weights say.
  bool trusts_weights = false;  ///< They come from error bars, so only bad readings are looked for.
  /// Otherwise each formula stays as it is written, and no other is tried.
  bool may_add_constants = true;
  double effort = 1;            ///< The share of the usual work that goes to trying other forms.
  bool is_on_few_rows = false;  ///< Forms are compared on a small sample alone.
  Deadline deadline;
};

/// `loss` is the config's, with its threshold.
inline SelectionOptions selection_options(const Config& config, Loss loss, Deadline deadline) {
  return {.functions = config.function_set(),
          .limits = config.limits,
          .loss = loss,
          .diagnoses_noise = !config.loss,
          .trusts_weights = config.data.has_sigma(),
          .may_add_constants = config.linear_scaling,
          .effort = config.experimental.shapes ? 1.0 : 0,
          .deadline = deadline};
}

}  // namespace gpsr::forms
