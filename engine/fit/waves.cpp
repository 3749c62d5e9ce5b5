#include "engine/fit/waves.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace gpsr {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr double kOffGrid = 0.03;  ///< Of a step. Months that are written as 0.083 years are still a grid.
constexpr double kMostStepsPerValue = 1000;
constexpr double kTriesPerPeak = 5;  ///< A peak of the periodogram is one turn across the rows wide.
constexpr double kTurnsPerRow = 2;

}  // namespace

double grid_step(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  if (sorted.size() < 2) return 0;
  const double width = sorted.back() - sorted.front();
  double least = width;
  for (std::size_t i = 1; i < sorted.size(); ++i) least = std::min(least, sorted[i] - sorted[i - 1]);
  double steps = 0;
  for (std::size_t i = 1; i < sorted.size(); ++i) steps += std::rint((sorted[i] - sorted[i - 1]) / least);
  const double step = width / steps;
  const auto is_on_grid = [&](double value) {
    return std::abs(std::remainder(value - sorted.front(), step)) <= kOffGrid * step;
  };
  return steps <= kMostStepsPerValue * std::ssize(sorted) && std::ranges::all_of(sorted, is_on_grid) ? step : 0;
}

double slowest_alias(double frequency, double step) {
  return step > 0 ? std::remainder(frequency, kTurn / step) : frequency;
}

double highest_frequency(std::span<const double> values) {
  const auto [low, high] = std::ranges::minmax(values);
  const double scattered = kTurn * kTurnsPerRow * std::ssize(values) / (high - low);
  const double step = grid_step(values);
  return step > 0 ? std::min(kTurn / 2 / step, scattered) : scattered;
}

std::vector<Wave> strongest_waves(std::span<const double> x, std::span<const double> signal,
                                  std::span<const double> envelope, double highest, std::size_t most_tries,
                                  std::size_t count) {
  const auto [low, high] = std::ranges::minmax(x);
  const double spacing = kTurn / (high - low) / kTriesPerPeak;
  if (!std::isnormal(spacing) || !(highest > spacing)) return {};
  const auto tries = static_cast<std::size_t>(std::min(highest / spacing, static_cast<double>(most_tries)));

  // The sums of the normal equations for each frequency. A row's angle grows by a rotation, which spares the sines.
  struct Sums {
    double sine = 0, cosine = 0, sine_squares = 0, products = 0;
  };
  std::vector<Sums> sums(tries);
  std::vector<double> sine(x.size());
  std::vector<double> cosine(envelope.begin(), envelope.end());
  std::vector<std::pair<double, double>> rotations;
  double squares = 0;
  for (std::size_t row = 0; row < x.size(); ++row) {
    rotations.emplace_back(std::sin(spacing * (x[row] - low)), std::cos(spacing * (x[row] - low)));
    squares += envelope[row] * envelope[row];
  }
  for (Sums& total : sums) {
    Sums own;
    for (std::size_t row = 0; row < x.size(); ++row) {
      const auto [across, along] = rotations[row];
      const double s = sine[row] * along + cosine[row] * across;
      const double c = cosine[row] * along - sine[row] * across;
      sine[row] = s;
      cosine[row] = c;
      own = {own.sine + s * signal[row], own.cosine + c * signal[row], own.sine_squares + s * s, own.products + s * c};
    }
    total = own;
  }

  constexpr double kLeastDeterminant = 1e-6;  // At Nyquist's frequency the sine and the cosine are one column.
  std::vector<std::pair<double, Wave>> gains;
  for (const Sums& sum : sums) {
    const double cosine_squares = squares - sum.sine_squares;
    const double determinant = std::max(sum.sine_squares * cosine_squares - sum.products * sum.products,
                                        kLeastDeterminant * squares * squares);
    const double a = (sum.sine * cosine_squares - sum.cosine * sum.products) / determinant;
    const double b = (sum.cosine * sum.sine_squares - sum.sine * sum.products) / determinant;
    const double frequency = spacing * static_cast<double>(gains.size() + 1);
    gains.emplace_back(a * sum.sine + b * sum.cosine, Wave{frequency, std::atan2(b, a) - frequency * low});
  }
  std::vector<std::pair<double, Wave>> peaks;
  for (std::size_t i = 1; i < tries; ++i) {
    const double gain = gains[i].first;
    if ((i == 1 || gain > gains[i - 1].first) && (i + 1 == tries || gain >= gains[i + 1].first) && gain > 0) {
      peaks.push_back(gains[i]);
    }
  }
  std::ranges::stable_sort(peaks, std::greater(), &std::pair<double, Wave>::first);
  std::vector<Wave> waves;
  for (std::size_t i = 0; i < std::min(count, peaks.size()); ++i) waves.push_back(peaks[i].second);
  return waves;
}

}  // namespace gpsr
