#include <hip/hip_runtime.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace {

__host__ __device__ float squared(float value) { return value * value; }

__global__ void square_on_gpu(float* values, int64_t count) {
  int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) {
    values[i] = squared(values[i]);
  }
}

void check(hipError_t status) {
  if (status != hipSuccess) {
    throw std::runtime_error(hipGetErrorString(status));
  }
}

}  // namespace

// With no GPU it runs the same function on the CPU.
void square_in_place(float* values, int64_t count) {
  int devices = 0;
  if (count == 0 || hipGetDeviceCount(&devices) != hipSuccess || devices == 0) {
    std::transform(values, values + count, values, squared);
    return;
  }
  constexpr int threads = 256;
  size_t bytes = count * sizeof(float);
  float* copy = nullptr;
  check(hipMalloc(&copy, bytes));
  std::unique_ptr<float, decltype(&hipFree)> owner(copy, hipFree);
  check(hipMemcpy(copy, values, bytes, hipMemcpyHostToDevice));
  square_on_gpu<<<(count + threads - 1) / threads, threads>>>(copy, count);
  check(hipGetLastError());
  check(hipMemcpy(values, copy, bytes, hipMemcpyDeviceToHost));
}
