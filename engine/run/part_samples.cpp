#include "engine/run/part_samples.hpp"

#include <algorithm>
#include <cmath>

#include "engine/data/statistics.hpp"
#include "engine/data/subsample.hpp"
#include "engine/formula/evaluate.hpp"

namespace gpsr {

std::optional<Samples> part_samples(const Composite& model, int part, const Knowledge& knowledge, const Samples& rows,
                                    Loss loss) {
  constexpr double kStep = 1e-6;
  const Template& form = *knowledge.outer_form;
  const auto values_of = [&](const Expression& expression) {
    const Expression whole = written_out(expression, knowledge.definitions).value_or(Expression::literal(kNaN));
    return evaluate(whole, rows.inputs, rows.rows());
  };
  const std::optional<std::vector<Expression>> arguments = form.arguments_of(part, model.numbered_parts());
  const std::optional<Expression> own = written_out(model.parts[part], knowledge.definitions);
  if (!arguments || !own) return std::nullopt;

  Samples all{.variables = name_variables(form.functions[part].arguments), .target_name = form.functions[part].name};
  for (const Expression& argument : *arguments)
    all.inputs.push_back(values_of(argument.with_constants(model.constants())));
  all.target = evaluate(*own, all.inputs, rows.rows());

  const double step = kStep * size_quantile(all.target, 0.5);
  Composite moved = model;
  moved.parts[part] = moved.parts[part] + Expression::literal(step);
  const std::vector<double> before = values_of(model.joined(knowledge).value_or(Expression::literal(kNaN)));
  const std::vector<double> after = values_of(moved.joined(knowledge).value_or(Expression::literal(kNaN)));
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const double slope = (after[row] - before[row]) / step;
    const WorkingRow<double> working = loss.on_row(before[row], rows.target[row]);
    all.target[row] -= working.residual / slope;
    all.weights.push_back((rows.weights.empty() ? 1 : rows.weights[row]) * working.weight * slope * slope);
    const auto is_finite_here = [&](const std::vector<double>& column) { return std::isfinite(column[row]); };
    if (std::isnormal(all.weights[row]) && is_finite_here(all.target) &&
        std::ranges::all_of(all.inputs, is_finite_here))
      kept.push_back(row);
  }
  return kept.empty() ? std::nullopt : std::optional(take_rows(all, all.weights, kept));
}

}  // namespace gpsr
