// Model selection: which formulas, and which kind of noise, the data supports. docs/evidence.md describes the method.
#pragma once

#include "engine/fit/noise.hpp"
#include "engine/forms/options.hpp"

namespace gpsr::forms {

struct Contender {
  Expression expression;             ///< In the user's units. On many rows its constants are those of a sample.
  double cost;                       ///< Minus the logarithm of its posterior odds against the first.
  std::optional<std::size_t> given;  ///< Its place among the user's formulas, if it is one.
};

struct Selection {
  Noise noise;
  bool is_cut_short = false;          ///< The deadline came while the forms were on a sample of the rows.
  std::vector<Contender> contenders;  ///< By rising cost. There is at least one.
};

/// Compares the forms of the formulas that a search has `found`, their neighbours, and those that the user has `given`.
/// Of found ones with one form, the first counts.
/// The result depends on the arguments alone, unless the deadline passes, and not on the data's units.
/// `weights` are those of the loss, and may be empty.
Selection select_forms(const Samples& samples, std::span<const double> weights, std::span<const Expression> found,
                       std::span<const Expression> given, const SelectionOptions& options);

}  // namespace gpsr::forms
