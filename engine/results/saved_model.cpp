#include "engine/results/saved_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "engine/config/load.hpp"
#include "engine/formula/parse.hpp"
#include "engine/formula/print/groups/code.hpp"
#include "engine/formula/symbols.hpp"
#include "engine/results/formats.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

const Json& choose_row(const Json& result, std::optional<int> complexity, const std::string& file) {
  if (!complexity) return result.at("best");
  std::string known;
  for (const Json& row : result.at("front")) {
    const int own = row.at("complexity").get<int>();
    if (own == *complexity) return row;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", own);
  }
  throw InputError(fmt::format("{}: the front has no formula of complexity {}. It has {}.", file, *complexity, known));
}

/// Only these keys are read, so that a run stays usable when others of its config have changed.
DataConfig reading_of(const Json& result, const std::string& file) {
  Json document = Json::object();
  if (result.contains("config") && result.at("config").contains("data")) {
    const Json& data = result.at("config").at("data");
    for (const char* key :
         {"group", "weights", "sigma", "missing", "separator", "decimal", "date_order", "encoding", "header"}) {
      if (data.contains(key)) document["data"][key] = data.at(key);
    }
  }
  return make_config(document, {file, {}}).data;
}

double number_or(const Json& value, double none) { return value.is_null() ? none : value.get<double>(); }

std::vector<std::vector<double>> root_in(const Json& matrix, std::size_t size) {
  std::vector<std::vector<double>> root;
  for (const Json& entries : matrix) {
    std::vector<double>& line = root.emplace_back();
    for (const Json& entry : entries) line.push_back(number_or(entry, kNaN));
    if (line.size() > size) root.clear();
  }
  if (root.size() != size) throw InputError("a model's errors do not match its parameters.");
  return root;
}

std::vector<OwnConstant> own_constants_in(const Json& row, std::size_t groups) {
  std::vector<OwnConstant> constants;
  if (!row.contains("per_group")) return constants;
  for (const auto& item : row.at("per_group").items()) {
    constants.push_back({item.key(), item.value().get<std::vector<double>>()});
    if (constants.back().values.size() != groups || groups == 0)
      throw InputError("a constant's values do not match the groups.");
  }
  return constants;
}

Model model_in(const Json& row, std::vector<std::string> symbols, std::size_t groups) {
  std::vector<Expression> leaves;
  leaves.reserve(symbols.size());
  for (int i = 0; i < std::ssize(symbols); ++i) leaves.push_back(Expression::variable(i));
  std::vector<std::string> names;
  std::vector<std::size_t> own_places;
  for (const auto& item : row.at("parameters").items()) {
    const std::string name = item.key().substr(0, item.key().find('['));
    if (!names.empty() && name == names.back()) continue;
    if (name != item.key()) own_places.push_back(names.size());
    leaves.push_back(Expression::parameter(static_cast<int>(names.size()), number_or(item.value().at("value"), kNaN)));
    symbols.push_back(names.emplace_back(name));
  }
  Model model = named_model(parse(row.at("form").get<std::string>(), symbols).substituted(leaves), names);
  const Json& errors = row.at("errors");
  model.deviation = number_or(errors.at("deviation"), kNaN);
  model.freedom = number_or(errors.at("freedom"), kInfinity);
  model.covariance_root = root_in(errors.at("covariance_root"), names.size());
  const std::vector<OwnConstant> own = own_constants_in(row, groups);
  const Model typical = model;
  for (std::size_t group = 0; !own.empty() && group < groups; ++group) {
    std::vector<double> values = typical.expression.constants();
    for (std::size_t k = 0; k < std::min(own.size(), own_places.size()); ++k) {
      if (own_places[k] < values.size()) values[own_places[k]] = own[k].values[group];
    }
    Model& member = model.groups.emplace_back(typical);
    member.expression = typical.expression.with_constants(values);
    member.covariance_root = root_in(errors.at("group_roots").at(group), names.size());
  }
  return model;
}

/// A formula of the front stands alone, unless it was picked among the alternatives.
Mixture mixture_in(const Json& result, const Json& row, const std::vector<std::string>& symbols) {
  if (!row.contains("errors")) return {};
  const Json& noise = result.at("noise");
  const std::size_t groups = result.contains("groups") ? result.at("groups").size() : 0;
  Mixture mixture{{{model_in(row, symbols, groups), row.value("weight", 1.0)}}};
  for (const Json& other : result.at("alternatives")) {
    const auto weight = other.at("weight").get<double>();
    if (row.contains("weight") && weight > 0) mixture.components.push_back({model_in(other, symbols, groups), weight});
  }
  if (!noise.at("proportional_floor").is_null())
    mixture.proportional_floor = noise.at("proportional_floor").get<double>();
  mixture.typical_weight = noise.at("typical_weight").get<double>();
  for (const LossKind loss : {LossKind::kLogistic, LossKind::kPoisson}) {
    if (result.contains("config") && result.at("config").value("loss", "") == info(loss).name) mixture.loss = loss;
  }
  return mixture;
}

Variable variable_in(const Json& entry, const std::string& file) {
  const std::string kind = entry.value("kind", "number");
  const auto place = std::ranges::find(kCellKindNames, kind) - kCellKindNames.begin();
  if (place == std::ssize(kCellKindNames)) {
    throw InputError(fmt::format("{}: a variable is of the kind {}. Use a newer gpsr.", file, quote(kind)));
  }
  return {entry.at("column").get<std::string>(), entry.at("symbol").get<std::string>(), static_cast<CellKind>(place),
          entry.value("reference", "")};
}

/// What the equation does not show: what kind of value it gives, what its groups are, and its units.
std::vector<std::string> remarks_on(const Equation& equation, const Json& result, const Json& row) {
  std::vector<std::string> remarks;
  if (const auto classes = result.value("classes", std::vector<std::string>()); classes.size() == 2) {
    remarks.push_back(fmt::format("The value is the chance of {} and not {}", string_literal(classes[1]),
                                  string_literal(classes[0])));
  }
  if (result.contains("config") && result.at("config").value("loss", Json()) == "poisson")
    remarks.emplace_back("The value is the mean count");
  if (!equation.own.empty()) {
    remarks.push_back(fmt::format("Each group in the column {} has its own {}", string_literal(equation.group_column),
                                  own_names(equation)));
  }
  const auto add_unit = [&](const std::string& subject, const Json& unit) {
    if (unit.is_string() && unit != "1")
      remarks.push_back(subject + " is in " + string_literal(unit.get<std::string>()));
  };
  add_unit("The value", result.value("target_unit", Json()));
  for (const Json& entry : result.at("variables")) {
    const auto column = entry.at("column").get<std::string>();
    if (entry.contains("unit") && std::ranges::count(equation.inputs, column, &Variable::column) > 0)
      add_unit("The column " + string_literal(column), entry.at("unit"));
  }
  if (!result.contains("target_unit") || equation.own.empty()) return remarks;
  auto constant = equation.own.begin();
  for (const auto& item : row.at("parameters").items()) {
    if (constant != equation.own.end() && item.key().ends_with(name_in_group("", equation.groups.front())))
      add_unit((constant++)->name, item.value().at("unit"));
  }
  return remarks;
}

SavedModel read_model(const Json& result, std::optional<int> complexity, const std::string& file) {
  if (const int version = result.at("format_version").get<int>(); version > kResultFormatVersion) {
    throw InputError(fmt::format("{}: its format is version {}, and this gpsr reads up to {}. Use a newer gpsr.", file,
                                 version, kResultFormatVersion));
  }
  std::vector<Variable> variables;
  for (const Json& entry : result.at("variables")) variables.push_back(variable_in(entry, file));
  const DataConfig reading = reading_of(result, file);
  const Json& row = choose_row(result, complexity, file);
  SavedModel model{.text = row.at("expression").get<std::string>(),
                   .equation = {.target = result.contains("target") ? result.at("target").get<std::string>() : "y"},
                   .missing = reading.missing,
                   .date_order = reading.date_order,
                   .format = reading.format,
                   .variables = variables,
                   .weights = reading.weights};
  if (const auto* column = std::get_if<std::string>(&reading.sigma)) model.sigma = *column;
  try {
    Equation& equation = model.equation;
    equation.group_column = reading.group.value_or("");
    equation.groups = result.value("groups", std::vector<std::string>());
    equation.own = own_constants_in(row, equation.groups.size());
    std::vector<std::string> symbols = symbols_of(variables);
    for (const OwnConstant& constant : equation.own) symbols.push_back(constant.name);
    equation.expression = parse(model.text, symbols);
    model.mixture = mixture_in(result, row, symbols_of(variables));
  } catch (const InputError& error) {
    throw InputError(file + ": " + error.what());
  }
  std::vector<Expression> renumbered(variables.size());
  for (int i = 0; i < std::ssize(variables); ++i) {
    if (!model.equation.expression.reads(i)) continue;
    renumbered[i] = Expression::variable(static_cast<int>(model.equation.inputs.size()));
    model.equation.inputs.push_back(variables[i]);
    if (!result.contains("ranges")) continue;
    const Json& range = result.at("ranges").at(i);
    model.ranges.push_back({range.at(0).get<double>(), range.at(1).get<double>()});
  }
  for (std::size_t k = 0; k < model.equation.own.size(); ++k)
    renumbered.push_back(Expression::variable(static_cast<int>(model.equation.inputs.size() + k)));
  model.equation.expression = model.equation.expression.substituted(renumbered);
  model.equation.remarks = remarks_on(model.equation, result, row);
  return model;
}

SavedModel checked_model(const Json& result, std::optional<int> complexity, const std::string& file) {
  try {
    return read_model(result, complexity, file);
  } catch (const Json::exception& fault) {
    const std::string_view cause = fault.what();
    throw InputError(
        fmt::format("{}: this is not the result of a run ({}).", file, cause.substr(cause.find("] ") + 2)));
  }
}

}  // namespace

SavedModel load_model(const std::filesystem::path& folder, std::optional<int> complexity) {
  std::error_code error;
  const bool is_the_file = folder.extension() == ".json" && !is_directory(folder, error);
  const std::filesystem::path file = is_the_file ? folder : folder / "result.json";
  if (!exists(file, error)) {
    throw InputError(fmt::format("{} does not exist. Name the folder that `gpsr run` wrote.", file.string()));
  }
  return checked_model(read_json(file), complexity, file.string());
}

SavedModel model_from_text(const std::string& result, std::optional<int> complexity) {
  const std::string place = "the result";
  return checked_model(parse_json(result, place), complexity, place);
}

}  // namespace gpsr
