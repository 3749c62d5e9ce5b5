#include "engine/run/side_search.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <ranges>

#include "engine/data/subsample.hpp"
#include "engine/formula/simplify/simplify.hpp"
#include "engine/run/fewer_inputs.hpp"
#include "engine/run/part_samples.hpp"
#include "engine/run/setup.hpp"
#include "engine/run/subproblem.hpp"
#include "engine/run/suspects.hpp"
#include "engine/support/knob.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/formula/print/text.hpp"
#include "engine/run/informed_plan.hpp"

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
         (!separable_parts(knowledge).empty() || !knowledge.is_structured());
}

bool SideSearches::is_due(Search& main) const {
  const std::int64_t generation = main.progress().generations;
  if (!plan_.knowledge.reduction && !plan_.knowledge.outer_form) {
    const int between = knob("S_BETWEEN", 10);
    if (generation < 40 || generation % between != 0 || !are_used(plan_)) return false;
    return main.least_loss() < knob("S_SHARE", 0.02) * plan_.data.variance || generation / between % (int)knob("S_RARE", 6) == 4;
  }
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

std::optional<SideSearches::Side> SideSearches::for_subproblem(Config config, std::span<const Member> front,
                                                               std::mt19937_64& random) const {
  const Samples& rows = plan_.data.archive_rows;
  const Samples few = stratified_sample(rows, rows.weights, kSideRows);
  // By the typical residual, since a term that only serves a few rows can lower the loss most.
  const double parsimony = knob("S_PARS", 0.3) * std::pow(2, (static_cast<double>(random() % 64) / 32 - 1) * knob("S_PARSW", 1.5));
  std::optional<Expression> base;
  double least = kInfinity;
  for (const Member& member : front) {
    const Expression formula = simplify(inner_formula(plan_, member).value(), {.functions = {}, .thorough = false});
    const double cost = std::log(size_quantile(residuals_of(formula, few), 0.5)) + parsimony * member.complexity;
    if (cost < least) std::tie(least, base) = std::pair(cost, formula);
  }
  if (!base) return std::nullopt;
  OpSet functions;
  for (const Op op : all_functions()) if (config.functions[static_cast<int>(op)] > 0) functions.add(op);
  const std::optional<Subproblem> problem = draw_subproblem(fit_robustly(*base, rows), rows, functions, random);
  if (!problem) return std::nullopt;
  if (knob("S_LOG", 0)) fprintf(stderr, "SIDE %s\n", print(problem->outer.with_digits(4), std::vector<std::string>{"x0","x1","x2","x3","x4","x5","x6","x7","x8","x9","x10"}).c_str());
  const auto to_main = [outer = problem->outer, &rows](const Expression& formula) {
    std::vector<Expression> columns;
    for (int i = 0; i < std::ssize(rows.inputs); ++i) columns.push_back(Expression::variable(i));
    columns.push_back(formula);
    Expression whole = simplify(outer.substituted(columns), {.functions = {}, .thorough = false});
    if (whole.size() <= kMaxNodes && whole.constants().size() <= kMaxConstants && knob("S_REFIT", 1)) whole = fit_robustly(whole, stratified_sample(rows, rows.weights, kSideRows));
    return whole;
  };
  config.experimental.level_weights = false;
  config.experimental.domain_check = false;
  return Side{plain_plan(std::move(config), sample_with_extremes(problem->samples, problem->samples.weights, knob("S_ROWS", 256))), to_main};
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
  if (plan_.knowledge.outer_form) {
    side = for_one_part(config, front, random);
  } else if (!plan_.knowledge.reduction) {
    config.population.size = *config.population.size / knob("S_POP", 2);
    config.population.islands = *config.population.islands / knob("S_POP", 2);
    if (random() % 100 < knob("S_FEWER", 15)) side = with_fewer_groups(config, front, random);
    for (int i = 0; i < 4 && !side; ++i) side = for_subproblem(config, front, random);
  } else {
    if (random() % 2 == 0) side = with_fewer_groups(config, front, random);
    if (!side) side = with_other_groups(config);
  }
  if (!side) return finds;
  Search search(device, side->plan);
  double before = kInfinity;
  for (int round = 0; round < knob("S_ROUNDS", 10) && search.least_loss() <= knob("S_GAIN", 0.7) * before && search.least_loss() > suspicious_loss(side->plan) / 100; ++round) {
    before = search.least_loss();
    for (int i = 0; i < knob("S_GENS", 15); ++i) {
      if (!search.advance()) return std::nullopt;
    }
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
  if (knob("S_LOG", 0)) for (const Member& m : front_of_members(search.archive().hall_of_fame())) if (m.complexity > 6) fprintf(stderr, "    %.1e %s\n", m.fit.loss / side->plan.data.variance, print(Expression::from_tree(m.tree).with_digits(3), std::vector<std::string>{"x0","x1","x2","x3","x4","x5","x6","x7","x8","x9","x10"}).c_str());
  if (!plan_.knowledge.reduction && !plan_.knowledge.outer_form) {
    const Samples& rows = plan_.data.archive_rows;
    for (const Tree& tree : finds.trees | std::views::reverse) {
      const std::vector<double> residuals = residuals_of(Expression::from_tree(tree), rows);
      if (finds.suspects.size() < 3 && size_quantile(residuals, 0.9) < 1e-9 * size_quantile(rows.target, 0.5)) finds.suspects.push_back(tree);
    }
  }
  // Past the limit, the shortest are the likeliest to be laws.
  if (finds.trees.size() > kMostGuests) finds.trees.erase(finds.trees.begin(), finds.trees.end() - kMostGuests);
  return finds;
}

}  // namespace gpsr
