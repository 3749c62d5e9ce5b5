#include "engine/data/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "engine/data/dates.hpp"
#include "engine/data/groups.hpp"
#include "engine/data/labels.hpp"
#include "engine/data/memory.hpp"
#include "engine/data/screening.hpp"
#include "engine/data/subsample.hpp"
#include "engine/data/text_columns.hpp"
#include "engine/data/units/columns.hpp"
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
  std::optional<std::size_t> group;
  std::vector<std::size_t> inputs;
  std::vector<std::size_t> left_out;  ///< Of text, or empty.
  bool has_index = false;
};

[[noreturn]] void fail(const Table& table, const std::string& message) {
  throw InputError(fmt::format("{}: {}", table.file, message));
}

std::vector<std::string> names_in(const DataConfig& config) {
  std::vector<std::string> names = config.inputs.value_or(std::vector<std::string>{});
  if (config.target) names.push_back(*config.target);
  names.insert(names.end(), config.targets.begin(), config.targets.end());
  if (config.group) names.push_back(*config.group);
  if (config.weights) names.push_back(*config.weights);
  if (const auto* sigma = std::get_if<std::string>(&config.sigma)) names.push_back(*sigma);
  return names;
}

/// The column called `target` or `y`, else the last, among those that have no other part.
std::size_t default_target(const Table& table, const std::set<std::size_t>& taken, TargetKind kind) {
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
    if (kind == TargetKind::kYesOrNo && !taken.contains(i) && !column.is_index) return i;
    // Remarks at the end are passed over. A last column that may be a damaged target is not, since the search would
    // then explain another one.
    const bool is_remarks = column.numbers() == 0 && column.texts > 0 &&
                            (2 * column.near_numbers < column.texts || is_date_or_time(column.first_text));
    if (taken.contains(i) || column.is_index || column.kind != CellKind::kNumber || is_remarks) continue;
    if (column.is_numeric()) return i;
    fail(table, fmt::format("the last column, {}, would be the target, but {} of its {} are numbers (line {} holds {})."
                            " Correct it, or name the target with --target or data.target.",
                            quote(column.name), column.numbers(), count_of(table.rows(), "cell"),
                            table.line_of(column.first_bad_row.value_or(0)), quote(column.first_bad_cell)));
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
                              config.group && fold(*config.group) == fold(name) ? "data.group"
                              : config.has_sigma()                              ? "data.sigma"
                                                                                : "data.weights"));
    }
    return index;
  };
  if (config.group) roles.group = claim(*config.group, "data.group");
  for (const std::string& name : config.targets) {
    if (name != config.target) claim(name, "data.target");
  }
  if (config.weights) roles.weights = claim(*config.weights, "data.weights");
  if (const auto* sigma = std::get_if<std::string>(&config.sigma)) roles.sigma = claim(*sigma, "data.sigma");
  if (config.inputs) {
    for (const std::string& name : *config.inputs) roles.inputs.push_back(claim(name, "data.inputs"));
  }
  roles.target =
      claim(config.target ? *config.target : table.columns[default_target(table, taken, config.target_kind)].name,
            "data.target");
  if (config.inputs) return roles;

  std::set<std::string_view> names;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    if (taken.contains(i)) continue;
    if (column.is_index) {
      roles.has_index = true;
    } else if (!column.is_numeric()) {
      roles.left_out.push_back(i);
    } else {
      roles.inputs.push_back(names.insert(column.name).second ? i : table.find(column.name, "data.inputs"));
    }
  }
  return roles;
}

/// Text is an input where it is named, or where there is no other. Returns the order of its dates, if they all have
/// one.
std::optional<DateOrder> convert_inputs(Table& table, Roles& roles, const DataConfig& config) {
  const bool are_chosen = !roles.inputs.empty();
  std::set<DateOrder> orders;
  std::string last_cause;
  for (const std::size_t index : are_chosen ? roles.inputs : std::exchange(roles.left_out, {})) {
    Column& column = table.columns[index];
    const bool is_text = !column.cells.empty() && !holds_readings(column);
    if (are_chosen && !is_text) continue;
    std::optional<DateOrder> order = config.date_order;
    const std::optional<std::string> fault = is_text ? convert_text(table, column, order) : "is not mostly numbers";
    if (order) orders.insert(*order);
    if (fault) last_cause = fmt::format("the column {} {}", quote(column.name), *fault);
    if (fault && are_chosen) fail(table, last_cause + ". Correct it, or leave it out of data.inputs.");
    const bool is_remarks =
        column.kind == CellKind::kCategory && (column.references.size() < 2 || 2 * column.missing > table.rows());
    if (!are_chosen) (fault || is_remarks ? roles.left_out : roles.inputs).push_back(index);
  }
  if (roles.inputs.empty()) {
    fail(table,
         fmt::format("there is no input beside the target {}{}. Add a column of numbers, or check data.separator.",
                     quote(table.columns[roles.target].name), last_cause.empty() ? "" : ", since " + last_cause));
  }
  return orders.size() == 1 ? *orders.begin() : config.date_order;
}

/// Clears `kept` for the rows of weight 0, and counts them.
std::size_t drop_weightless(const Table& table, const Column& weights, std::vector<bool>& kept) {
  std::size_t dropped = 0;
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (weights.values[row] < 0) {
      throw InputError(table.at(table.line_of(row),
                                fmt::format("column {} holds the negative weight {}. A weight must be 0 or more.",
                                            quote(weights.name), weights.values[row])));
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
      throw InputError(table.at(table.line_of(row),
                                fmt::format("column {} holds the standard deviation {}. It must be from {} to {}.",
                                            quote(sigma.name), value, kLeastSigma, kMostSigma)));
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

/// In place, so that the numbers are never held twice.
std::vector<double> move_rows(std::vector<double> values, const std::vector<bool>& kept, std::size_t count) {
  for (std::size_t from = 0, to = 0; count < kept.size() && to < count; ++from) {
    if (kept[from]) values[to++] = values[from];
  }
  values.resize(count);
  return values;
}

/// A category that only dropped rows have gets no variable, so that `predict` knows it for one that was never seen.
void take_inputs(Table& table, const Roles& roles, const std::vector<bool>& kept, std::size_t rows, Samples& samples) {
  std::vector<const Column*> columns;
  columns.reserve(roles.inputs.size());
  for (const std::size_t index : roles.inputs) columns.push_back(&table.columns[index]);
  const std::vector<Variable> variables = variables_of(columns);
  if (variables.size() > kMaxVariables) {
    fail(table, fmt::format("{} inputs are more than the limit of {}. Choose some with data.inputs.", variables.size(),
                            kMaxVariables));
  }
  check_memory(table.file, rows, variables.size() + 1, rows * (columns.size() + 1) / (variables.size() + 1));
  auto variable = variables.begin();
  for (const std::size_t index : roles.inputs) {
    Column& column = table.columns[index];
    const bool is_category = column.kind == CellKind::kCategory;
    for (std::size_t i = 0; i < (is_category ? column.references.size() : 1); ++i, ++variable) {
      std::vector<double> values =
          move_rows(is_category ? values_of(*variable, column) : std::move(column.values), kept, rows);
      if (is_category && std::ranges::count(values, 1) == 0) continue;
      samples.variables.push_back(*variable);
      samples.inputs.push_back(std::move(values));
    }
  }
}

std::string summarize(const LoadedSamples& loaded, const Table& table) {
  const DataConfig& config = loaded.config;
  std::string line =
      fmt::format("Read {} of {}: {} ({}), target {}", count_of(loaded.samples.rows(), "row"), table.file,
                  count_of(config.inputs->size(), "input"), quote_all(*config.inputs, "and", 8), quote(*config.target));
  const Samples& samples = loaded.samples;
  if (!samples.classes.empty())
    line += fmt::format(" (the chance of {} against {})", quote(samples.classes[1]), quote(samples.classes[0]));
  if (config.group)
    line += fmt::format(", {} by {}", count_of(samples.groups.names.size(), "group"), quote(*config.group));
  if (config.weights) line += ", weights " + quote(*config.weights);
  if (const auto* sigma = std::get_if<std::string>(&config.sigma)) line += ", error bars " + quote(*sigma);
  for (const Variable& variable : loaded.samples.variables) {
    if (variable.kind == CellKind::kDate || variable.kind == CellKind::kTime)
      line += fmt::format("; {} in {}", quote(variable.column), meaning_of(variable));
  }
  for (const std::string& note : table.notes) line += "; " + note;
  return line;
}

}  // namespace

Table read_table(const DataConfig& config, bool with_all_text) {
  Wanted wanted{.names = names_in(config)};
  // Beside the target, row numbers and the like, text may be all the input that there is.
  if (!config.inputs) wanted.most_numeric = 2 + (config.weights || config.has_sigma() ? 1 : 0);
  if (!config.inputs) wanted.most_numeric += config.targets.size() + (config.group ? 1 : 0);
  if (config.group) wanted.text_names = {*config.group};
  // A target of two words is known only once the table is read.
  if (with_all_text || (config.target_kind == TargetKind::kYesOrNo && !config.target)) wanted.most_numeric = SIZE_MAX;
  return read_table(config.path, config.format, wanted);
}

LoadedSamples load_samples(const DataConfig& config, std::span<const std::string> formulas) {
  return load_samples(read_table(config), config, formulas);
}

LoadedSamples load_samples(Table table, const DataConfig& config, std::span<const std::string> formulas) {
  if (table.rows() == 0) fail(table, "there are no rows.");
  Roles roles = assign_roles(table, config);
  if (roles.group) convert_to_groups(table, table.columns[*roles.group]);
  if (config.target_kind == TargetKind::kYesOrNo) convert_to_classes(table, table.columns[roles.target]);
  const std::optional<DateOrder> date_order = convert_inputs(table, roles, config);

  std::vector<std::size_t> used = roles.inputs;
  used.push_back(roles.target);
  if (roles.weights) used.push_back(*roles.weights);
  if (roles.sigma) used.push_back(*roles.sigma);
  if (roles.group) used.push_back(*roles.group);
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
  loaded.config.date_order = date_order;
  if (!roles.left_out.empty()) {
    std::vector<std::string> names;
    names.reserve(roles.left_out.size());
    for (const std::size_t index : roles.left_out) names.push_back(table.columns[index].name);
    loaded.warnings.push_back(
        fmt::format("{}: left out {} of text or without values: {}. To use dates, times or categories, name all inputs "
                    "in data.inputs.",
                    table.file, count_of(names.size(), "column"), quote_all(names, "and")));
  }
  const auto is_later = [&](std::size_t input) { return input > roles.target; };
  const std::string& target = table.columns[roles.target].name;
  if (!config.target && !is_among(fold(target), "target y") && std::ranges::any_of(roles.inputs, is_later)) {
    loaded.warnings.push_back(fmt::format("{}: the last column is an input, so the target is {}. If not, use --target.",
                                          table.file, quote(target)));
  }
  Samples& samples = loaded.samples;
  loaded.config.inputs.emplace();
  for (const std::size_t index : roles.inputs) loaded.config.inputs->push_back(table.columns[index].name);
  take_inputs(table, roles, kept, rows, samples);
  loaded.config.target = samples.target_name = target;
  if (config.target_kind == TargetKind::kCount) check_counts(table, table.columns[roles.target], kept);
  if (config.target_kind == TargetKind::kYesOrNo) samples.classes = table.columns[roles.target].references;
  if (roles.group) loaded.config.group = table.columns[*roles.group].name;
  if (roles.group) samples.groups = groups_of(table, table.columns[*roles.group], kept);
  samples.target = move_rows(std::move(table.columns[roles.target].values), kept, rows);
  if (roles.weights) samples.weights = move_rows(std::move(table.columns[*roles.weights].values), kept, rows);
  if (roles.sigma) {
    invert_error_bars(table, table.columns[*roles.sigma], kept);
    samples.weights = move_rows(std::move(table.columns[*roles.sigma].values), kept, rows);
  }
  if (const auto* sigma = std::get_if<double>(&config.sigma)) samples.weights.assign(rows, 1 / (*sigma * *sigma));
  samples.has_error_bars = config.has_sigma();
  loaded.lines.reserve(rows);
  for (std::size_t row = 0; row < kept.size(); ++row) {
    if (kept[row]) loaded.lines.push_back(table.line_of(row));
  }
  warn_of_error_bars(table, roles, loaded.warnings);
  if (config.validation > 0 && rows < 2) fail(table, "one row is too few to hold any out. Set data.validation to 0.");
  const RowSplit split = config.validation == 0 ? RowSplit()
                         : roles.group          ? split_within_groups(samples.groups, config)
                                                : split_rows(rows, config);
  loaded.summary = summarize(loaded, table);
  if (!config.inputs) keep_promising_inputs(loaded, split, formulas);
  assign_units(table, loaded);
  loaded.hash = hash_samples(samples);
  if (split.held.empty()) return loaded;
  loaded.validation = hold_out(samples, split);
  loaded.validation_lines = take<std::int64_t>(loaded.lines, split.held);
  loaded.lines = take<std::int64_t>(loaded.lines, split.kept);
  loaded.summary += fmt::format("; held out {} for validation", count_of(loaded.validation.rows(), "row"));
  return loaded;
}

}  // namespace gpsr
