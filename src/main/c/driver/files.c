// Shows the GPU in /dev and /sys. SimulatedGpu.java has written those files in a folder of their
// own, and each way of reaching one of their paths is led there.
#include <limits.h>
#include <linux/fcntl.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"

static const char *const FOLDERS[] = {"/dev/kfd", "/dev/dri", "/sys/class/kfd",
                                      "/sys/devices/virtual/kfd", "/sys/module/amdgpu"};

// A step has one for each of its targets.
static const char *own_folder(void) { return getenv("VARVE_GPU_FOLDER") ?: "/varve/test/gpu"; }

static bool lies_in(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static const char *redirect(const char *path, char moved[static PATH_MAX]) {
  for (size_t i = 0; path && i < sizeof FOLDERS / sizeof *FOLDERS; i++) {
    if (lies_in(path, FOLDERS[i]) && strlen(own_folder()) + strlen(path) < PATH_MAX) {
      return strcat(strcpy(moved, own_folder()), path);
    }
  }
  return path;
}

static bool is_device(const char *path) {
  return path && (strcmp(path, "/dev/kfd") == 0 || strcmp(path, "/dev/dri/renderD128") == 0);
}

// libc's own headers are left out, since they rename some of these functions.
#define REDIRECTED(type, name, parameters, arguments) \
  EXPORT type name parameters {                       \
    char moved[PATH_MAX];                             \
    path = redirect(path, moved);                     \
    return NEXT(name) arguments;                      \
  }

// clang-format off
REDIRECTED(void *, fopen, (const char *path, const char *mode), (path, mode))
REDIRECTED(void *, fopen64, (const char *path, const char *mode), (path, mode))
REDIRECTED(void *, opendir, (const char *path), (path))
REDIRECTED(int, access, (const char *path, int mode), (path, mode))
REDIRECTED(int, faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags))
REDIRECTED(int, stat, (const char *path, void *to), (path, to))
REDIRECTED(int, stat64, (const char *path, void *to), (path, to))
REDIRECTED(int, lstat, (const char *path, void *to), (path, to))
REDIRECTED(int, lstat64, (const char *path, void *to), (path, to))
REDIRECTED(int, statx, (int at, const char *path, int flags, int mask, void *to), (at, path, flags, mask, to))
// What a program calls for stat if it was built on a glibc before 2.33.
REDIRECTED(int, __xstat, (int version, const char *path, void *to), (version, path, to))
REDIRECTED(int, __xstat64, (int version, const char *path, void *to), (version, path, to))
REDIRECTED(int, __lxstat, (int version, const char *path, void *to), (version, path, to))
REDIRECTED(int, __lxstat64, (int version, const char *path, void *to), (version, path, to))
// clang-format on

// A mode follows the flags only if a file may be created, but passing on any value does no harm.
#define MODE_AFTER(flags)          \
  ({                               \
    va_list rest;                  \
    va_start(rest, flags);         \
    int given = va_arg(rest, int); \
    va_end(rest);                  \
    given;                         \
  })

EXPORT int openat(int at, const char *path, int flags, ...) {
  char moved[PATH_MAX];
  const char *real = redirect(path, moved);
  return is_device(path) ? open_device() : NEXT(openat)(at, real, flags, MODE_AFTER(flags));
}

EXPORT int open(const char *path, int flags, ...) {
  return openat(AT_FDCWD, path, flags, MODE_AFTER(flags));
}

EXPORT int __open_2(const char *path, int flags) { return open(path, flags, 0); }

EXPORT int openat64(int, const char *, int, ...) __attribute__((alias("openat")));
EXPORT int open64(const char *, int, ...) __attribute__((alias("open")));
EXPORT int __open64_2(const char *, int) __attribute__((alias("__open_2")));
