// The results as other programs read them. docs/results.md describes each field.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "engine/fit/fit.hpp"
#include "engine/results/review.hpp"

namespace gpsr {

inline constexpr int kResultFormatVersion = 1;

/// In the order of CellKind.
inline constexpr std::array kCellKindNames{"number", "date", "time", "boolean", "category"};

/// As `stopped_by` has it.
std::string_view stop_reason_name(StopReason reason);

/// Why, when and where the run ended, in a line.
std::string describe_end(const Outcome& outcome);

/// Those about the data, then those about the pick.
std::vector<std::string> all_warnings(const Results& results);

std::string result_json(const Results& results);

/// Equal fronts give equal bytes.
std::string front_csv(const Results& results);

/// As `status` has it.
std::string_view status_name(FormulaFit::Status status);

/// For `gpsr fit --json`.
std::string fit_json(const FormulaFit& fit, const Results& results);

}  // namespace gpsr
