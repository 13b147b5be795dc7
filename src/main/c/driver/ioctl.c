// Answers the runtime's requests to /dev/kfd.
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "driver.h"

static const uint64_t AVAILABLE_MEMORY = UINT64_C(16) << 30;

static void describe_apertures(struct kfd_process_apertures *request) {
  const uint64_t lds = UINT64_C(1) << 48, scratch = UINT64_C(2) << 48;
  if (request->count > 0) {
    request->apertures[0] = (struct kfd_apertures){
        .lds_base = lds,
        .lds_limit = lds + UINT32_MAX,
        .scratch_base = scratch,
        .scratch_limit = scratch + UINT32_MAX,
        .gpuvm_base = 1 << 16,
        .gpuvm_limit = (UINT64_C(1) << 47) - 1,
        .gpu_id = GPU_ID,
    };
  }
  request->count = 1;
}

static void create_event(struct kfd_create_event *request) {
  static uint32_t events;
  request->id = request->trigger_data = __atomic_add_fetch(&events, 1, __ATOMIC_RELAXED);
  request->page_offset = 0;
}

// No event is ever delivered. The runtime reads its signals again whenever a wait ends.
static void wait_for_events(struct kfd_wait_events *request) {
  usleep(request->timeout ? 500 : 0);
  request->result = KFD_WAIT_TIMED_OUT;
}

// Returns 0 or an error number.
static int answer(enum kfd_request request, void *argument) {
  switch (request) {
    case KFD_GET_VERSION:
      *(struct kfd_version *)argument = (struct kfd_version){1, 11};
      return 0;
    case KFD_GET_CLOCK_COUNTERS: {
      uint64_t now = nanoseconds();
      *(struct kfd_clock_counters *)argument = (struct kfd_clock_counters){now, now, now, 1e9};
      return 0;
    }
    case KFD_GET_PROCESS_APERTURES:
      describe_apertures(argument);
      return 0;
    case KFD_SET_XNACK_MODE:  // A negative mode asks for the default, and any other is granted.
      *(int32_t *)argument = *(int32_t *)argument > 0;
      return 0;
    case KFD_AVAILABLE_MEMORY:
      *(uint64_t *)argument = AVAILABLE_MEMORY;
      return 0;

    case KFD_ALLOCATE_MEMORY:
      return allocate_buffer(argument);
    case KFD_FREE_MEMORY:
      free_buffer(*(uint64_t *)argument);
      return 0;
    case KFD_MAP_MEMORY:
    case KFD_UNMAP_MEMORY: {
      struct kfd_map_memory *mapping = argument;
      if (request == KFD_MAP_MEMORY) {
        map_buffer(mapping->handle);
      }
      mapping->succeeded = mapping->gpus;
      return 0;
    }

    case KFD_CREATE_EVENT:
      create_event(argument);
      return 0;
    case KFD_WAIT_EVENTS:
      wait_for_events(argument);
      return 0;
    case KFD_CREATE_QUEUE:
      return create_queue(argument);
    case KFD_DESTROY_QUEUE:
      destroy_queue(*(uint32_t *)argument);
      return 0;

    // These set up hardware, and have no answer.
    case KFD_ACQUIRE_VM:
    case KFD_DESTROY_EVENT:
    case KFD_GET_TILE_CONFIG:
    case KFD_RESET_EVENT:
    case KFD_SET_CU_MASK:
    case KFD_SET_EVENT:
    case KFD_SET_MEMORY_POLICY:
    case KFD_SET_SCRATCH_BACKING_VA:
    case KFD_SET_TRAP_HANDLER:
    case KFD_SVM:
    case KFD_UPDATE_QUEUE:
      return 0;
  }
  report("limit the simulated driver does not know the request %#x", request);
  return EINVAL;
}

EXPORT int ioctl(int descriptor, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  // The console's requests have the same type, but carry no structure.
  if (_IOC_TYPE(request) != KFD_IOCTL_TYPE || _IOC_SIZE(request) == 0 || !device_is_open()) {
    return NEXT(ioctl)(descriptor, request, argument);
  }
  int error = answer(_IOC_NR(request), argument);
  if (error) {
    errno = error;
  }
  return error ? -1 : 0;
}
