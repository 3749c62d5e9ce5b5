#include "engine/run/informed_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/finish/structured/composite.hpp"
#include "engine/fit/likelihood.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

static_assert(kMaxUnknownFunctions == kMaxParts);

class CompositionBuilder {
 public:
  explicit CompositionBuilder(const Knowledge& knowledge) : knowledge_(knowledge) {}

  Composition build(const Config& config, PartLayout layout) && {
    result_.view.layout = layout;
    if (const std::optional<Template>& form = knowledge_.outer_form) {
      result_.view.outer = add(form->outer);
      for (std::size_t i = 0; i < form->functions.size(); ++i)
        result_.view.arguments[i] = static_cast<std::uint8_t>(form->functions[i].arguments.size());
    }
    for (const Op op : ops_of(knowledge_.definitions)) {
      if (config.functions[static_cast<int>(op)] == 0 && std::ranges::count(result_.nodes, op, &Node::op) == 0)
        continue;
      result_.view.definitions[definition_of(op)] = add(knowledge_.definitions[definition_of(op)].body, false);
    }
    constexpr std::size_t kMostLiterals = kMaxNumbers - kMaxConstants;
    if (result_.literals.size() > kMostLiterals) {
      throw InputError(fmt::format("the template and the definitions have {} different numbers, and the limit is {}.",
                                   result_.literals.size(), kMostLiterals));
    }
    result_.view.literal_count = static_cast<int>(result_.literals.size());
    return std::move(result_);
  }

 private:
  CompositionView::Body add(const Expression& expression, bool is_template = true) {
    const auto first = static_cast<int>(result_.nodes.size());
    push(expression, is_template);
    return {first, static_cast<int>(result_.nodes.size()) - first};
  }

  void push(const Expression& expression, bool is_template) {
    for (const Expression::Node& node : expression.nodes()) {
      if (is_template && node.op == Op::kVariable && node.index >= knowledge_.outer_form->inputs) {
        const Template::Call& call = knowledge_.outer_form->calls[node.index - knowledge_.outer_form->inputs];
        for (const Expression& argument : call.arguments) push(argument, true);
        result_.nodes.push_back({kCallOfPart, 0, static_cast<std::uint16_t>(call.function)});
        continue;
      }
      const int index = node.op == Op::kLiteral ? place_of(node.value) : std::max(node.index, 0);
      result_.nodes.push_back({node.op, 0, static_cast<std::uint16_t>(index)});
    }
  }

  int place_of(double literal) {
    std::vector<double>& literals = result_.literals;
    const auto place = std::ranges::find(literals, literal) - literals.begin();
    if (place == std::ssize(literals)) literals.push_back(literal);
    return static_cast<int>(place);
  }

  const Knowledge& knowledge_;
  Composition result_;
};

/// Each part's arguments on a few rows. Inside them a named constant counts as 1, and a part as its first argument.
std::vector<std::vector<SampleValues>> argument_values(const SearchPlan& plan) {
  const Template& form = *plan.knowledge.outer_form;
  std::vector<std::vector<double>> columns;
  columns.reserve(plan.data.inputs.size());
  for (const SampleValues& input : plan.data.inputs)
    columns.emplace_back(std::begin(input.values), std::end(input.values));
  const std::vector<Expression> plainest(form.functions.size(), Expression::variable(0));
  std::vector<std::vector<SampleValues>> parts(form.functions.size());
  for (int part = 0; part < std::ssize(parts); ++part) {
    const std::vector<Expression> arguments = form.arguments_of(part, plainest).value();
    for (const Expression& argument : arguments) {
      const Expression own = written_out(argument, plan.knowledge.definitions).value();
      std::ranges::copy(evaluate(own, columns, kSampleValueRows), parts[part].emplace_back().values);
    }
  }
  return parts;
}

ShapePoints shape_points(const SearchPlan& plan) {
  const Knowledge& knowledge = plan.knowledge;
  const Shape::Lines& lines = knowledge.shape->few_lines();
  const std::size_t count = lines.trends.size() * kPointsOfLine;
  std::vector<std::vector<double>> columns = lines.columns;
  columns.emplace_back(count, 1);
  if (knowledge.reduction) columns = knowledge.reduction->columns(lines.columns, count);
  const ColumnScaling& scaling = plan.data.scaling;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const InputScaling own = i < scaling.inputs.size() ? scaling.inputs[i] : InputScaling{0, 1 / scaling.target_factor};
    for (double& value : columns[i]) value = (value - own.shift) * own.factor;
  }
  ShapePoints shape{.trends = lines.trends};
  for (std::size_t first = 0; first < count; first += kPointsOfLine) {
    // The groups have no value where a divisor is zero, as it may be on the domain's edge. A neighbour stands in.
    const auto is_valid = [&](std::size_t point) {
      return std::ranges::all_of(columns,
                                 [&](const std::vector<double>& column) { return std::isfinite(column[point]); });
    };
    if (!is_valid(first + 1) || !is_valid(first + kPointsOfLine - 2)) {
      shape.trends.erase(shape.trends.begin() + std::ssize(shape.points) / kPointsOfLine / std::ssize(columns));
      continue;
    }
    for (const std::vector<double>& column : columns) {
      for (std::size_t point = first; point < first + kPointsOfLine; ++point)
        shape.points.push_back(column[is_valid(point) ? point : (point == first ? point + 1 : point - 1)]);
    }
  }
  const double shift = knowledge.reduction ? knowledge.reduction->target_shift() : 0;
  const auto [least, most] = std::ranges::minmax(columns.back());
  const Samples& rows = plan.data.archive_rows;
  const double mean_square =
      RowMean(rows.rows(), rows.weights)([&](std::size_t row) { return std::pow(rows.target[row], 2); });
  shape.view = {.lines = static_cast<int>(shape.trends.size()),
                .inputs = static_cast<int>(columns.size()) - 1,
                .range = {knowledge.shape->range().low + shift, knowledge.shape->range().high + shift},
                .inverse_link = knowledge.inverse_link.value_or(Op::kVariable),
                .level = least == most && !knowledge.is_likelihood ? least : 0,
                .null_loss = mean_square + (knowledge.is_likelihood || mean_square == 0 ? 1 : 0)};
  return shape;
}

}  // namespace

void add_knowledge(SearchPlan& plan) {
  const Knowledge& knowledge = plan.knowledge;
  if (const std::optional<Template>& form = knowledge.outer_form) {
    plan.parts = {{static_cast<int>(form->constants.size()), static_cast<int>(form->functions.size()),
                   plan.config.linear_scaling},
                  argument_values(plan)};
    if (plan.config.limits.size < plan.parts.layout.parts) {
      throw InputError(fmt::format(R"("limits.size" is {}, too little for the {} functions of the "template".)",
                                   plan.config.limits.size, plan.parts.layout.parts));
    }
  }
  if (knowledge.outer_form || knowledge.searches_definitions)
    plan.composition = CompositionBuilder(knowledge).build(plan.config, plan.parts.layout);
  if (knowledge.shape) plan.shape = shape_points(plan);
}

std::optional<Expression> inner_formula(const SearchPlan& plan, const Member& member) {
  const Knowledge& knowledge = plan.knowledge;
  if (knowledge.outer_form) {
    const std::optional<Expression> whole = composite_of(member.tree, *knowledge.outer_form).written(knowledge);
    return whole ? std::optional(whole->with_literals([&](int i) { return (*whole)[i].op == Op::kLiteral; })) : whole;
  }
  return written_out(Expression::constant(member.fit.scale) * Expression::from_tree(member.tree) +
                         Expression::constant(member.fit.offset),
                     knowledge.definitions, 2 * kMaxNodes);
}

}  // namespace gpsr
