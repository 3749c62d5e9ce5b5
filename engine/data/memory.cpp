#include "engine/data/memory.hpp"

#include <fmt/core.h>

#include "kernels/cpu/memory.hpp"
#include "kernels/error.hpp"

namespace gpsr {

void check_memory(const std::string& file, std::size_t rows, std::size_t columns, std::size_t held_rows) {
  constexpr std::size_t kBytesPerCell = 3 * sizeof(double);  // With the run's copies, residuals and weights.
  constexpr std::size_t kNegligibleBytes = std::size_t{16} << 20;
  const std::size_t needed = rows * columns * kBytesPerCell;
  if (needed < kNegligibleBytes) return;
  const std::size_t free = available_memory() + held_rows * columns * sizeof(double);
  if (needed <= free) return;
  throw InputError(fmt::format(
      "{}: about {} rows of {} columns need {} MB of memory, and {} MB are free. Keep fewer rows or columns.", file,
      rows, columns, needed / 1'000'000, free / 1'000'000));
}

}  // namespace gpsr
