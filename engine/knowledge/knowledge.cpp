#include "engine/knowledge/knowledge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/data/subsample.hpp"
#include "engine/formula/evaluate.hpp"
#include "engine/formula/parse.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

/// A column that is no input would otherwise be fitted as a constant of that name.
void refuse_other_columns(const Template& form, const Config& config, const Samples& samples) {
  const auto* const sigma = std::get_if<std::string>(&config.data.sigma);
  for (const std::string& name : form.constants) {
    const char* const role = name == samples.target_name || std::ranges::count(config.data.targets, name) > 0
                                 ? "a target"
                             : name == samples.groups.column      ? "data.group"
                             : name == config.data.weights        ? "data.weights"
                             : sigma != nullptr && name == *sigma ? "data.sigma"
                                                                  : nullptr;
    if (role == nullptr) continue;
    fail_at_character(*config.outer_form, find_name(*config.outer_form, name), "the template",
                      fmt::format("{} is {}, and no input. For a constant, choose another name", quote(name), role));
  }
}

/// Whether it stays from 0 to 1 on the rows, with its constants at 1 and its functions at any positive value.
bool is_chance(const Template& form, const Samples& samples, const Definitions& definitions) {
  constexpr std::size_t kRows = 256;
  const Samples few = stratified_sample(samples, {}, kRows);
  return std::ranges::all_of(std::array{1e-3, 1.0, 1e9}, [&](double value) {
    const Expression whole = form.filled(std::vector(form.functions.size(), Expression::literal(value))).value();
    const std::vector<double> values = evaluate(written_out(whole, definitions).value(), few.inputs, few.rows());
    return std::ranges::none_of(values, [](double own) { return own < 0 || own > 1; });
  });
}

/// A template gives the mean, and so needs no link, unless it starts with the inverse link. Under the logistic loss,
/// one that is not written as a chance gives the log-odds.
std::optional<Op> take_inverse_link(Template& form, Op inverse_link, const Samples& samples,
                                    const Definitions& definitions) {
  if (form.outer.root().op == inverse_link) {
    form.outer = form.outer.subtree(form.outer.size() - 2);
    return inverse_link;
  }
  const Expression outer = written_out(form.outer, definitions).value_or(form.outer);
  const bool is_mean = inverse_link != Op::kLogistic ||
                       std::ranges::count(outer.nodes(), inverse_link, &Expression::Node::op) > 0 ||
                       is_chance(form, samples, definitions);
  return is_mean ? std::nullopt : std::optional(inverse_link);
}

}  // namespace

Knowledge knowledge_of(const Config& config, const Samples& samples) {
  Knowledge knowledge{.definitions = config.definitions,
                      .has_groups = samples.groups.is_set(),
                      .is_likelihood = Loss{config.loss_kind()}.is_likelihood()};
  knowledge.searches_definitions = std::ranges::any_of(
      ops_of(config.definitions), [&](Op op) { return config.functions[static_cast<int>(op)] > 0; });
  if (knowledge.is_likelihood) knowledge.inverse_link = info(config.loss_kind()).inverse_link;
  if (config.outer_form) {
    Template& form =
        knowledge.outer_form.emplace(parse_template(*config.outer_form, samples.variables, config.definitions));
    refuse_other_columns(form, config, samples);
    if (knowledge.inverse_link)
      knowledge.inverse_link = take_inverse_link(form, *knowledge.inverse_link, samples, config.definitions);
  }
  if (config.constants.are_dimensionless) {
    if (samples.units.empty()) throw InputError(R"("constants.dimensionless" needs a table with "data.units".)");
    if (knowledge.is_likelihood && samples.units.back().dimension != Dimension{}) {
      throw InputError(
          fmt::format(R"("constants.dimensionless" and the "loss" "{}" need a target whose unit is "1", not {}.)",
                      info(config.loss_kind()).name, quote(samples.units.back().text)));
    }
    knowledge.reduction.emplace(samples);
  }
  if (config.constraints.is_set()) knowledge.shape.emplace(config.constraints, samples);
  return knowledge;
}

}  // namespace gpsr
