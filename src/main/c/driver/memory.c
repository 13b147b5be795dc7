// The GPU's memory. Every device node is the same sparse file in the host's memory, and each buffer
// has a range of it, so the runtime's own calls of mmap work as they are.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver.h"

enum { PAGE = 4096 };

static const off_t DEVICE_SIZE = (off_t)1 << 46;

struct buffer {
  uint64_t address, size, offset;
  uint32_t flags;
  struct buffer *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int device = -1;
static struct buffer *buffers;
static uint64_t next_offset = 1 << 20;  // The doorbells lie below.

int open_device(void) {
  pthread_mutex_lock(&lock);
  if (device < 0) {
    device = memfd_create("simulated-gpu", MFD_CLOEXEC);
    if (device < 0 || ftruncate(device, DEVICE_SIZE) != 0) {
      report("limit this sandbox cannot map the simulated GPU's memory");
    }
  }
  pthread_mutex_unlock(&lock);
  return fcntl(device, F_DUPFD_CLOEXEC, 3);
}

bool device_is_open(void) { return device >= 0; }

int allocate_buffer(struct kfd_allocate_memory *request) {
  struct buffer *buffer = malloc(sizeof *buffer);
  if (!buffer) {
    return ENOMEM;
  }
  pthread_mutex_lock(&lock);
  *buffer = (struct buffer){request->address, request->size, next_offset, request->flags, buffers};
  buffers = buffer;
  next_offset += (request->size + PAGE - 1) / PAGE * PAGE;
  pthread_mutex_unlock(&lock);
  request->handle = (uint64_t)buffer;
  request->mmap_offset = buffer->offset;
  return 0;
}

// The runtime maps the GPU's own memory with no access, but here the command processor is a thread.
void map_buffer(uint64_t handle) {
  const struct buffer *buffer = (const struct buffer *)handle;
  if (!(buffer->flags & KFD_MEMORY_USERPTR)) {
    mprotect((void *)buffer->address, buffer->size, PROT_READ | PROT_WRITE);
  }
}

void free_buffer(uint64_t handle) {
  struct buffer *buffer = (struct buffer *)handle;
  pthread_mutex_lock(&lock);
  struct buffer **link = &buffers;
  while (*link != buffer) {
    link = &(*link)->next;
  }
  *link = buffer->next;
  pthread_mutex_unlock(&lock);
  fallocate(device, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, buffer->offset, buffer->size);
  free(buffer);
}

uint64_t vram_buffer_at(uint64_t address) {
  uint64_t start = 0;
  pthread_mutex_lock(&lock);
  for (const struct buffer *buffer = buffers; buffer && !start; buffer = buffer->next) {
    if ((buffer->flags & KFD_MEMORY_VRAM) && address - buffer->address < buffer->size) {
      start = buffer->address;
    }
  }
  pthread_mutex_unlock(&lock);
  return start;
}
