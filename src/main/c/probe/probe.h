// Drives an image's own HIP runtime, with none of ROCm's headers. Preloaded into any program, it
// runs in place of that program's main function, after its constructors. The arguments are:
//
//   kernels [LIBRARY]          resolve each kernel that the library, or the program, registers
//   modules HIP FILE...        load each code object
//   bundles HIP ARCHIVE        load each bundle in a static library
//   calls HIP LIBRARY WORD...  call a library; see calls.c
//
// It reports what it does, and ends with "passed", "failed", "untested", or "nothing" for a file
// that has no kernels.
#ifndef VARVE_PROBE_H
#define VARVE_PROBE_H

#include <stdbool.h>
#include <stdnoreturn.h>

#include "preload.h"

// The simulated driver's counters. Their addresses are null on a real GPU.
extern EXPORT volatile unsigned varve_code_objects_loaded __attribute__((weak));
extern EXPORT volatile unsigned varve_kernels_dispatched __attribute__((weak));

// Ends the process at once: a runtime that has failed may hang in its destructors.
#define CONCLUDE(...) (report(__VA_ARGS__), leave())
noreturn void leave(void);

// Loads a library, or with NULL gives the program.
void *load(const char *library);

// Starts the HIP runtime that a loaded file uses, or else the one in the file `otherwise`.
void start_hip(void *user, const char *otherwise);
void *hip_function(const char *name);
const char *hip_error(int status);
#define HIP(name, type, ...) ((int(*) type)hip_function(#name))(__VA_ARGS__)

noreturn void resolve_kernels(const char *library);
noreturn void load_modules(char **files);
noreturn void load_bundles(const char *archive);
noreturn void make_calls(void *library, char **words);

#endif
