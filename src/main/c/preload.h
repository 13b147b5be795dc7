// What the preloaded libraries share.
#ifndef VARVE_PRELOAD_H
#define VARVE_PRELOAD_H

#include <dlfcn.h>

// Marks a function that takes the place of another library's, or that another library calls.
#define EXPORT __attribute__((visibility("default")))

// The function that an exported one of the same name hides.
#define NEXT(name)                    \
  ({                                  \
    static void *next;                \
    if (!next) {                      \
      next = dlsym(RTLD_NEXT, #name); \
    }                                 \
    (__typeof__(&name))next;          \
  })

// Adds a line to the report that RunRecord.java reads. Its first word says what kind of line it is.
void report(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
