#include <dirent.h>
#include <errno.h>

#include "toolbox.h"

// Absolute, as if the working folder were the root. A name has at most 255 bytes.
static char path[LONGEST_PATH + 257];
static visitor *visit;
static char **pruned;
static dev_t device;

static int is_pruned(void) {
  for (char **next = pruned; *next; next++) {
    if (equal(*next, path)) {
      return 1;
    }
  }
  return 0;
}

// Visits what is in an open folder, whose path is so long, and closes it.
static void walk_folder(long folder, size_t end) {
  // The deepest folder of all still fits the stack.
  char entries[2048] __attribute__((aligned(8)));
  must(end < LONGEST_PATH ? 0 : -ENAMETOOLONG, path);
  for (long size; (size = must(CALL(getdents64, folder, entries, sizeof entries, 0), path));) {
    for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
      const char *name = ((struct dirent64 *)(entries + at))->d_name;
      path[end] = '/';
      __builtin_memcpy(path + end + 1, name, length(name) + 1);
      if (equal(name, ".") || equal(name, "..") || is_pruned()) {
        continue;
      }
      struct stat facts;
      long found = CALL(newfstatat, folder, name, &facts, AT_SYMLINK_NOFOLLOW);
      // overlayfs lists a whiteout that hides nothing.
      if (found == -ENOENT) {
        continue;
      }
      must(found, path);
      visit(path + 1, &facts);
      if (S_ISDIR(facts.st_mode) && facts.st_dev == device) {
        walk_folder(must(CALL(openat, folder, name, O_DIRECTORY | O_NOFOLLOW, 0), path),
                    length(path));
      }
    }
  }
  CALL(close, folder, 0, 0, 0);
}

void walk(visitor *each, char **left_out) {
  struct stat top;
  long folder = must(CALL(open, ".", O_DIRECTORY, 0, 0), ".");
  must(CALL(fstat, folder, &top, 0, 0), ".");
  visit = each, pruned = left_out, device = top.st_dev;
  walk_folder(folder, 0);
}
