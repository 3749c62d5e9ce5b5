#include <fmt/core.h>

#include <algorithm>

#include "engine/report/report.hpp"
#include "engine/results/tables.hpp"

namespace gpsr {
namespace {

Html shared_constants(const Model& model, bool has_units) {
  std::vector<html::Row> rows;
  for (const Parameter& constant : model.constants()) {
    if (constant.is_per_group) continue;
    html::Row& row = rows.emplace_back(html::Row{
        html::tag("code", constant.name), fmt::format("{:.10g}", constant.value), value_and_error(constant).second});
    if (has_units) row.emplace_back(constant.unit);
    row.emplace_back(constant.kind == Parameter::Kind::kRounded ? "rounded" : "");
  }
  html::Row head{"", "value", "standard error", ""};
  if (has_units) head.insert(head.end() - 1, "unit");
  return rows.empty() ? Html() : html::table(head, rows);
}

/// A row for each of the first groups.
Html own_constants(const Model& model, const Groups& groups) {
  constexpr std::size_t kMostGroupsListed = 40;
  if (model.groups.empty()) return {};
  html::Row head{excerpt(groups.column)};
  std::vector<html::Row> rows(std::min(model.groups.size(), kMostGroupsListed));
  for (std::size_t group = 0; group < rows.size(); ++group) rows[group].emplace_back(excerpt(groups.names[group]));
  for (std::size_t k = 0; k < model.constants().size(); ++k) {
    const Parameter& constant = model.parameters[k];
    if (!constant.is_per_group) continue;
    const bool has_unit = !constant.unit.empty() && constant.unit != "1";
    head.insert(head.end(),
                {html::tag("code", constant.name) + (has_unit ? " (" + constant.unit + ")" : ""), "standard error"});
    for (std::size_t group = 0; group < rows.size(); ++group) {
      const Parameter& own = model.groups[group].parameters[k];
      rows[group].insert(rows[group].end(), {fmt::format("{:.10g}", own.value), value_and_error(own).second});
    }
  }
  const std::size_t rest = model.groups.size() - rows.size();
  return html::table(head, rows) +
         (rest > 0 ? html::tag("p", fmt::format("result.json has {}.", count_of(rest, "more group")), "note") : Html());
}

}  // namespace

Html constants_section(const Results& results) {
  const Model& model = results.review.pick().model;
  const Samples& samples = results.data.samples;
  if (model.constants().empty()) return {};
  return html::section(
      "The pick's constants",
      html::tag("p", html::tag("code", model.named_text(symbols_of(samples.variables)))) +
          shared_constants(model, !samples.units.empty()) + own_constants(model, samples.groups) +
          html::tag("p",
                    "The errors take the formula's form and the model of the noise as given. The interval in the plots "
                    "also has the doubt about the form.",
                    "note"));
}

}  // namespace gpsr
