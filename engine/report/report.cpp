#include "engine/report/report.hpp"

#include <fmt/core.h>

#include "engine/config/load.hpp"
#include "engine/fit/groups.hpp"
#include "engine/formula/print/exports.hpp"
#include "engine/formula/symbols.hpp"
#include "engine/results/formats.hpp"
#include "engine/results/tables.hpp"
#include "engine/results/warnings.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

using html::tag;

Html formula(const FrontRow& row, const Samples& samples) {
  std::vector<std::string> names = mathml_names(samples.variables);
  const Expression expression = with_own_as_variables(row.model, names.size());
  std::ranges::move(row.model.own_names(), std::back_inserter(names));
  return Html::raw(wrapping_mathml(expression.with_digits(row.readable_digits), names));
}

Html pick(const Results& results) {
  const Samples& samples = results.data.samples;
  const FrontRow& pick = results.review.pick();
  const std::string value = samples.classes.empty()
                                ? samples.target_name
                                : fmt::format("P({} = {})", samples.target_name, excerpt(samples.classes.back()));
  const Html left = tag("math", tag("mtext", value, "variable") + tag("mo", "="));
  Html text = tag("div", left + formula(pick, samples), "formula") + tag("code", pick.text);
  for (const Variable& variable : renamed_variables(results)) {
    const std::string meaning = variable.kind == CellKind::kNumber ? "" : ": " + meaning_of(variable);
    text +=
        tag("div", tag("code", variable.symbol) + " is the column " + tag("code", variable.column) + meaning, "note");
  }
  text += knowledge_of_pick(results) + tag("p", describe_noise(results));
  for (const std::string& warning : all_warnings(results)) text += tag("p", "Warning: " + warning, "warning");
  return text;
}

/// The pick is marked, if it is among them.
Html model_table(std::span<const ReviewedRow> models, std::span<const std::string> labels, std::size_t pick,
                 const Samples& samples, bool has_weights) {
  const std::vector<std::vector<std::string>> figures = figures_of(models, has_weights);
  std::vector<html::Row> rows;
  for (std::size_t i = 0; i < models.size(); ++i) {
    html::Row& row = rows.emplace_back(figures[i + 1].begin(), figures[i + 1].end());
    row.insert(row.begin(), i == pick ? "pick" : (i < labels.size() ? labels[i] : ""));
    row.push_back(formula(models[i], samples));
  }
  html::Row head(figures.front().begin(), figures.front().end());
  head.insert(head.begin(), "");
  head.emplace_back("formula");
  return html::table(head, rows, pick);
}

Html rivals(const Results& results) {
  const Review& review = results.review;
  if (review.alternatives.empty() && review.given.empty()) return {};
  std::vector<ReviewedRow> models{review.pick()};
  std::vector<std::string> labels(1);
  for (const auto& [list, name] : {std::pair(&review.alternatives, "alternative"), std::pair(&review.given, "yours")}) {
    for (std::size_t i = 0; i < list->size(); ++i) labels.push_back(fmt::format("{} {}", name, i + 1));
    models.insert(models.end(), list->begin(), list->end());
  }
  return html::section(
      "Beside the pick",
      model_table(models, labels, 0, results.data.samples, true) +
          tag("p", "A weight is a formula's probability, given the data, if one of these is right.", "note"));
}

Html repetition(const Results& results) {
  const int ranks = results.outcome.ranks;
  const std::string launcher = ranks > 1 ? fmt::format("mpirun -n {} ", ranks) : "";
  return tag("p", "Save this config as " + tag("code", "again.json") + ", and run " +
                      tag("code", launcher + "gpsr run again.json --output again") + ". The same data has the hash " +
                      tag("code", results.data.hash) + ".") +
         tag("details", tag("summary", "Config") + tag("pre", config_text(results.outcome.config)));
}

}  // namespace

std::string report_html(const Results& results, std::span<const Progress> history) {
  const Html about = Html(results.data.summary + ".") + Html::raw("<br/>") + describe_end(results.outcome) + ".";
  const Review& review = results.review;
  Html body = tag("p", about, "note") + html::section("The pick", pick(results));
  if (!review.mixture.components.empty()) body += html::section("Plots", fit_plots(results));
  body += constants_section(results) + constraints_section(results) + rivals(results);
  if (results.outcome.stopped_by != StopReason::kFit) {
    body += html::section("The front", model_table(review.front, {}, review.best, results.data.samples, false)) +
            html::section("The search", search_plots(results, history)) +
            html::section("To run it again", repetition(results));
  }
  return html::page("Formulas for " + excerpt(results.data.samples.target_name), body);
}

void save_with_report(Results& results, RunFiles& files) {
  try {
    files.prepare_report(report_html(results, files.history_outline()));
  } catch (const std::exception& error) {
    results.review.warnings.push_back(fmt::format("there is no report: {}.", error.what()));
  }
  files.save(results);
}

}  // namespace gpsr
