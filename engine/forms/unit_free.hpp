// Forms are compared on columns that are divided by their typical sizes, so that no step depends on the data's units.
#pragma once

#include <memory>

#include "engine/fit/deadline.hpp"
#include "engine/forms/form.hpp"
#include "engine/forms/options.hpp"
#include "kernels/device.hpp"

namespace gpsr::forms {

/// Its rows have each input that is in use twice: first unit-free, for forms, and then as the user has it, for formulas
/// that stay as written.
class UnitFreeSpace {
 public:
  /// `sample` sets the scales. Of a wide table it takes only the inputs that `formulas` read.
  UnitFreeSpace(const Samples& sample, std::span<const Expression> formulas, const SelectionOptions& options);

  [[nodiscard]] const SelectionOptions& options() const { return options_; }
  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Loss loss() const { return options_.loss.scaled(1 / target_divisor_); }
  [[nodiscard]] std::size_t all_inputs() const { return places_.size(); }
  [[nodiscard]] std::span<const InputAxis> axes() const { return axes_; }
  [[nodiscard]] std::span<const double> divisors() const { return divisors_; }
  [[nodiscard]] double target_divisor() const { return target_divisor_; }
  /// The user's number for one of its inputs.
  [[nodiscard]] int users_input(int input) const { return inputs_[input].root().index; }

  /// Their weights are always set.
  [[nodiscard]] Samples rows_of(const Samples& rows) const;

  /// Of a written form, which will print without its origins.
  [[nodiscard]] bool is_within_limits(const Expression& expression) const;

  // From the user's units,
  [[nodiscard]] Sum form_of(const Expression& formula) const;
  [[nodiscard]] Expression as_written(const Expression& formula) const;
  // and back.
  [[nodiscard]] Expression formula_of(Sum form) const;
  [[nodiscard]] Expression formula_of(const Expression& as_written) const;

 private:
  SelectionOptions options_;
  std::unique_ptr<Device> device_;
  std::vector<Expression> inputs_;  ///< The user's variable for each of ours,
  std::vector<Expression> places_;  ///< and ours for each of the user's.
  std::vector<double> divisors_;
  double target_divisor_;
  std::vector<InputAxis> axes_;
  std::vector<InputAxis> users_axes_;
};

}  // namespace gpsr::forms
