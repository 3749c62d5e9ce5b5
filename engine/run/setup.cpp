#include "engine/run/setup.hpp"

#include <fmt/core.h>

#include <optional>
#include <string>
#include <utility>

#include "engine/finish/given.hpp"
#include "engine/forms/additive.hpp"
#include "engine/formula/simplify/simplify.hpp"
#include "engine/run/side_search.hpp"
#include "engine/search/search.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kLeastWord = 3;  ///< A shorter name is near too many others to count as misspelled.

Candidate candidate_from(const Expression& formula, const SearchPlan& plan) {
  const ColumnScaling& scaling = plan.data.scaling;
  Expression result = on_scaled_columns(formula, scaling);
  if (scaling.target_factor == 1 || plan.config.linear_scaling) return {result.to_tree(), scaling.target_factor};
  return {(std::move(result) * Expression::constant(scaling.target_factor)).to_tree()};
}

/// With its named constants fitted, or else with every number but a whole exponent a constant.
ParametricFormula read_given(const std::string& text, const Samples& samples, const Config& config) {
  ParametricFormula formula = parse_with_definitions(text, samples.variables, config.definitions);
  const Expression typed = formula.expression;
  if (formula.parameters.empty()) {
    return {typed.with_literals([&](int i) { return typed.is_exponent(i) && is_whole(typed[i].value); })};
  }
  // A misspelled column would otherwise be fitted as a constant without a word.
  for (const std::string& name : formula.parameters) {
    for (int i = 0; i < std::ssize(samples.variables); ++i) {
      const std::string& column = samples.variables[i].column;
      if (typed.reads(i) || name.size() < kLeastWord || edit_distance(fold(name), fold(column)) > 1) continue;
      throw InputError(fmt::format("{} is no column. Did you mean {}?", quote(name), quote(column)));
    }
  }
  if (std::ranges::count(typed.nodes(), Op::kVariable, &Expression::Node::op) == 0) {
    throw InputError(fmt::format("it reads no input. It can read {}", quote_all(symbols_of(samples.variables), "and")));
  }
  formula.expression =
      fit_given(formula, FittedRows(samples, {}, config.loss_kind(), config.loss_threshold)).expression;
  return formula;
}

/// None if it cannot start a tree. It is then only compared.
std::optional<Expression> as_inner_formula(const Expression& formula, const Knowledge& knowledge) {
  if (knowledge.reduction) return std::nullopt;
  if (!knowledge.inverse_link) return formula;
  if (formula.root().op == knowledge.inverse_link) return formula.subtree(formula.size() - 2);
  const Op link = info(*knowledge.inverse_link).inverse;
  return is_leaf(link) ? std::nullopt : std::optional(Expression::call(link, formula));
}

/// Throws InputError on a formula that is malformed or past the limits.
void add_given_formulas(Setup& setup, const Samples& samples) {
  SearchPlan& plan = setup.plan;
  const Config& config = plan.config;
  setup.given.clear();
  setup.starts.clear();
  if (!config.starting_formulas) return;
  const int room = plan.breeder.islands().begin(plan.main_islands);
  if (std::cmp_greater(config.starting_formulas->size(), room)) {
    throw InputError(fmt::format(
        "initialization.formulas lists {} formulas, and this population has room for {}. Raise population.size",
        config.starting_formulas->size(), room));
  }
  const Grammar grammar(config.functions, nullptr, 0, config.limits, config.initialization, config.linear_scaling);
  for (const std::string& text : *config.starting_formulas) {
    try {
      const Expression& formula = setup.given.emplace_back(read_given(text, samples, config)).expression;
      const std::optional<Expression> inner = as_inner_formula(formula, plan.knowledge);
      if (!inner) continue;
      setup.starts.push_back(candidate_from(inner->with_literals([](int) { return false; }), plan));
      TreeBuilder builder;
      builder.load(plan.starting_trees.emplace_back(setup.starts.back().tree).view());
      if (!grammar.is_allowed(builder)) {
        throw InputError(fmt::format("with complexity {}, depth {} and {} numbers, it breaks one of the limits",
                                     grammar.complexity(builder), builder.depth(), builder.number_count()));
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("initialization.formulas has \"{:.80}\": {}", text, error.what()));
    }
  }
}

/// A search with groups has no regression mutation, and would be slow to gather many terms.
void add_straight_start(Setup& setup, const Samples& samples) {
  constexpr std::size_t kLeastInputs = 5;
  SearchPlan& plan = setup.plan;
  const Config& config = plan.config;
  const OpSet functions = config.function_set();
  if (!plan.knowledge.has_groups || plan.knowledge.outer_form || plan.knowledge.reduction ||
      !config.experimental.shapes || samples.inputs.size() < kLeastInputs || !functions.has(Op::kAdd) ||
      !functions.has(Op::kMul))
    return;
  const std::optional<Expression> line = forms::straight_model(samples, config.limits);
  if (!line || std::ssize(plan.starting_trees) >= plan.breeder.islands().begin(plan.main_islands)) return;
  const Expression start =
      simplify(on_scaled_columns(*line, plan.data.scaling), {.functions = functions, .thorough = false});
  if (start.size() > plan.tree_size()) return;
  plan.starting_trees.push_back(start.to_tree());
}

/// What to tell the user, if the search would not fit.
std::optional<std::string> lack_of_memory(const Device& device, const SearchPlan& plan) {
  const Footprint footprint = footprint_of_run(device, plan);
  const std::size_t stacks = device.bytes_for_stacks(footprint.stack_bytes);
  const std::size_t free = device.free_bytes();
  if (footprint.bytes + stacks <= free) return std::nullopt;
  const std::string lack =
      fmt::format("this run needs {} bytes on {}, and {} are free. ", footprint.bytes + stacks, device.name(), free);
  if (stacks < free) return lack + "Lower population.size, limits.size or data.search_rows";
  return lack + fmt::format(
                    "Its threads' stacks take {} of them, whatever the population. They are least with limits.size up "
                    "to 40 and the default precision, runner and Jacobian. Free more of the GPU's memory, or set "
                    "device to cpu",
                    stacks);
}

}  // namespace

Footprint footprint_of_run(const Device& device, const SearchPlan& plan) {
  const Footprint main = Search::footprint(device, plan);
  return main + Footprint{SideSearches::bytes_beside(device, plan, main.bytes)};
}

Expression on_scaled_columns(const Expression& formula, const ColumnScaling& scaling) {
  std::vector<Expression> columns;
  for (const InputScaling input : scaling.inputs) {
    Expression column = Expression::variable(static_cast<int>(columns.size()));
    if (input.factor != 1) column = std::move(column) * Expression::constant(1 / input.factor);
    if (input.shift != 0) column = std::move(column) + Expression::constant(input.shift);
    columns.push_back(std::move(column));
  }
  return formula.substituted(columns);
}

Setup set_up(const Config& config, const Samples& samples, const RunHooks& hooks) {
  const Peers* const peers = hooks.peers;
  const Rank rank = peers != nullptr ? Rank{peers->rank(), peers->size()} : Rank{};
  Setup setup;
  const auto opening = [&](const auto& step) {
    const Clock::time_point start = Clock::now();
    auto result = step();
    setup.opening += Clock::now() - start;
    return result;
  };
  for (Config choice = config;; choice.device.kind = DeviceChoice::Kind::kCpu) {
    setup.device =
        opening([&] { return choose_device(choice, hooks, peers != nullptr ? peers->placement() : Placement{}); });
    setup.plan = make_plan(config, samples, setup.device->is_gpu(), rank);
    const SearchPlan& plan = setup.plan;
    setup.objective = plan.knowledge.is_empty() ? plan.data.objective
                                                : objective_of(samples, config.loss_kind(), plan.config.loss_threshold);
    // Every group needs its own constants, so the finish has them all.
    if (!plan.knowledge.has_groups) setup.sample = finish_sample(samples, setup.objective, plan.config.stop.seconds);
    add_given_formulas(setup, setup.sample ? setup.sample->samples : samples);
    add_straight_start(setup, samples);
    if (hooks.resume != nullptr) {
      std::vector<std::size_t> rare = Search::saved_rare_rows(*hooks.resume, plan, samples.rows());
      if (!rare.empty()) resample(setup.plan, samples, std::move(rare));
      reweigh(setup.plan, Search::saved_factors(*hooks.resume, plan));
    }
    const std::optional<std::string> lack = opening([&] { return lack_of_memory(*setup.device, setup.plan); });
    if (!lack) return setup;
    if (!setup.device->is_gpu() || choice.device.kind != DeviceChoice::Kind::kAuto) throw InputError(*lack);
    hooks.on_warning("Using the CPU instead: " + *lack);
  }
}

}  // namespace gpsr
