#include "engine/run/side_search.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <ranges>

#include "engine/data/subsample.hpp"
#include "engine/fit/typical_miss.hpp"
#include "engine/formula/simplify/simplify.hpp"
#include "engine/run/fewer_inputs.hpp"
#include "engine/run/informed_plan.hpp"
#include "engine/run/part_samples.hpp"
#include "engine/run/setup.hpp"
#include "engine/run/subproblem.hpp"
#include "engine/run/suspects.hpp"

namespace gpsr {
namespace {

constexpr int kGenerationsOfRound = 10;  ///< Also of the main search, between two side searches.
/// A search that finds a short law at all mostly does within so many rounds. A plain run's is one of many guesses, so
/// it ends as soon as it stalls, and otherwise gets longer.
constexpr int kRounds = 6;
constexpr int kMostPlainRounds = 10;
constexpr int kFirstRound = 4;

/// While over a share of the variance is unexplained, it is likely noise, and only one in so many is run.
struct Pace {
  double share_of_noise;
  int rarer_on_noise;
};
constexpr Pace kPlainPace{0.02, 6};
constexpr Pace kInformedPace{0.002, 24};

constexpr int kMostPlainTrees = 8192;  ///< On one rank.
constexpr std::size_t kSideRows = 256;
/// Its limit on size is drawn from this to twice as much. A low one keeps approximations from crowding out a law.
constexpr int kLeastSize = 12;
constexpr std::size_t kMostGuests = 16;

bool is_plain(const Knowledge& knowledge) { return !knowledge.reduction && !knowledge.is_structured(); }

/// Half as large, and small beside a GPU's.
PopulationConfig plain_population(const SearchPlan& plan) {
  const PopulationConfig& main = plan.config.population;
  const int divisor = std::max(2, (plan.trees() + kMostPlainTrees - 1) / kMostPlainTrees);
  const int islands = std::max(*main.islands / divisor, plan.rank.count);
  return {std::max(*main.size / divisor, std::min(*main.size, 16 * islands)), islands};
}

/// By least squares, and with nothing known but the definitions.
SearchPlan plain_plan(const SearchPlan& main, Config config, const Samples& samples) {
  config.loss = LossKind::kSquared;
  config.loss_threshold.reset();
  const Knowledge& known = main.knowledge;
  if (is_plain(known)) config.population = plain_population(main);
  return make_plan(std::move(config), samples,
                   {.definitions = known.definitions, .searches_definitions = known.searches_definitions}, main.rank);
}

/// With no function that the search lacks, since crossover would spread it.
std::optional<Expression> in_functions(Expression formula, const OpSet& functions) {
  for (int i = formula.size() - 1; i >= 0; --i) {
    const Op op = formula[i].op;
    if (is_leaf(op) || functions.has(op)) continue;
    if (is_binary(op) || !info(op).is_arithmetic) return std::nullopt;
    const Op spelled = op == Op::kNeg ? Op::kMul : Op::kPow;
    const Expression number = op == Op::kNeg ? Expression::constant(-1) : Expression::literal(info(op).exponent);
    if (!functions.has(spelled)) return std::nullopt;
    formula = formula.with_subtree(i, Expression::call(spelled, formula.subtree(i - 1), number));
  }
  return formula;
}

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
  // A subproblem is fitted to the rest, so it would bring in the very optimizer that such a run goes without.
  if (is_plain(knowledge) && plan.config.constants.schedule.every == 0) return false;
  return plan.config.experimental.side_searches &&
         (!separable_parts(knowledge).empty() || !knowledge.is_structured()) && !plan.data.inputs.empty();
}

std::size_t SideSearches::bytes_beside(const Device& device, const SearchPlan& plan, std::size_t main_bytes) {
  if (!are_used(plan) || !is_plain(plan.knowledge)) return are_used(plan) ? main_bytes : 0;
  Config config = plan.config;
  config.limits.size = std::min(config.limits.size, 2 * kLeastSize);
  const Samples& rows = plan.data.archive_rows;
  return Search::footprint(device,
                           plain_plan(plan, std::move(config), stratified_sample(rows, rows.weights, kSideRows)))
      .bytes;
}

bool SideSearches::is_due(Search& main) const {
  const std::int64_t generation = main.progress().generations;
  const std::int64_t round = generation / kGenerationsOfRound;
  const bool is_plain_run = is_plain(plan_.knowledge);
  if (round < (is_plain_run ? kFirstRound : 1) || generation % kGenerationsOfRound != 0 || !are_used(plan_))
    return false;
  const Pace pace = is_plain_run ? kPlainPace : kInformedPace;
  const Samples& rows = plan_.data.archive_rows;
  const double size =
      RowMean(rows.rows(), rows.weights)([&](std::size_t row) { return std::pow(rows.target[row], 2); });
  return main.least_loss() < pace.share_of_noise * (plan_.knowledge.reduction ? size : plan_.data.variance) ||
         round % pace.rarer_on_noise == kFirstRound;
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
  return Side{plain_plan(plan_, std::move(config), fewer->samples), to_main};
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
  return Side{plain_plan(plan_, std::move(config), *samples), to_main};
}

std::optional<SideSearches::Side> SideSearches::for_subproblem(Config config, const Expression& base,
                                                               std::mt19937_64& random) const {
  constexpr int kMostDraws = 4;
  const Samples& rows = plan_.data.archive_rows;
  for (int draw = 0; draw < kMostDraws; ++draw) {
    const std::optional<Subproblem> problem = draw_subproblem(base, rows, config.function_set(), random);
    if (!problem) continue;
    // The rows have their weights, and the part need have a value only where the rest has.
    config.experimental.level_weights = config.experimental.domain_check = false;
    const Samples sample = sample_with_extremes(problem->samples, problem->samples.weights, kSideRows);
    const auto to_main = [problem, few = few_rows()](const Expression& part) {
      return fit_typical_rows(simplify(problem->with_part(part), {.functions = {}, .thorough = false}), few);
    };
    return Side{plain_plan(plan_, std::move(config), sample), to_main};
  }
  return std::nullopt;
}

Samples SideSearches::few_rows() const {
  return stratified_sample(plan_.data.archive_rows, plan_.data.archive_rows.weights, kSideRows);
}

Config SideSearches::draw_config(std::mt19937_64& random) const {
  Config config = plan_.config;
  config.seed = random();
  config.limits.size = std::min(config.limits.size, kLeastSize + static_cast<int>(random() % kLeastSize));
  return config;
}

SideSearches::Finds SideSearches::finds_of(Search& search, const Side& side) const {
  const OpSet defined = plan_.member_limits(0, false).defined;
  const auto translate = [&](const std::vector<Member>& members) {
    std::vector<Tree> trees;
    for (const Member& member : members) {
      std::optional<Expression> guest = side.to_main(on_unscaled_columns(member, side.plan.data.scaling));
      if (is_plain(plan_.knowledge)) guest = in_functions(std::move(*guest), plan_.config.function_set());
      if (guest && guest->size() <= kMaxNodes && guest->constants().size() <= kMaxConstants)
        trees.push_back(guest->to_tree(defined));
    }
    return trees;
  };
  Finds finds{.trees = translate(front_of_members(search.archive().hall_of_fame())),
              .suspects = translate(suspects_in(search.archive(), suspicious_loss(side.plan))),
              .evaluations = search.progress().evaluations * static_cast<double>(side.plan.data.search_rows) /
                             static_cast<double>(plan_.data.search_rows)};
  if (is_plain(plan_.knowledge)) {
    // A part that only came near may be exact, now that the rest has been fitted with it.
    constexpr double kExactShare = 1e-9;
    const Samples& rows = plan_.data.archive_rows;
    const double bar = kExactShare * size_quantile(rows.target, 0.5);
    const auto shortest_first = finds.trees | std::views::reverse;
    const auto exact = std::ranges::find_if(
        shortest_first, [&](const Tree& tree) { return miss_quantile(Expression::from_tree(tree), rows, 0.9) < bar; });
    if (exact != shortest_first.end()) finds.suspects.push_back(*exact);
  }
  std::erase_if(finds.trees, [&](const Tree& tree) { return std::ssize(tree.nodes) > plan_.tree_size(); });
  // Past the limit, the shortest are the likeliest to be laws.
  if (finds.trees.size() > kMostGuests) finds.trees.erase(finds.trees.begin(), finds.trees.end() - kMostGuests);
  return finds;
}

std::optional<SideSearches::Finds> SideSearches::search(Device& device, const std::optional<Side>& side) const {
  constexpr double kStall = 0.85;
  if (!side) return Finds();
  const bool is_guess = is_plain(plan_.knowledge);
  const double floor = side->plan.loss_floor(side->plan.data.archive_rows);
  Search search(device, side->plan);
  for (int round = 0; round < (is_guess ? kMostPlainRounds : kRounds); ++round) {
    const double before = search.least_loss();
    for (int generation = 0; generation < kGenerationsOfRound; ++generation) {
      if (!search.advance()) return std::nullopt;
    }
    if (is_guess && (search.least_loss() <= floor || !(search.least_loss() < kStall * before))) break;
  }
  return finds_of(search, *side);
}

/// Formulas are judged by their typical miss here, since a term that serves a few rows can lower the loss most. The
/// archive would not keep a gain of that kind, so a search that has made one is followed by the next at once.
std::optional<SideSearches::Finds> SideSearches::search_subproblems(Device& device, std::span<const Member> front,
                                                                    std::mt19937_64& random) const {
  constexpr double kLeastParsimony = 0.125;  // Among the front. It is drawn from this to eight times as much.
  constexpr double kParsimonyOfGain = 0.08;
  constexpr double kLeastGain = 0.1;
  constexpr int kMostSearches = 8;
  const Samples few = few_rows();
  const auto cost_of = [&](const Expression& formula, double parsimony) {
    return std::log(miss_quantile(formula, few, 0.5)) + parsimony * formula.size();
  };
  std::vector<Expression> formulas;
  for (const Member& member : front)
    formulas.push_back(simplify(inner_formula(plan_, member).value(), {.functions = {}, .thorough = false}));
  const double parsimony = kLeastParsimony * std::pow(8, static_cast<double>(random() % 64) / 64);
  Expression base = std::ranges::min(formulas, {}, [&](const Expression& one) { return cost_of(one, parsimony); });
  base = fit_typical_rows(std::move(base), plan_.data.archive_rows);

  Finds all;
  // After a gain, it takes two failures in a row to give up.
  for (int count = 0, tries = 1; count < kMostSearches && tries > 0 && all.suspects.empty(); ++count, --tries) {
    std::optional<Finds> finds = search(device, for_subproblem(draw_config(random), base, random));
    if (!finds) return std::nullopt;
    double bar = cost_of(base, kParsimonyOfGain) - kLeastGain;
    for (const Tree& tree : finds->trees) {
      Expression formula = Expression::from_tree(tree);
      const double cost = cost_of(formula, kParsimonyOfGain);
      if (cost < bar) std::tie(base, bar, tries) = std::tuple(std::move(formula), cost, 3);
    }
    if (count == 0 || tries == 3) all.trees = std::move(finds->trees);
    all.suspects = std::move(finds->suspects);
    all.evaluations += finds->evaluations;
  }
  return all;
}

std::optional<SideSearches::Finds> SideSearches::run(Device& device, Search& main) const {
  std::mt19937_64 random(plan_.breeder.seed + (static_cast<std::uint64_t>(main.progress().generations) << 20U));
  const Config config = draw_config(random);
  const std::vector<Member> front = front_of_members(main.archive().hall_of_fame());
  if (front.empty()) return Finds();
  if (plan_.knowledge.outer_form) return search(device, for_one_part(config, front, random));
  const bool is_plain_run = is_plain(plan_.knowledge);
  if (random() % (is_plain_run ? 7 : 2) == 0) {
    if (const std::optional<Side> side = with_fewer_groups(config, front, random)) return search(device, side);
  }
  return is_plain_run ? search_subproblems(device, front, random) : search(device, with_other_groups(config));
}

}  // namespace gpsr
