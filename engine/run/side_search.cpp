#include "engine/run/side_search.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/data/subsample.hpp"
#include "engine/formula/simplify/simplify.hpp"
#include "engine/run/setup.hpp"

namespace gpsr {
namespace {

/// A search that finds a short law at all mostly does within so many generations.
constexpr int kSideGenerations = 60;
constexpr int kGenerationsBetween = 20;
/// While much of the variance is unexplained, it is likely noise, and only one in so many is run.
constexpr int kRarerOnNoise = 12;
constexpr double kShareOfNoise = 2e-3;
constexpr std::size_t kSideRows = 512;
constexpr std::size_t kMostGuests = 16;

/// Those that beat all shorter ones, the most accurate first.
std::vector<Member> front_of_members(const std::vector<Member>& hall_of_fame) {
  std::vector<Member> front;
  for (const Member& member : hall_of_fame) {
    if (member.fit.loss < (front.empty() ? kInfinity : front.back().fit.loss)) front.push_back(member);
  }
  std::ranges::reverse(front);
  return front;
}

}  // namespace

SideSearches::SideSearches(const SearchPlan& plan, const Samples& samples) : plan_(plan) {
  if (are_used(plan) && plan.knowledge.reduction) sample_ = sample_with_extremes(samples, samples.weights, kSideRows);
}

bool SideSearches::are_used(const SearchPlan& plan) {
  const Knowledge& knowledge = plan.knowledge;
  return plan.config.experimental.side_searches &&
         (plan.parts.layout.parts > 1 || (knowledge.reduction && !knowledge.is_structured()));
}

bool SideSearches::is_due(Search& main) const {
  const std::int64_t generation = main.progress().generations;
  if (!are_used(plan_) || generation == 0 || generation % kGenerationsBetween != 0) return false;
  const Samples& rows = plan_.data.archive_rows;
  const double size =
      RowMean(rows.rows(), rows.weights)([&](std::size_t row) { return std::pow(rows.target[row], 2); });
  return main.least_loss() < kShareOfNoise * (plan_.knowledge.reduction ? size : plan_.data.variance) ||
         generation / kGenerationsBetween % kRarerOnNoise == 2;
}

SearchPlan SideSearches::with_other_groups(std::uint64_t seed) const {
  Knowledge knowledge = plan_.knowledge;
  knowledge.reduction->choose_anew(seed);
  Config config = plan_.config;
  config.seed = seed;
  config.precision.reset();
  return make_plan(std::move(config), sample_, std::move(knowledge), plan_.rank);
}

/// It starts from a tree of the front, by a parsimony that is drawn anew each time.
std::optional<SearchPlan> SideSearches::for_one_part(std::uint64_t seed, const Search& main) const {
  const std::vector<Member> front = front_of_members(main.archive().hall_of_fame());
  if (front.empty()) return std::nullopt;
  std::mt19937_64 random(seed);
  const double parsimony = std::ldexp(1.0, -static_cast<int>(random() % 3));
  const Member& base = *std::ranges::min_element(front, {}, [&](const Member& member) {
    return std::log(std::max(member.fit.loss, plan_.loss_floor(plan_.data.archive_rows))) +
           parsimony * member.complexity;
  });
  SearchPlan side = plan_;
  side.starting_trees = {base.tree};
  side.breeder.seed = seed;
  side.breeder.parts.layout.focus = static_cast<int>(random() % plan_.parts.layout.parts);
  return side;
}

std::optional<Tree> SideSearches::in_main_groups(const SearchPlan& side, const Member& member) const {
  std::vector<Expression> columns;
  for (const InputScaling input : side.data.scaling.inputs) {
    const Expression group = Expression::variable(static_cast<int>(columns.size()));
    columns.push_back((group - Expression::constant(input.shift)) * Expression::constant(input.factor));
  }
  const Expression own =
      (Expression::constant(member.fit.scale) * Expression::from_tree(member.tree).substituted(columns) +
       Expression::constant(member.fit.offset)) /
      Expression::constant(side.data.scaling.target_factor);
  const Expression formula =
      on_scaled_columns(plan_.knowledge.reduction->translated(own, *side.knowledge.reduction), plan_.data.scaling) *
      Expression::constant(plan_.data.scaling.target_factor);
  const Expression simple = simplify(formula, {.functions = {}, .thorough = false});
  if (simple.size() > plan_.config.limits.size || simple.constants().size() > kMaxConstants) return std::nullopt;
  return simple.to_tree();
}

std::optional<SideSearches::Finds> SideSearches::run(Device& device, Search& main) const {
  const std::uint64_t seed =
      std::mt19937_64(plan_.breeder.seed + static_cast<std::uint64_t>(main.progress().generations << 20U))();
  const std::optional<SearchPlan> side = plan_.knowledge.reduction ? with_other_groups(seed) : for_one_part(seed, main);
  Finds finds;
  if (!side) return finds;
  Search search(device, *side);
  while (search.progress().generations < kSideGenerations) {
    if (!search.advance()) return std::nullopt;
  }
  finds.evaluations = search.progress().evaluations * static_cast<double>(side->data.search_rows) /
                      static_cast<double>(plan_.data.search_rows);
  for (const Member& member : front_of_members(search.archive().hall_of_fame())) {
    const std::optional<Tree> tree = plan_.knowledge.reduction ? in_main_groups(*side, member) : member.tree;
    if (tree && finds.trees.size() < kMostGuests) finds.trees.push_back(*tree);
  }
  return finds;
}

}  // namespace gpsr
