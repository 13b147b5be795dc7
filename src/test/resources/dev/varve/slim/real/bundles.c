// bundles GPU GENERIC LIBRARY: loads a library, and asks the system's comgr for the GPU's code in
// each bundle that it registers, or as the runtime does, for its generic target's.
// Link with -rdynamic, so that these functions stand in for HIP's.
#include <amd_comgr/amd_comgr.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(call) \
  if ((call) != AMD_COMGR_STATUS_SUCCESS) exit(fprintf(stderr, "%s failed\n", #call))

static const char *own, *generic;
static int registered, found, compressed;

static uint64_t word(const char *at) {
  uint64_t value;
  memcpy(&value, at, sizeof value);
  return value;
}

static amd_comgr_data_t data_of(amd_comgr_data_kind_t kind, const char *bytes, size_t size) {
  amd_comgr_data_t data;
  MUST(amd_comgr_create_data(kind, &data));
  MUST(amd_comgr_set_data(data, size, bytes));
  MUST(amd_comgr_set_data_name(data, "bundle"));
  return data;
}

static int in_plain(const char *bundle, const char *gpu) {
  const char *row = bundle + 32;
  size_t size = 0;
  for (uint64_t left = word(bundle + 24); left > 0; left--, row += 24 + word(row + 16)) {
    if (word(row) + word(row + 8) > size) size = word(row) + word(row + 8);
  }
  char isa[99];
  snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%s", gpu);
  amd_comgr_code_object_info_t code = {isa, 0, 0};
  amd_comgr_data_t data = data_of(AMD_COMGR_DATA_KIND_FATBIN, bundle, size);
  MUST(amd_comgr_lookup_code_object(data, &code, 1));
  amd_comgr_release_data(data);
  return code.size > 0 && memcmp(bundle + code.offset, "\177ELF", 4) == 0;
}

static int in_compressed(const char *bundle, const char *gpu) {
#if AMD_COMGR_INTERFACE_VERSION_MAJOR >= 3
  size_t size = bundle[4] == 2 ? (uint32_t)word(bundle + 8) : word(bundle + 8);
  char id[99], start[4];
  const char *ids[] = {id};
  snprintf(id, sizeof id, "hipv4-amdgcn-amd-amdhsa--%s", gpu);
  amd_comgr_data_set_t in, out;
  amd_comgr_action_info_t action;
  amd_comgr_data_t code;
  MUST(amd_comgr_create_data_set(&in));
  MUST(amd_comgr_create_data_set(&out));
  MUST(amd_comgr_data_set_add(in, data_of(AMD_COMGR_DATA_KIND_OBJ_BUNDLE, bundle, size)));
  MUST(amd_comgr_create_action_info(&action));
  MUST(amd_comgr_action_info_set_bundle_entry_ids(action, ids, 1));
  MUST(amd_comgr_do_action(AMD_COMGR_ACTION_UNBUNDLE, action, in, out));
  MUST(amd_comgr_action_data_get_data(out, AMD_COMGR_DATA_KIND_EXECUTABLE, 0, &code));
  MUST(amd_comgr_get_data(code, &size, NULL));
  if (size < sizeof start) return 0;
  size = sizeof start;
  MUST(amd_comgr_get_data(code, &size, start));
  return memcmp(start, "\177ELF", 4) == 0;
#else
  return 0;
#endif
}

void *__hipRegisterFatBinary(const char *wrapper) {
  const char *bundle = (const char *)word(wrapper + 8);
  registered++;
  if (memcmp(bundle, "CCOB", 4) == 0) {
    compressed++;
    found += in_compressed(bundle, own);
  } else {
    found += in_plain(bundle, own) || in_plain(bundle, generic);
  }
  return &registered;
}

void __hipRegisterFunction(void) {}
void __hipRegisterVar(void) {}
void __hipRegisterManagedVar(void) {}
void __hipUnregisterFatBinary(void) {}

int main(int count, char **arguments) {
  if (count != 4) return 2;
  own = arguments[1];
  generic = arguments[2];
  if (!dlopen(arguments[3], RTLD_NOW)) return fprintf(stderr, "%s\n", dlerror());
  printf("%s in %d of %d bundles, %d compressed\n", own, found, registered, compressed);
  return 0;
}
