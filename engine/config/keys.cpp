// The table of config keys. A new key is a line here and a row in docs/config.md; one that changes the search also
// needs its value in presets.cpp, unless it is a switch under `experimental`.
#include "engine/config/keys.hpp"

#include "engine/support/strings.hpp"

namespace gpsr {

std::vector<Key> keys_of(Config& config) {
  using namespace fields;
  constexpr double kMaxPopulation = 1 << 24;
  constexpr Range kTreeSize{1, kMaxNodes};
  ScheduleConfig& schedule = config.constants.schedule;
  const auto weight = [&](Mutation kind) { return number(config.mutation.weights[static_cast<int>(kind)], {0, 1e6}); };

  std::vector<std::string> losses;
  for (const LossInfo& loss : kLosses) losses.emplace_back(loss.name);
  return {
      {"preset", preset(config.preset)},

      {"data.path", path(config.data.path)},
      {"data.target", target(config.data)},
      {"data.inputs", texts(config.data.inputs)},
      {"data.weights", text(config.data.weights)},
      {"data.sigma", column_or_number(config.data.sigma, {kLeastSigma, kMostSigma})},
      {"data.group", text(config.data.group)},
      {"data.units", units(config.data.units)},
      {"data.missing", choice(config.data.missing, {"error", "drop"})},
      {"data.validation", number(config.data.validation, {0, 0.9})},
      {"data.validation_rows", choice(config.data.validation_rows, {"random", "last"})},
      {"data.search_rows", whole_or_auto(config.data.search_rows, {128})},
      {"data.separator", character(config.data.format.separator, ",;\t |:")},
      {"data.decimal", character(config.data.format.decimal, ".,")},
      {"data.date_order", choice_or_auto(config.data.date_order, {"dmy", "mdy", "ymd"})},
      {"data.encoding", text_or_auto(config.data.format.encoding)},
      {"data.header", whole_or_auto(config.data.format.header, kNotNegative)},

      {"definitions", definitions(config.definitions)},
      {"functions", function_weights(config.functions, config.definitions)},
      {"template", text(config.outer_form)},
      {"constraints.increasing", names(config.constraints.increasing)},
      {"constraints.decreasing", names(config.constraints.decreasing)},
      {"constraints.range", interval(config.constraints.range)},
      {"constraints.domain", named_intervals(config.constraints.domain)},
      {"limits.size", whole_or_auto(config.limits.size, config.auto_limits.size, Limits().size, kTreeSize)},
      {"limits.depth", whole_or_auto(config.limits.depth, config.auto_limits.depth, Limits().depth, kTreeSize)},
      {"limits.costs", function_costs(config.limits, config.definitions)},
      {"limits.forbid_inside", forbidden_nesting(config.limits, config.definitions)},
      {"loss", choice_or_auto(config.loss, losses)},
      {"huber_delta", number_or_auto(config.loss_threshold, kPositive)},
      {"pick", choice(config.pick, {"evidence", "validation", "accuracy"})},
      {"linear_scaling", flag(config.linear_scaling)},

      {"population.size", whole_or_auto(config.population.size, {2, kMaxPopulation})},
      {"population.islands", whole_or_auto(config.population.islands, {1, 65536})},
      {"migration.every", whole(config.migration.every, kNotNegative)},
      {"migration.trees", whole(config.migration.trees, {0, kMaxPopulation})},

      {"initialization.method", choice(config.initialization.method, {"grow", "full", "ramped"})},
      {"initialization.formulas", texts(config.starting_formulas)},
      {"initialization.depth", whole(config.initialization.depth, kTreeSize)},
      {"initialization.leaf_probability", number(config.initialization.leaf_probability, kShare)},
      {"initialization.constant_probability", number(config.initialization.constant_probability, kShare)},
      {"initialization.constant_range", number(config.initialization.constant_range, {0, 1e30, true})},

      {"selection.method", choice(config.selection.method, {"tournament", "rank", "proportional", "truncation"})},
      {"selection.tournament_size", whole(config.selection.tournament_size, {1, 1024})},
      {"selection.truncation", number(config.selection.truncation, kPositiveShare)},
      {"selection.parents", number(config.selection.parents, kPositiveShare)},
      {"selection.elites", number(config.selection.elites, kShare)},

      {"crossover.method", choice(config.crossover.method, {"subtree", "leaf_biased"})},
      {"crossover.rate", number(config.crossover.rate, kShare)},
      {"crossover.leaf_probability", number(config.crossover.leaf_probability, kShare)},

      {"mutation.rate", number(config.mutation.rate, kShare)},
      {"mutation.depth", whole(config.mutation.depth, kTreeSize)},
      {"mutation.weights.subtree", weight(Mutation::kSubtree)},
      {"mutation.weights.point", weight(Mutation::kPoint)},
      {"mutation.weights.hoist", weight(Mutation::kHoist)},
      {"mutation.weights.insert", weight(Mutation::kInsert)},
      {"mutation.weights.delete", weight(Mutation::kDelete)},
      {"mutation.weights.constant", weight(Mutation::kConstant)},
      {"mutation.weights.guided", number_or_auto(config.mutation.guided_weight, {0, 1e9})},

      {"constants.every", whole_or_auto(schedule.every, kNotNegative)},
      {"constants.first", whole(schedule.first, kNotNegative)},
      {"constants.trees", choice(schedule.trees, {"all", "best", "random"})},
      {"constants.best", whole(schedule.best, {1, kMaxPopulation})},
      {"constants.share", number(schedule.share, kPositiveShare)},
      {"constants.method", choice(config.constants.method, {"lm", "gradient_descent"})},
      {"constants.jacobian", choice(config.constants.jacobian, {"reverse", "forward", "finite_difference"})},
      {"constants.damping", choice(config.constants.damping, {"adaptive", "paper"})},
      {"constants.iterations", whole(config.constants.iterations, {1, 10000})},
      {"constants.learning_rate", number(config.constants.learning_rate, kPositive)},

      {"constants.dimensionless", flag(config.constants.are_dimensionless)},
      {"stop.seconds", number(config.stop.seconds, {0, 1e9, true})},
      {"stop.generations", whole(config.stop.generations, {1})},
      {"stop.evaluations", number(config.stop.evaluations, kPositive)},
      {"stop.mse", number(config.stop.mse, kNotNegative)},
      {"stop.r2", number(config.stop.r2, {-kInfinity, 1})},
      {"stop.exact", flag(config.stop.exact)},

      {"checkpoint.seconds", number(config.checkpoint_seconds, {0, 1e9})},
      {"device", device(config.device)},
      {"runner", choice(config.runner, {"auto", "inter", "hybrid", "intra"})},
      {"threads", whole_or_auto(config.threads, {1, 1024})},
      {"precision", choice_or_auto(config.precision, {"float32", "float64"})},
      {"seed", seed(config.seed)},
      {"output", path(config.output)},

      {"experimental.niches", flag(config.experimental.niches)},
      {"experimental.canonical_form", flag(config.experimental.canonical_form)},
      {"experimental.growth", flag(config.experimental.guided_mutations)},
      {"experimental.scouts", flag(config.experimental.exploring_islands)},
      {"experimental.level_weights", flag(config.experimental.level_weights)},
      {"experimental.fence", flag(config.experimental.domain_check)},
      {"experimental.polish", flag(config.experimental.polish)},
      {"experimental.shapes", flag(config.experimental.shapes)},
      {"experimental.reweigh", flag(config.experimental.reweigh)},
      {"experimental.side_searches", flag(config.experimental.side_searches)},
      {"experimental.regression", flag(config.experimental.regression)},
      {"experimental.rare_rows", flag(config.experimental.rare_rows)},
  };
}

bool is_retired_key(std::string_view name) {
  return is_among(name,
                  "experimental.blocks experimental.restarts experimental.skip_repeats "
                  "experimental.varied_islands");
}

}  // namespace gpsr
