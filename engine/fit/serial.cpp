#include "engine/fit/serial.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace gpsr {

double SerialNoise::independent_rows(std::size_t rows) const {
  return std::max(static_cast<double>(rows) / (1 + 2 * correlation() / (1 - persistence)), 1.0);
}

SerialNoise SerialNoise::thinned(double stride) const { return {share, std::pow(persistence, stride)}; }

double Whitener::next(double value) {
  if (!has_settled_) {
    constexpr double kSettled = 1e-12;
    const double variance = doubt_ + 1 - noise_.share;
    const double square = noise_.persistence * noise_.persistence;
    gain_ = doubt_ / variance;
    scale_ = 1 / std::sqrt(variance);
    log_variance_ = std::log(variance);
    const double doubt = square * doubt_ * (1 - gain_) + noise_.share * (1 - square);
    has_settled_ = std::abs(doubt - doubt_) < kSettled;
    doubt_ = doubt;
  }
  const double surprise = value - drift_;
  drift_ = noise_.persistence * (drift_ + gain_ * surprise);
  log_determinant_ += log_variance_;
  return surprise * scale_;
}

double whiten(std::span<double> column, SerialNoise noise) {
  Whitener whitener(noise);
  for (double& value : column) value = whitener.next(value);
  return whitener.log_determinant();
}

SerialNoise estimate_serial_noise(std::span<const double> residuals, int refinements) {
  // A drift that outlasts a tenth of the rows is a trend, which is the formula's to explain.
  constexpr double kLongestShare = 0.1;
  constexpr double kRatioOfMemories = 3;
  const auto rows = static_cast<double>(residuals.size());
  const auto cost_of = [&](SerialNoise noise) {
    Whitener whitener(noise);
    double squares = 0;
    for (const double residual : residuals) squares += std::pow(whitener.next(residual), 2);
    return rows * std::log(squares) + whitener.log_determinant();
  };
  SerialNoise best;
  double least = cost_of(best);
  const auto consider = [&](SerialNoise noise) {
    if (const double cost = cost_of(noise); cost < least) std::tie(best, least) = std::pair(noise, cost);
  };
  for (int step = 0; std::pow(kRatioOfMemories, step) <= kLongestShare * rows; ++step) {
    for (const double share : {0.4, 0.75, 1.0}) consider({share, std::exp(-std::pow(kRatioOfMemories, -step))});
  }
  const double most_persistence = std::exp(-1 / (kLongestShare * rows));
  for (int level = 1; level <= refinements && best.share > 0; ++level) {
    const double distance = std::pow(0.5, level);
    for (const double move : {-distance, distance}) {
      consider({best.share, std::min(std::pow(best.persistence, std::pow(kRatioOfMemories, move)), most_persistence)});
      consider({std::min(best.share + move / 3, 1.0), best.persistence});
    }
  }
  return best;
}

}  // namespace gpsr
