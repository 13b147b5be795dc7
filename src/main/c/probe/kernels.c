// Has HIP load a file's device code, and find in it each kernel that the file registers.
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "probe.h"

// A bundle is the device code of one source file.
struct kernel {
  const struct link_map *file;
  const void *bundle, *handle;
  const char *name;
};

typedef void register_function(void *, const void *, char *, const char *, unsigned, void *, void *,
                               void *, void *, void *);

static struct kernel *kernels;
static size_t kernel_count;

// A file's constructors call this for each of its kernels.
EXPORT void __hipRegisterFunction(void *bundle, const void *handle, char *function,
                                  const char *name, unsigned threads, void *a, void *b, void *c,
                                  void *d, void *e) {
  static const void *last_bundle;
  static struct link_map *file;
  static register_function *hips_own;
  if (!file || bundle != last_bundle) {
    // A file that dlopen loads has its HIP to itself, where RTLD_NEXT would not look.
    Dl_info unused;
    dladdr1(__builtin_return_address(0), &unused, (void **)&file, RTLD_DL_LINKMAP);
    void *scope = *file->l_name ? dlopen(file->l_name, RTLD_LAZY | RTLD_NOLOAD) : RTLD_NEXT;
    hips_own = dlsym(scope, "__hipRegisterFunction");
    last_bundle = bundle;
  }
  if (!hips_own) {
    CONCLUDE("untested %s leaves it to its program to load HIP", file->l_name);
  }
  if ((kernel_count & (kernel_count + 1)) == 0) {
    kernels = realloc(kernels, 2 * (kernel_count + 1) * sizeof *kernels);
  }
  kernels[kernel_count++] = (struct kernel){file, bundle, handle, name};
  hips_own(bundle, handle, function, name, threads, a, b, c, d, e);
}

enum { ABORTED = -1 };

static sigjmp_buf after_abort;

static void on_abort(int number) { siglongjmp(after_abort, number); }

// HIP aborts at a kernel that its code object lacks.
static int resolve(const struct kernel *kernel) {
  char attributes[256];
  signal(SIGABRT, on_abort);
  int status = ABORTED;
  if (sigsetjmp(after_abort, 1) == 0) {
    status = HIP(hipFuncGetAttributes, (void *, const void *), attributes, kernel->handle);
  }
  signal(SIGABRT, SIG_DFL);
  return status;
}

static unsigned code_objects_loaded(void) {
  return &varve_code_objects_loaded ? varve_code_objects_loaded : 0;
}

// A source may define a kernel for some GPUs only, so one that is absent from code that did load is
// no fault. Returns the kernel after the bundle's last.
static size_t resolve_bundle(size_t first, size_t *resolved) {
  unsigned loaded_before = code_objects_loaded();
  size_t resolved_before = *resolved;
  int failure = 0;
  size_t next = first;
  for (; next < kernel_count && kernels[next].bundle == kernels[first].bundle; next++) {
    int status = resolve(&kernels[next]);
    *resolved += status == 0;
    failure = status ? status : failure;
  }
  if (*resolved == resolved_before && code_objects_loaded() == loaded_before) {
    CONCLUDE("failed HIP loads no code for %.200s: %s", kernels[first].name,
             failure == ABORTED ? "it aborts" : hip_error(failure));
  }
  return next;
}

noreturn void resolve_kernels(const char *library) {
  report("doing loading it");
  void *handle = load(library);
  struct link_map *file;
  dlinfo(handle, RTLD_DI_LINKMAP, &file);
  report("doing starting HIP");
  start_hip(handle, NULL);

  report("doing loading its device code");
  size_t resolved = 0;
  for (size_t i = 0; i < kernel_count;) {
    i = kernels[i].file == file ? resolve_bundle(i, &resolved) : i + 1;
  }
  if (resolved == 0) {
    CONCLUDE("nothing");
  }
  CONCLUDE("passed %zu kernel%s resolved", resolved, resolved == 1 ? "" : "s");
}
