#include "engine/search/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <utility>

#include "kernels/error.hpp"

namespace gpsr {
namespace {

struct DeviceDefaults {
  int population;
  int island_size;
};
constexpr DeviceDefaults kOnCpu{512, 64};
constexpr DeviceDefaults kOnGpu{65536, 256};

constexpr int kSearchRows = 2048;
/// The archive sees a row for each tree of a large population, up to so many. Promotion then stays a small part of a
/// generation's work.
constexpr int kMostArchiveRows = 65536;

/// One island in so many is a main one.
constexpr int kIslandsOfMain = 8;
constexpr int kExploringSize = 24;
constexpr double kGrowthShare = 0.6;
/// A rough fit is enough to rank a tree. Its children go on from there, and the finish polishes the front.
constexpr double kFitTolerance = 1e-3;

/// From one rank's seed to the next: far, so that runs with neighbouring seeds have no rank in common.
constexpr std::uint64_t kSeedsApart = 0x9e3779b97f4a7c15;

void resolve(Config& config, const DeviceDefaults& defaults, int ranks) {
  if (!config.seed) config.seed = std::random_device()();
  if (!config.data.search_rows) config.data.search_rows = kSearchRows;
  PopulationConfig& population = config.population;
  if (!population.size) population.size = std::max(ranks * defaults.population, 16 * population.islands.value_or(1));
  if (!population.islands) {
    const int trees = *population.size / ranks;
    const int few = std::clamp(trees / 32, 1, kIslandsOfMain);
    population.islands = std::min(ranks * std::clamp(trees / defaults.island_size, few, 4096), kMaxIslands);
  }
  if (ranks > 1 && (*population.islands < ranks || *population.size < 2 * ranks)) {
    throw InputError(fmt::format(
        "each of the {} ranks needs an island of 2 trees or more, and population.islands is {} and population.size {}. "
        "Raise them, or start fewer ranks.",
        ranks, *population.islands, *population.size));
  }
  StopConfig& stop = config.stop;
  if (!stop.seconds && !stop.generations && !stop.evaluations) stop.seconds = kDefaultSeconds;
}

/// This rank's share.
Islands islands_of(const Config& config, Seat seat) {
  const int trees = *config.population.size;
  const Islands all{trees, std::min(*config.population.islands, trees)};
  const int first = all.count * seat.rank / seat.ranks;
  const int end = all.count * (seat.rank + 1) / seat.ranks;
  return {all.begin(end) - all.begin(first), end - first};
}

RowLimits row_limits(const Config& config, Seat seat, bool explores) {
  const int main = *config.data.search_rows;
  const int archive = std::max(main, std::min(*config.population.size / seat.ranks, kMostArchiveRows));
  return {static_cast<std::size_t>(archive), static_cast<std::size_t>(main), explores ? std::size_t{kRowPadding} : 0};
}

std::vector<IslandSettings> settings_of_islands(const Plan& plan, int count) {
  const std::vector<RowSet>& rows = plan.survey.island_rows;
  // Where others look after the short formulas, the main islands are free to grow accurate ones.
  const Parsimony main_parsimony = plan.main_islands < count ? Parsimony{0.0002, 0.02} : Parsimony{0.003, 0.5};
  std::vector<IslandSettings> islands(plan.main_islands,
                                      {.parsimony = main_parsimony, .loss_floor = plan.loss_floor(rows.front())});
  islands.resize(count, {.most_nodes = kExploringSize,
                         .parsimony = {0.02, 1},
                         .dataset = static_cast<std::uint8_t>(rows.size() - 1),
                         .loss_floor = plan.loss_floor(rows.back()),
                         .takes_front = false});
  return islands;
}

BreederSettings breeder_of(const Plan& plan, Islands islands) {
  const Config& config = plan.config;
  const Experimental& switches = config.experimental;
  return {.seed = *config.seed + kSeedsApart * plan.seat.rank,
          .trees = islands.trees,
          .island_settings = settings_of_islands(plan, islands.count),
          .functions = config.functions,
          .limits = config.limits,
          .linear_scaling = config.linear_scaling,
          .initialization = config.initialization,
          .selection = config.selection,
          .crossover = config.crossover,
          .mutation = config.mutation,
          .migration = config.migration,
          .growth_share = switches.growth ? kGrowthShare : 0,
          .niches = switches.niches,
          .canonical_form = switches.canonical_form};
}

}  // namespace

Plan make_plan(Config config, const Samples& samples, bool is_gpu, Seat seat) {
  resolve(config, is_gpu ? kOnGpu : kOnCpu, seat.ranks);
  const Islands islands = islands_of(config, seat);
  const int main_islands = config.experimental.scouts ? std::max(islands.count / kIslandsOfMain, 1) : islands.count;
  Plan plan{.survey = survey_samples(samples, config, row_limits(config, seat, main_islands < islands.count)),
            .main_islands = main_islands,
            .seat = seat};
  if (!config.precision) config.precision = plan.survey.units.needs_float64 ? Precision::kFloat64 : Precision::kFloat32;
  if (config.loss == Loss::kHuber) config.huber_delta = plan.survey.user_huber_delta;
  const ConstantsConfig& constants = config.constants;
  plan.solver = {.method = constants.method,
                 .jacobian = constants.jacobian,
                 .runner = config.runner,
                 .precision = *config.precision,
                 .damping = constants.damping,
                 // Mao et al. guard every fit. Otherwise only trees on their way to the archive are, since float64 can
                 // cost a GPU far more than the fit.
                 .guard = constants.damping == Damping::kPaper ? Guard::kChanged : Guard::kNone,
                 .iterations = constants.iterations,
                 .tolerance = kFitTolerance,
                 .learning_rate = constants.learning_rate,
                 .huber_delta = plan.survey.huber_delta};
  plan.config = std::move(config);
  plan.breeder = breeder_of(plan, islands);
  return plan;
}

}  // namespace gpsr
