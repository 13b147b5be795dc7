// A stand-in for the amdgpu kernel driver. Preloaded, it makes an unmodified ROCm see one GPU,
// whose memory is the host's. Kernels are reported, and not run.
//
//   files.c     /dev/kfd, the render node and sysfs
//   drm.c       libdrm
//   ioctl.c     the requests that the runtime sends to /dev/kfd
//   memory.c    the buffers that it allocates
//   queues.c    the command processor, which takes packets off its queues
//   dispatch.c  what becomes of a packet that starts a kernel
#ifndef VARVE_DRIVER_H
#define VARVE_DRIVER_H

#include <stdbool.h>
#include <stdint.h>

#include "kfd.h"
#include "preload.h"

// As in the topology that SimulatedGpu.java writes.
enum { GPU_ID = 1000 };

// A new descriptor of the file that stands for every device node.
int open_device(void);
bool device_is_open(void);

int allocate_buffer(struct kfd_allocate_memory *request);
void map_buffer(uint64_t handle);
void free_buffer(uint64_t handle);

// The start of the buffer in the GPU's own memory that holds an address, or 0.
uint64_t vram_buffer_at(uint64_t address);

int create_queue(struct kfd_create_queue *request);
void destroy_queue(uint32_t id);
uint64_t nanoseconds(void);

struct dispatch_packet {
  uint16_t header, dimensions, workgroup[3], reserved;
  uint32_t grid[3], private_segment, group_segment;
  uint64_t kernel_descriptor;
  const void *arguments;
};

void dispatch(const struct dispatch_packet *packet);

#endif
