// What is in a file, for the compile cache. A table there spares reading a compiler for every
// look-up.
#include <sys/mman.h>
#include <time.h>

#include "toolbox.h"

#define TABLE CACHE "contents"
#define SLOTS 65536
// Large files have slots of their own, so that no header pushes one out.
#define LARGE (1 << 20)
#define LARGE_SLOTS 8192
// Longer than a tick of the clock that dates files.
#define SETTLED_NANOSECONDS 50000000

// No program can set the time at which an inode changed, so this names one content.
struct stamp {
  unsigned long inode, size;
  struct timespec modified, changed;
};

// Writers take no lock, so a slot counts only if its seal fits both the stamp and the content.
struct slot {
  struct content content;
  struct digest seal;
};

struct bytes map_file(const char *path) {
  struct stat facts;
  struct bytes all = {NULL, 0};
  long file = CALL(open, path, O_RDONLY | O_NONBLOCK, 0, 0);
  if (file >= 0 && CALL(fstat, file, &facts, 0, 0) == 0 && S_ISREG(facts.st_mode)) {
    long start = facts.st_size ? call(SYS_mmap, 0, facts.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                               : (long)"";
    all = start < 0 ? all : (struct bytes){(char *)start, facts.st_size};
  }
  CALL(close, file, 0, 0, 0);
  return all;
}

void unmap_file(struct bytes file) {
  if (file.count) {
    CALL(munmap, file.start, file.count, 0, 0);
  }
}

static int has_at(struct bytes text, size_t at, const char *word) {
  while (*word && at < text.count && text.start[at] == *word) {
    at++, word++;
  }
  return !*word;
}

static int read_content(const char *path, struct content *content) {
  struct bytes file = map_file(path);
  if (!file.start) {
    return 0;
  }
  *content = (struct content){digest_of(file.start, file.count), 0, 0};
  // Every compiler holds these names itself.
  for (size_t at = has_at(file, 0, "\177ELF") ? file.count : 0; at + 2 < file.count; at++) {
    if (file.start[at] == '_' && file.start[at + 1] == '_') {
      content->names_clock |= has_at(file, at, "__DATE__") || has_at(file, at, "__TIME__");
      content->names_file_time |= has_at(file, at, "__TIMESTAMP__");
    }
  }
  unmap_file(file);
  return 1;
}

static struct digest seal(struct stamp stamp, struct content content) {
  struct {
    struct stamp stamp;
    struct content content;
  } both = {stamp, content};
  return digest_of(&both, sizeof both);
}

// A file may change again within the same tick. Times without a fraction are coarse, or made up.
static int is_settled(struct timespec changed) {
  struct timespec now;
  CALL(clock_gettime, CLOCK_REALTIME, &now, 0, 0);
  return changed.tv_nsec &&
         (now.tv_sec - changed.tv_sec) * 1000000000 + now.tv_nsec - changed.tv_nsec >
             SETTLED_NANOSECONDS;
}

int content_of(const char *path, const struct stat *facts, struct content *content) {
  static long table;
  table = table ?: CALL(open, TABLE, O_RDWR | O_CREAT | O_CLOEXEC, 0666, 0);
  struct stamp stamp = {facts->st_ino, facts->st_size, facts->st_mtim, facts->st_ctim};
  // By its path, so that a source that is copied in for each step keeps one slot.
  unsigned long index = digest_of(path, length(path)).words[0];
  index = stamp.size < LARGE ? LARGE_SLOTS + index % SLOTS : index % LARGE_SLOTS;
  struct slot slot;
  if (CALL(pread64, table, &slot, sizeof slot, index * sizeof slot) == sizeof slot &&
      same_digest(slot.seal, seal(stamp, slot.content))) {
    *content = slot.content;
    return 1;
  }
  int settled = is_settled(stamp.changed);
  struct stat later;
  if (!read_content(path, content) || CALL(stat, path, &later, 0, 0) < 0 ||
      later.st_ino != stamp.inode || later.st_ctime != stamp.changed.tv_sec ||
      later.st_ctim.tv_nsec != stamp.changed.tv_nsec) {
    return 0;
  }
  if (settled) {
    slot = (struct slot){*content, seal(stamp, *content)};
    CALL(pwrite64, table, &slot, sizeof slot, index * sizeof slot);
  }
  return 1;
}
