// The command processor: a thread that takes AQL packets off each queue, in order.
// The packets are those of the HSA Platform System Architecture Specification, section 2.9.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <time.h>
#include <unistd.h>

#include "driver.h"

enum { MOST_QUEUES = 512, IDLE_MICROSECONDS = 200 };
enum { VENDOR = 0, INVALID = 1, KERNEL_DISPATCH = 2, BARRIER_AND = 3, BARRIER_OR = 5 };
enum { VENDOR_BARRIER_VALUE = 2 };
enum { EQUAL, NOT_EQUAL, LESS, AT_LEAST };

// ROCr's amd_signal_t.
struct signal {
  int64_t kind, value;
  uint64_t mailbox, event, start_time, end_time;
};

union packet {
  struct {
    uint16_t header;
    uint8_t vendor_format, reserved[5];
    struct signal *dependencies[5];
    uint64_t unused;
    struct signal *completion;
  };
  struct {
    uint64_t header;
    struct signal *signal;
    int64_t wanted, mask;
    uint32_t condition;
  } barrier_value;
  struct dispatch_packet dispatch;
};

_Static_assert(sizeof(union packet) == 64, "a packet has 64 bytes");

struct queue {
  union packet *ring;
  uint64_t slots, *read_index, *write_index;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct queue queues[MOST_QUEUES];

uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static int64_t value_of(const struct signal *signal) {
  return __atomic_load_n(&signal->value, __ATOMIC_ACQUIRE);
}

static bool has_value(const union packet *packet) {
  int64_t value = value_of(packet->barrier_value.signal) & packet->barrier_value.mask;
  switch (packet->barrier_value.condition) {
    case EQUAL:
      return value == packet->barrier_value.wanted;
    case NOT_EQUAL:
      return value != packet->barrier_value.wanted;
    case LESS:
      return value < packet->barrier_value.wanted;
    default:
      return value >= packet->barrier_value.wanted;
  }
}

static bool must_wait(const union packet *packet, int type) {
  if (type == VENDOR) {  // The other formats flush caches.
    return packet->vendor_format == VENDOR_BARRIER_VALUE && packet->barrier_value.signal &&
           !has_value(packet);
  }
  if (type != BARRIER_AND && type != BARRIER_OR) {
    return type == INVALID;  // It has not been written yet.
  }
  int given = 0, pending = 0;
  for (int i = 0; i < 5; i++) {
    if (packet->dependencies[i]) {
      given++;
      pending += value_of(packet->dependencies[i]) != 0;
    }
  }
  return pending > 0 && (type == BARRIER_AND || pending == given);
}

// Returns whether a packet was done.
static bool advance(const struct queue *queue) {
  if (!queue->ring || *queue->read_index >= __atomic_load_n(queue->write_index, __ATOMIC_ACQUIRE)) {
    return false;
  }
  union packet *packet = &queue->ring[*queue->read_index % queue->slots];
  int type = __atomic_load_n(&packet->header, __ATOMIC_ACQUIRE) & 0xff;
  if (must_wait(packet, type)) {
    return false;
  }
  uint64_t start = nanoseconds();
  if (type == KERNEL_DISPATCH) {
    dispatch(&packet->dispatch);
  }
  struct signal *completion = packet->completion;
  __atomic_store_n(&packet->header, INVALID, __ATOMIC_RELEASE);
  __atomic_add_fetch(queue->read_index, 1, __ATOMIC_RELEASE);
  if (completion) {
    completion->start_time = start;
    completion->end_time = nanoseconds();
    __atomic_sub_fetch(&completion->value, 1, __ATOMIC_RELEASE);
  }
  return true;
}

// The caller holds the lock.
static void drain(void) {
  for (bool busy = true; busy;) {
    busy = false;
    for (int i = 0; i < MOST_QUEUES; i++) {
      busy |= advance(&queues[i]);
    }
  }
}

static void *process_queues(void *unused) {
  // Signals are for the program's own threads.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  for (;;) {
    pthread_mutex_lock(&lock);
    drain();
    pthread_mutex_unlock(&lock);
    usleep(IDLE_MICROSECONDS);
  }
  return unused;
}

static pid_t processor_owner;

// A kernel that a program starts just before it ends counts too. A forked child has no such thread,
// and may have been left with the lock held.
__attribute__((destructor)) static void finish(void) {
  if (processor_owner == getpid()) {
    pthread_mutex_lock(&lock);
    drain();
    pthread_mutex_unlock(&lock);
  }
}

int create_queue(struct kfd_create_queue *request) {
  if (request->type != KFD_QUEUE_COMPUTE_AQL) {
    report("limit the simulated GPU has no queues of type %u, such as a copy engine's",
           request->type);
    return EINVAL;
  }
  pthread_mutex_lock(&lock);
  uint32_t id = 0;
  while (id < MOST_QUEUES && queues[id].ring) {
    id++;
  }
  if (id < MOST_QUEUES) {
    queues[id] =
        (struct queue){(union packet *)request->ring, request->ring_size / sizeof(union packet),
                       (uint64_t *)request->read_index, (uint64_t *)request->write_index};
  }
  if (!processor_owner) {
    pthread_t thread;
    pthread_create(&thread, NULL, process_queues, NULL);
    processor_owner = getpid();
  }
  pthread_mutex_unlock(&lock);
  request->id = id;
  request->doorbell_offset = id * sizeof(uint64_t);
  return id < MOST_QUEUES ? 0 : ENOMEM;
}

void destroy_queue(uint32_t id) {
  pthread_mutex_lock(&lock);
  queues[id].ring = NULL;
  pthread_mutex_unlock(&lock);
}
