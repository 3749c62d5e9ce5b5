// gpsr._native, which is private to the package. gpsr/_native.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "apps/library/tables.hpp"
#include "apps/python/formulas.hpp"
#include "engine/config/load.hpp"
#include "engine/config/version.hpp"
#include "engine/fit/problem.hpp"
#include "engine/formula/print/exports.hpp"
#include "engine/results/export.hpp"
#include "engine/results/formats.hpp"
#include "engine/results/saved_model.hpp"
#include "engine/run/fit_run.hpp"
#include "engine/run/watchdog.hpp"
#include "gpsr/engine.hpp"
#include "kernels/error.hpp"

namespace gpsr::python {
namespace {

namespace nb = nanobind;

using Array = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using OutputArray = nb::ndarray<double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using NamedArrays = std::vector<std::tuple<std::string, Array, std::string>>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

struct StopFlag {
  std::atomic<bool> is_set = false;
};

std::span<const double> span_of(const Array& array) { return {array.data(), array.size()}; }

Table table_of(const NamedArrays& columns) {
  std::vector<engine::Column> numbers;
  std::vector<std::string> texts;
  for (const auto& [name, values, text] : columns) {
    numbers.push_back({name, span_of(values)});
    texts.push_back(text);
  }
  return library::as_read(numbers, texts);
}

using OnGeneration = std::function<void(std::int64_t, double, double, int)>;

engine::Hooks hooks_of(const StopFlag& stop, const OnGeneration& on_generation, std::vector<std::string>& warnings) {
  engine::Hooks hooks{.stop = &stop.is_set};
  hooks.on_warning = [&](const std::string& warning) { warnings.push_back(warning); };
  hooks.on_generation = [&](const engine::Progress& now) {
    if (on_generation) on_generation(now.generations, now.seconds, now.best_loss, now.best_complexity);
  };
  return hooks;
}

std::pair<std::string, std::vector<std::string>> search(const NamedArrays& columns, const std::string& config,
                                                        const StopFlag& stop, const OnGeneration& on_generation) {
  std::vector<std::string> warnings;
  const engine::Hooks hooks = hooks_of(stop, on_generation, warnings);
  std::string result = library::search(table_of(columns), config_from_text(config, {"config", {}}), hooks).json;
  return {std::move(result), std::move(warnings)};
}

std::pair<std::vector<std::string>, std::vector<std::string>> search_targets(const NamedArrays& columns,
                                                                             const std::string& config,
                                                                             const StopFlag& stop,
                                                                             const OnGeneration& on_generation) {
  std::vector<std::string> warnings;
  const engine::Hooks hooks = hooks_of(stop, on_generation, warnings);
  std::vector<std::string> texts;
  for (auto& result : library::search_targets(table_of(columns), config_from_text(config, {"config", {}}), hooks)) {
    texts.push_back(std::move(result.json));
  }
  return {std::move(texts), std::move(warnings)};
}

void copy_out(std::span<const double> values, const OutputArray& out) {
  if (values.size() != out.size()) throw std::length_error("the output has another length than the inputs");
  std::ranges::copy(values, out.data());
}

/// Returns a warning if some rows lie outside the data.
std::optional<std::string> predict(const std::string& result, const NamedArrays& columns, std::optional<int> complexity,
                                   const OutputArray& out) {
  const SavedModel model = model_from_text(result, complexity);
  NewRows rows = library::new_rows(model, table_of(columns), model.missing);
  copy_out(rows.values(), out);
  const auto outside = rows.outside_the_data();
  return outside ? std::optional(outside->first) : std::nullopt;
}

void interval(const std::string& result, const NamedArrays& columns, std::optional<int> complexity, double level,
              const OutputArray& lower, const OutputArray& upper) {
  const SavedModel model = model_from_text(result, complexity);
  const Band band = library::new_rows(model, table_of(columns), model.missing).band(level);
  copy_out(band.lower, lower);
  copy_out(band.upper, upper);
}

/// The text of the fit's result.json, and that of `gpsr fit --json`.
std::pair<std::string, std::string> fit_one(const NamedArrays& columns, const std::string& config_json,
                                            const std::string& formula, const std::vector<std::string>& starts,
                                            const std::vector<std::string>& limits,
                                            const std::vector<std::string>& per_group) {
  Config config = config_from_text(config_json, {"fit_formula", {}});
  const FitProblem problem = load_fit_problem(table_of(columns), config.data, formula, config.definitions);
  config.data = problem.data.config;
  const Start start = parse_start(starts, problem.formula.parameters, "start");
  const Bounds bounds = parse_bounds(limits, problem.formula.parameters, start, "bounds");
  const std::uint64_t own = parse_per_group(per_group, problem, bounds, "per_group");
  const auto [outcome, fit] = run_fit(config, problem.data.samples, problem.formula, start, bounds, own);
  const Results results{outcome, problem.data};
  return {result_json(results), fit_json(fit, results)};
}

/// A variable's column, its symbol, and its category if it is an indicator.
using VariableFields = std::tuple<std::string, std::string, std::optional<std::string>>;

std::string typeset(const std::string& expression, const std::vector<VariableFields>& fields, int digits) {
  std::vector<Variable> variables;
  variables.reserve(fields.size());
  for (const auto& [column, symbol, category] : fields) {
    variables.push_back({column, symbol, category ? CellKind::kCategory : CellKind::kNumber, category.value_or("")});
  }
  return wrapping_mathml(parse(expression, symbols_of(variables)).with_digits(digits), mathml_names(variables));
}

std::string export_text(const std::string& result, const std::string& format, std::optional<int> complexity) {
  return export_model(model_from_text(result, complexity), format, "format").text;
}

using Fits = std::vector<std::tuple<double, int, int>>;

std::pair<Fits, std::vector<std::string>> fit(FormulaBatch& batch, const std::vector<Array>& inputs,
                                              const Array& target, const std::optional<Array>& weights,
                                              const std::string& device, int threads, int iterations, double tolerance,
                                              bool float32, const StopFlag& stop) {
  solver::Data data{.target = span_of(target)};
  for (const Array& input : inputs) data.inputs.push_back(span_of(input));
  if (weights) data.weights = span_of(*weights);
  library::BatchFitter fitter(data, {device, threads, iterations, tolerance, float32});
  const std::jthread watchdog = start_watchdog(fitter.device(), std::nullopt, &stop.is_set);
  Fits fits;
  for (const solver::Fit& one : batch.fit(fitter))
    fits.emplace_back(one.mse, one.iterations, static_cast<int>(one.status));
  return {std::move(fits), fitter.warnings()};
}

void bind(nb::module_& module) {
  nb::register_exception_translator([](const std::exception_ptr& failure, void* /*payload*/) {
    try {
      std::rethrow_exception(failure);
    } catch (const InputError& error) {
      PyErr_SetString(PyExc_ValueError, error.what());
    }
  });
  module.attr("version") = version_number();

  nb::class_<StopFlag>(module, "StopFlag").def(nb::init<>()).def("set", [](StopFlag& flag) { flag.is_set = true; });
  module.def("search", search, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil());
  module.def("search_targets", search_targets, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), WithoutGil());
  module.def("predict", predict, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().noconvert(), WithoutGil());
  module.def("interval", interval, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().noconvert(),
             nb::arg().noconvert(), WithoutGil());
  module.def("fit_one", fit_one, WithoutGil());
  module.def("mathml", typeset);
  module.def("export", export_text, nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "expression",
      [](const std::string& result, std::optional<int> complexity) { return model_from_text(result, complexity).text; },
      nb::arg(), nb::arg().none());
  module.def(
      "latex",
      [](const std::string& result, std::optional<int> complexity) {
        return latex_equation(model_from_text(result, complexity).equation);
      },
      nb::arg(), nb::arg().none());

  nb::class_<FormulaBatch>(module, "FormulaBatch")
      .def(nb::init<const std::vector<std::string>&, const std::vector<std::string>&>())
      .def("names", &FormulaBatch::names)
      .def("constants", &FormulaBatch::constants)
      .def("set_constants", [](FormulaBatch& batch, std::size_t formula,
                               const std::vector<double>& values) { batch.set_constants(formula, values); })
      .def("error", &FormulaBatch::error)
      .def("text", &FormulaBatch::text)
      .def("fit", fit, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), WithoutGil());
}

}  // namespace
}  // namespace gpsr::python

NB_MODULE(_native, module) { gpsr::python::bind(module); }
