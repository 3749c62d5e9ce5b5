#include "bench/searches.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace gpsr::bench {

Samples oscillation(std::int64_t rows) {
  std::mt19937_64 random;
  std::uniform_real_distribution input(0.5, 2.5);
  std::normal_distribution noise(0.0, 0.002);
  Samples samples{{{"x0", "x0"}, {"x1", "x1"}, {"x2", "x2"}}, std::vector<std::vector<double>>(3), "y", {}, {}};
  const auto& x = samples.inputs;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::vector<double>& column : samples.inputs) column.push_back(input(random));
    const double swing = std::exp(-0.7 * x[0][row]) * std::cos(2.2 * x[0][row] * std::sqrt(x[1][row]));
    samples.target.push_back(swing + 0.3 * std::log(x[2][row] + x[1][row]) + noise(random));
  }
  return samples;
}

namespace {

Outcome search(Config config, int population, std::int64_t rows, int generations, const RunHooks& hooks) {
  config.population.size = population;
  config.stop.generations = generations;
  config.stop.exact = false;
  config.seed = 1;
  return run_search(config, oscillation(rows), hooks);
}

}  // namespace

Outcome timed_search(Config config, int population, std::int64_t rows, int generations) {
  return search(std::move(config), population, rows, generations, {});
}

std::vector<Tree> bred_population(std::int64_t wanted) {
  Config config;
  config.device.kind = DeviceChoice::Kind::kCpu;
  config.functions = {};
  for (const Op op : {Op::kAdd, Op::kSub, Op::kMul, Op::kDiv}) config.functions[static_cast<int>(op)] = 1;
  for (const Op op : {Op::kSin, Op::kCos, Op::kExp, Op::kLog, Op::kSqrt}) config.functions[static_cast<int>(op)] = 0.3;
  std::vector<Tree> population;
  RunHooks hooks;
  hooks.on_population = [&](std::vector<Tree> trees) { population = std::move(trees); };
  search(config, static_cast<int>(std::clamp<std::int64_t>(wanted, 64, 4096)), 200, 20, hooks);
  return population;
}

}  // namespace gpsr::bench
