// The part of the driver's interface that ROCm needs in order to start a kernel. Linux's
// include/uapi/linux/kfd_ioctl.h defines it, but a build machine's copy may be old. A request's
// structure only ever grows at its end, so each is declared as far as it is used.
#ifndef VARVE_KFD_H
#define VARVE_KFD_H

#include <stdint.h>

enum { KFD_IOCTL_TYPE = 'K' };

enum kfd_request {
  KFD_GET_VERSION = 0x01,
  KFD_CREATE_QUEUE = 0x02,
  KFD_DESTROY_QUEUE = 0x03,
  KFD_SET_MEMORY_POLICY = 0x04,
  KFD_GET_CLOCK_COUNTERS = 0x05,
  KFD_UPDATE_QUEUE = 0x07,
  KFD_CREATE_EVENT = 0x08,
  KFD_DESTROY_EVENT = 0x09,
  KFD_SET_EVENT = 0x0a,
  KFD_RESET_EVENT = 0x0b,
  KFD_WAIT_EVENTS = 0x0c,
  KFD_SET_SCRATCH_BACKING_VA = 0x11,
  KFD_GET_TILE_CONFIG = 0x12,
  KFD_SET_TRAP_HANDLER = 0x13,
  KFD_GET_PROCESS_APERTURES = 0x14,
  KFD_ACQUIRE_VM = 0x15,
  KFD_ALLOCATE_MEMORY = 0x16,
  KFD_FREE_MEMORY = 0x17,
  KFD_MAP_MEMORY = 0x18,
  KFD_UNMAP_MEMORY = 0x19,
  KFD_SET_CU_MASK = 0x1a,
  KFD_SVM = 0x20,
  KFD_SET_XNACK_MODE = 0x21,
  KFD_AVAILABLE_MEMORY = 0x23,
};

enum { KFD_QUEUE_COMPUTE_AQL = 2 };
enum { KFD_MEMORY_VRAM = 1 << 0, KFD_MEMORY_USERPTR = 1 << 2 };
enum { KFD_WAIT_TIMED_OUT = 1 };

struct kfd_version {
  uint32_t major, minor;
};

struct kfd_create_queue {
  uint64_t ring, write_index, read_index, doorbell_offset;
  uint32_t ring_size, gpu_id, type, percentage, priority, id;
};

struct kfd_clock_counters {
  uint64_t gpu, cpu, system, system_frequency;
};

struct kfd_create_event {
  uint64_t page_offset;
  uint32_t trigger_data, type, auto_reset, node, id;
};

struct kfd_wait_events {
  uint64_t events;
  uint32_t count, wait_for_all, timeout, result;
};

struct kfd_apertures {
  uint64_t lds_base, lds_limit, scratch_base, scratch_limit, gpuvm_base, gpuvm_limit;
  uint32_t gpu_id, padding;
};

struct kfd_process_apertures {
  struct kfd_apertures *apertures;
  uint32_t count;
};

struct kfd_allocate_memory {
  uint64_t address, size, handle, mmap_offset;
  uint32_t gpu_id, flags;
};

struct kfd_map_memory {
  uint64_t handle, gpu_ids;
  uint32_t gpus, succeeded;
};

#endif
