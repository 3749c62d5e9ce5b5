#include "engine/results/formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/config/load.hpp"
#include "engine/formula/print/text.hpp"
#include "engine/results/warnings.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

Json or_null(std::optional<double> value) { return value && std::isfinite(*value) ? Json(*value) : Json(); }

Json parameters_json(const Model& model, const Samples& samples) {
  Json::object_t object;
  for (const auto& [parameter, place, group] : listed_values(model, samples.groups.names)) {
    // The names differ, and looking each up among thousands would take seconds.
    Json& entry = static_cast<Json::object_t::Container&>(object).emplace_back(parameter.name, Json()).second;
    entry["value"] = parameter.value;
    entry["standard_error"] = or_null(parameter.standard_error);
    entry["rounded"] = parameter.kind == Parameter::Kind::kRounded;
    if (!samples.units.empty()) entry["unit"] = parameter.unit.empty() ? Json() : Json(parameter.unit);
  }
  return object;
}

void add_classification(Json& object, const std::string& prefix, const std::optional<Classification>& figures) {
  object[prefix + "accuracy"] = figures ? Json(figures->accuracy) : Json();
  object[prefix + "log_loss"] = figures ? or_null(figures->log_loss) : Json();
}

void add_structure(Json& object, const Model& model, std::span<const Variable> variables) {
  for (const Part& part : model.parts) {
    object["parts"][part.name] = model.text_of(part);
    object["part_arguments"][part.name] = part.arguments;
  }
  const std::vector<std::string> symbols = model.with_own_symbols(symbols_of(variables));
  std::size_t next = variables.size();
  for (const Parameter& constant : model.constants()) {
    if (!constant.is_per_group) continue;
    Json& values = object["per_group"][symbols[next++]];
    for (const Model& group : model.groups)
      values.push_back(group.parameters[&constant - model.parameters.data()].value);
  }
}

Json row_json(const ReviewedRow& row, const Samples& samples) {
  Json object;
  object["expression"] = row.text;
  object["complexity"] = row.complexity;
  object["loss"] = row.loss;
  object["mse"] = row.mse;
  object["r2"] = or_null(row.r2);
  if (row.validation) {
    object["validation_mse"] = or_null(row.validation->mse);
    object["validation_r2"] = or_null(row.validation->r2);
  }
  if (row.classification) add_classification(object, "", row.classification);
  if (row.classification && row.validation) add_classification(object, "validation_", row.validation->classification);
  if (row.chi2) object["chi2"] = *row.chi2;
  if (row.weight) object["weight"] = *row.weight;
  object["form"] = row.model.named_text(symbols_of(samples.variables));
  object["parameters"] = parameters_json(row.model, samples);
  add_structure(object, row.model, samples.variables);
  if (row.model.covariance_root.size() != row.model.constants().size()) return object;  // The review failed.
  Json& errors = object["errors"];
  errors["deviation"] = or_null(row.model.deviation);
  errors["freedom"] = or_null(row.model.freedom);
  errors["covariance_root"] = row.model.covariance_root;
  for (const Model& group : row.model.groups) errors["group_roots"].push_back(group.covariance_root);
  return object;
}

Json rows_json(std::span<const ReviewedRow> rows, const Samples& samples) {
  Json list = Json::array();
  for (const ReviewedRow& row : rows) list.push_back(row_json(row, samples));
  return list;
}

Json noise_json(const Results& results) {
  const Noise& noise = results.outcome.front.noise;
  const Mixture& mixture = results.review.mixture;
  Json object;
  object["summary"] = describe_noise(results);
  object["proportional_floor"] = or_null(mixture.proportional_floor);
  object["correlation"] = noise.serial.correlation();
  object["typical_weight"] = mixture.typical_weight;
  object["bad_readings"] = Json::array();
  for (const auto& [line, value] : results.review.bad_readings) {
    Json& entry = object["bad_readings"].emplace_back();
    entry["line"] = line;
    entry["value"] = value;
  }
  return object;
}

/// The shortest text that reads back as the same number, or an empty cell.
std::string cell(std::optional<double> value) {
  return value && std::isfinite(*value) ? fmt::format("{}", *value) : "";
}

}  // namespace

std::string_view status_name(FormulaFit::Status status) {
  if (status == FormulaFit::Status::kConverged) return "converged";
  return status == FormulaFit::Status::kNotIdentifiable ? "not_identifiable" : "not_converged";
}

std::string_view stop_reason_name(StopReason reason) {
  constexpr std::array kNames{"seconds", "generations", "evaluations", "loss", "exact", "interrupt", "fit"};
  return kNames.at(static_cast<int>(reason));
}

std::string describe_end(const Outcome& outcome) {
  if (outcome.stopped_by == StopReason::kFit) return fmt::format("Fitted in {:.2f} s", outcome.seconds);
  std::string cause = fmt::format("Reached the limit on {}", stop_reason_name(outcome.stopped_by));
  if (outcome.stopped_by == StopReason::kExact) cause = "Found an exact fit";
  if (outcome.stopped_by == StopReason::kInterrupt) cause = "Interrupted";
  return fmt::format("{} after {} in {:.2f} s on {}{}, with seed {}", cause,
                     count_of(outcome.progress.generations, "generation"), outcome.seconds, outcome.device,
                     outcome.ranks > 1 ? " in " + count_of(outcome.ranks, "rank") : "", outcome.config.seed.value());
}

std::vector<std::string> all_warnings(const Results& results) {
  std::vector<std::string> warnings = results.data.warnings;
  warnings.insert(warnings.end(), results.review.warnings.begin(), results.review.warnings.end());
  return warnings;
}

std::string result_json(const Results& results) {
  const Outcome& outcome = results.outcome;
  const Samples& samples = results.data.samples;
  Json result;
  result["format_version"] = kResultFormatVersion;
  result["stopped_by"] = stop_reason_name(outcome.stopped_by);
  result["device"] = outcome.device;
  result["ranks"] = outcome.ranks;
  result["seed"] = outcome.config.seed.value();
  result["rows"] = samples.rows();
  result["validation_rows"] = results.data.validation.rows();
  result["data_hash"] = results.data.hash;
  result["generations"] = outcome.progress.generations;
  result["fit_generations"] = outcome.progress.fit_generations;
  result["evaluations"] = outcome.progress.evaluations;
  result["seconds"] = outcome.seconds;
  result["fit_seconds"] = outcome.fit_seconds;
  result["target"] = samples.target_name;
  if (!samples.classes.empty()) result["classes"] = samples.classes;
  if (!samples.units.empty()) result["target_unit"] = samples.units.back().text;
  if (samples.groups.is_set()) result["groups"] = samples.groups.names;
  result["variables"] = Json::array();
  for (const Variable& variable : samples.variables) {
    Json& entry = result["variables"].emplace_back();
    entry["column"] = variable.column;
    entry["symbol"] = variable.symbol;
    if (variable.kind != CellKind::kNumber) entry["kind"] = kCellKindNames[static_cast<int>(variable.kind)];
    if (!variable.reference.empty()) entry["reference"] = variable.reference;
    if (!samples.units.empty()) entry["unit"] = samples.units[&variable - samples.variables.data()].text;
  }
  result["warnings"] = all_warnings(results);
  for (const std::vector<double>& column : samples.inputs) {
    const auto [low, high] = std::ranges::minmax(column);
    result["ranges"].push_back({low, high});
  }
  result["noise"] = noise_json(results);
  result["best"] = row_json(results.review.pick(), samples);
  result["alternatives"] = rows_json(results.review.alternatives, samples);
  result["given"] = rows_json(results.review.given, samples);
  result["front"] = rows_json(results.review.front, samples);
  result["config"] = config_to_json(outcome.config);
  return json_text(result);
}

std::string front_csv(const Results& results) {
  const Review& review = results.review;
  std::string text = "complexity,loss,mse,r2,validation_mse,validation_r2,best,expression\n";
  for (const ReviewedRow& row : review.front) {
    const ValidationScore validation = row.validation.value_or(ValidationScore());
    text += fmt::format("{},{},{},{},{},{},{},\"{}\"\n", row.complexity, cell(row.loss), cell(row.mse), cell(row.r2),
                        cell(validation.mse), cell(validation.r2), &row == &review.pick() ? 1 : 0, row.text);
  }
  return text;
}

std::string fit_json(const FormulaFit& fit, const Results& results) {
  const ReviewedRow& row = results.review.pick();
  Json result;
  const Samples& samples = results.data.samples;
  result["parameters"] = parameters_json(row.model, samples);
  for (Json& entry : result["parameters"]) entry.erase("rounded");
  result["rss"] = or_null(fit.rss);
  result["status"] = status_name(fit.status);
  if (row.chi2) result["chi2"] = or_null(row.chi2);
  if (row.classification) add_classification(result, "", row.classification);
  if (Loss{results.outcome.config.loss_kind()}.is_likelihood()) result["loss"] = or_null(row.loss);
  constexpr std::size_t kMostValues = 1000;
  const std::vector<FittedValue> values = listed_values(row.model, samples.groups.names);
  result["covariance"] = values.size() > kMostValues ? Json() : Json::array();
  for (std::size_t a = 0; a < values.size() && values.size() <= kMostValues; ++a) {
    Json& line = result["covariance"].emplace_back();
    for (const FittedValue& b : values) line.push_back(or_null(covariance_of(row.model, values[a], b)));
  }
  return json_text(result);
}

}  // namespace gpsr
