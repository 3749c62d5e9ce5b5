// A saved formula in the format of that name. docs/export.md shows each.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/results/saved_model.hpp"

namespace gpsr {

inline constexpr const char* kExportFormats = "sympy, python, c, fortran, matlab, excel or latex";

struct Export {
  std::string text;                ///< It ends with a line break.
  std::vector<std::string> notes;  ///< What its inputs are, in a format that has no comments to say so.
};

/// Throws InputError, which names `option`, if the format is unknown, and also if it cannot hold the formula.
Export export_model(const SavedModel& model, std::string_view format, std::string_view option);

}  // namespace gpsr
