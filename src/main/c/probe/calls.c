// Calls a library's functions, as LibraryCalls.java spells them. Each call is a list of words:
//
//   call NAME or launch NAME   a function that must return 0; with launch, it must start a kernel
//   =HEX                       an argument with these bytes
//   #HEX                       a pointer to these bytes
//   @HEX                       a pointer to such a pointer
//   &HEX                       a pointer to this offset in the variables, which start as zeros
//   *HEX                       the eight bytes at this offset
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

enum { MOST_ARGUMENTS = 24, VARIABLE_BYTES = 64 << 20 };

static char variables[VARIABLE_BYTES] __attribute__((aligned(16)));

static int digit(char hex) { return hex <= '9' ? hex - '0' : hex - 'a' + 10; }

static uint64_t argument(const char *word) {
  size_t length = strlen(word + 1) / 2;
  // Zeros follow, which end a text and fill up a number.
  uint64_t *value = calloc(length + sizeof *value, 1);
  for (size_t i = 0; i < length; i++) {
    ((unsigned char *)value)[i] = digit(word[1 + 2 * i]) << 4 | digit(word[2 + 2 * i]);
  }
  switch (word[0]) {
    case '#':
      return (uint64_t)value;
    case '@': {
      uint64_t **list = calloc(1, sizeof *list);
      *list = value;
      return (uint64_t)list;
    }
    case '&':
      return (uint64_t)(variables + *value);
    case '*':
      return *(uint64_t *)(variables + *value);
    default:
      return *value;
  }
}

// On x86-64 a function ignores arguments beyond its own, and takes any integer from a whole word.
#define FOUR(x, i) x[i], x[i + 1], x[i + 2], x[i + 3]
static int call(void *function, const uint64_t x[static MOST_ARGUMENTS]) {
  return ((int (*)(uint64_t, ...))function)(FOUR(x, 0), FOUR(x, 4), FOUR(x, 8), FOUR(x, 12),
                                            FOUR(x, 16), FOUR(x, 20));
}

static unsigned kernels_dispatched(void) {
  HIP(hipDeviceSynchronize, (void));
  return &varve_kernels_dispatched ? varve_kernels_dispatched : 0;
}

noreturn void make_calls(void *library, char **words) {
  while (*words) {
    bool launches = strcmp(*words++, "launch") == 0;
    const char *name = *words++;
    uint64_t arguments[MOST_ARGUMENTS] = {0};
    for (int i = 0; *words && strchr("=#@&*", **words); i++) {
      arguments[i] = argument(*words++);
    }
    void *function = dlsym(library, name);
    function = function ? function : hip_function(name);

    report("doing calling %s", name);
    unsigned before = launches ? kernels_dispatched() : 0;
    int status = call(function, arguments);
    if (status != 0) {
      CONCLUDE("failed %s returns the status %d", name, status);
    }
    // rocBLAS 5.5 reports success although its kernel file is gone.
    if (launches && kernels_dispatched() == before && &varve_kernels_dispatched) {
      CONCLUDE("failed %s reports success, but dispatches no kernel", name);
    }
  }
  CONCLUDE("passed");
}
