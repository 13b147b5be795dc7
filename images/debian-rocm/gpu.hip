#include <hip/hip_runtime.h>
#include <rocblas/rocblas.h>

#include <vector>

namespace {

__global__ void square(float* values) { values[threadIdx.x] *= values[threadIdx.x]; }

// Lets `work` change a copy of the values on the GPU. Returns nothing if the GPU fails.
template <typename Work>
std::vector<float> on_gpu(std::vector<float> values, Work work) {
  const size_t bytes = values.size() * sizeof(float);
  float* device = nullptr;
  const bool ok = hipMalloc(&device, bytes) == hipSuccess &&
                  hipMemcpy(device, values.data(), bytes, hipMemcpyHostToDevice) == hipSuccess &&
                  work(device) &&
                  hipMemcpy(values.data(), device, bytes, hipMemcpyDeviceToHost) == hipSuccess;
  return hipFree(device) == hipSuccess && ok ? values : std::vector<float>{};
}

}  // namespace

bool has_gpu() {
  int count = 0;
  return hipGetDeviceCount(&count) == hipSuccess && count > 0;
}

std::vector<float> square_on_gpu(std::vector<float> values) {
  return on_gpu(values, [&](float* device) {
    square<<<1, values.size()>>>(device);
    return hipGetLastError() == hipSuccess;
  });
}

// Of three 2x2 matrices in column order, the last becomes the product of the others.
std::vector<float> multiply_on_gpu(std::vector<float> matrices) {
  return on_gpu(matrices, [](float* device) {
    const float one = 1, zero = 0;
    rocblas_handle handle = nullptr;
    return rocblas_create_handle(&handle) == rocblas_status_success &&
           rocblas_sgemm(handle, rocblas_operation_none, rocblas_operation_none, 2, 2, 2, &one,
                         device, 2, device + 4, 2, &zero, device + 8, 2) == rocblas_status_success &&
           rocblas_destroy_handle(handle) == rocblas_status_success;
  });
}
