#include "engine/finish/structured/pruning.hpp"

#include <algorithm>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/finish/refine.hpp"
#include "engine/finish/rounding.hpp"
#include "engine/fit/gauss_newton.hpp"
#include "engine/formula/numbers.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kRowsForMeans = 32;
/// A step must save so much, which is less than any node costs and more than an unfinished fit leaves.
constexpr double kLeastSaving = 0.5;

std::pair<int, int> length_of(const Composite& composite) {
  std::pair<int, int> length;
  for (const Expression& part : composite.parts)
    length = {length.first + part.complexity(), length.second + count_numbers(part)};
  return length;
}

}  // namespace

Pruner::Pruner(Assessor& assessor, SimplifyOptions algebra, Deadline deadline)
    : assessor_(assessor), algebra_(algebra), deadline_(deadline) {
  // A part's variables are not the inputs.
  if (assessor.structure().knowledge.outer_form) algebra_.ranges = {};
}

Composite Pruner::tidied(Composite composite) const {
  SimplifyOptions quick = algebra_;
  quick.thorough = false;
  for (Expression& part : composite.parts) part = simplify(part, quick);
  for (Expression& part : composite.parts) {
    const Expression rates = algebra_.functions.has(Op::kExp) ? with_exponentials(part) : part;
    if (rates != part) part = simplify(rates, quick);
  }
  return composite;
}

/// On the first few rows. Empty if they are too long to write.
std::vector<std::vector<double>> Pruner::arguments_of(const Composite& composite, std::size_t part) const {
  const Knowledge& knowledge = assessor_.structure().knowledge;
  const Samples few = stratified_sample(assessor_.rows(), {}, kRowsForMeans);
  if (!knowledge.outer_form) return few.inputs;
  std::vector<std::vector<double>> columns;
  const auto arguments = knowledge.outer_form->arguments_of(static_cast<int>(part), composite.numbered_parts());
  for (const Expression& argument : arguments.value_or(std::vector<Expression>())) {
    const std::optional<Expression> own =
        written_out(argument.with_constants(composite.constants()), knowledge.definitions);
    if (!own) return {};
    columns.push_back(evaluate(*own, few.inputs, few.rows()));
  }
  return columns;
}

/// A function gives way to one of its arguments or to its mean, and an exponent to the nearest half.
std::vector<Pruner::Change> Pruner::changes_of(const Composite& composite) const {
  std::vector<Change> changes;
  for (std::size_t p = 0; p < composite.parts.size(); ++p) {
    const Expression& part = composite.parts[p];
    const std::vector<std::vector<double>> columns = arguments_of(composite, p);
    for (int i = part.size() - 1; i >= 0; --i) {
      const Op op = part[i].op;
      if (op == Op::kConstant && part.is_exponent(i))
        changes.push_back({p, i, Expression::literal(std::rint(2 * part[i].value) / 2)});
      if (is_number(op)) continue;
      const auto keep = [&](int kept, int other, bool is_negated) {
        Change change{p, i, is_negated ? Expression::call(Op::kNeg, part.subtree(kept)) : part.subtree(kept)};
        if (part[other].op == Op::kConstant && other != kept) {
          const bool is_term = op == Op::kAdd || op == Op::kSub;
          change.dropped = {other, is_term ? 0 : (op == Op::kPow ? 1 : std::copysign(1, part[other].value))};
        }
        if (!is_number(part[kept].op)) changes.push_back(std::move(change));
      };
      if (is_binary(op)) keep(part.first_argument(i), i - 1, false);
      if (!is_leaf(op) && op != Op::kDiv && op != Op::kPow) keep(i - 1, part.first_argument(i), op == Op::kSub);
      const std::optional<Expression> own = written_out(part.subtree(i), assessor_.structure().knowledge.definitions);
      if (!own || columns.empty()) continue;
      const std::vector<double> values = evaluate(*own, columns, columns.front().size());
      if (const double mean = RowMean(values.size(), {}).of(values); std::isfinite(mean))
        changes.push_back({p, i, Expression::constant(mean)});
    }
  }
  return changes;
}

Composite Pruner::changed(Composite composite, const Change& change) const {
  Expression& part = composite.parts[change.part];
  part = part.with_subtree(change.node, change.replacement);
  return tidied(std::move(composite));
}

/// A constant that others can make up for, such as a part's scale beside the template's, may be too far from the value
/// at which it vanishes for one fit. So it is led there in steps.
Assessed Pruner::walked(const Assessed& present, const Change& change) {
  constexpr int kSteps = 8;
  const auto [node, goal] = *change.dropped;
  const double start = present.composite.parts[change.part][node].value;
  Assessed walker = present;
  for (int step = 1; step <= kSteps && walker.cost < present.cost + kLeastSaving; ++step) {
    const double left = 1 - static_cast<double>(step) / kSteps;
    Expression& part = walker.composite.parts[change.part];
    const double value = goal == 0 ? start * left : goal * std::pow(std::abs(start), left);
    part = part.with_subtree(node, Expression::literal(value));
    walker = assessor_.fit(walker.composite, kQuickFit);
  }
  return walker.cost < present.cost + kLeastSaving ? assessor_.fit(tidied(walker.composite), kQuickFit) : Assessed{};
}

/// The first change that pays. Those that move the values least are tried first.
std::optional<Assessed> Pruner::edited(const Assessed& present, double most_work) {
  const Knowledge& knowledge = assessor_.structure().knowledge;
  const Samples few = stratified_sample(assessor_.rows(), {}, kRowsForMeans);
  const std::vector<double> before = evaluate(present.formula.expression, few.inputs, few.rows());
  const std::vector<Change> changes = changes_of(present.composite);
  std::vector<std::pair<double, Composite>> rivals;
  for (const Change& change : changes) {
    Composite rival = changed(present.composite, change);
    const std::optional<Expression> whole = rival.written(knowledge);
    const auto is_same = [&](const auto& other) { return other.second.has_shape_of(rival); };
    if (!whole || length_of(rival) >= length_of(present.composite) || std::ranges::any_of(rivals, is_same)) continue;
    const std::vector<double> after = evaluate(*whole, few.inputs, few.rows());
    const double moved =
        RowMean(few.rows(), {})([&](std::size_t row) { return std::pow(after[row] - before[row], 2); });
    if (std::isfinite(moved)) rivals.emplace_back(moved, std::move(rival));
  }
  std::ranges::stable_sort(rivals, {}, &std::pair<double, Composite>::first);
  const auto must_stop = [&] { return assessor_.work() > most_work || has_passed(deadline_); };
  for (const auto& [moved, rival] : rivals) {
    if (must_stop()) return std::nullopt;
    if (Assessed own = assessor_.fit(rival, kQuickFit); own.cost < present.cost - kLeastSaving) return own;
  }
  if (!knowledge.outer_form) return std::nullopt;
  for (const Change& change : changes) {
    if (!change.dropped || must_stop()) continue;
    Assessed own = walked(present, change);
    if (own.cost < present.cost - kLeastSaving && length_of(own.composite) < length_of(present.composite)) return own;
  }
  return std::nullopt;
}

/// By the full algebra, in which numbers that are nearly equal may count as equal.
std::optional<Assessed> Pruner::rewritten(const Assessed& present) {
  SimplifyOptions loose = algebra_;
  for (const double tolerance : {0.03, 1e-4, 1e-9}) {
    loose.tolerance = tolerance;
    for (std::size_t p = 0; p < present.composite.parts.size() && !has_passed(deadline_); ++p) {
      Composite rival = present.composite;
      rival.parts[p] = simplify(rival.parts[p], loose);
      rival = tidied(std::move(rival));
      if (length_of(rival) >= length_of(present.composite)) continue;
      if (Assessed own = assessor_.fit(rival, kQuickFit); own.cost < present.cost - kLeastSaving) return own;
    }
  }
  return std::nullopt;
}

/// In a/(x + b), groups that differ only in b need their own a too, and in a/(x/b + 1) they do not.
std::optional<Assessed> Pruner::with_fewer_own(const Assessed& present) {
  if (count_bits(present.formula.own) < 2) return std::nullopt;
  for (std::size_t p = 0; p < present.composite.parts.size(); ++p) {
    const Expression& part = present.composite.parts[p];
    for (int i = 0; i + 1 < part.size() && !has_passed(deadline_); ++i) {
      if (part[i].op != Op::kAdd && part[i].op != Op::kSub) continue;
      for (const int term : {part.first_argument(i), i - 1}) {
        if (part[term].op != Op::kConstant || part[term].value == 0) continue;
        const bool is_last = term == i - 1;
        const Expression rest =
            part.subtree(is_last ? part.first_argument(i) : i - 1) * Expression::constant(1 / part[term].value);
        const Expression one = Expression::literal(1);
        const Expression sum = Expression::call(part[i].op, is_last ? rest : one, is_last ? one : rest);
        Assessed own = assessor_.fit(changed(present.composite, {p, i, part.subtree(term) * sum}), kFinalFit);
        if (own.cost < present.cost - kLeastSaving) return own;
      }
    }
  }
  return std::nullopt;
}

std::vector<Assessed> Pruner::shorten(Assessed start, double most_work) {
  std::vector<Assessed> steps{std::move(start)};
  while (std::isfinite(steps.back().cost) && assessor_.work() <= most_work && !has_passed(deadline_)) {
    std::optional<Assessed> next = edited(steps.back(), most_work);
    if (!next) next = rewritten(steps.back());
    if (!next) next = with_fewer_own(steps.back());
    if (!next) break;
    steps.push_back(std::move(*next));
  }
  return steps;
}

Assessed Pruner::snap(Assessed exact) {
  constexpr int kMostDigits = 6;
  constexpr double kTolerance = 1e-10;
  if (exact.formula.own != 0) return exact;
  Composite rival = exact.composite;
  for (double& value : rival.named) value = short_number_near(value, kMostDigits, kTolerance).value_or(value);
  for (Expression& part : rival.parts) {
    for (int i = 0; i < part.size(); ++i) {
      const std::optional<double> simple =
          part[i].op == Op::kConstant ? short_number_near(part[i].value, kMostDigits, kTolerance) : std::nullopt;
      if (simple) part = part.with_subtree(i, Expression::literal(*simple));
    }
  }
  for (const FitOptions options : {kScoreOnly, kFinalFit}) {
    if (Assessed own = assessor_.fit(rival, options); assessor_.seems_exact(own)) return own;
  }
  return exact;
}

}  // namespace gpsr
