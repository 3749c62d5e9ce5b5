#include "engine/run/side_search.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/data/subsample.hpp"
#include "engine/formula/simplify/simplify.hpp"
#include "engine/run/fewer_inputs.hpp"
#include "engine/run/part_samples.hpp"
#include "engine/run/setup.hpp"
#include "engine/run/suspects.hpp"

namespace gpsr {
namespace {

/// A search that finds a short law at all mostly does within so many generations.
constexpr int kSideGenerations = 60;
constexpr int kGenerationsBetween = 10;
/// While much of the variance is unexplained, it is likely noise, and only one in so many is run.
constexpr int kRarerOnNoise = 24;
constexpr double kShareOfNoise = 2e-3;
constexpr std::size_t kSideRows = 256;
/// Its limit on size is drawn from this to twice as much. A low one keeps approximations from crowding out a law.
constexpr int kLeastSize = 12;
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

/// Those that the template calls once, unless it has only one part. With groups, a tree lacks the values to hold.
std::vector<int> separable_parts(const Knowledge& knowledge) {
  std::vector<int> parts;
  const std::optional<Template>& form = knowledge.outer_form;
  if (!form || form->functions.size() < 2 || knowledge.has_groups) return parts;
  for (int part = 0; part < std::ssize(form->functions); ++part) {
    if (std::ranges::count(form->calls, part, &Template::Call::function) == 1) parts.push_back(part);
  }
  return parts;
}

Expression on_unscaled_columns(const Member& member, const ColumnScaling& scaling) {
  std::vector<Expression> columns;
  for (const InputScaling input : scaling.inputs) {
    Expression column = Expression::variable(static_cast<int>(columns.size()));
    if (input.shift != 0) column = std::move(column) - Expression::constant(input.shift);
    columns.push_back(input.factor == 1 ? column : column * Expression::constant(input.factor));
  }
  return Expression::constant(member.fit.scale / scaling.target_factor) *
             Expression::from_tree(member.tree).substituted(columns) +
         Expression::constant(member.fit.offset / scaling.target_factor);
}

}  // namespace

SideSearches::SideSearches(const SearchPlan& plan, const Samples& samples) : plan_(plan) {
  if (are_used(plan) && plan.knowledge.reduction) sample_ = sample_with_extremes(samples, samples.weights, kSideRows);
}

bool SideSearches::are_used(const SearchPlan& plan) {
  const Knowledge& knowledge = plan.knowledge;
  return plan.config.experimental.side_searches &&
         (!separable_parts(knowledge).empty() || (knowledge.reduction && !knowledge.is_structured()));
}

bool SideSearches::is_due(Search& main) const {
  const std::int64_t generation = main.progress().generations;
  if (generation == 0 || generation % kGenerationsBetween != 0 || !are_used(plan_)) return false;
  const Samples& rows = plan_.data.archive_rows;
  const double size =
      RowMean(rows.rows(), rows.weights)([&](std::size_t row) { return std::pow(rows.target[row], 2); });
  return main.least_loss() < kShareOfNoise * (plan_.knowledge.reduction ? size : plan_.data.variance) ||
         generation / kGenerationsBetween % kRarerOnNoise == 4;
}

SideSearches::Side SideSearches::with_other_groups(Config config) const {
  Knowledge knowledge = plan_.knowledge;
  knowledge.reduction->choose_anew(*config.seed);
  const auto to_main = [this, other = *knowledge.reduction](const Expression& formula) {
    const ColumnScaling& scaling = plan_.data.scaling;
    return simplify(on_scaled_columns(plan_.knowledge.reduction->translated(formula, other), scaling) *
                        Expression::constant(scaling.target_factor),
                    {.functions = {}, .thorough = false});
  };
  return {make_plan(std::move(config), sample_, std::move(knowledge), plan_.rank), to_main};
}

/// By least squares, and with nothing known but the definitions.
SearchPlan SideSearches::plain_plan(Config config, const Samples& samples) const {
  config.loss = LossKind::kSquared;
  config.loss_threshold.reset();
  const Knowledge& known = plan_.knowledge;
  return make_plan(std::move(config), samples,
                   {.definitions = known.definitions, .searches_definitions = known.searches_definitions}, plan_.rank);
}

/// From the front, by a parsimony that is drawn anew each time.
const Member& SideSearches::draw_base(std::span<const Member> front, std::mt19937_64& random) const {
  const double floor = plan_.loss_floor(plan_.data.archive_rows);
  const double parsimony = std::ldexp(1.0, -static_cast<int>(random() % 3));
  return *std::ranges::min_element(front, {}, [&](const Member& member) {
    return std::log(std::max(member.fit.loss, floor)) + parsimony * member.complexity;
  });
}

std::optional<SideSearches::Side> SideSearches::with_fewer_groups(Config config, std::span<const Member> front,
                                                                  std::mt19937_64& random) const {
  const Expression base = Expression::from_tree(draw_base(front, random).tree);
  const Samples& rows = plan_.data.archive_rows;
  const std::optional<FewerInputs> fewer =
      fewer_inputs(base, sample_with_extremes(rows, rows.weights, kSideRows), random());
  if (!fewer) return std::nullopt;
  const auto to_main = [factor = fewer->factor, columns = fewer->columns](const Expression& formula) {
    return simplify(factor * formula.substituted(columns), {.functions = {}, .thorough = false});
  };
  return Side{plain_plan(std::move(config), fewer->samples), to_main};
}

std::optional<SideSearches::Side> SideSearches::for_one_part(Config config, std::span<const Member> front,
                                                             std::mt19937_64& random) const {
  const Samples& rows = plan_.data.archive_rows;
  const Member& base = draw_base(front, random);
  const Knowledge& known = plan_.knowledge;
  const Composite model = composite_of(base.tree, *known.outer_form);
  const std::vector<int> parts = separable_parts(known);
  // A part that is only approximated grows long.
  const Composite closest = composite_of(front.front().tree, *known.outer_form);
  std::vector<double> weights(parts.size());
  std::ranges::transform(parts, weights.begin(), [&](int part) {
    return std::pow(std::max(closest.parts[part].size() - PartLayout::kNodesOfScaling, 0) + 1, 2);
  });
  const int part = parts[std::discrete_distribution(weights.begin(), weights.end())(random)];
  const std::optional<Samples> samples =
      part_samples(model, part, known, sample_with_extremes(rows, rows.weights, kSideRows), plan_.solver.loss);
  if (!samples) return std::nullopt;
  const auto to_main = [model, part](const Expression& formula) {
    Composite whole = model;
    whole.parts[part] = formula;
    return members_of(whole);
  };
  return Side{plain_plan(std::move(config), *samples), to_main};
}

std::optional<SideSearches::Finds> SideSearches::run(Device& device, Search& main) const {
  std::mt19937_64 random(plan_.breeder.seed + (static_cast<std::uint64_t>(main.progress().generations) << 20U));
  Config config = plan_.config;
  config.seed = random();
  config.limits.size = std::min(config.limits.size, kLeastSize + static_cast<int>(random() % kLeastSize));
  const std::vector<Member> front = front_of_members(main.archive().hall_of_fame());
  Finds finds;
  if (front.empty()) return finds;
  std::optional<Side> side;
  if (!plan_.knowledge.reduction) {
    side = for_one_part(config, front, random);
  } else {
    if (random() % 2 == 0) side = with_fewer_groups(config, front, random);
    if (!side) side = with_other_groups(config);
  }
  if (!side) return finds;
  Search search(device, side->plan);
  while (search.progress().generations < kSideGenerations) {
    if (!search.advance()) return std::nullopt;
  }
  finds.evaluations = search.progress().evaluations * static_cast<double>(side->plan.data.search_rows) /
                      static_cast<double>(plan_.data.search_rows);
  const OpSet defined = plan_.member_limits(0, false).defined;
  const auto translate = [&](const std::vector<Member>& members, int most_nodes) {
    std::vector<Tree> trees;
    for (const Member& member : members) {
      const Expression guest = side->to_main(on_unscaled_columns(member, side->plan.data.scaling));
      if (guest.size() <= most_nodes && guest.constants().size() <= kMaxConstants)
        trees.push_back(guest.to_tree(defined));
    }
    return trees;
  };
  finds.suspects = translate(suspects_in(search.archive(), suspicious_loss(side->plan)), kMaxNodes);
  finds.trees = translate(front_of_members(search.archive().hall_of_fame()), plan_.tree_size());
  // Past the limit, the shortest are the likeliest to be laws.
  if (finds.trees.size() > kMostGuests) finds.trees.erase(finds.trees.begin(), finds.trees.end() - kMostGuests);
  return finds;
}

}  // namespace gpsr
