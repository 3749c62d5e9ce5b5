#include "engine/fit/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/data/dates.hpp"
#include "engine/data/text_columns.hpp"
#include "engine/formula/symbols.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// Of its distinct columns. Those of text that the formula may name get values, or else fail later if it does.
std::vector<Variable> offered_variables(Table& table, DataConfig& config, std::string_view formula) {
  std::vector<const Column*> columns;
  std::set<std::string> seen;
  for (Column& column : table.columns) {
    if (column.is_index || !seen.insert(column.name).second) continue;
    columns.push_back(&column);
    if (column.cells.empty() || holds_readings(column) || column.name == config.target || column.name == config.group)
      continue;
    std::string stem = name_variables({&column.name, 1}).front().symbol;
    if (stem.ends_with('_')) stem.pop_back();
    const auto is_named = [&](const std::string& name) { return formula.find(name) != std::string_view::npos; };
    // Dates wait for load_samples, since one that is not used must not be refused.
    if ((is_named(stem) || is_named(column.name)) && !is_date_or_time(column.first_text))
      convert_text(table, column, config.date_order);
  }
  return variables_of(columns);
}

/// A category's column has no one number, and its name or a misspelled indicator would be fitted as a constant.
void refuse_bare_categories(const std::vector<Variable>& variables, const ParametricFormula& formula) {
  for (const Variable& variable : variables) {
    const auto means_it = [&](const std::string& name) {
      return name == variable.column || fold(name) == fold(variable.symbol);
    };
    if (variable.kind != CellKind::kCategory || std::ranges::none_of(formula.parameters, means_it)) continue;
    throw InputError(fmt::format("the column {} holds categories. Use its indicators, such as {}, which is {}.",
                                 quote(variable.column), variable.symbol, meaning_of(variable)));
  }
}

/// A misspelled column would otherwise be fitted as a constant without a word.
void warn_of_near_names(const std::vector<Variable>& variables, FitProblem& problem) {
  for (const std::string& parameter : problem.formula.parameters) {
    for (const Variable& variable : variables) {
      const bool is_used = std::ranges::count(problem.data.samples.variables, variable.column, &Variable::column) > 0 ||
                           variable.column == problem.data.config.target;
      if (variable.column != parameter && fold(variable.column) == fold(parameter) && !is_used) {
        problem.data.warnings.push_back(
            fmt::format("{} is fitted as a constant. The column is {}.", quote(parameter), quote(variable.column)));
      }
    }
  }
}

double parse_value(std::string_view option, std::string_view name, std::string_view text) {
  try {
    const double value = evaluate(parse(text, {}), {}, 1).front();
    if (std::isfinite(value)) return value;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the message below names the option.
  }
  throw InputError(fmt::format("{}: the value {} of {} is not a finite number.", option, quote(text), quote(name)));
}

std::size_t place_of_parameter(std::string_view name, std::span<const std::string> parameters,
                               std::string_view option) {
  const std::size_t place = std::ranges::find(parameters, name) - parameters.begin();
  if (place < parameters.size()) return place;
  throw InputError(fmt::format("{}: {} is not a constant of the formula, which has {}.", option, quote(name),
                               parameters.empty() ? "none" : quote_all(parameters, "and")));
}

/// Calls `take(place, text)` for each NAME=TEXT of these lists.
template <class Take>
void read_assignments(std::span<const std::string> lists, std::span<const std::string> parameters,
                      std::string_view option, std::string_view usage, const Take& take) {
  std::set<std::size_t> seen;
  for (std::string_view list : lists) {
    while (!trim(list).empty()) {
      const std::string_view item = list.substr(0, list.find(','));
      list.remove_prefix(std::min(item.size() + 1, list.size()));
      const std::size_t equals = item.find('=');
      if (equals == std::string_view::npos)
        throw InputError(fmt::format("{}: {} is not {}.", option, quote(item), usage));
      const std::string_view name = trim(item.substr(0, equals));
      const std::size_t place = place_of_parameter(name, parameters, option);
      if (!seen.insert(place).second)
        throw InputError(fmt::format("{}: {} is given twice. Keep one.", option, quote(name)));
      take(place, item.substr(equals + 1));
    }
  }
}

}  // namespace

FitProblem load_fit_problem(Table table, DataConfig config, std::string_view formula, const Definitions& definitions) {
  const std::vector<Variable> variables = offered_variables(table, config, formula);
  FitProblem problem{.formula = parse_with_definitions(formula, variables, definitions)};
  refuse_bare_categories(variables, problem.formula);

  std::vector<std::string> inputs;
  for (int i = 0; i < std::ssize(variables); ++i) {
    if (!problem.formula.expression.reads(i)) continue;
    if (variables[i].column == config.target) {
      throw InputError(
          fmt::format("the formula reads the target {}. Give only what should equal it, or name another "
                      "--target.",
                      quote(variables[i].column)));
    }
    const auto* const sigma = std::get_if<std::string>(&config.sigma);
    if (sigma != nullptr && variables[i].column == *sigma) {
      throw InputError(fmt::format(
          "the formula reads {}, the column of data.sigma. If that is meant to be a constant, give it another name.",
          quote(*sigma)));
    }
    if (inputs.empty() || inputs.back() != variables[i].column) inputs.push_back(variables[i].column);
  }
  if (!inputs.empty()) config.inputs = inputs;
  problem.data = load_samples(std::move(table), config);
  const std::vector<Variable>& loaded = problem.data.samples.variables;
  std::vector<Expression> replacements(variables.size());
  for (int i = 0; i < std::ssize(variables); ++i) {
    if (!problem.formula.expression.reads(i)) continue;
    const auto same = std::ranges::find_if(loaded, [&](const Variable& other) {
      return other.column == variables[i].column &&
             (other.kind != CellKind::kCategory || other.reference == variables[i].reference);
    });
    if (same == loaded.end())
      throw InputError(fmt::format("no complete row has the category {}.", quote(variables[i].reference)));
    replacements[i] = Expression::variable(static_cast<int>(same - loaded.begin()));
  }
  problem.formula.expression = problem.formula.expression.substituted(replacements);
  if (inputs.empty()) {
    problem.data.warnings.push_back(fmt::format("The formula reads no column. It can read {}.",
                                                quote_all(symbols_of(problem.data.samples.variables), "and")));
  }
  warn_of_near_names(variables, problem);
  return problem;
}

std::uint64_t parse_per_group(std::span<const std::string> lists, const FitProblem& problem, const Bounds& bounds,
                              std::string_view option) {
  const std::vector<std::string>& parameters = problem.formula.parameters;
  const bool has_groups = problem.data.samples.groups.is_set();
  if (lists.empty() && has_groups)
    throw InputError(
        fmt::format("data.group is set, so name the constants that are each group's own with {}.", option));
  if (!lists.empty() && !has_groups)
    throw InputError(fmt::format("{} needs the groups' column. Set data.group.", option));
  if (has_groups && !bounds.empty())
    throw InputError(fmt::format("{} and bounds cannot be combined. Keep one.", option));
  std::uint64_t own = 0;
  for (const std::string& list : lists) {
    for (std::size_t start = 0; start <= list.size();) {
      const std::size_t end = std::min(list.find(',', start), list.size());
      own |= std::uint64_t{1} << std::min<std::size_t>(
                 place_of_parameter(trim(std::string_view(list).substr(start, end - start)), parameters, option),
                 kMaxConstants);
      start = end + 1;
    }
  }
  return own;
}

Start parse_start(std::span<const std::string> lists, std::span<const std::string> parameters,
                  std::string_view option) {
  Start start(parameters.size());
  read_assignments(
      lists, parameters, option, "NAME=VALUE. Write it as b1=500,b2=1e-4",
      [&](std::size_t place, std::string_view text) { start[place] = parse_value(option, parameters[place], text); });
  return start;
}

Bounds parse_bounds(std::span<const std::string> lists, std::span<const std::string> parameters, const Start& start,
                    std::string_view option) {
  constexpr std::string_view kUsage = "NAME=LOW:HIGH. Write it as b=-1.5:0,k=0:";
  Bounds bounds;
  read_assignments(lists, parameters, option, kUsage, [&](std::size_t place, std::string_view text) {
    const std::string& name = parameters[place];
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos) {
      throw InputError(fmt::format("{}: {} is not {}.", option, quote(name + "=" + std::string(text)), kUsage));
    }
    const auto end = [&](std::string_view part, double none) {
      const bool is_open = trim(part).empty() || is_among(fold(part), none < 0 ? "-inf" : "inf +inf");
      return is_open ? none : parse_value(option, name, part);
    };
    bounds.resize(parameters.size());
    const auto [low, high] =
        bounds[place] = {end(text.substr(0, colon), -kInfinity), end(text.substr(colon + 1), kInfinity)};
    if (low > high) {
      throw InputError(
          fmt::format("{}: the lower bound {} of {} is above the upper one, {}.", option, low, quote(name), high));
    }
    if (start[place] && (*start[place] < low || *start[place] > high)) {
      throw InputError(fmt::format("{}: {} starts at {}, outside its bounds. Change one of them.", option, quote(name),
                                   *start[place]));
    }
  });
  return bounds;
}

}  // namespace gpsr
