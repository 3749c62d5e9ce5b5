// Stands in for this folder in a build with no CUDA Toolkit.
#include "kernels/device.hpp"
#include "kernels/error.hpp"

namespace gpsr {

GpuList list_gpus() { return {{}, "this gpsr was built without the CUDA Toolkit"}; }

std::unique_ptr<Device> open_gpu(int /*index*/) {
  throw InputError("cuda was asked for, but there is no GPU to use: " + list_gpus().why_none);
}

}  // namespace gpsr
