// From what the user typed to a formula, its rows, its start and its bounds.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "engine/data/load.hpp"
#include "engine/fit/polish.hpp"
#include "engine/fit/starts.hpp"
#include "engine/formula/definitions.hpp"

namespace gpsr {

struct FitProblem {
  LoadedSamples data;  ///< Its inputs are the columns that the formula reads, if it reads any.
  ParametricFormula formula;
};

/// A formula calls a column by its name or its symbol, and any other name is a parameter. Throws InputError.
FitProblem load_fit_problem(Table table, DataConfig config, std::string_view formula,
                            const Definitions& definitions = {});

/// A bit for each parameter that lists like "top,k" name. They and data.group need each other, and neither goes with
/// bounds. `option` is their name in messages.
std::uint64_t parse_per_group(std::span<const std::string> lists, const FitProblem& problem, const Bounds& bounds,
                              std::string_view option);

/// Each of `lists` is like "b1=500,b2=1e-4". Throws InputError on anything else, and on an unknown or repeated name.
Start parse_start(std::span<const std::string> lists, std::span<const std::string> parameters, std::string_view option);
/// The same for lists like "b=-1.5:0,k=0:", which must allow the start. `option` is their name in messages.
Bounds parse_bounds(std::span<const std::string> lists, std::span<const std::string> parameters, const Start& start,
                    std::string_view option);

}  // namespace gpsr
