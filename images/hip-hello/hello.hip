// Says which GPUs it was built for and, if one is present, squares some numbers on it.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

__global__ void square(int* values) { values[threadIdx.x] *= values[threadIdx.x]; }

static bool succeeded(hipError_t status) {
  if (status != hipSuccess) {
    std::fprintf(stderr, "HIP error: %s\n", hipGetErrorString(status));
  }
  return status == hipSuccess;
}

int main() {
  std::printf("Hello from HIP %d.%d, built for %s\n", HIP_VERSION_MAJOR, HIP_VERSION_MINOR,
              BUILT_FOR);

  int devices = 0;
  if (hipGetDeviceCount(&devices) != hipSuccess || devices == 0) {
    std::puts("No GPU is present, so no kernel ran.");
    return 0;
  }

  int values[] = {1, 2, 3, 4};
  int* on_device = nullptr;
  if (!succeeded(hipMalloc(&on_device, sizeof values)) ||
      !succeeded(hipMemcpy(on_device, values, sizeof values, hipMemcpyHostToDevice))) {
    return 1;
  }
  square<<<1, 4>>>(on_device);
  if (!succeeded(hipGetLastError()) ||
      !succeeded(hipMemcpy(values, on_device, sizeof values, hipMemcpyDeviceToHost)) ||
      !succeeded(hipFree(on_device))) {
    return 1;
  }
  if (const char* simulated = std::getenv("VARVE_SIMULATED_GPU")) {
    std::printf("A simulated %s took the kernel, and computes nothing.\n", simulated);
    return 0;
  }
  std::printf("The GPU says: %d %d %d %d\n", values[0], values[1], values[2], values[3]);
  return 0;
}
