#include "engine/results/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/formula/print/text.hpp"
#include "engine/results/formats.hpp"
#include "engine/results/warnings.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kAlternativesShown = 5;
constexpr std::size_t kSimpleRows = 6;  ///< Of the front, which stay on any screen.
constexpr std::size_t kConstantsInColumn = 8;

std::string show_loss(std::optional<double> loss) {
  return loss && !std::isnan(*loss) ? fmt::format("{:.3e}", *loss) : "-";
}

std::string show_r2(std::optional<double> r2) {
  if (!r2 || std::isnan(*r2)) return "-";
  // A constant model's R² is zero give or take rounding, which would print as -0.000000.
  return *r2 < -100 ? fmt::format("{:.1e}", *r2) : fmt::format("{:.6f}", std::abs(*r2) < 5e-7 ? 0 : *r2);
}

std::string show_weight(std::optional<double> weight) {
  if (!weight) return "-";
  return *weight < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * *weight);
}

std::string cut_to(std::string line, Screen screen) {
  constexpr std::string_view kMark = "...";
  if (line.size() > screen.columns && screen.columns > kMark.size())
    line.replace(screen.columns - kMark.size(), line.size(), kMark);
  return line + "\n";
}

std::size_t lines_of(std::string_view text, Screen screen) {
  std::size_t lines = 0;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    lines += end == 0 ? 1 : 1 + (end - 1) / screen.columns;
    text.remove_prefix(end + 1);
  }
  return lines;
}

/// A line of headings, and then one for each model.
std::vector<std::string> model_lines(std::span<const ReviewedRow> rows, const Results& results, bool has_weights,
                                     Screen screen) {
  const std::vector<std::vector<std::string>> figures = figures_of(rows, has_weights);
  const std::vector<std::string> symbols = symbols_of(results.data.samples.variables);
  // A screen's width goes to the formulas first.
  constexpr std::size_t kColumnsOfScreen = 4;
  const auto is_shown = [&](const std::string& heading) {
    return screen.columns == SIZE_MAX || figures[0].size() <= kColumnsOfScreen || !heading.ends_with("mse");
  };
  std::vector<std::string> lines;
  for (std::size_t row = 0; row < figures.size(); ++row) {
    const ReviewedRow* const shown = row == 0 ? nullptr : &rows[row - 1];
    std::string line = shown == &results.review.pick() ? "* " : "  ";
    for (std::size_t i = 0; i < figures[row].size(); ++i) {
      if (!is_shown(figures[0][i])) continue;
      line += fmt::format("{:>{}}  ", figures[row][i],
                          std::max<std::size_t>(figures[0][i].size(), has_weights && i == 0 ? 0 : 10));
    }
    lines.push_back(
        cut_to(line + (shown == nullptr ? "formula" : shown->model.text(symbols, shown->readable_digits)), screen));
  }
  return lines;
}

std::string section(std::string_view heading, std::span<const ReviewedRow> rows, const Results& results,
                    bool has_weights, Screen screen) {
  if (rows.empty()) return "";
  return fmt::format("\n{}\n{}", heading, fmt::join(model_lines(rows, results, has_weights, screen), ""));
}

/// Many constants share their lines, and of very many only the first of each kind are shown.
std::string constants_text(const Results& results, Screen screen) {
  constexpr std::size_t kMostValues = 60;
  constexpr std::size_t kGroupsShown = 4;
  const Model& model = results.review.pick().model;
  const Samples& samples = results.data.samples;
  if (model.constants().empty()) return "";
  std::string text = cut_to("The pick is " + model.named_text(symbols_of(samples.variables)) + ", with", screen);
  std::string line;
  std::vector<FittedValue> values = listed_values(model, samples.groups.names);
  const std::size_t hidden = std::erase_if(values, [is_long = values.size() > kMostValues](const FittedValue& value) {
    return is_long && value.group.value_or(0) >= kGroupsShown;
  });
  const std::size_t width = values.size() > kConstantsInColumn ? std::min<std::size_t>(screen.columns, 100) : 0;
  for (const auto& [constant, place, group] : values) {
    const auto [value, error] = value_and_error(constant);
    const std::string unit = constant.unit.empty() || constant.unit == "1" ? "" : " [" + constant.unit + "]";
    const std::string entry =
        fmt::format("  {} = {}{} {}{}{}", excerpt(constant.name), value, constant.standard_error ? " ±" : ",", error,
                    unit, constant.kind == Parameter::Kind::kRounded ? " (rounded)" : "");
    if (!line.empty() && line.size() + entry.size() > width) text += std::exchange(line, "") + "\n";
    line += entry;
  }
  return text + line + "\n" + (hidden > 0 ? fmt::format("  result.json has {} more.\n", hidden) : "");
}

/// What the pick's formula does not show by itself.
std::string legend_of_pick(const Results& results) {
  const Model& model = results.review.pick().model;
  const Samples& samples = results.data.samples;
  std::string text;
  for (const Part& part : model.parts)
    text += fmt::format("  {}({}) = {}\n", part.name, fmt::join(part.arguments, ", "),
                        model.text_of(part, results.review.pick().readable_digits));
  if (!samples.classes.empty()) text += fmt::format("  This is the chance of {}.\n", quote(samples.classes.back()));
  const std::vector<std::string> own = model.own_names();
  if (!samples.groups.is_set()) return text;
  if (own.empty()) return text + fmt::format("  It is the same for every {}.\n", quote(samples.groups.column));
  return text + fmt::format("  Each {} has its own {}.\n", quote(samples.groups.column), fmt::join(own, ", "));
}

/// The rows whose loss falls least below that of the row before go first. The pick, the simplest and the last stay.
std::string thinned_front(const Results& results, Screen screen, std::size_t room) {
  const Review& review = results.review;
  const std::vector<std::string> lines = model_lines(review.front, results, false, screen);
  std::vector<std::size_t> kept(review.front.size());
  std::iota(kept.begin(), kept.end(), 0);
  const bool is_too_long = lines.size() > room;
  while (is_too_long && kept.size() + 2 > room) {
    std::optional<std::size_t> least;
    const auto gain = [&](std::size_t i) { return review.front[kept[i - 1]].loss / review.front[kept[i]].loss; };
    for (std::size_t i = kSimpleRows; i + 1 < kept.size(); ++i) {
      if (kept[i] != review.best && (!least || gain(i) < gain(*least))) least = i;
    }
    if (!least) break;
    kept.erase(kept.begin() + static_cast<std::ptrdiff_t>(*least));
  }
  std::string text = lines.front();
  for (const std::size_t row : kept) text += lines[row + 1];
  if (kept.size() == review.front.size()) return text;
  return text + fmt::format("  front.csv has {} more.\n", review.front.size() - kept.size());
}

}  // namespace

std::vector<Variable> renamed_variables(const Results& results) {
  const Samples& samples = results.data.samples;
  const Review& review = results.review;
  std::vector<Variable> renamed;
  for (int i = 0; i < std::ssize(samples.variables); ++i) {
    const auto is_in = [&](std::span<const ReviewedRow> rows) {
      return std::ranges::any_of(rows, [&](const ReviewedRow& row) { return row.model.expression.reads(i); });
    };
    const Variable& variable = samples.variables[i];
    if ((variable.symbol != variable.column || variable.kind != CellKind::kNumber) &&
        (is_in(review.front) || is_in(review.alternatives) || is_in(review.given))) {
      renamed.push_back(variable);
    }
  }
  return renamed;
}

std::vector<std::vector<std::string>> figures_of(std::span<const ReviewedRow> rows, bool has_weights) {
  std::vector<std::vector<std::string>> figures(rows.size() + 1);
  const auto add_column = [&](const char* heading, auto show) {
    figures.front().emplace_back(heading);
    for (std::size_t i = 0; i < rows.size(); ++i) figures[i + 1].push_back(show(rows[i]));
  };
  if (has_weights) add_column("weight", [](const ReviewedRow& row) { return show_weight(row.weight); });
  add_column("complexity", [](const ReviewedRow& row) { return std::to_string(row.complexity); });
  if (!rows.front().classification &&
      std::ranges::any_of(rows, [](const ReviewedRow& row) { return std::islessgreater(row.loss, row.mse); })) {
    add_column("loss", [](const ReviewedRow& row) { return show_loss(row.loss); });
  }
  if (rows.front().chi2) add_column("chi2", [](const ReviewedRow& row) { return fmt::format("{:.5g}", *row.chi2); });
  if (rows.front().classification) {
    const auto add_both = [&](const char* accuracy, const char* log_loss, auto figures_in) {
      add_column(accuracy, [&](const ReviewedRow& row) {
        return figures_in(row) ? fmt::format("{:.4f}", figures_in(row)->accuracy) : "-";
      });
      add_column(log_loss, [&](const ReviewedRow& row) {
        return figures_in(row) ? fmt::format("{:.4f}", figures_in(row)->log_loss) : "-";
      });
    };
    add_both("accuracy", "log loss", [](const ReviewedRow& row) { return row.classification; });
    if (rows.front().validation)
      add_both("validation accuracy", "validation log loss",
               [](const ReviewedRow& row) { return row.validation->classification; });
    return figures;
  }
  add_column("mse", [](const ReviewedRow& row) { return show_loss(row.mse); });
  add_column("r2", [](const ReviewedRow& row) { return show_r2(row.r2); });
  if (!rows.front().validation) return figures;
  add_column("validation mse", [](const ReviewedRow& row) { return show_loss(row.validation->mse); });
  add_column("validation r2", [](const ReviewedRow& row) { return show_r2(row.validation->r2); });
  return figures;
}

std::pair<std::string, std::string> value_and_error(const Parameter& constant) {
  constexpr int kMostDigits = 12;
  if (!constant.standard_error) {
    const char* const lack = constant.is_identified ? "with no standard error" : "not determined by the data";
    return {format_number(constant.value, kMostDigits / 2),
            constant.kind == Parameter::Kind::kAtBound ? "at its bound" : lack};
  }
  const double error = *constant.standard_error;
  const double digits = std::floor(std::log10(std::abs(constant.value))) - std::floor(std::log10(error)) + 2;
  const bool is_set = constant.kind == Parameter::Kind::kRounded || std::isnan(digits);
  return {format_number(constant.value,
                        is_set ? kMostDigits : static_cast<int>(std::clamp<double>(digits, 2, kMostDigits))),
          format_number(error, 2)};
}

std::string front_table(const Results& results, Screen screen) {
  const Review& review = results.review;
  const auto shown = std::span(review.alternatives).first(std::min(review.alternatives.size(), kAlternativesShown));
  const std::string heading = review.pick().weight ? fmt::format("Alternatives to the pick, whose weight is {}:",
                                                                 show_weight(review.pick().weight))
                                                   : "The formulas with the most evidence:";
  std::string rest =
      section(heading, shown, results, true, screen) + section("Your formulas:", review.given, results, false, screen) +
      "\n" + describe_noise(results) + "\n" + constants_text(results, screen) +
      fmt::format("\n* {} = {}\n", results.data.samples.target_name, review.pick().text) + legend_of_pick(results);
  for (const Variable& variable : renamed_variables(results)) {
    rest += fmt::format("  {} is the column {}", variable.symbol, quote(variable.column));
    rest += variable.kind == CellKind::kNumber ? "\n" : ": " + meaning_of(variable) + "\n";
  }
  return thinned_front(results, screen, screen.lines - std::min(screen.lines, lines_of(rest, screen))) + rest;
}

std::string fit_table(const FormulaFit& fit, const Results& results) {
  const ReviewedRow& pick = results.review.pick();
  std::size_t width = std::string_view("constant").size();
  const std::vector<FittedValue> values = listed_values(pick.model, results.data.samples.groups.names);
  for (const FittedValue& value : values) width = std::max(width, value.parameter.name.size());
  const auto row = [&](std::string_view name, std::string_view value, std::string_view error, std::string_view unit) {
    return fmt::format("{:<{}}  {:>17}  {:>16}{}{}\n", name, width, value, error, unit.empty() ? "" : "  ", unit);
  };
  std::string text = row("constant", "value", "standard error", results.data.samples.units.empty() ? "" : "unit");
  for (const auto& [parameter, place, group] : values) {
    std::string_view lack = parameter.is_identified ? "-" : "not identifiable";
    if (parameter.kind == Parameter::Kind::kAtBound) lack = "at its bound";
    text += row(parameter.name, fmt::format("{:.10g}", parameter.value),
                parameter.standard_error ? fmt::format("{:.4g}", *parameter.standard_error) : lack, parameter.unit);
  }
  const bool is_likelihood = Loss{results.outcome.config.loss_kind()}.is_likelihood();
  text += fmt::format("\n{}: {:.10g}, with {} of freedom\nstatus: {}\n",
                      is_likelihood ? "mean deviance"
                      : pick.chi2   ? "chi-squared"
                                    : "residual sum of squares",
                      is_likelihood ? pick.loss : fit.rss, count_of(fit.freedom, "degree"), status_name(fit.status));
  if (results.outcome.config.loss != LossKind::kSquared) text += describe_noise(results) + "\n";
  return text + fmt::format("\n{} = {}\n", results.data.samples.target_name, pick.text) + legend_of_pick(results);
}

}  // namespace gpsr
