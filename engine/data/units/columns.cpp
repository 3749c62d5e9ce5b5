#include "engine/data/units/columns.hpp"

#include "kernels/error.hpp"

namespace gpsr {

void assign_units(const Table& /*table*/, LoadedSamples& loaded) {
  if (loaded.config.units.is_set()) throw InputError("data.units cannot be read yet.");
}

}  // namespace gpsr
