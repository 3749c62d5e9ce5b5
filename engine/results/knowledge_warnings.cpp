#include "engine/results/knowledge_warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "engine/fit/groups.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/formula/numbers.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

/// "subjectID", "Run_no" and "batch 2" are each two words, in lower case.
std::vector<std::string> words_in(const std::string& name) {
  std::vector<std::string> words(1);
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto c = static_cast<unsigned char>(name[i]);
    const bool is_letter = std::isalpha(c) != 0;
    const bool starts_word =
        i > 0 && std::isupper(c) != 0 && std::islower(static_cast<unsigned char>(name[i - 1])) != 0;
    if (!words.back().empty() && (!is_letter || starts_word)) words.emplace_back();
    if (is_letter) words.back() += static_cast<char>(std::tolower(c));
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// Whole numbers under a name that says what they label, alone or with a word for a number.
bool looks_like_id(const Variable& variable, std::span<const double> values) {
  constexpr std::string_view kLabelled =
      "run batch subject subj patient participant animal mouse rat chick individual well plate sample specimen site "
      "station plot tree seed block lot group trial experiment exp replicate rep treatment device machine unit sensor "
      "operator lab cohort series";
  const std::vector<std::string> words = words_in(variable.column);
  const auto is_part_of_id = [&](const std::string& word) {
    return is_among(word, kLabelled) || is_among(word, "no nr num number code index");
  };
  const bool has_name = std::ranges::count(words, "id") > 0 || (!words.empty() && is_among(words.front(), kLabelled) &&
                                                                std::ranges::all_of(words, is_part_of_id));
  return variable.kind == CellKind::kNumber && has_name && std::ranges::all_of(values, is_whole) &&
         std::set(values.begin(), values.end()).size() > 2;
}

void warn_of_ids(const Model& model, const Samples& rows, std::vector<std::string>& warnings) {
  for (int i = 0; i < std::ssize(rows.inputs); ++i) {
    if (!model.expression.reads(i) || !looks_like_id(rows.variables[i], rows.inputs[i])) continue;
    warnings.push_back(fmt::format(
        "The pick uses {} as a quantity, but it looks like an ID. If it labels batches or subjects, name it in "
        "data.group. Otherwise leave it out of data.inputs.",
        quote(rows.variables[i].column)));
  }
}

void warn_of_constraints(const ReviewedRow& pick, const Outcome& outcome, const Samples& rows,
                         std::vector<std::string>& warnings) {
  const ConstraintsConfig& constraints = outcome.config.constraints;
  if (!constraints.is_set()) return;
  const auto is_constant = [](const FrontRow& row) {
    return std::ranges::count(row.model.expression.nodes(), Op::kVariable, &Expression::Node::op) == 0;
  };
  if (pick.r2 && is_constant(pick)) {
    warnings.emplace_back(
        "No formula was found that meets the constraints and explains more than a constant does. Check that the data "
        "agrees with them, or narrow constraints.domain.");
  }
  // Noise takes some readings past a limit that the law comes near.
  const auto is_outside = [&](double value) { return value < constraints.range.low || value > constraints.range.high; };
  const std::size_t outside = std::ranges::count_if(rows.target, is_outside);
  if (rows.classes.empty() && 3 * outside > rows.rows())
    warnings.push_back(fmt::format("{} of the {} readings lie outside constraints.range.", outside, rows.rows()));
}

void warn_of_units(const ReviewedRow& pick, const Outcome& outcome, const Samples& rows,
                   std::vector<std::string>& warnings) {
  if (rows.units.empty()) return;
  const std::span<const Parameter> constants = pick.model.constants();
  if (!outcome.config.constants.are_dimensionless) {
    if (const auto open = std::ranges::find(constants, "", &Parameter::unit); open != constants.end())
      warnings.push_back(fmt::format("No unit of {} makes the formula's units agree.", quote(open->name)));
    return;
  }
  if (pick.r2 && *pick.r2 < -kFittingShare) {
    warnings.emplace_back(
        "No consistent formula was found that fits as well as the target's mean. Check data.units, and whether the law "
        "needs a quantity that is no column.");
  }
  for (std::size_t i = 0; i < rows.units.size() && outcome.stopped_by != StopReason::kExact; ++i) {
    if (rows.units[i].offset == 0) continue;
    warnings.push_back(
        fmt::format("{} was counted from absolute zero. If it is a difference of temperatures, give its unit as {}.",
                    quote(i < rows.variables.size() ? rows.variables[i].column : rows.target_name),
                    rows.units[i].scale == 1 ? "K" : "degR"));
  }
}

void warn_of_likelihood(const ReviewedRow& pick, const Outcome& outcome, const Samples& rows,
                        std::vector<std::string>& warnings) {
  if (pick.classification && pick.classification->accuracy == 1) {
    warnings.emplace_back(
        "The pick separates the two classes perfectly, so the data does not say how steep it is. Its boundary may "
        "hold, but its chances and standard errors do not.");
  }
  const double freedom = static_cast<double>(rows.rows()) - static_cast<double>(fitted_values(pick.model));
  if (outcome.config.loss != LossKind::kPoisson || freedom < 1) return;
  constexpr double kNotableDispersion = 1.5;
  constexpr double kChance = 1e-3;
  const std::vector<double> rates = values_of(pick.model, rows);
  const std::vector<double> weights = working_weights(rates, rows.target, {}, {LossKind::kPoisson});
  double pearson = 0;
  for (std::size_t row = 0; row < rates.size(); ++row)
    pearson += weights[row] * std::pow(rates[row] - rows.target[row], 2);
  if (!std::isfinite(pearson) || pearson < kNotableDispersion * freedom || chi_squared_tail(pearson, freedom) > kChance)
    return;
  warnings.push_back(fmt::format(
      "The counts vary {:.2g} times as much about the pick as Poisson's law allows. Either it misses something, or "
      "events come in clusters, and its standard errors and intervals are too small.",
      pearson / freedom));
}

}  // namespace

std::vector<std::string> knowledge_warnings(const ReviewedRow& pick, const Outcome& outcome, const Samples& rows) {
  std::vector<std::string> warnings;
  if (outcome.stopped_by != StopReason::kFit) warn_of_ids(pick.model, rows, warnings);
  warn_of_constraints(pick, outcome, rows, warnings);
  warn_of_units(pick, outcome, rows, warnings);
  warn_of_likelihood(pick, outcome, rows, warnings);
  return warnings;
}

}  // namespace gpsr
