#include "engine/fit/model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/fit/groups.hpp"
#include "engine/fit/likelihood.hpp"
#include "engine/formula/print/text.hpp"
#include "engine/formula/symbols.hpp"

namespace gpsr {
namespace {

/// A 1, as in 1/(1 + x), fixes a scale that another number carries. So does the origin in exp(k*(x - 2008)).
bool is_fixed(const Expression& expression, int i) {
  const auto op_at = [&](int node) { return node >= 0 && node < expression.size() ? expression[node].op : Op::kEnd; };
  const bool is_origin = op_at(i) == Op::kLiteral && op_at(i - 1) == Op::kVariable && op_at(i + 2) == Op::kMul &&
                         (op_at(i + 1) == Op::kSub || op_at(i + 1) == Op::kAdd) && op_at(i + 3) == Op::kExp;
  const double value = expression[i].value;
  return value == 1 || std::abs(value) == std::numbers::pi || (expression.is_exponent(i) && is_whole(value)) ||
         is_origin;
}

}  // namespace

std::string Model::named_text(std::vector<std::string> symbols) const {
  Expression named = expression;
  for (int i = 0; i < named.size(); ++i) {
    if (named[i].op != Op::kConstant) continue;
    symbols.push_back(parameters[named[i].index].name);
    named = named.with_subtree(i, Expression::variable(static_cast<int>(symbols.size()) - 1));
  }
  return print(named, symbols);
}

std::vector<std::string> Model::own_names() const {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters) {
    if (parameter.is_per_group) names.push_back(parameter.name);
  }
  return names;
}

std::vector<std::string> Model::with_own_symbols(std::vector<std::string> symbols) const {
  const auto is_taken = [&](const std::string& symbol) {
    return std::ranges::count(symbols, symbol) + std::ranges::count(parameters, symbol, &Parameter::name) > 0;
  };
  for (const std::string& name : own_names()) {
    std::string symbol = name;
    while (is_reserved(symbol) || (symbol != name && is_taken(symbol))) symbol += '_';
    symbols.push_back(std::move(symbol));
  }
  return symbols;
}

std::string Model::text(std::vector<std::string> symbols, int digits) const {
  const Expression own = with_own_as_variables(*this, symbols.size());
  return print(own, with_own_symbols(std::move(symbols)), digits);
}

std::string Model::text_of(const Part& part, int digits) const {
  return Model{part.expression, parameters}.text(part.arguments, digits);
}

std::string prefix_of_constants(std::span<const std::string> symbols) {
  std::string prefix = "c";
  while (std::ranges::any_of(symbols, [&](const std::string& symbol) {
    return symbol.starts_with(prefix) && symbol.find_first_not_of("0123456789", prefix.size()) == std::string::npos;
  })) {
    prefix += "_";
  }
  return prefix;
}

Model model_of(const Expression& found, std::span<const std::string> symbols) {
  const std::string prefix = prefix_of_constants(symbols);
  Expression expression = found.with_literals([&](int i) { return is_fixed(found, i); });
  std::vector<std::string> names;
  for (int i = 0; i < found.size(); ++i) {
    if (expression[i].op != Op::kConstant) continue;
    expression = expression.with_subtree(i, Expression::parameter(static_cast<int>(names.size()), found[i].value));
    names.push_back(prefix + std::to_string(names.size() + 1));
  }
  Model model = named_model(expression, names);
  for (int i = 0; i < found.size(); ++i) {
    if (expression[i].op != Op::kConstant || found[i].op != Op::kLiteral) continue;
    model.parameters[expression[i].index].kind = Parameter::Kind::kRounded;
  }
  return model;
}

Model named_model(Expression expression, std::span<const std::string> names) {
  std::vector<Parameter> parameters;
  for (const double value : expression.constants()) parameters.push_back({names[parameters.size()], value});
  for (const Expression::Node& node : expression.nodes()) {
    if (node.op == Op::kLiteral) parameters.push_back({"", node.value, Parameter::Kind::kFixed});
  }
  return {std::move(expression), std::move(parameters)};
}

double Model::covariance(std::size_t a, std::size_t b) const {
  if (!parameters[a].standard_error || !parameters[b].standard_error) return kNaN;
  return std::transform_reduce(covariance_root[a].begin(), covariance_root[a].end(), covariance_root[b].begin(), 0.0);
}

std::vector<FittedValue> listed_values(const Model& model, std::span<const std::string> groups) {
  std::vector<FittedValue> values;
  for (std::size_t k = 0; k < model.constants().size(); ++k) {
    const Parameter& constant = model.parameters[k];
    if (!constant.is_per_group) values.push_back({constant, k});
    for (std::size_t group = 0; constant.is_per_group && group < model.groups.size(); ++group) {
      Parameter& own = values.emplace_back(model.groups[group].parameters[k], k, group).parameter;
      own.name = name_in_group(constant.name, groups[group]);
    }
  }
  return values;
}

double covariance_of(const Model& model, const FittedValue& a, const FittedValue& b) {
  if (!a.group && !b.group) return model.covariance(a.place, b.place);
  if (!a.group || !b.group || a.group == b.group)
    return model.groups[a.group ? *a.group : *b.group].covariance(a.place, b.place);
  if (!a.parameter.standard_error || !b.parameter.standard_error) return kNaN;
  // Two groups have only the columns of the shared constants in common.
  const auto own = std::ranges::count(model.parameters, true, &Parameter::is_per_group);
  const std::vector<double>& first = model.groups[*a.group].covariance_root[a.place];
  return std::transform_reduce(first.begin() + own, first.end(),
                               model.groups[*b.group].covariance_root[b.place].begin() + own, 0.0);
}

// Under a squared loss the covariance is noise^2 (J' W J)^-1.
void estimate_errors(Model& model, const Samples& rows, std::span<const double> weights, Loss loss,
                     SerialNoise serial) {
  if (!model.groups.empty()) return estimate_group_errors(model, rows, weights, loss);
  // Under a likelihood, Fisher's weights make the noise 1.
  const bool is_noise_known = rows.has_error_bars || loss.is_likelihood();
  std::vector<double> fisher;
  if (loss.is_likelihood()) weights = fisher = working_weights(values_of(model, rows), rows.target, weights, loss);
  SandwichWeights robust;
  if (loss.is_robust()) robust = sandwich_weights(residuals_of(model.expression, rows), weights, loss);
  const auto linearize = [&](Parameter::Kind first_held) {
    GaussNewtonOptions options{robust.variance, serial};
    for (const Parameter& parameter : model.constants()) options.is_held.push_back(parameter.kind >= first_held);
    return GaussNewton(model.expression, rows, loss.is_robust() ? robust.curvature : weights, options);
  };
  const GaussNewton linear = linearize(Parameter::Kind::kRounded);
  const bool has_rounded = std::ranges::count(model.parameters, Parameter::Kind::kRounded, &Parameter::kind) > 0;
  const GaussNewton unrounded = has_rounded ? linearize(Parameter::Kind::kAtBound) : linear;

  const auto freedom = static_cast<double>(linear.freedom());
  const double scatter = loss.is_robust() ? robust.unit * std::sqrt(rows.rows()) : linear.residual();
  const double noise = is_noise_known && !loss.is_robust() ? 1 : (freedom > 0 ? scatter / std::sqrt(freedom) : kNaN);
  model.deviation = is_noise_known ? 1 : (loss.is_robust() && freedom > 0 ? robust.deviation : noise);
  model.freedom = is_noise_known ? kInfinity : freedom;
  model.covariance_root = linear.covariance_root();
  for (std::size_t k = 0; k < model.covariance_root.size(); ++k) {
    for (double& entry : model.covariance_root[k]) entry *= noise;
    Parameter& parameter = model.parameters[k];
    const GaussNewton& own = parameter.kind == Parameter::Kind::kRounded ? unrounded : linear;
    const double error = noise * own.unit_error(k);
    parameter.is_identified = own.is_identified(k) || parameter.kind != Parameter::Kind::kFree;
    parameter.standard_error = std::isfinite(error) ? std::optional(error) : std::nullopt;
  }
}

}  // namespace gpsr
