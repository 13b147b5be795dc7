// Prints rocBLAS's version and, if a GPU is present, has it add up what a kernel wrote.
#include <hip/hip_runtime.h>
#include <rocblas/rocblas.h>

#include <cstdio>
#include <cstdlib>

__global__ void count(float* values) { values[threadIdx.x] = threadIdx.x + 1; }

int main() {
  char version[128];
  if (rocblas_get_version_string(version, sizeof version) != rocblas_status_success) {
    return 1;
  }
  std::printf("rocBLAS %s\n", version);

  int devices = 0;
  if (hipGetDeviceCount(&devices) != hipSuccess || devices == 0) {
    std::puts("No GPU is present, so no kernel ran.");
    return 0;
  }

  float* values = nullptr;
  rocblas_handle handle = nullptr;
  if (hipMalloc(&values, 4 * sizeof(float)) != hipSuccess ||
      rocblas_create_handle(&handle) != rocblas_status_success) {
    return 1;
  }
  count<<<1, 4>>>(values);
  float sum = 0;
  if (rocblas_sasum(handle, 4, values, 1, &sum) != rocblas_status_success) {
    return 1;
  }
  if (std::getenv("VARVE_SIMULATED_GPU")) {
    std::puts("A simulated GPU took the kernels, and computes nothing.");
    return 0;
  }
  std::printf("1 + 2 + 3 + 4 = %g\n", sum);
  return sum == 10 ? 0 : 1;
}
