#include <hip/hip_runtime.h>

__host__ __device__ static void square(double* value) { *value *= *value; }

__global__ void square_on_gpu(double* value) { square(value); }

// Returns an error's text, or null. With no GPU it runs the same function on the CPU.
extern "C" const char* square_in_place(double* value) {
  int devices = 0;
  if (hipGetDeviceCount(&devices) != hipSuccess || devices == 0) {
    square(value);
    return nullptr;
  }
  double* shared = nullptr;
  if (hipHostMalloc(&shared, sizeof *shared) == hipSuccess) {
    *shared = *value;
    square_on_gpu<<<1, 1>>>(shared);
    if (hipDeviceSynchronize() == hipSuccess) {
      *value = *shared;
    }
    (void)hipHostFree(shared);
  }
  hipError_t status = hipGetLastError();
  return status == hipSuccess ? nullptr : hipGetErrorString(status);
}
