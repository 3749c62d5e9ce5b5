#include "engine/results/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/data/labels.hpp"
#include "engine/data/text_columns.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {

NewRows::NewRows(const SavedModel& model, Table table, const DataConfig& reading)
    : model_(model), table_(std::move(table)), date_order_(reading.date_order) {
  std::vector<std::size_t> columns;
  for (const Variable& input : model.equation.inputs) {
    const std::size_t column = table_.find(input.column, "the formula");
    // Names match whatever their case, and so T might stand in for t as well.
    const std::string& found = table_.columns[column].name;
    if (found != input.column && std::ranges::count(model.equation.inputs, found, &Variable::column) > 0) {
      throw InputError(fmt::format("{}: there is no column {} for the formula.", table_.file, quote(input.column)));
    }
    if (found != input.column && std::ranges::count(columns, column) == 0) {
      table_.warnings.push_back(fmt::format("Took the column {} for {}.", quote(found), quote(input.column)));
    }
    columns.push_back(column);
    inputs_.push_back(read(input, column));
  }
  if (const std::optional<std::size_t> column = read_groups()) columns.push_back(*column);
  is_complete_ = table_.complete_rows(columns, reading.missing);
  for (const std::size_t row : table_.empty_rows) is_complete_[row] = false;
}

std::vector<double> NewRows::read(const Variable& variable, std::size_t column) {
  convert_as(table_, table_.columns[column], variable.column, model_.variables, date_order_);
  return values_of(variable, table_.columns[column]);
}

/// Returns their column, if the formula needs it. One that is the same in all groups holds for a new one too.
std::optional<std::size_t> NewRows::read_groups() {
  const Equation& equation = model_.equation;
  const bool is_needed = !equation.own.empty();
  if (!is_needed && (equation.groups.empty() || table_.matches(equation.group_column).empty())) return std::nullopt;
  const std::size_t column = table_.find(equation.group_column, "data.group");
  convert_to_known_groups(table_, table_.columns[column], equation.groups, is_needed);
  for (const double group : table_.columns[column].values)
    groups_.push_back(std::isnan(group) ? -1 : static_cast<int>(group));
  for (const OwnConstant& constant : equation.own) {
    std::vector<double>& values = inputs_.emplace_back();
    for (const int group : groups_) values.push_back(group < 0 ? kNaN : constant.values[group]);
  }
  return is_needed ? std::optional(column) : std::nullopt;
}

std::vector<double> NewRows::values() {
  std::vector<double> values = evaluate(model_.equation.expression, inputs_, table_.rows());
  const auto blank = [&](bool is_complete, std::string_view cause) {
    std::size_t count = 0;
    std::size_t first = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (is_complete_[row] != is_complete || (is_complete && std::isfinite(values[row]))) continue;
      if (count++ == 0) first = row;
      values[row] = kNaN;
    }
    if (count == 0) return;
    table_.warnings.push_back(table_.at(table_.line_of(first), fmt::format("{}, so the prediction is nan ({} in all).",
                                                                           cause, count_of(count, "row"))));
  };
  blank(false, "an input is missing or unknown");
  blank(true, "the formula is not finite here");
  const LossKind loss = model_.mixture.loss;
  const auto impossible = std::ranges::find_if(
      values, [&](double value) { return value < 0 || (value > 1 && loss == LossKind::kLogistic); });
  if (Loss{loss}.is_likelihood() && impossible != values.end()) {
    table_.warnings.push_back(
        table_.at(table_.line_of(impossible - values.begin()),
                  fmt::format("the formula gives {:.6g}, which is no {}, so it does not hold here.", *impossible,
                              loss == LossKind::kLogistic ? "chance" : "rate")));
  }
  return values;
}

Band NewRows::band(double level) {
  if (!(level > 0 && level < 1)) {
    throw InputError(fmt::format("the interval's level is {}, and must be between 0 and 1, such as 0.95.", level));
  }
  if (model_.mixture.components.empty()) {
    throw InputError(
        "this result is from a gpsr that stored no errors, so it has no intervals. Run it again, or add --resume.");
  }
  const Mixture& mixture = model_.mixture;
  if (!std::isfinite(mixture.components.front().model.deviation)) {
    throw InputError(
        "the formula has as many constants as there were rows, so the noise is unknown and there is no interval.");
  }
  std::vector<std::vector<double>> columns(model_.variables.size());
  for (int i = 0; i < std::ssize(columns); ++i) {
    const auto reads_it = [&](const Mixture::Component& component) { return component.model.expression.reads(i); };
    if (std::ranges::none_of(mixture.components, reads_it)) continue;
    const std::vector<std::size_t> found = table_.matches(model_.variables[i].column);
    columns[i] = found.empty() ? std::vector(table_.rows(), kNaN) : read(model_.variables[i], found.front());
  }
  std::vector<double> weights;
  const std::optional<std::string>& name = model_.sigma ? model_.sigma : model_.weights;
  if (const auto found = name ? table_.matches(*name) : std::vector<std::size_t>(); !found.empty()) {
    for (const double value : table_.columns[found.front()].values) {
      weights.push_back(model_.sigma ? (value > 0 ? 1 / (value * value) : kNaN) : value);
    }
  }
  Band band = prediction_band(mixture, columns, table_.rows(), weights, level, groups_);
  for (const std::size_t row : table_.empty_rows) band.lower[row] = band.upper[row] = kNaN;
  return band;
}

std::optional<std::pair<std::string, std::size_t>> NewRows::outside_the_data() const {
  // New rows that are drawn like the old ones pass the ends by a little.
  constexpr double kMargin = 0.02;
  std::size_t count = 0;
  std::optional<std::pair<std::string, std::size_t>> first;
  for (std::size_t row = 0; !model_.ranges.empty() && row < inputs_[0].size(); ++row) {
    for (std::size_t i = 0; i < model_.ranges.size(); ++i) {
      const auto [low, high] = model_.ranges[i];
      if (!(std::max(low - inputs_[i][row], inputs_[i][row] - high) > kMargin * (high - low))) continue;
      if (const Variable& input = model_.equation.inputs[i]; count++ == 0) {
        first = {
            fmt::format("{} is {}{}, outside the data's range of {:.6g} to {:.6g}", quote(input.column),
                        inputs_[i][row], input.kind == CellKind::kNumber ? "" : " " + meaning_of(input), low, high),
            row};
      }
      break;
    }
  }
  if (first)
    first->first += fmt::format(", so the prediction is an extrapolation ({} in all).", count_of(count, "row"));
  return first;
}

NewRows read_new_rows(const SavedModel& model, const DataConfig& config) {
  Wanted wanted{.every_row = true};
  for (const Variable& variable : model.variables) {
    wanted.names.push_back(variable.column);
    if (variable.kind != CellKind::kNumber) wanted.text_names.push_back(variable.column);
  }
  if (!model.equation.groups.empty()) {
    wanted.names.push_back(model.equation.group_column);
    wanted.text_names.push_back(model.equation.group_column);
  }
  const FileFormat& given = config.format;
  const FileFormat& saved = model.format;
  try {
    return {model, read_table(config.path, given, wanted), config};
  } catch (const InputError& first) {
    if (!saved.separator && !saved.decimal && !saved.encoding && !saved.header) throw;
    try {
      const FileFormat merged{
          given.separator ? given.separator : saved.separator, given.decimal ? given.decimal : saved.decimal,
          given.encoding ? given.encoding : saved.encoding, given.header ? given.header : saved.header};
      return {model, read_table(config.path, merged, wanted), config};
    } catch (const InputError&) {
      throw InputError(first.what());
    }
  }
}

}  // namespace gpsr
