// Evolution on every device.
#include "engine/search/search.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "engine/results/resume.hpp"
#include "engine/search/old_states.hpp"
#include "engine/search/state.hpp"
#include "solver/host.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/executor.hpp"
#include "tests/support/laws.hpp"
#include "tests/support/reference.hpp"

namespace gpsr::test {
namespace {

GPSR_ON_EVERY_DEVICE(Evolution);

Config small_config(int trees, int islands) {
  Config config = counted_config(1);
  config.population = {trees, islands};
  config.limits = {.size = 14, .depth = 6};
  config.constants.iterations = 2;
  config.migration.every = 2;
  return config;
}

Samples hard_samples() { return samples_of("sin(9*x0*x1) + exp(x1/x0)", 2, 20); }

void advance(Search& search, int generations) {
  for (int i = 0; i < generations; ++i) ASSERT_TRUE(search.advance());
}

TEST_P(Evolution, KeepsEveryTreeWithinTheLimitsAndNeverLosesItsBest) {
  const Samples samples = hard_samples();
  for (const Selection method :
       {Selection::kTournament, Selection::kRank, Selection::kProportional, Selection::kTruncation}) {
    Config config = small_config(25, 3);
    config.selection.method = method;
    config.constants.schedule = {.every = 2, .trees = static_cast<FitTrees>(static_cast<int>(method) % 3), .best = 4};
    const Plan plan = make_plan(config, samples, device().is_gpu());
    Search search(device(), plan, {});
    for (int generation = 0; generation < (on_executor() ? 3 : 30); ++generation) {
      const double before = search.least_loss();
      advance(search, 1);
      EXPECT_LE(search.least_loss(), before);
      const std::vector<Tree> trees = search.trees();
      ASSERT_EQ(trees.size(), 25);
      for (const Tree& tree : trees) {
        ASSERT_NO_THROW(validate(tree, 2));
        Draft draft;
        draft.load(tree.view());
        EXPECT_LE(draft.size, 14);
        EXPECT_LE(draft.depth(), 6);
      }
    }
  }
}

TEST_P(Evolution, TheFenceStopsATreeThatEndsJustPastTheDataAndChangesNoLoss) {
  const Survey survey = make_plan(small_config(24, 2), hard_samples(), device().is_gpu()).survey;
  const std::vector<Tree> trees{postfix("x0 log"), postfix("x0 c0 - log", {0.49})};
  const std::vector<Fit> open = score_trees(device(), trees, Dataset(device(), survey.rows.columns()), {});
  const std::vector<Fit> fenced =
      score_trees(device(), trees, Dataset(device(), survey.island_rows.front().columns()), {});
  EXPECT_NEAR(fenced[0].loss, open[0].loss, 1e-5 * open[0].loss);
  EXPECT_TRUE(std::isfinite(open[1].loss));
  EXPECT_TRUE(std::isinf(fenced[1].loss));
}

void expect_float64_losses(const Search& search, const Plan& plan) {
  const Samples& samples = plan.survey.rows.samples;
  const Rows rows{samples.inputs, {samples.target}, samples.weights};
  EXPECT_GT(shortlist(search.archive().holders()).size(), 1);
  for (const auto& [tree, fit, scaling, complexity] : search.archive().holders()) {
    if (tree.nodes.empty()) continue;
    EXPECT_NEAR(fit.loss, reference_loss(tree, rows, 0, fit.scale, fit.offset), 1e-10 * fit.loss) << describe(tree);
  }
}

TEST_P(Evolution, ArchivesTreesWithTheLossesThatTheyReallyHaveInFloat64) {
  for (const Damping damping : {Damping::kAdaptive, Damping::kPaper}) {
    Config config = small_config(24, 2);
    config.constants.damping = damping;
    config.constants.schedule.every = 2;
    const Plan plan = make_plan(config, hard_samples(), device().is_gpu());
    ASSERT_EQ(plan.solver.precision, Precision::kFloat32);
    Search search(device(), plan, {});
    advance(search, 3);
    expect_float64_losses(search, plan);
  }
}

TEST_P(Evolution, ACancelledGenerationChangesNothing) {
  const Plan plan = make_plan(small_config(24, 3), hard_samples(), device().is_gpu());
  for (const int generations : {0, 2}) {
    const std::unique_ptr<Device> own = open(1);
    Search search(*own, plan, {});
    advance(search, generations);
    const SearchState before = search.save();
    own->cancel();
    EXPECT_FALSE(search.advance());
    EXPECT_EQ(search.save(), before);
  }
}

TEST_P(Evolution, GoesOnFromAStateOfFormat1WithEveryTree) {
  const std::filesystem::path folder = GPSR_SOURCE_DIR "/tests/cli/fixtures/format-1";
  const Checkpoint old = read_checkpoint(folder / "checkpoint.bin").value();
  ASSERT_TRUE(is_format_1(old.state));
  Config config = resumed_config(old, [](const Config& base) { return base; });
  config.data.path = folder / "data.csv";
  const Plan plan = make_plan(config, load_samples(config.data).samples, device().is_gpu());
  Search search(device(), plan, {});
  search.load(old.state);

  std::vector<Tree> trees;
  for (const char* name : {"settlers.trees", "scouts.trees"}) {
    for (const Member& member : decode_members(old.state, name, {32, 12, 12, 2, false})) trees.push_back(member.tree);
  }
  EXPECT_EQ(search.trees(), trees);
  // The last row of the fixture's history.csv.
  EXPECT_EQ(search.progress().generations, 6);
  EXPECT_NEAR(search.progress().best_mse, 0.990609, 1e-5);
  expect_float64_losses(search, plan);

  const SearchState migrated = search.save();
  EXPECT_FALSE(is_format_1(migrated));
  Search resumed(device(), plan, {});
  resumed.load(migrated);
  advance(search, 1);
  advance(resumed, 1);
  EXPECT_EQ(resumed.save(), search.save());
}

TEST_P(Evolution, GoesOnFromASavedStateAsIfItHadNeverStopped) {
  Config config = small_config(24, 3);
  config.constants.schedule.every = std::nullopt;
  const int generations = on_executor() ? 2 : 40;
  const Plan plan = make_plan(config, hard_samples(), device().is_gpu());
  Search unbroken(device(), plan, {});
  advance(unbroken, generations);
  const SearchState halfway = unbroken.save();
  advance(unbroken, generations);

  const std::unique_ptr<Device> other = open(2);
  Search resumed(*other, plan, {});
  resumed.load(halfway);
  EXPECT_EQ(resumed.save(), halfway);
  advance(resumed, generations);
  EXPECT_EQ(resumed.save(), unbroken.save());
}

GPSR_ON_EVERY_DEVICE(Breeding);

/// Two islands of four lone inputs. Tree i reads input i and has the loss 8 - i.
struct Nursery {
  std::vector<Probe> inputs = std::vector<Probe>(8);
  Breeder breeder;
  Population parents;
  Population children;

  Nursery(Device& device, const BreederSettings& settings, const IslandSettings& island = {})
      : breeder(device, completed(settings, island), inputs), parents(device, 8, 9), children(device, 8, 9) {
    std::vector<Member> members;
    members.reserve(8);
    for (int i = 0; i < 8; ++i) {
      members.push_back({postfix("x" + std::to_string(i)), {.loss = 8.0 - i, .scale = 1}, Scaling::kNone, 1});
    }
    parents.upload(members);
    breeder.rank(0, parents);
  }

  static BreederSettings completed(BreederSettings settings, const IslandSettings& island) {
    settings.trees = 8;
    settings.island_settings = {island, island};
    settings.functions = default_functions();
    settings.limits.size = 9;
    settings.selection.elites = 0.25;
    return settings;
  }

  std::vector<Member> breed(int generation, const Guests& guests = {}) {
    breeder.breed(generation, parents, children, guests);
    return children.download();
  }
};

TEST_P(Breeding, KeepsElitesAndSendsMigrantsRoundTheRing) {
  Nursery nursery(device(), {.migration = {.every = 2, .trees = 1}});
  const std::vector<Member> apart = nursery.breed(1);
  EXPECT_EQ(apart[0].tree, postfix("x3"));
  EXPECT_EQ(apart[4].tree, postfix("x7"));
  EXPECT_EQ(apart[4].fit.loss, 1);
  EXPECT_TRUE(std::isinf(apart[3].fit.loss));
  const std::vector<Member> mixed = nursery.breed(2);
  EXPECT_EQ(mixed[3].tree, postfix("x7"));
  EXPECT_EQ(mixed[7].tree, postfix("x3"));
}

TEST_P(Breeding, LeavesHalfOfAnIslandToItsOwnChildren) {
  Nursery nursery(device(),
                  {.crossover = {.rate = 0}, .mutation = {.rate = 0}, .migration = {.every = 1, .trees = 99}});
  const std::vector<Member> children = nursery.breed(1);
  for (int i = 0; i < 4; ++i) {
    const auto is_child = [&](const char* text) { return children[i].tree == postfix(text); };
    EXPECT_EQ(std::ranges::any_of(std::array{"x0", "x1", "x2", "x3"}, is_child), i < 2) << i;
  }
}

TEST_P(Breeding, BringsTheFrontOnlyToIslandsThatTakeIt) {
  const std::vector<Tree> guests{postfix("x0 x1 * x2 * x3 * x4 *")};
  TreeBatch front(device(), guests);
  for (const bool takes_front : {true, false}) {
    Nursery nursery(device(), {.migration = {.every = 1, .trees = 1}}, {.takes_front = takes_front});
    EXPECT_EQ(nursery.breed(1, {.front = front.view()})[2].tree == guests[0], takes_front);
  }
}

TEST_P(Breeding, HoldsAnIslandToItsOwnSize) {
  Nursery nursery(device(), {}, {.most_nodes = 3});
  for (const int generation : {0, 1}) {
    for (const Member& child : nursery.breed(generation)) EXPECT_LE(child.tree.nodes.size(), 3);
  }
}

GPSR_ON_EVERY_DEVICE(Ranking);

constexpr double kParsimony = 0.0123;

/// Losses are far apart or equal, and some are invalid.
std::vector<Member> random_members(int count) {
  std::mt19937 random(count);
  std::vector<Member> members;
  members.reserve(count);
  for (int i = 0; i < count; ++i) {
    const double loss = random() % 16 == 0 ? HUGE_VAL : std::exp(0.01 * static_cast<double>(random() % count) - 4.9995);
    members.push_back({postfix("x0"), {.loss = loss}, Scaling::kNone, static_cast<std::uint8_t>(1 + random() % 12)});
  }
  return members;
}

/// Each tree's Pareto front. After 32 fronts come the rest, then those that repeat a loss, and then the invalid.
std::vector<int> reference_levels(std::span<const Member> members) {
  constexpr int kRest = 32;
  const int count = static_cast<int>(members.size());
  const auto loss = [&](int i) { return members[i].fit.loss; };
  const auto size = [&](int i) { return members[i].complexity; };
  std::vector<int> levels(count, kRest);
  std::map<double, int> shortest;
  for (int i = 0; i < count; ++i) {
    int& known = shortest.emplace(loss(i), i).first->second;
    if (size(i) < size(known)) known = i;
  }
  for (int i = 0; i < count; ++i) {
    if (shortest[loss(i)] != i) levels[i] = kRest + 1;
    if (std::isinf(loss(i))) levels[i] = kRest + 2;
  }
  for (int front = 0; front < kRest; ++front) {
    std::vector<int> left;
    for (int i = 0; i < count; ++i) {
      if (levels[i] == kRest) left.push_back(i);
    }
    for (const int i : left) {
      if (std::ranges::none_of(left, [&](int j) { return loss(j) < loss(i) && size(j) <= size(i); })) levels[i] = front;
    }
  }
  return levels;
}

/// Ranks two islands, which must each come out in the order of `keys_of(members)`, and else of their places.
template <class Keys>
void expect_order(Device& device, bool niches, const Keys& keys_of) {
  // The last has one island on each side of what fits a block's shared memory.
  for (const int trees : {3, 67, 600, 2049}) {
    const IslandSettings island{.parsimony = {kParsimony, kParsimony}};
    const BreederSettings settings{
        .trees = trees, .island_settings = {island, island}, .functions = default_functions(), .niches = niches};
    const std::vector<Member> members = random_members(trees);
    Population population(device, trees, 1);
    population.upload(members);
    Breeder breeder(device, settings, std::vector<Probe>(1));
    breeder.rank(0, population);

    std::vector<int> expected(trees);
    std::iota(expected.begin(), expected.end(), 0);
    for (int i = 0; i < 2; ++i) {
      const int first = settings.islands().begin(i);
      const int count = settings.islands().size(i);
      const auto keys = keys_of(std::span(members).subspan(first, count));
      std::ranges::stable_sort(std::span(expected).subspan(first, count), {},
                               [&](int tree) { return keys[tree - first]; });
    }
    EXPECT_EQ(breeder.ranked().download(), expected) << trees;
  }
}

TEST_P(Ranking, WithoutNichesIsByLossAndThenBySize) {
  expect_order(device(), false, [](std::span<const Member> members) {
    std::vector<std::pair<double, int>> keys;
    for (const Member& member : members) keys.emplace_back(member.fit.loss, member.complexity);
    return keys;
  });
}

TEST_P(Ranking, WithNichesIsByParetoFrontAndThenByLossWithAChargeForSize) {
  expect_order(device(), true, [](std::span<const Member> members) {
    const std::vector<int> levels = reference_levels(members);
    std::vector<std::tuple<int, double, int>> keys;
    for (const Member& member : members) {
      keys.emplace_back(levels[keys.size()], std::log(member.fit.loss) + kParsimony * member.complexity,
                        member.complexity);
    }
    return keys;
  });
}

}  // namespace
}  // namespace gpsr::test
