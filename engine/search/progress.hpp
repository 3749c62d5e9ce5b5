#pragma once

#include <cstdint>

namespace gpsr {

/// The state after a generation: one row of history.csv.
struct Progress {
  std::int64_t generations = 0;  ///< Completed so far.
  std::int64_t fit_generations = 0;
  bool fitted = false;  ///< Whether this one optimized constants.
  double evaluations = 0;
  double seconds = 0;   ///< Like the counts, it includes the part before a resume.
  double best_mse = 0;  ///< The search's own figure, in the user's units. Infinite while no tree is valid.
  int best_complexity = 0;
  double mean_size = 0;
  std::int64_t diagnosed_at = 0;  ///< The generation after which the noise, or the sample, was last diagnosed.
};

/// Where a search's time went.
struct StageSeconds {
  double breed = 0;
  double score = 0;
  double fit = 0;
  double rank = 0;  ///< Ranking and the archive.
};

}  // namespace gpsr
