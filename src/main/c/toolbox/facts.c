// A fact is what a command found at a path: nothing, a folder, a link, or a file with some content.
// While all its facts hold, the command would do the same again.
#include <dirent.h>
#include <errno.h>

#include "toolbox.h"

// Any new library changes this file, so each library's fact holds only its own lines of it.
#define LINKER_CACHE "/etc/ld.so.cache"
#define COUNTS "/varve/ccache.log"

static int holds_text(const char *text, const char *part) {
  for (; *text; text++) {
    if (after(part, (char *)text)) {
      return 1;
    }
  }
  return 0;
}

static int is_of_kernel(char *path) {
  return after("/proc/", path) || after("/sys/", path) || after("/dev/", path);
}

int is_irrelevant(char *path) {
  // hipcc may ask the driver which GPUs there are.
  return (is_of_kernel(path) && !holds_text(path, "kfd") && !after("/dev/shm/", path)) ||
         after(CACHE, path) || after(SCRATCH, path) || equal(path, COUNTS) ||
         equal(path, LINKER_CACHE);
}

// The sum does not depend on the order.
static void add_name(struct digest *sum, const char *name) {
  struct digest one = digest_of(name, length(name));
  for (int i = 0; i < 4; i++) {
    sum->words[i] += one.words[i];
  }
}

const char *last_name(const char *path) {
  const char *name = path + length(path);
  while (name > path && *name != '/') {
    name--;
  }
  return name;
}

static void add_namesakes(struct digest *sum, const char *library) {
  static struct bytes cache;
  cache = cache.start ? cache : map_file(LINKER_CACHE);
  const char *name = last_name(library);
  size_t size = length(name);
  for (size_t at = 0, start = 0; at < cache.count; at++) {
    if (!cache.start[at]) {
      if (at - start >= size && equal(cache.start + at - size, name)) {
        add_name(sum, cache.start + start);
      }
      start = at + 1;
    }
  }
}

static int add_listing(struct digest *sum, const char *path) {
  char entries[4096] __attribute__((aligned(8)));
  long folder = CALL(open, path, O_DIRECTORY, 0, 0), size;
  while ((size = CALL(getdents64, folder, entries, sizeof entries, 0)) > 0) {
    for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
      add_name(sum, ((struct dirent64 *)(entries + at))->d_name);
    }
  }
  CALL(close, folder, 0, 0, 0);
  return size == 0;
}

// A compiler looks for its headers beside its real path, and may know a header again by that.
static int add_real_path(struct digest *sum, const char *path) {
  char link[48] = "/proc/self/fd/", real[LONGEST_PATH];
  long file = CALL(open, path, O_PATH, 0, 0);
  format(link + length(link), file < 0 ? 0 : file, 10, 1);
  long size = file < 0 ? file : CALL(readlink, link, real, sizeof real - 1, 0);
  CALL(close, file, 0, 0, 0);
  if (size > 0) {
    real[size] = 0;
    add_name(sum, *path == '/' ? real : shorten(real));
  }
  return size > 0;
}

struct fact fact_of(enum interest interest, const char *path) {
  struct {
    long error, kind;
    struct digest link, names, content;
  } state = {0};
  struct stat found;
  state.error = CALL(lstat, path, &found, 0, 0);
  if (!state.error && S_ISLNK(found.st_mode)) {
    char target[LONGEST_PATH];
    long size = CALL(readlink, path, target, sizeof target, 0);
    state.link = digest_of(target, size < 0 ? 0 : size);
    state.error = CALL(stat, path, &found, 0, 0);
  }
  int known = 1;
  if (state.error) {
    known = state.error == -ENOENT || state.error == -ENOTDIR || state.error == -EACCES;
  } else if (is_of_kernel((char *)path) && holds_text(path, "kfd")) {
    known = 0;
  } else if (S_ISDIR(found.st_mode)) {
    state.kind = S_IFDIR;
    known = interest != NAMES || add_listing(&state.names, path);
  } else {
    struct content content = {0};
    known = S_ISREG(found.st_mode) && content_of(path, &found, &content) &&
            add_real_path(&state.names, path) && !content.names_file_time &&
            (!content.names_clock || *(variable("SOURCE_DATE_EPOCH=") ?: ""));
    state.kind = found.st_mode & (S_IFMT | S_IXUSR);
    state.content = content.digest;
    if (holds_text(path, ".so")) {
      add_namesakes(&state.names, path);
    }
  }
  return (struct fact){known ? interest : DOUBT, digest_of(&state, sizeof state)};
}

size_t size_of_fact(const struct fact *fact) { return sizeof *fact + length(PATH_OF(fact)) + 1; }

int fact_holds(const struct fact *fact) {
  if (fact->interest == DOUBT) {
    return 0;
  }
  struct fact now = fact_of(fact->interest, PATH_OF(fact));
  return now.interest == fact->interest && same_digest(now.state, fact->state);
}

char *shorten(char *path) {
  static char folder[LONGEST_PATH];
  if (!*folder) {
    must(CALL(getcwd, folder, sizeof folder, 0, 0), "the working folder");
  }
  char *rest = after(folder[1] ? folder : "", path);
  if (rest && (!*rest || *rest == '/')) {
    for (path = rest; *path == '/';) {
      path++;
    }
  }
  while (after("./", path) && path[2] != '/') {
    path += 2;
  }
  return *path ? path : ".";
}

int is_new(const void *bytes, size_t size) {
  enum { PLACES = 1 << 16 };
  static struct digest *seen[PLACES];
  static size_t count;
  struct digest name = digest_of(bytes, size);
  size_t place = name.words[0] % PLACES;
  for (; seen[place]; place = (place + 1) % PLACES) {
    if (same_digest(*seen[place], name)) {
      return 0;
    }
  }
  if (count++ < PLACES / 2) {
    *(seen[place] = allocate(sizeof name)) = name;
  }
  return 1;
}
