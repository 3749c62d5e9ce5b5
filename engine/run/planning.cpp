#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "engine/forms/additive.hpp"
#include "engine/formula/numbers.hpp"
#include "engine/run/informed_plan.hpp"
#include "engine/run/setup.hpp"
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
constexpr int kSearchRowsOfGroups = 256;  ///< Their solver takes several times as long for a row.
/// The archive sees a row for each tree of a large population, up to so many. Promotion then stays a small part of a
/// generation's work.
constexpr int kMostArchiveRows = 65536;

/// One island in so many is a main one.
constexpr int kIslandsOfMain = 8;
constexpr int kExploringSize = 24;
/// The guided mutations' weight under "auto", over that of all others. It makes them 60% of the mutations.
constexpr double kGuidedOverClassic = 1.5;
constexpr Parsimony kExploringParsimony{0.02, 1};
/// Where exploring islands look after the short formulas, the main islands are free to grow accurate ones.
constexpr Parsimony kMainParsimony{0.0002, 0.02};
constexpr Parsimony kOnlyMainParsimony{0.003, 0.5};
/// A rough fit is enough to rank a tree. Its children go on from there, and the finish polishes the front.
constexpr double kFitTolerance = 1e-3;

/// From one rank's seed to the next: far, so that runs with neighbouring seeds have no rank in common.
constexpr std::uint64_t kSeedsApart = 0x9e3779b97f4a7c15;

void resolve(Config& config, const DeviceDefaults& defaults, int ranks) {
  if (!config.seed) config.seed = std::random_device()();
  if (!config.data.search_rows) config.data.search_rows = config.data.group ? kSearchRowsOfGroups : kSearchRows;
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
  if (MutationSettings& mutation = config.mutation; !mutation.guided_weight) {
    const double classic = std::accumulate(mutation.weights.begin(), mutation.weights.end(), 0.0);
    mutation.guided_weight = round_to_digits(kGuidedOverClassic * classic, 15);
  }
  StopConfig& stop = config.stop;
  if (!stop.seconds && !stop.generations && !stop.evaluations) stop.seconds = kDefaultSeconds;
}

/// Makes room for a term in each input that matters. A template or units say more of the formula than a straight line.
void resolve_limits(Config& config, const Samples& samples, const Knowledge& knowledge) {
  constexpr int kNodesOfTerm = 4;
  constexpr int kLevelsOfTerm = 4;
  const AutoLimits is_auto = std::exchange(config.auto_limits, {.size = false, .depth = false});
  const int fewest = Limits().size / kNodesOfTerm;
  if (!(is_auto.size || is_auto.depth) || std::ssize(samples.inputs) < fewest || knowledge.outer_form ||
      knowledge.reduction)
    return;
  const std::optional<Expression> line = forms::straight_model(samples, {.size = kMaxNodes, .depth = kMaxNodes});
  const int inputs = line ? static_cast<int>(line->constants().size()) - 1 : 0;
  if (is_auto.size && inputs >= fewest) config.limits.size = std::min(kNodesOfTerm * (inputs + 2), kMaxNodes);
  if (is_auto.depth) config.limits.depth = std::max(config.limits.depth, inputs + kLevelsOfTerm);
}

/// This rank's share.
Islands islands_of(const Config& config, Rank rank) {
  const int trees = *config.population.size;
  const Islands all{trees, std::min(*config.population.islands, trees)};
  const int first = all.count * rank.index / rank.count;
  const int end = all.count * (rank.index + 1) / rank.count;
  return {all.begin(end) - all.begin(first), end - first};
}

SearchData search_data_of(const Samples& samples, const Config& config, const Knowledge& knowledge, Rank rank,
                          bool explores) {
  const int main = *config.data.search_rows;
  const int for_population =
      knowledge.has_groups ? kSearchRows : std::min(*config.population.size / rank.count, kMostArchiveRows);
  // With groups, a made-up row would need constants of its own, and a row's size says nothing of its group's.
  const SearchDataOptions options{.archive_rows = static_cast<std::size_t>(std::max(main, for_population)),
                                  .main_rows = static_cast<std::size_t>(main),
                                  .exploring_rows = explores ? std::size_t{kRowPadding} : 0,
                                  .checks_domain = config.experimental.domain_check && !knowledge.has_groups,
                                  .levels_weights = config.experimental.level_weights &&
                                                    config.loss_kind() == LossKind::kSquared && !knowledge.has_groups,
                                  .is_reduced = knowledge.reduction.has_value(),
                                  .keeps_inputs = knowledge.outer_form.has_value(),
                                  .keeps_target = knowledge.outer_form || knowledge.is_likelihood};
  Objective objective = objective_of(samples, config.loss_kind(), config.loss_threshold);
  objective.loss.has_link = knowledge.inverse_link.has_value();
  if (!knowledge.reduction) return prepare_search_data(samples, std::move(objective), options);
  Reduction::Rows reduced = knowledge.reduction->reduce(samples, objective);
  return prepare_search_data(reduced.samples, std::move(reduced.objective), options);
}

std::vector<IslandSettings> settings_of_islands(const SearchPlan& plan, int count) {
  const std::vector<Samples>& rows = plan.data.island_rows;
  const Parsimony main_parsimony = plan.main_islands < count ? kMainParsimony : kOnlyMainParsimony;
  std::vector<IslandSettings> islands(plan.main_islands,
                                      {.parsimony = main_parsimony, .loss_floor = plan.loss_floor(rows.front())});
  islands.resize(count, {.most_nodes = kExploringSize,
                         .parsimony = kExploringParsimony,
                         .dataset = static_cast<std::uint8_t>(rows.size() - 1),
                         .loss_floor = plan.loss_floor(rows.back()),
                         .takes_front = false});
  return islands;
}

BreederSettings breeder_of(const SearchPlan& plan, Islands islands) {
  const Config& config = plan.config;
  const Experimental& switches = config.experimental;
  MutationSettings mutation = config.mutation;
  if (!switches.guided_mutations) mutation.guided_weight = 0;
  return {.seed = *config.seed + kSeedsApart * plan.rank.index,
          .trees = islands.trees,
          .island_settings = settings_of_islands(plan, islands.count),
          .functions = config.functions,
          .limits = config.limits,
          .linear_scaling = config.linear_scaling,
          .initialization = config.initialization,
          .selection = config.selection,
          .crossover = config.crossover,
          .mutation = mutation,
          .migration = config.migration,
          .niches = switches.niches,
          .canonical_form = switches.canonical_form,
          .parts = plan.parts};
}

}  // namespace

SearchPlan make_plan(Config config, const Samples& samples, bool is_gpu, Rank rank) {
  resolve(config, is_gpu ? kOnGpu : kOnCpu, rank.count);
  Knowledge knowledge = knowledge_of(config, samples);
  resolve_limits(config, samples, knowledge);
  return make_plan(std::move(config), samples, std::move(knowledge), rank);
}

SearchPlan make_plan(Config config, const Samples& samples, Knowledge knowledge, Rank rank) {
  const Islands islands = islands_of(config, rank);
  const int main_islands =
      config.experimental.exploring_islands ? std::max(islands.count / kIslandsOfMain, 1) : islands.count;
  SearchPlan plan{.data = search_data_of(samples, config, knowledge, rank, main_islands < islands.count),
                  .main_islands = main_islands,
                  .rank = rank,
                  .knowledge = std::move(knowledge)};
  if (plan.knowledge.has_groups) config.precision = Precision::kFloat64;
  if (!config.precision) config.precision = plan.data.scaling.needs_float64 ? Precision::kFloat64 : Precision::kFloat32;
  if (info(config.loss_kind()).has_threshold)
    config.loss_threshold = (plan.knowledge.reduction ? objective_of(samples, config.loss_kind(), config.loss_threshold)
                                                      : plan.data.objective)
                                .loss.threshold;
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
                 .loss = plan.data.scaled_loss()};
  plan.config = std::move(config);
  add_knowledge(plan);
  plan.breeder = breeder_of(plan, islands);
  return plan;
}

void resample(SearchPlan& plan, const Samples& samples, std::vector<std::size_t> rare_rows) {
  resample(plan.data, samples, std::move(rare_rows));
  plan.breeder = breeder_of(plan, plan.breeder.islands());
}

void reweigh(SearchPlan& plan, std::vector<double> factors) {
  reweigh(plan.data, std::move(factors));
  plan.breeder = breeder_of(plan, plan.breeder.islands());
}

}  // namespace gpsr
