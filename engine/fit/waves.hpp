// Frequencies: which ones the rows can tell apart, and which fit a signal best. A fit finds only the nearest one.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace gpsr {

/// The spacing of the grid that these values lie on, which may have gaps. Zero if there is none.
double grid_step(std::span<const double> values);

/// The angular frequency nearest to zero that gives the same wave on a grid of this step, apart from its phase.
double slowest_alias(double frequency, double step);

/// sin(frequency * x + phase)
struct Wave {
  double frequency;
  double phase;
};

/// The highest angular frequency worth trying on these values: Nyquist's on a grid, and otherwise a few turns a row.
double highest_frequency(std::span<const double> values);

/// The waves that, times `envelope`, explain most of `signal`, best first: the peaks of a least-squares periodogram
/// (Lomb 1976). It tries at most `most_tries` frequencies, from half a turn across the rows up to `highest`.
std::vector<Wave> strongest_waves(std::span<const double> x, std::span<const double> signal,
                                  std::span<const double> envelope, double highest, std::size_t most_tries,
                                  std::size_t count);

}  // namespace gpsr
