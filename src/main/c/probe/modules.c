// Has HIP load device code that no constructor registers.
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

noreturn void load_modules(char **files) {
  for (; *files; files++) {
    report("doing loading %s", *files);
    void *module;
    int status = HIP(hipModuleLoad, (void **, const char *), &module, *files);
    if (status != 0) {
      CONCLUDE("failed %s does not load: %s", *files, hip_error(status));
    }
    HIP(hipModuleUnload, (void *), module);
  }
  CONCLUDE("passed");
}

// https://clang.llvm.org/docs/ClangOffloadBundler.html
static const char PLAIN[] = "__CLANG_OFFLOAD_BUNDLE__", COMPRESSED[] = "CCOB";

enum { LONGEST_HEADER = 32 };

// The name of a section may start as a bundle does, but small numbers follow only in a bundle.
static bool starts_bundle(const char *at) {
  if (*at == *PLAIN && memcmp(at, PLAIN, strlen(PLAIN)) == 0) {
    uint64_t entries;
    memcpy(&entries, at + strlen(PLAIN), sizeof entries);
    return entries > 0 && entries <= 256;
  }
  if (*at == *COMPRESSED && memcmp(at, COMPRESSED, strlen(COMPRESSED)) == 0) {
    uint16_t version_and_method[2];
    memcpy(version_and_method, at + strlen(COMPRESSED), sizeof version_and_method);
    return version_and_method[0] > 0 && version_and_method[0] <= 3 && version_and_method[1] <= 1;
  }
  return false;
}

noreturn void load_bundles(const char *archive) {
  report("doing reading it");
  int file = open(archive, O_RDONLY);
  off_t size = lseek(file, 0, SEEK_END);
  char *bytes = size < 0 ? NULL : calloc(size + LONGEST_HEADER, 1);
  for (off_t done = 0, count = 1; done != size; done += count) {
    if (!bytes || (count = pread(file, bytes + done, size - done, done)) <= 0) {
      CONCLUDE("failed it cannot be read");
    }
  }

  report("doing loading its device code");
  size_t loaded = 0;
  for (const char *at = bytes; at < bytes + size; at++) {
    if (starts_bundle(at)) {
      void *module;
      int status = HIP(hipModuleLoadData, (void **, const void *), &module, at);
      if (status != 0) {
        CONCLUDE("failed HIP does not load its code: %s", hip_error(status));
      }
      HIP(hipModuleUnload, (void *), module);
      loaded++;
    }
  }
  if (loaded == 0) {
    CONCLUDE("untested its device code is not linked yet");
  }
  CONCLUDE("passed %zu bundle%s loaded", loaded, loaded == 1 ? "" : "s");
}
