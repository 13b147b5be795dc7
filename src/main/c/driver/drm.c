// The few questions that the runtime asks libdrm, which would put them to the render node.
#include <string.h>

#include "driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

// The start of libdrm's amdgpu_gpu_info.
struct gpu_info {
  uint32_t identity[4];
  uint64_t flags, max_engine_clock, max_memory_clock;
  uint32_t engines, arrays_per_engine, pipes, counter_kilohertz, rest[2];
};

EXPORT int drmOpenRender(int minor) { return open_device(); }

EXPORT int amdgpu_device_initialize(int device, uint32_t *major, uint32_t *minor, void **handle) {
  static char gpu;
  *major = 3;
  *minor = 57;
  *handle = &gpu;
  return 0;
}

EXPORT int amdgpu_device_deinitialize(void *handle) { return 0; }

EXPORT int amdgpu_device_get_fd(void *handle) { return open_device(); }

EXPORT const char *amdgpu_get_marketing_name(void *handle) { return "Simulated GPU"; }

EXPORT int amdgpu_query_gpu_info(void *handle, struct gpu_info *info) {
  *info = (struct gpu_info){.counter_kilohertz = 100000};
  return 0;
}

EXPORT int amdgpu_query_info(void *handle, unsigned question, unsigned size, void *answer) {
  memset(answer, 0, size);
  return 0;
}
