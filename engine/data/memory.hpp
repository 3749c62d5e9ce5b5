#pragma once

#include <cstddef>
#include <string>

namespace gpsr {

/// Throws InputError if a run on a table of this shape would not fit in the host's memory. `held_rows` are there
/// already.
void check_memory(const std::string& file, std::size_t rows, std::size_t columns, std::size_t held_rows);

}  // namespace gpsr
