// Waves and correlated noise.
#include <gmock/gmock.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>
#include <random>

#include "engine/fit/serial.hpp"
#include "engine/fit/waves.hpp"

namespace gpsr {
namespace {

TEST(Grid, IsFoundDespiteGapsAndFewDigitsButNotAmongScatteredValues) {
  EXPECT_DOUBLE_EQ(grid_step(std::vector<double>{14, 9, 21, 28, 42, 14}), 0);
  EXPECT_DOUBLE_EQ(grid_step(std::vector<double>{21, 7, 14, 42, 14}), 7);
  EXPECT_NEAR(grid_step(std::vector{1990.0, 1990.083, 1990.167, 1990.25, 1990.5, 1991.0}), 1.0 / 12, 1e-9);
  EXPECT_EQ(grid_step(std::vector{0.13, 0.87, 1.21, 2.9, 3.33}), 0);
}

TEST(Periodogram, FindsAWaveThatIsFasterThanItsScatteredRows) {
  std::mt19937 random(1);
  std::vector<double> x;
  std::vector<double> y(80);
  for (double& value : y)
    value = std::sin(3.3 * x.emplace_back(std::uniform_real_distribution(0.0, 150.0)(random)) + 0.7);
  const Wave wave = strongest_waves(x, y, std::vector<double>(80, 1), highest_frequency(x), 5000, 1).at(0);
  EXPECT_NEAR(wave.frequency, 3.3, 0.005);
  EXPECT_GT(std::cos(wave.frequency * 75 + wave.phase - (3.3 * 75 + 0.7)), 0.98);
}

// The sum of the whitened squares is r' C^-1 r, for the matrix C of the rows' correlations.
TEST(SerialNoise, IsWhitenedAsByItsCorrelationMatrix) {
  constexpr int kRows = 40;
  const SerialNoise noise{0.7, 0.9};
  Eigen::MatrixXd matrix(kRows, kRows);
  Eigen::VectorXd residuals(kRows);
  for (int i = 0; i < kRows; ++i) {
    residuals[i] = std::sin(i * i);
    for (int j = 0; j < kRows; ++j) matrix(i, j) = i == j ? 1 : 0.7 * std::pow(0.9, std::abs(i - j));
  }
  Eigen::VectorXd white = residuals;
  const Eigen::LDLT<Eigen::MatrixXd> factors(matrix);
  EXPECT_NEAR(whiten({white.data(), kRows}, noise), factors.vectorD().array().log().sum(), 1e-9);
  EXPECT_NEAR(white.squaredNorm(), residuals.dot(factors.solve(residuals)), 1e-8);
}

}  // namespace
}  // namespace gpsr
