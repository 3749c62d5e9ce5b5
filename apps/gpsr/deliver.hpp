#pragma once

#include <functional>
#include <string>

#include "apps/gpsr/console.hpp"
#include "engine/results/run_files.hpp"

namespace gpsr::app {

/// Saves the results if there are `files`, and then prints `table` and the warnings, so that they reach the user if
/// either the disk or standard output takes them. Once they are saved, a failure to print is only a warning.
void deliver(Results& results, RunFiles* files, const std::function<std::string(const Screen&)>& table,
             Console& console);

}  // namespace gpsr::app
