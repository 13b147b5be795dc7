// What becomes of a packet that starts a kernel. One from a code object is reported by its name.
// The runtime's own copy and fill kernels come from none, and are carried out: they put code
// objects into the GPU's memory.
#include <elf.h>
#include <string.h>

#include "driver.h"

enum { PAGE = 4096, MACHINE_AMDGPU = 224 };

// HIP copies and fills with kernels of this name. They prove nothing about a program's code.
static const char HIP_OWN[] = "__amd_rocclr_";

// For the probe.
EXPORT unsigned varve_code_objects_loaded, varve_kernels_dispatched;

static bool is_code_object(const Elf64_Ehdr *header) {
  return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_machine == MACHINE_AMDGPU;
}

// A loaded code object starts at a page, with its header and its dynamic symbols.
static const Elf64_Ehdr *code_object_around(uint64_t address) {
  uint64_t start = vram_buffer_at(address);
  for (uint64_t page = address / PAGE * PAGE; start && page >= start; page -= PAGE) {
    if (is_code_object((const Elf64_Ehdr *)page)) {
      return (const Elf64_Ehdr *)page;
    }
  }
  return NULL;
}

static const void *dynamic_table(const Elf64_Ehdr *object, Elf64_Sxword tag) {
  const char *base = (const char *)object;
  const Elf64_Phdr *segments = (const Elf64_Phdr *)(base + object->e_phoff);
  for (int i = 0; i < object->e_phnum; i++) {
    if (segments[i].p_type != PT_DYNAMIC) {
      continue;
    }
    for (const Elf64_Dyn *entry = (const void *)(base + segments[i].p_vaddr); entry->d_tag;
         entry++) {
      if (entry->d_tag == tag) {
        return base + entry->d_un.d_ptr;
      }
    }
  }
  return NULL;
}

// A kernel's descriptor is the symbol NAME.kd.
static const char *descriptor_name(const Elf64_Ehdr *object, uint64_t descriptor) {
  const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
  const char *names = dynamic_table(object, DT_STRTAB);
  const Elf64_Word *hash_table = dynamic_table(object, DT_HASH);
  Elf64_Word count = symbols && names && hash_table ? hash_table[1] : 0;
  for (Elf64_Word i = 0; i < count; i++) {
    if ((uint64_t)object + symbols[i].st_value == descriptor) {
      return names + symbols[i].st_name;
    }
  }
  return "(unnamed)";
}

// ROCr's BlitKernel::KernelArgs. A copy goes in phases, each with its start in the source and in
// the destination; the last pair is the end. The number of work items follows.
struct copy_phase {
  uint64_t source, destination;
};

struct fill_arguments {
  uint32_t *start, *second_phase, *end;
  uint32_t value, work_items;
};

static bool fill(const struct fill_arguments *given, uint32_t work_items) {
  if (given->work_items != work_items || given->start > given->second_phase ||
      given->second_phase > given->end) {
    return false;
  }
  for (uint32_t *word = given->start; word < given->end; word++) {
    *word = given->value;
  }
  return true;
}

static bool copy(const struct copy_phase *phases, uint32_t work_items) {
  bool aligned = phases[0].source % 4 == phases[0].destination % 4;
  const struct copy_phase *end = phases + (aligned ? 4 : 2);
  uint64_t size = end->source - phases[0].source;
  if (*(const uint32_t *)(end + 1) != work_items ||
      size != end->destination - phases[0].destination) {
    return false;
  }
  const void *copied = memmove((void *)phases[0].destination, (void *)phases[0].source, size);
  if (size >= sizeof(Elf64_Ehdr) && is_code_object(copied)) {
    varve_code_objects_loaded++;
  }
  return true;
}

void dispatch(const struct dispatch_packet *packet) {
  const Elf64_Ehdr *object = code_object_around(packet->kernel_descriptor);
  if (object) {
    const char *name = descriptor_name(object, packet->kernel_descriptor);
    if (strncmp(name, HIP_OWN, strlen(HIP_OWN)) != 0) {
      report("dispatch %s", name);
      varve_kernels_dispatched++;
    }
  } else if (!packet->arguments || !(fill(packet->arguments, packet->grid[0]) ||
                                     copy(packet->arguments, packet->grid[0]))) {
    report("limit this ROCm copies or fills memory in a way that the simulated GPU does not know");
  }
}
