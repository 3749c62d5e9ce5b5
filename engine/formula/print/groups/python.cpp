#include <fmt/core.h>

#include "engine/formula/print/groups/code.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr std::string_view kLookUpInPython = R"py(

def predict_group_key(name):
    """The letters A to Z match in either case, and numbers by their value."""
    text = str(name).strip(" \t").encode().lower()
    try:
        if b"_" not in text and not text.startswith(b"+") and abs(float(text)) < 2**53:
            return float(text)
    except ValueError:
        pass
    return text.decode()


def predict_group(names, xp):
    """Each own constant, in the shape of `names`."""
    cells = np.asarray(names)
    rows = [predict_group_table.get(predict_group_key(cell)) for cell in cells.flat]
    if None in rows:
        raise ValueError(f"the run has not seen the group {str(cells.flat[rows.index(None)])!r}")
    count = len(next(iter(predict_group_table.values())))
    return [_array(np.reshape([row[k] for row in rows], cells.shape), xp) for k in range(count)]
)py";

}  // namespace

GroupCode groups_in_python(const Equation& equation, const ColumnArguments& arguments) {
  if (equation.own.empty()) return {};
  std::string rows;
  for (std::size_t group = 0; group < equation.groups.size(); ++group) {
    const std::optional<double> number = number_in_name(equation.groups[group]);
    rows += fmt::format("    {}: [{}],\n", number ? real_number(*number) : string_literal(fold(equation.groups[group])),
                        listed(values_in_group(equation, group, real_number)));
  }
  const std::string own = listed(std::span(arguments.input_names).last(equation.own.size()));
  return {.statements = fmt::format("    [{}] = predict_group({}, xp)\n", own, arguments.of_input.back()),
          .definitions = fmt::format("\n\n# Each group's {}.\npredict_group_table = {{\n{}}}\n{}", own_names(equation),
                                     rows, kLookUpInPython)};
}

}  // namespace gpsr
