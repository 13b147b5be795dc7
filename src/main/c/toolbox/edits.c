// The changes to a sandbox's files that unpacking a tar cannot make.
#include <dirent.h>
#include <errno.h>
#include <stdint.h>

#include "toolbox.h"

// Counts what an open folder holds, and closes it. What is mounted in it is busy, and stays.
static long go_through(long folder, int removing) {
  char entries[2048] __attribute__((aligned(8)));
  long count = 0;
  for (long size; (size = CALL(getdents64, folder, entries, sizeof entries, 0)) > 0;) {
    for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
      const char *name = ((struct dirent64 *)(entries + at))->d_name;
      if (equal(name, ".") || equal(name, "..")) {
        continue;
      }
      count++;
      if (removing) {
        remove_path(folder, name);
      }
    }
  }
  CALL(close, folder, 0, 0, 0);
  return count;
}

int is_empty(const char *folder) {
  return !go_through(must(CALL(open, folder, O_DIRECTORY, 0, 0), folder), 0);
}

void empty(const char *folder) {
  go_through(must(CALL(open, folder, O_DIRECTORY, 0, 0), folder), 1);
}

// A folder stays, empty, if something is mounted in it.
void remove_path(long folder, const char *path) {
  long result = CALL(unlinkat, folder, path, 0, 0);
  if (result == -EISDIR) {
    result = CALL(unlinkat, folder, path, AT_REMOVEDIR, 0);
  }
  if (result == -ENOTEMPTY) {
    go_through(must(CALL(openat, folder, path, O_DIRECTORY | O_NOFOLLOW, 0), path), 1);
    result = CALL(unlinkat, folder, path, AT_REMOVEDIR, 0);
  }
  int harmless =
      result == -EBUSY || result == -ENOTEMPTY || result == -ENOENT || result == -ENOTDIR;
  must(harmless ? 0 : result, path);
}

// Writes a file of the items, which are in hexadecimal.
void write_items(const char *path, char **owner_and_mode) {
  long file = must(CALL(open, path, O_WRONLY | O_CREAT | O_TRUNC, 0, 0), path);
  char *hex;
  for (unsigned index = 0; (hex = item(index)); index++) {
    size_t size = length(hex) / 2;
    for (size_t at = 0; at < 2 * size; at++) {
      int digit = hex[at] <= '9' ? hex[at] - '0' : hex[at] - 'a' + 10;
      hex[at / 2] = at % 2 ? hex[at / 2] | digit : digit << 4;
    }
    must(CALL(write, file, hex, size, 0) == (long)size ? 0 : -ENOSPC, path);
  }
  must(CALL(fchown, file, parse(owner_and_mode[0]), parse(owner_and_mode[1]), 0), path);
  must(CALL(fchmod, file, parse(owner_and_mode[2]), 0, 0), path);
}

static const char *next_word(const char *word) { return word + length(word) + 1; }

// The list has a time in nanoseconds and a path for each file, both ended by a NUL.
void date_files(const char *list) {
  for (const char *time = read_whole(list); *time; time = next_word(next_word(time))) {
    struct timespec when = {.tv_sec = parse(time) / 1000000000,
                            .tv_nsec = parse(time) % 1000000000};
    struct timespec times[2] = {when, when};
    CALL(utimensat, AT_FDCWD, next_word(time), times, AT_SYMLINK_NOFOLLOW);
  }
}

// The list has the old time of a Python source, its new one, and the path of its bytecode. Only
// bytecode that was up to date is told the new time; see PEP 552.
void date_bytecode(const char *list) {
  for (const char *old = read_whole(list), *path; *old; old = next_word(path)) {
    path = next_word(next_word(old));
    uint32_t header[3] = {0}, time = parse(next_word(old));
    long file = CALL(open, path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0, 0);
    CALL(pread64, file, header, sizeof header, 0);
    // Before Python 3.7 there was no field of flags.
    int field = header[1] ? 1 : 2;
    if (header[0] >> 16 == 0x0a0d && header[field] == (uint32_t)parse(old)) {
      must(CALL(pwrite64, file, &time, sizeof time, field * sizeof time), path);
    }
    CALL(close, file, 0, 0, 0);
  }
}

// Ninja goes by the third field of a line of its log, and not by the output's own time. That is in
// nanoseconds, or in seconds before Ninja 1.9. Zeros in front keep its width.
static void date_ninja_log(char *log, unsigned long seconds) {
  for (int field = 0; *log; log++) {
    field = *log == '\n' ? 0 : field + (*log == '\t');
    if (*log != '\t' || field != 2) {
      continue;
    }
    unsigned long noted = parse(log + 1);
    unsigned long latest = noted >> 40 ? seconds * 1000000000 : seconds;
    if (noted > latest) {
      int digits = 0;
      while (log[digits + 1] >= '0' && log[digits + 1] <= '9') {
        digits++;
      }
      *format(log + 1, latest, 10, digits) = '\t';
    }
  }
}

// The list has the latest time that a log of Ninja's may name, and its path.
void date_ninja_logs(const char *list) {
  for (const char *time = read_whole(list); *time; time = next_word(next_word(time))) {
    const char *path = next_word(time);
    struct stat facts;
    if (CALL(lstat, path, &facts, 0, 0) == 0 && S_ISREG(facts.st_mode)) {
      char *log = read_whole(path);
      date_ninja_log(log, parse(time));
      long file = must(CALL(open, path, O_WRONLY, 0, 0), path);
      must(CALL(write, file, log, facts.st_size, 0) == facts.st_size ? 0 : -ENOSPC, path);
      CALL(close, file, 0, 0, 0);
    }
  }
}
