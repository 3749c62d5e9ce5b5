#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/formula/domain/interval.hpp"
#include "engine/knowledge/shape.hpp"
#include "engine/report/report.hpp"

namespace gpsr {
namespace {

Html parts_of_template(const ReviewedRow& pick) {
  Html text;
  for (const Part& part : pick.model.parts) {
    text += html::tag("div", html::tag("code", fmt::format("{}({}) = {}", part.name, fmt::join(part.arguments, ", "),
                                                           pick.model.text_of(part, pick.readable_digits))));
  }
  return pick.model.parts.empty() ? Html() : html::tag("p", "The template's functions are:") + text;
}

std::string sentence_on_classes(const ReviewedRow& pick, const Samples& samples) {
  if (samples.classes.empty()) return "";
  std::string text = fmt::format("This is the chance of {} and not {}. ", quote(samples.classes.back()),
                                 quote(samples.classes.front()));
  if (!pick.classification) return text;
  const auto figures = [](const Classification& of) {
    return fmt::format("{:.1f}% and the log loss {:.4f}", 100 * of.accuracy, of.log_loss);
  };
  text += "The accuracy is " + figures(*pick.classification) + ". ";
  if (pick.validation && pick.validation->classification)
    text += "On the validation rows, it is " + figures(*pick.validation->classification) + ". ";
  return text;
}

std::string sentence_on_groups(const Model& model, const Groups& groups) {
  if (!groups.is_set()) return "";
  const std::vector<std::string> own = model.own_names();
  if (own.empty()) return fmt::format("It is the same for every {}. ", quote(groups.column));
  return fmt::format("Each {} has its own {}. ", quote(groups.column), fmt::join(own, ", "));
}

std::string sentence_on_units(const Model& model, const Samples& samples) {
  std::vector<std::string> clauses;
  for (int i = 0; i < std::ssize(samples.units); ++i) {
    const bool is_target = i == std::ssize(samples.variables);
    if (samples.units[i].text == "1" || !(is_target || model.expression.reads(i))) continue;
    clauses.push_back((is_target ? "the value" : samples.variables[i].symbol) + " in " + samples.units[i].text);
  }
  return clauses.empty() ? "" : fmt::format("Units: {}. ", fmt::join(clauses, ", "));
}

/// Of the inputs that the constraints give one for, and those that the pick reads.
Html domain_table(const ConstraintsConfig& constraints, const Model& pick, const Samples& samples) {
  std::vector<html::Row> rows;
  const std::vector<Interval> domain = Shape(constraints, samples).domain();
  for (int i = 0; i < std::ssize(domain); ++i) {
    const auto [low, high] = domain[i];
    const Interval data = range_of(samples.inputs[i]);
    if (pick.expression.reads(i) || low != data.low || high != data.high)
      rows.push_back({samples.variables[i].symbol, fmt::format("{:.6g}", low), fmt::format("{:.6g}", high)});
  }
  const Html rest = rows.size() < samples.variables.size()
                        ? html::tag("p", "Any other input has the range of its data.", "note")
                        : Html();
  return (rows.empty() ? Html() : html::table({"domain", "from", "to"}, rows)) + rest;
}

}  // namespace

Html knowledge_of_pick(const Results& results) {
  const ReviewedRow& pick = results.review.pick();
  const Samples& samples = results.data.samples;
  const std::string text = sentence_on_classes(pick, samples) + sentence_on_groups(pick.model, samples.groups) +
                           sentence_on_units(pick.model, samples);
  return parts_of_template(pick) + (text.empty() ? Html() : html::tag("p", trim(text)));
}

Html constraints_section(const Results& results) {
  const ConstraintsConfig& constraints = results.outcome.config.constraints;
  if (!constraints.is_set()) return {};
  Html list;
  const auto add = [&](const std::string& claim) { list += html::tag("li", claim); };
  for (const std::string& name : constraints.increasing) add("never falls as " + quote(name) + " grows");
  for (const std::string& name : constraints.decreasing) add("never rises as " + quote(name) + " grows");
  if (std::isfinite(constraints.range.low)) add(fmt::format("is at least {}", constraints.range.low));
  if (std::isfinite(constraints.range.high)) add(fmt::format("is at most {}", constraints.range.high));
  if (list.markup().empty()) add("has a value");
  const Samples& samples = results.data.samples;
  const std::string claim =
      fmt::format("Interval arithmetic proves that over the whole domain{}, each formula of the front",
                  samples.groups.is_set() ? " and in every group" : "");
  return html::section("Constraints", html::tag("p", claim) + html::tag("ul", list) +
                                          domain_table(constraints, results.review.pick().model, samples));
}

}  // namespace gpsr
