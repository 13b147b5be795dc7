#include <hip/hip_runtime.h>

#include <vector>

namespace {

__global__ void square(float* values) { values[threadIdx.x] *= values[threadIdx.x]; }

}  // namespace

bool has_gpu() {
  int count = 0;
  return hipGetDeviceCount(&count) == hipSuccess && count > 0;
}

// Returns nothing if the GPU fails.
std::vector<float> square_on_gpu(std::vector<float> values) {
  const size_t bytes = values.size() * sizeof(float);
  float* device = nullptr;
  bool ok = hipMalloc(&device, bytes) == hipSuccess &&
            hipMemcpy(device, values.data(), bytes, hipMemcpyHostToDevice) == hipSuccess;
  if (ok) {
    square<<<1, values.size()>>>(device);
    ok = hipMemcpy(values.data(), device, bytes, hipMemcpyDeviceToHost) == hipSuccess;
  }
  return hipFree(device) == hipSuccess && ok ? values : std::vector<float>{};
}
