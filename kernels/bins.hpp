// Indices that many threads sort into a few bins at once, so that like work ends up side by side.
#pragma once

#include <cstddef>

#include "kernels/atomics.hpp"

namespace gpsr {

/// In device memory. The order within a bin is left to chance, so no result may depend on it.
struct Bins {
  int* sizes;  ///< Of each bin, and then of all together. They start at zero.
  int* items;
  int count;
  int capacity;  ///< Of each.

  GPSR_INLINE void add(int bin, int item) const {
    fetch_and_increment(&sizes[count]);
    items[static_cast<std::ptrdiff_t>(bin) * capacity + fetch_and_increment(&sizes[bin])] = item;
  }

  /// The item at this place, counting through one bin after another, or -1 past the last.
  [[nodiscard]] GPSR_INLINE int at(int position) const {
    if (position >= sizes[count]) return -1;
    int bin = 0;
    GPSR_SHORT_FOR (; position >= sizes[bin]; ++bin) position -= sizes[bin];
    return items[static_cast<std::ptrdiff_t>(bin) * capacity + position];
  }
};

}  // namespace gpsr
