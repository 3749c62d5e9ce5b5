#include "engine/formula/print/groups/code.hpp"

namespace gpsr {

std::vector<Variable> inputs_and_own(const Equation& equation) {
  std::vector<Variable> variables = equation.inputs;
  for (const OwnConstant& constant : equation.own)
    variables.push_back({equation.group_column, constant.name, CellKind::kCategory});
  return variables;
}

std::vector<std::string> symbols_and_group(const Equation& equation) {
  std::vector<std::string> symbols = symbols_of(inputs_and_own(equation));
  if (!equation.own.empty()) symbols.push_back(name_variables({&equation.group_column, 1}).front().symbol);
  return symbols;
}

std::vector<std::string> values_in_group(const Equation& equation, std::size_t group,
                                         const std::function<std::string(double)>& literal) {
  std::vector<std::string> values;
  values.reserve(equation.own.size());
  for (const OwnConstant& constant : equation.own) values.push_back(literal(constant.values[group]));
  return values;
}

std::string own_names(const Equation& equation) {
  std::vector<std::string> names;
  names.reserve(equation.own.size());
  for (const OwnConstant& constant : equation.own) names.push_back(constant.name);
  return listed(names);
}

}  // namespace gpsr
