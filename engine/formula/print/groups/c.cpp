#include <fmt/core.h>

#include "engine/formula/print/groups/code.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

/// The headers come after `predict`, so that their macros cannot meet its arguments.
constexpr const char* kTableInC = R"(
#include <stdlib.h>
#include <string.h>

// Each group's name in lower case, the number that it spells, and its {}.
static const struct predict_group_entry {{
  const char *name;
  double number;
  double own[{}];
}} predict_group_table[] = {{
{}}};
)";

constexpr std::string_view kLookUpInC = R"(
// The letters A to Z match in either case, and numbers by their value.
static const double *predict_group(const char *name) {
  if (name == NULL) return NULL;
  name += strspn(name, " \t");
  size_t size = strlen(name);
  while (size > 0 && (name[size - 1] == ' ' || name[size - 1] == '\t')) --size;
  char *end;
  const double number = strtod(name, &end);
  const int is_number = size > 0 && end == name + size && *name != '+' && strspn(name, "0123456789.eE+-") == size;
  for (size_t i = 0; i < sizeof predict_group_table / sizeof *predict_group_table; ++i) {
    const struct predict_group_entry *group = &predict_group_table[i];
    size_t same = 0;
    while (same < size && group->name[same] == name[same] + (name[same] >= 'A' && name[same] <= 'Z' ? 32 : 0)) ++same;
    if ((same == size && group->name[size] == 0) || (is_number && number == group->number)) return group->own;
  }
  return NULL;
}
)";

std::string table_in_c(const Equation& equation) {
  std::string rows;
  for (std::size_t group = 0; group < equation.groups.size(); ++group) {
    const std::optional<double> number = number_in_name(equation.groups[group]);
    rows += fmt::format("  {{{}, {}, {{{}}}}},\n", string_literal(fold(equation.groups[group])),
                        number ? real_number(*number) : "NAN", listed(values_in_group(equation, group, real_number)));
  }
  return fmt::format(kTableInC, own_names(equation), equation.own.size(), rows);
}

}  // namespace

GroupCode groups_in_c(const Equation& equation, std::span<const std::string> names) {
  const std::string inputs = listed(names.first(equation.inputs.size()), "double ");
  if (equation.own.empty()) return {.parameters = inputs.empty() ? "void" : inputs};
  const std::string& group = names.back();
  std::string statements = fmt::format(
      "  const double *predict_group_own = predict_group({});\n  if (!predict_group_own) return NAN;\n", group);
  for (std::size_t k = 0; k < equation.own.size(); ++k)
    statements += fmt::format("  const double {} = predict_group_own[{}];\n", names[equation.inputs.size() + k], k);
  return {.statements = statements,
          .definitions = table_in_c(equation) + std::string(kLookUpInC),
          .declarations = fmt::format("static const double *predict_group(const char *name);\n\n"
                                      "// {} is the group's name. An unknown one gives NaN.\n",
                                      group),
          .parameters = fmt::format("{}{}const char *{}", inputs, inputs.empty() ? "" : ", ", group)};
}

}  // namespace gpsr
