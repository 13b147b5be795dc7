#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

static void *hip;

noreturn void leave(void) {
  fflush(NULL);
  _exit(0);
}

void *load(const char *library) {
  void *handle = dlopen(library, RTLD_LAZY);
  if (!handle) {
    CONCLUDE("failed it does not load: %s", dlerror());
  }
  return handle;
}

void *hip_function(const char *name) {
  void *function = dlsym(hip, name);
  if (!function) {
    CONCLUDE("untested its HIP runtime has no %s", name);
  }
  return function;
}

const char *hip_error(int status) {
  return ((const char *(*)(int))hip_function("hipGetErrorName"))(status);
}

void start_hip(void *user, const char *otherwise) {
  hip = (user && dlsym(user, "hipGetDeviceCount")) || !otherwise ? user : load(otherwise);
  int gpus = 0;
  int status = HIP(hipGetDeviceCount, (int *), &gpus);
  if (status != 0) {
    CONCLUDE("failed its ROCm does not accept this GPU: %s", hip_error(status));
  }
}

static int probe(int count, char **arguments, char **environment) {
  (void)count, (void)environment;
  // A program that a library starts, such as rocFFT's compiler, must keep its own main function.
  setenv("LD_PRELOAD", strchrnul(getenv("LD_PRELOAD"), ':'), 1);
  if (strcmp(arguments[1], "kernels") == 0) {
    resolve_kernels(arguments[2]);
  }
  if (strcmp(arguments[1], "modules") == 0) {
    start_hip(NULL, arguments[2]);
    load_modules(arguments + 3);
  }
  if (strcmp(arguments[1], "bundles") == 0) {
    start_hip(NULL, arguments[2]);
    load_bundles(arguments[3]);
  }
  report("doing loading it");
  void *library = load(arguments[3]);
  start_hip(library, arguments[2]);
  make_calls(library, arguments + 4);
}

EXPORT int __libc_start_main(void *own_main, int count, char **arguments, void *init, void *fini,
                             void *loader_fini, void *stack_end) {
  (void)own_main;
  report("doing starting");
  return NEXT(__libc_start_main)(probe, count, arguments, init, fini, loader_fini, stack_end);
}
