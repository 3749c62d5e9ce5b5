// The batched solver, for formulas as text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "apps/library/batch_fitter.hpp"
#include "engine/formula/parse.hpp"

namespace gpsr::python {

/// Formulas whose constants are their names that are no input or, in one without such a name, its numbers.
/// One that cannot be read, or passes the solver's limits, becomes NaN.
class FormulaBatch {
 public:
  FormulaBatch(std::span<const std::string> texts, std::span<const std::string> columns);

  /// Of a formula's constants. Empty where they are numbers.
  [[nodiscard]] const std::vector<std::string>& names(std::size_t formula) const {
    return formulas_.at(formula).parameters;
  }
  [[nodiscard]] std::vector<double> constants(std::size_t formula) const {
    return formulas_.at(formula).expression.constants();
  }
  /// Why it did, or nothing.
  [[nodiscard]] const std::string& error(std::size_t formula) const { return errors_.at(formula); }
  /// Throws InputError on a wrong count.
  void set_constants(std::size_t formula, std::span<const double> values);
  [[nodiscard]] std::string text(std::size_t formula) const;

  std::vector<solver::Fit> fit(library::BatchFitter& fitter);

 private:
  std::vector<std::string> symbols_;
  std::vector<ParametricFormula> formulas_;
  std::vector<std::string> errors_;
};

}  // namespace gpsr::python
