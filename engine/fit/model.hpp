// A fitted formula: its expression, its parameters, and how closely the data pins them down.
#pragma once

#include <optional>

#include "engine/fit/gauss_newton.hpp"
#include "engine/formula/numbers.hpp"
#include "solver/loss.hpp"

namespace gpsr {

struct Parameter {
  enum class Kind : std::uint8_t {
    kFree,
    kRounded,  ///< Fitted, and then set to a simple value that fits as well.
    kAtBound,  ///< Held at a limit that the user set, with no error.
    kFixed,    ///< Part of the form, with no name and no error.
  };

  std::string name;
  double value = 0;
  Kind kind = Kind::kFree;
  /// None if it is not identified, or if there are no more rows than parameters.
  std::optional<double> standard_error;
  /// False if it has no effect, or if others can make up for a change in it.
  bool is_identified = true;
  bool is_per_group = false;  ///< Each group has its own value, and `value` is a typical one.
  std::string unit;           ///< Empty if the data has no units.
};

/// What was found for one of a template's functions.
struct Part {
  std::string name;
  std::vector<std::string> arguments;
  Expression expression;  ///< Of those. Its constants are the model's, by place.
};

struct Model {
  /// Its constants are the parameters that are not fixed, by place, and its literals are those that are.
  Expression expression;
  std::vector<Parameter> parameters;  ///< The constants and then the literals, as in a Tree.
  // These are set by `estimate_errors`.
  /// A row for each constant of a matrix R, such that R R' is their covariance. That would itself leave float64 for a
  /// constant such as 1e-180. The row of one that is not free is zero.
  std::vector<std::vector<double>> covariance_root;
  double deviation = kNaN;  ///< Of the noise in a row of weight 1.
  double freedom = 0;       ///< The degrees of freedom of that estimate. Infinite with error bars.
  /// If some constant is each group's own: for each group, the model with its values and their errors.
  std::vector<Model> groups;
  std::vector<Part> parts;  ///< Of a template.

  /// NaN if either has no standard error.
  [[nodiscard]] double covariance(std::size_t a, std::size_t b) const;

  /// The parameters that are not fixed.
  [[nodiscard]] std::span<const Parameter> constants() const {
    return std::span(parameters).first(expression.constants().size());
  }
  /// Of the constants that are each group's own.
  [[nodiscard]] std::vector<std::string> own_names() const;
  /// These symbols, and then one for each own constant: its name, which gains `_` as a column's does if it is reserved.
  [[nodiscard]] std::vector<std::string> with_own_symbols(std::vector<std::string> symbols) const;
  /// The expression, with those for the constants that are each group's own.
  [[nodiscard]] std::string text(std::vector<std::string> symbols, int digits = kAllDigits) const;
  [[nodiscard]] std::string text_of(const Part& part, int digits = kAllDigits) const;

  /// The expression with the names in place of its constants: "c1*exp(c2*x)".
  [[nodiscard]] std::string named_text(std::vector<std::string> symbols) const;
};

/// As in top[treated].
inline std::string name_in_group(const std::string& constant, const std::string& group) {
  return constant + "[" + group + "]";
}

/// A fitted value: a shared constant, or an own one in one group.
struct FittedValue {
  Parameter parameter;  ///< With its name in that group.
  std::size_t place;    ///< Of its constant.
  std::optional<std::size_t> group;
};

/// In the order of the constants, and within an own one of the groups, which have these names.
std::vector<FittedValue> listed_values(const Model& model, std::span<const std::string> groups);

/// NaN if either has no standard error.
double covariance_of(const Model& model, const FittedValue& a, const FittedValue& b);

/// "c", or something else that a number can follow without giving one of these symbols.
std::string prefix_of_constants(std::span<const std::string> symbols);

/// Of a formula that was found. This is the one rule for which numbers were fitted: all but 1, pi, whole exponents and
/// an input's origin. Of those, a literal has been rounded. They are named c1, c2 and so on, unless `symbols` has such
/// names.
Model model_of(const Expression& found, std::span<const std::string> symbols);

/// Of a formula whose constants have these names, by place.
Model named_model(Expression expression, std::span<const std::string> names);

/// Fills in the errors, for constants that minimize the loss on these rows. Those of the free constants take the others
/// as given, and a rounded one gets the error that it had before.
void estimate_errors(Model& model, const Samples& rows, std::span<const double> weights, Loss loss = {},
                     SerialNoise serial = {});

}  // namespace gpsr
