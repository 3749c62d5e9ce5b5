#include "engine/data/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/data/subsample.hpp"
#include "engine/formula/symbols.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"
#include "kernels/tree.hpp"

namespace gpsr {
namespace {

/// Which of a table's columns plays which part.
struct Roles {
  std::size_t target = 0;
  std::optional<std::size_t> weights;
  std::optional<std::size_t> sigma;
  std::vector<std::size_t> inputs;
  std::vector<std::string> left_out;  ///< Of text, or empty.
  bool has_index = false;
};

[[noreturn]] void fail(const Table& table, const std::string& message) {
  throw InputError(fmt::format("{}: {}", table.file, message));
}

std::vector<std::string> names_in(const DataConfig& config) {
  std::vector<std::string> names = config.inputs.value_or(std::vector<std::string>{});
  if (config.target) names.push_back(*config.target);
  if (config.weights) names.push_back(*config.weights);
  if (const auto* sigma = std::get_if<std::string>(&config.sigma)) names.push_back(*sigma);
  return names;
}

/// The column called `target` or `y`, else the last, among those that have no other part.
std::size_t default_target(const Table& table, const std::set<std::size_t>& taken) {
  const std::vector<Column>& columns = table.columns;
  for (const char* name : {"target", "y"}) {
    for (const bool exactly : {true, false}) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (!taken.contains(i) && (exactly ? columns[i].name : fold(columns[i].name)) == name) return i;
      }
    }
  }
  for (std::size_t i = columns.size(); i-- > 0;) {
    const Column& column = columns[i];
    // Remarks at the end are passed over. A last column that may be a damaged target is not, since the search would
    // then explain another one.
    if (taken.contains(i) || column.is_index || (column.numbers() == 0 && column.texts > 0)) continue;
    if (column.is_numeric()) return i;
    fail(table, fmt::format("the last column, {}, would be the target, but {} of its {} are numbers (line {} holds {})."
                            " Correct it, or name the target with --target or data.target.",
                            quote(column.name), column.numbers(), count_of(table.rows(), "cell"),
                            table.line_of(column.first_bad_row), quote(column.first_bad_cell)));
  }
  fail(table, "no column of numbers is left for the target. Check data.inputs and data.weights.");
}

Roles assign_roles(const Table& table, const DataConfig& config) {
  Roles roles;
  std::set<std::size_t> taken;
  const auto claim = [&](const std::string& name, std::string_view key) {
    const std::size_t index = table.find(name, key);
    if (!taken.insert(index).second) {
      fail(table, fmt::format("column {} is named twice among data.target, data.inputs and {}. Keep one.", quote(name),
                              config.has_sigma() ? "data.sigma" : "data.weights"));
    }
    return index;
  };
  if (config.weights) roles.weights = claim(*config.weights, "data.weights");
  if (const auto* sigma = std::get_if<std::string>(&config.sigma)) roles.sigma = claim(*sigma, "data.sigma");
  if (config.inputs) {
    for (const std::string& name : *config.inputs) roles.inputs.push_back(claim(name, "data.inputs"));
  }
  roles.target =
      claim(config.target ? *config.target : table.columns[default_target(table, taken)].name, "data.target");
  if (config.inputs) return roles;

  std::set<std::string_view> names;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    if (taken.contains(i)) continue;
    if (column.is_index) {
      roles.has_index = true;
    } else if (!column.is_numeric()) {
      roles.left_out.push_back(column.name);
    } else {
      roles.inputs.push_back(names.insert(column.name).second ? i : table.find(column.name, "data.inputs"));
    }
  }
  return roles;
}

void check_inputs(const Table& table, const Roles& roles) {
  if (roles.inputs.empty()) {
    const std::string others =
        roles.left_out.empty() ? "" : fmt::format(" ({}: not numbers)", quote_all(roles.left_out, "and"));
    fail(table,
         fmt::format("there is no input beside the target {}{}. Add a column of numbers, or check data.separator.",
                     quote(table.columns[roles.target].name), others));
  }
  if (roles.inputs.size() > kMaxVariables) {
    fail(table, fmt::format("{} inputs are more than the limit of {}. Choose some with data.inputs.",
                            roles.inputs.size(), kMaxVariables));
  }
}

/// Clears `kept` for the rows of weight 0, and counts them.
std::size_t drop_weightless(const Table& table, const Column& weights, std::vector<bool>& kept) {
  std::size_t dropped = 0;
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (weights.values[row] < 0) {
      throw InputError(fmt::format("{}:{}: column {} holds the negative weight {}. A weight must be 0 or more.",
                                   table.file, table.line_of(row), quote(weights.name), weights.values[row]));
    }
    if (kept[row] && weights.values[row] == 0) {
      kept[row] = false;
      ++dropped;
    }
  }
  return dropped;
}

/// Turns the standard deviations of the kept rows into weights.
void invert_error_bars(const Table& table, Column& sigma, const std::vector<bool>& kept) {
  for (std::size_t row = 0; row < kept.size(); ++row) {
    double& value = sigma.values[row];
    if (kept[row] && !(value >= kLeastSigma && value <= kMostSigma)) {
      throw InputError(fmt::format("{}:{}: column {} holds the standard deviation {}. It must be from {} to {}.",
                                   table.file, table.line_of(row), quote(sigma.name), value, kLeastSigma, kMostSigma));
    }
    value = 1 / (value * value);
  }
}

/// Error bars that are given as weights would make the worst rows count most.
bool is_named_like_error_bars(const std::string& name) {
  std::string words = fold(name);
  std::ranges::replace_if(words, [](char c) { return c < 'a' || c > 'z'; }, ' ');
  const auto has_any_of = [&](std::string_view list) {
    return std::ranges::any_of(std::views::split(words, ' '), [&](const auto& word) {
      return !word.empty() && is_among(std::string_view(&*word.begin(), std::ranges::distance(word)), list);
    });
  };
  const bool has_sign = name.find("±") != std::string::npos || name.find("σ") != std::string::npos;
  return (has_sign ||
          has_any_of("sigma sig sd std stdev stddev stderr se sem err error errors yerr dy unc uncertainty")) &&
         !has_any_of("w weight weights inv inverse") && !name.starts_with("1/");
}

void warn_of_error_bars(const Table& table, const Roles& roles, std::vector<std::string>& warnings) {
  if (!roles.weights || !is_named_like_error_bars(table.columns[*roles.weights].name)) return;
  warnings.push_back(
      fmt::format("data.weights is {}, which looks like error bars. A larger weight makes a row count more. If these "
                  "are standard deviations, name the column in data.sigma instead.",
                  quote(table.columns[*roles.weights].name)));
}

/// Moves the values out, so that the numbers are never held twice.
std::vector<double> move_rows(Column& column, const std::vector<bool>& kept, std::size_t count) {
  std::vector<double> values = std::move(column.values);
  for (std::size_t from = 0, to = 0; count < kept.size() && to < count; ++from) {
    if (kept[from]) values[to++] = values[from];
  }
  values.resize(count);
  return values;
}

std::string summarize(const LoadedSamples& loaded, const Table& table) {
  const DataConfig& config = loaded.config;
  std::string line =
      fmt::format("Read {} of {}: {} ({}), target {}", count_of(loaded.samples.rows(), "row"), table.file,
                  count_of(config.inputs->size(), "input"), quote_all(*config.inputs, "and", 8), quote(*config.target));
  if (config.weights) line += ", weights " + quote(*config.weights);
  if (const auto* sigma = std::get_if<std::string>(&config.sigma)) line += ", error bars " + quote(*sigma);
  for (const std::string& note : table.notes) line += "; " + note;
  return line;
}

}  // namespace

Table read_table(const DataConfig& config) { return read_table(config.path, config.format, names_in(config)); }

LoadedSamples load_samples(const DataConfig& config) { return load_samples(read_table(config), config); }

LoadedSamples load_samples(Table table, const DataConfig& config) {
  const Roles roles = assign_roles(table, config);
  check_inputs(table, roles);

  std::vector<std::size_t> used = roles.inputs;
  used.push_back(roles.target);
  if (roles.weights) used.push_back(*roles.weights);
  if (roles.sigma) used.push_back(*roles.sigma);
  std::vector<bool> kept = table.complete_rows(used, config.missing);
  const std::size_t incomplete = std::ranges::count(kept, false);
  const std::size_t weightless = roles.weights ? drop_weightless(table, table.columns[*roles.weights], kept) : 0;
  const std::size_t rows = table.rows() - incomplete - weightless;
  if (rows == 0 && weightless > 0) fail(table, "every row has the weight 0. Check data.weights.");
  if (rows == 0) fail(table, "every row lacks a number, so none is left. Leave out sparse columns with data.inputs.");

  if (roles.has_index) table.notes.emplace_back("skipped the index column");
  if (incomplete > 0) table.notes.push_back(fmt::format("dropped {} with missing values", count_of(incomplete, "row")));
  if (weightless > 0) table.notes.push_back(fmt::format("left out {} of weight 0", count_of(weightless, "row")));

  LoadedSamples loaded{.config = config, .warnings = std::move(table.warnings)};
  if (!roles.left_out.empty()) {
    loaded.warnings.push_back(fmt::format("{}: left out {} of text or without values: {}.", table.file,
                                          count_of(roles.left_out.size(), "column"), quote_all(roles.left_out, "and")));
  }
  const auto is_later = [&](std::size_t input) { return input > roles.target; };
  const std::string& target = table.columns[roles.target].name;
  if (!config.target && !is_among(fold(target), "target y") && std::ranges::any_of(roles.inputs, is_later)) {
    loaded.warnings.push_back(fmt::format("{}: the last column is an input, so the target is {}. If not, use --target.",
                                          table.file, quote(target)));
  }
  Samples& samples = loaded.samples;
  std::vector<std::string>& inputs = loaded.config.inputs.emplace();
  for (const std::size_t index : roles.inputs) {
    inputs.push_back(table.columns[index].name);
    samples.inputs.push_back(move_rows(table.columns[index], kept, rows));
  }
  samples.variables = name_variables(inputs);
  loaded.config.target = samples.target_name = target;
  samples.target = move_rows(table.columns[roles.target], kept, rows);
  if (roles.weights) samples.weights = move_rows(table.columns[*roles.weights], kept, rows);
  if (roles.sigma) {
    invert_error_bars(table, table.columns[*roles.sigma], kept);
    samples.weights = move_rows(table.columns[*roles.sigma], kept, rows);
  }
  if (const auto* sigma = std::get_if<double>(&config.sigma)) samples.weights.assign(rows, 1 / (*sigma * *sigma));
  samples.has_error_bars = config.has_sigma();
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (kept[row]) loaded.lines.push_back(table.line_of(row));
  }
  warn_of_error_bars(table, roles, loaded.warnings);
  loaded.summary = summarize(loaded, table);
  loaded.hash = hash_samples(samples);
  if (config.validation > 0 && rows < 2) fail(table, "one row is too few to hold any out. Set data.validation to 0.");
  if (config.validation > 0) loaded.validation_lines = loaded.lines;
  loaded.validation = hold_out(samples, loaded.lines, config);
  std::erase_if(loaded.validation_lines,
                [&](std::int64_t line) { return std::ranges::binary_search(loaded.lines, line); });
  if (loaded.validation.rows() > 0) {
    loaded.summary += fmt::format("; held out {} for validation", count_of(loaded.validation.rows(), "row"));
  }
  return loaded;
}

}  // namespace gpsr
