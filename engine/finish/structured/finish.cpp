#include "engine/finish/structured/finish.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/data/groups.hpp"
#include "engine/finish/exact.hpp"
#include "engine/finish/pick.hpp"
#include "engine/finish/rounding.hpp"
#include "engine/formula/domain/interval.hpp"
#include "engine/formula/domain/singularities.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kRowsToPrune = 1024;
constexpr std::size_t kRowsOfGroupsToPrune = 256;
/// In nodes times rows, for each formula that is pruned.
constexpr double kWorkOfPruning = 1e7;
constexpr std::size_t kFormulasPruned = 6;
constexpr std::size_t kMostAlternatives = 8;
constexpr double kMostCostOfAlternative = 14;  ///< Odds of about 1 in 1,000.
/// A pole or a gap between the rows is seldom part of a law.
constexpr double kCostOfSingularity = 20;
constexpr double kSameLoss = 1e-4;  ///< Losses within this share are of one function in two forms.

/// Counts are finished as rates, which lets the algebra cancel the link: exp(log(u)) is u.
Loss loss_of_finish(const Objective& objective, const Knowledge& knowledge) {
  const bool has_link = knowledge.inverse_link && (knowledge.outer_form || knowledge.inverse_link != Op::kExp);
  return {objective.loss.kind, objective.loss.threshold, has_link};
}

Samples rows_to_prune(const Samples& samples, std::span<const double> weights) {
  if (samples.groups.is_set()) return sample_of_groups(samples, weights, kRowsOfGroupsToPrune);
  return stratified_sample(samples, weights, kRowsToPrune);
}

bool has_same_loss(const Assessed& a, const Assessed& b) {
  return std::abs(a.formula.loss - b.formula.loss) <= kSameLoss * b.formula.loss;
}

}  // namespace

StructuredFinisher::StructuredFinisher(const Samples& samples, const Objective& objective, const ColumnScaling& scaling,
                                       const Config& config, const Knowledge& knowledge)
    : config_(config),
      context_(samples, objective, scaling, config),
      structure_{knowledge, config.limits, context_.device(), loss_of_finish(objective, knowledge)},
      sample_(structure_, rows_to_prune(samples, objective.weights), false),
      all_(structure_, stratified_sample(samples, objective.weights, samples.rows()), true) {}

Composite StructuredFinisher::translated(const Candidate& candidate) const {
  const Knowledge& knowledge = structure_.knowledge;
  if (knowledge.outer_form) return composite_of(candidate.tree, *knowledge.outer_form);
  const Expression inner = context_.unshifted(context_.translated(candidate));
  return {
      {},
      {knowledge.inverse_link && !structure_.loss.has_link ? Expression::call(*knowledge.inverse_link, inner) : inner}};
}

/// Each part is a constant.
Composite StructuredFinisher::plainest() const {
  const Knowledge& knowledge = structure_.knowledge;
  if (const std::optional<Template>& form = knowledge.outer_form)
    return {std::vector<double>(form->constants.size(), 1),
            std::vector(form->functions.size(), Expression::constant(1))};
  double mean = context_.constant_model().root().value;
  if (knowledge.shape && !knowledge.reduction)
    mean = std::clamp(mean, knowledge.shape->range().low, knowledge.shape->range().high);
  constexpr double kLeastChance = 1e-9;
  const double chance = std::clamp(mean, kLeastChance, 1 - kLeastChance);
  return {{}, {Expression::constant(structure_.loss.has_link ? std::log(chance / (1 - chance)) : mean)}};
}

int StructuredFinisher::complexity(const Composite& composite) const {
  const Expression whole = structure_.mean_of(composite.joined(structure_.knowledge).value());
  return context_.complexity(whole.with_literals([&](int i) { return whole[i].op == Op::kLiteral; }));
}

/// Algebra can cost digits, or overflow where the original did not.
Assessed StructuredFinisher::first_fit(const Composite& composite, const Pruner& pruner) {
  const FitOptions options = context_.polishes() ? kQuickFit : kScoreOnly;
  Assessed tidy = sample_.fit(pruner.tidied(composite), options);
  const Assessed plain = sample_.fit(composite, structure_.knowledge.has_groups ? options : kScoreOnly);
  return std::isfinite(plain.cost) && !(tidy.cost <= plain.cost + 1) ? sample_.fit(composite, options) : tidy;
}

bool StructuredFinisher::is_exact(const Assessed& assessed) const {
  if (!all_.seems_exact(assessed) || structure_.loss.kind == LossKind::kLogistic) return false;
  const Model model = row_of(assessed).model;
  Samples rows = all_.rows();
  const Expression expression = with_own_as_variables(model, rows.inputs.size());
  std::ranges::move(own_columns(model, rows.groups.of_row), std::back_inserter(rows.inputs));
  // Each group must have a row to spare, or so.
  if (fitted_values(model) + model.groups.size() > rows.rows()) return false;
  return ExactTest(rows, stratified_sample(rows, {}, kRowsOfGroupsToPrune)).passes(expression);
}

std::optional<Assessed> StructuredFinisher::exact_form(const Assessed& start, Pruner& pruner) {
  const Assessed polished = sample_.fit(start.composite, kFinalFit, start.formula.own);
  if (!sample_.seems_exact(polished)) return std::nullopt;
  const std::vector<Assessed> steps = pruner.shorten(polished, sample_.work() + 4 * kWorkOfPruning);
  for (const Assessed& step : steps | std::views::reverse) {
    if (!sample_.seems_exact(step)) continue;
    Assessed whole = all_.fit(step.composite, kFinalFit, step.formula.own);
    all_.settle(whole, kFinalFit, {});
    if (Assessed snapped = Pruner(all_, context_.algebra(), {}).snap(whole); is_exact(snapped)) return snapped;
    if (is_exact(whole)) return whole;
  }
  return std::nullopt;
}

std::optional<FrontRow> StructuredFinisher::confirm_exact(const Candidate& candidate, Deadline deadline) {
  Pruner pruner(sample_, context_.algebra(), deadline);
  std::optional<Assessed> exact = exact_form(first_fit(translated(candidate), pruner), pruner);
  if (!exact) return std::nullopt;
  exact_ = std::move(exact);
  return row_of(*exact_);
}

/// On the sample: each composite, and the steps by which the likeliest few are pruned.
std::vector<Assessed> StructuredFinisher::pool_of(std::span<const Composite> composites, Deadline deadline) {
  Pruner pruner(sample_, context_.algebra(), deadline);
  std::vector<Assessed> pool;
  for (const Composite& composite : composites) {
    if (Assessed own = first_fit(composite, pruner); std::isfinite(own.cost)) pool.push_back(std::move(own));
  }
  std::ranges::stable_sort(pool, {}, &Assessed::cost);
  std::vector<Assessed> starts;
  for (const Assessed& own : pool) {
    const auto is_same = [&](const Assessed& other) { return has_same_loss(own, other); };
    if (context_.polishes() && starts.size() < kFormulasPruned && std::ranges::none_of(starts, is_same))
      starts.push_back(own);
  }
  for (Assessed& start : starts) {
    if (exact_) break;
    std::vector<Assessed> steps = pruner.shorten(std::move(start), sample_.work() + kWorkOfPruning);
    if (sample_.seems_exact(steps.back())) exact_ = exact_form(steps.back(), pruner);
    std::move(steps.begin() + 1, steps.end(), std::back_inserter(pool));
  }
  std::ranges::stable_sort(pool, {}, &Assessed::cost);
  return pool;
}

bool StructuredFinisher::is_singular(const Assessed& assessed) const {
  constexpr std::size_t kMostGroups = 16;
  const GroupedFormula& formula = assessed.formula;
  const std::size_t count = formula.expression.constants().size();
  const auto has_pole = [&](const Expression& expression) {
    const SingularityCheck check(expression, sample_.rows().inputs);
    return check.find_gap() || !check.find_poles().empty();
  };
  if (formula.own == 0) return has_pole(formula.expression);
  return std::ranges::any_of(stratified_rows(formula.values.size() / count, kMostGroups), [&](std::size_t group) {
    return has_pole(formula.expression.with_constants(std::span(formula.values).subspan(group * count)));
  });
}

/// The likeliest of the pool and those that may be on the front, fitted to all rows and proven. The first go first, in
/// case the deadline comes.
std::vector<Assessed> StructuredFinisher::on_all_rows(std::vector<Assessed> pool, Deadline deadline) {
  constexpr std::size_t kSettled = 4;
  std::vector<Assessed> finalists;
  std::vector<std::pair<int, double>> taken;
  for (const Assessed& own : pool) {
    const int size = complexity(own.composite);
    const double loss = own.formula.loss;
    const auto is_same = [&](const auto& other) {
      return other.first <= size && std::abs(other.second - loss) <= kSameLoss * loss;
    };
    const auto beats_it = [&](const auto& other) { return other.first <= size && other.second <= loss; };
    const bool is_likely =
        finalists.size() <= kMostAlternatives && own.cost < pool.front().cost + 2 * kMostCostOfAlternative;
    const bool is_late = is_overdue(deadline) && !finalists.empty() && size > 1;
    if (is_late || std::ranges::any_of(taken, is_same) || (!is_likely && std::ranges::any_of(taken, beats_it)))
      continue;
    if (exact_ && size >= complexity(exact_->composite)) continue;
    const bool is_hurried = has_passed(deadline) || exact_ || !is_likely;
    const FitOptions options = !context_.polishes() ? kScoreOnly : (is_hurried ? kQuickFit : kFinalFit);
    Assessed whole = all_.fit(own.composite, options, own.formula.own);
    if (!std::isfinite(whole.cost)) continue;
    if (!is_hurried && finalists.size() < kSettled) all_.settle(whole, kQuickFit, deadline);
    if (is_likely && is_singular(whole)) whole.cost += kCostOfSingularity;
    if (!is_likely)
      whole.cost =
          std::max(whole.cost, finalists.empty() ? whole.cost : finalists.front().cost + kMostCostOfAlternative);
    taken.emplace_back(size, loss);
    finalists.push_back(std::move(whole));
  }
  return finalists;
}

FrontRow StructuredFinisher::row_of(const Assessed& assessed) const {
  const Knowledge& knowledge = structure_.knowledge;
  Composite composite = assessed.composite;
  std::vector<std::string> names = knowledge.outer_form ? knowledge.outer_form->constants : std::vector<std::string>();
  std::vector<std::string> taken = symbols_of(context_.samples().variables);
  taken.insert(taken.end(), names.begin(), names.end());
  const std::string prefix = prefix_of_constants(taken);
  // A group's own constant keeps its sign, since each group's value has one.
  for (Expression& part : composite.parts) part = assessed.formula.own == 0 ? with_plain_signs(part) : part;
  const std::size_t named = names.size();
  const std::size_t free = composite.constants().size();
  std::vector<Expression> parts = composite.numbered_parts();
  std::vector<double> values = composite.constants();
  // The numbers that were rounded come after the free constants.
  for (std::size_t p = 0; p < parts.size(); ++p) {
    const Expression fitted = model_of(composite.parts[p], {}).expression;
    for (int i = 0; i < fitted.size(); ++i) {
      if (parts[p][i].op != Op::kLiteral || fitted[i].op != Op::kConstant) continue;
      parts[p] = parts[p].with_subtree(i, Expression::parameter(static_cast<int>(values.size()), fitted[i].value));
      values.push_back(fitted[i].value);
    }
  }
  while (names.size() < values.size()) names.push_back(prefix + std::to_string(names.size() - named + 1));
  const Expression whole = knowledge.outer_form ? knowledge.outer_form->filled(parts).value() : parts.front();
  Model model =
      named_model(structure_.mean_of(written_out(whole, knowledge.definitions).value()).with_constants(values), names);
  for (std::size_t k = free; k < model.constants().size(); ++k) model.parameters[k].kind = Parameter::Kind::kRounded;
  GroupFitter::add_groups(model, assessed.formula, context_.samples().groups.names.size());
  for (std::size_t p = 0; knowledge.outer_form && p < parts.size(); ++p) {
    const Template::Function& function = knowledge.outer_form->functions[p];
    model.parts.push_back({function.name, function.arguments, written_out(parts[p], knowledge.definitions).value()});
  }
  FrontRow row = context_.front_row(model);
  row.complexity = complexity(composite);
  return row;
}

Front StructuredFinisher::front_of(std::vector<Assessed> finalists) const {
  std::ranges::stable_sort(finalists, {}, &Assessed::cost);
  std::vector<FrontRow> rows;
  std::vector<FrontRow> likeliest;
  double total = 0;
  for (std::size_t i = 0; i < finalists.size(); ++i) {
    FrontRow row = row_of(finalists[i]);
    if (!std::isfinite(row.loss)) continue;
    rows.push_back(row);
    const double cost = finalists[i].cost - finalists.front().cost;
    const auto is_same = [&](const Assessed& other) { return has_same_loss(finalists[i], other); };
    if (exact_ || cost >= kMostCostOfAlternative || likeliest.size() > kMostAlternatives ||
        std::ranges::any_of(std::span(finalists).first(i), is_same)) {
      continue;
    }
    total += row.weight.emplace(std::exp(-cost / 2));
    likeliest.push_back(std::move(row));
  }
  for (FrontRow& row : likeliest) *row.weight /= total;
  if (exact_) likeliest.emplace_back(row_of(*exact_)).weight = 1;
  Front front = strict_front(std::move(rows));
  if (!likeliest.empty() && (exact_ || config_.pick == Pick::kEvidence)) {
    insert_pick(front, std::move(likeliest.front()));
    likeliest.erase(likeliest.begin());
  }
  front.alternatives = std::move(likeliest);
  return front;
}

Front StructuredFinisher::finish(std::span<const Candidate> candidates, std::span<const Expression> others,
                                 Deadline deadline) {
  std::vector<Composite> composites{plainest()};
  for (const Expression& other : others) composites.push_back({{}, {other}});
  for (const Candidate& candidate : candidates) composites.push_back(translated(candidate));
  constexpr double kShareOfPruning = 0.6;
  Front front = front_of(on_all_rows(pool_of(composites, partway_to(deadline, kShareOfPruning)), deadline));
  if (!front.rows.empty()) return front;
  throw InputError(
      structure_.knowledge.shape
          ? "no formula was found that is proven to meet the constraints. Loosen them, narrow constraints.domain, or "
            "allow more time."
          : "no formula was found that has a value on every row. Check the template's logarithms, roots and "
            "divisors, and that it can give a valid mean under the loss.");
}

}  // namespace gpsr
