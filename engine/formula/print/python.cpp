#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

#include "engine/formula/print/exports.hpp"
#include "engine/formula/print/source.hpp"

namespace gpsr {
namespace {

constexpr std::array<HelperFunction, 9> kHelpersInPython{{
    {"_array", R"py(
def _array(values, xp):
    """An array of PyTorch or JAX keeps its precision, its device and its gradient."""
    if xp is not np and hasattr(values, "__dlpack__") and not isinstance(values, np.ndarray):
        return values * 1.0
    values = np.asarray(values, dtype=np.float64)
    return values if xp is np else xp.asarray(values.copy())

)py"},
    {"_cbrt", R"py(
def _cbrt(a, xp):
    return xp.cbrt(a) if hasattr(xp, "cbrt") else xp.sign(a) * xp.abs(a) ** (1 / 3)

)py"},
    {"_step", R"py(
def _step(a, xp):
    return (xp.sign(a) + 1) / 2

)py"},
    {"_erf", R"py(
def _erf(a, xp):
    """NumPy has none, and JAX keeps its own apart from jax.numpy."""
    if hasattr(xp, "erf"):
        return xp.erf(a)
    if xp.__name__.startswith("jax"):
        from jax.scipy.special import erf

        return erf(a)
    from math import erf

    return np.vectorize(erf, otypes=[np.float64])(a)[()]

)py"},
    {"_read", R"py(
def _read(values, number_of):
    """Numbers count as converted already, and an empty cell is NaN."""
    if hasattr(values, "__dlpack__") and not isinstance(values, np.ndarray):
        return values
    cells = np.asarray(values)
    if cells.dtype.kind in "biuf":
        return cells
    empty = ("", "None", "nan", "NaT", "<NA>")
    return np.reshape([np.nan if str(cell).strip() in empty else number_of(cell) for cell in cells.flat], cells.shape)

)py"},
    {"_days", R"py(
def _days(cell, origin):
    """A moment with a time zone counts in UTC."""
    cell = getattr(cell, "start_time", cell)  # A period of pandas.
    if isinstance(cell, str):
        cell = datetime.datetime.fromisoformat(cell.strip())
    if getattr(cell, "tzinfo", None):
        cell = cell.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    return (np.datetime64(cell, "us") - np.datetime64(origin)) / np.timedelta64(1, "D")

)py"},
    {"_seconds", R"py(
def _seconds(cell):
    if isinstance(cell, (datetime.timedelta, np.timedelta64)):
        return np.timedelta64(cell) / np.timedelta64(1, "s")
    parts = str(cell).split(":")
    if len(parts) not in (2, 3):
        raise ValueError(f"{cell!r} is no time of day, such as 14:30 or 14:30:05")
    return sum(float(part) * unit for part, unit in zip(parts, (3600, 60, 1)))

)py"},
    {"_truth", R"py(
def _truth(cell):
    word = str(cell).strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0"):
        raise ValueError(f"{cell!r} is not true, false, yes or no")
    return word in ("true", "yes", "1")

)py"},
    {"_indicator", R"py(
def _indicator(values, category):
    cells = np.asarray(values)
    return np.reshape([str(cell).strip().lower() == category.lower() for cell in cells.flat], cells.shape)

)py"},
}};

bool is_taken_in_python(std::string_view name) {
  return name == "np" || std::ranges::count(kHelpersInPython, name, &HelperFunction::name) > 0;
}

std::string numbers_in_python(const Variable& input, const std::string& argument) {
  switch (input.kind) {
    case CellKind::kDate:
      return fmt::format("_read({}, lambda cell: _days(cell, {}))", argument, string_literal(input.reference));
    case CellKind::kTime:
      return fmt::format("_read({}, lambda cell: _seconds(cell))", argument);
    case CellKind::kBoolean:
      return fmt::format("_read({}, lambda cell: _truth(cell))", argument);
    case CellKind::kCategory:
      return fmt::format("_indicator({}, {})", argument, string_literal(input.reference));
    case CellKind::kNumber:
      break;
  }
  return argument;
}

}  // namespace

std::string python_source(const Equation& equation) {
  const ColumnArguments arguments = column_arguments(equation.inputs, {&Notations::python, is_taken_in_python});
  std::vector<Variable> columns = arguments.columns;
  std::string module = "xp";
  std::string body;
  // An input named xp keeps its keyword, so the module takes the name that the input has within the function.
  if (const auto clash = std::ranges::find(equation.inputs, "xp", &Variable::symbol); clash != equation.inputs.end()) {
    module = std::exchange(std::ranges::find(columns, clash->column, &Variable::column)->symbol, "xp");
    body = fmt::format("    xp, {0} = {0}, xp\n", module);
  }
  std::vector<std::string> parameters = symbols_of(columns);
  parameters.push_back(fmt::format("*, {}=np", module));

  for (std::size_t i = 0; i < equation.inputs.size(); ++i) {
    const Variable& input = equation.inputs[i];
    body += fmt::format("    {} = _array({}, xp)\n", arguments.input_names[i],
                        numbers_in_python(input, arguments.of_input[i]));
  }
  const Language python{.functions = &Notations::python,
                        .number = [](double size) { return size == std::numbers::pi ? "np.pi" : real_number(size); },
                        // PyTorch's functions refuse a plain number.
                        .constant_argument = [](const std::string& number) { return "_array(" + number + ", xp)"; }};
  body += "    return " + print(equation.expression, arguments.input_names, python) + "\n";

  const std::string helpers = helpers_for(body, kHelpersInPython);
  return fmt::format(
      "{}\n{}import numpy as np\n\n{}\ndef predict({}):\n"
      "    \"\"\"`{}` is the array module to compute with, such as torch or jax.numpy.\"\"\"\n{}",
      legend(equation.target, columns, "#"),
      helpers.find("datetime.") == std::string::npos ? "" : "import datetime\n\n", helpers, listed(parameters), module,
      body);
}

}  // namespace gpsr
