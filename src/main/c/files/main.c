// Each command works in the working folder, and prints what its namesake in files.sh does:
//   scan PRUNED...
//   pack LIST
//   pack_folder
#include "files.h"

static void put_field(unsigned long value, unsigned radix, int digits, const char *end) {
  char text[24];
  put(text, format(text, value, radix, digits) - text);
  put_text(end);
}

static void describe(const char *path, const struct stat *facts) {
  put(&"?pc?d?b?f?l?s???"[facts->st_mode >> 12 & 15], 1);
  put_text(" ");
  put_field(facts->st_ino, 10, 1, " ");
  put_field(facts->st_nlink, 10, 1, " ");
  put_field(facts->st_mode & 07777, 8, 1, " ");
  put_field(facts->st_uid, 10, 1, " ");
  put_field(facts->st_gid, 10, 1, " ");
  put_field(facts->st_ctime, 10, 1, ".");
  put_field(facts->st_ctim.tv_nsec, 10, 9, " ");
  put(path, length(path) + 1);
}

// Packs the files that a list names, each ended by a NUL.
static void pack_listed(const char *list) {
  struct stat facts;
  long file = must(CALL(open, list, O_RDONLY, 0, 0), list);
  must(CALL(fstat, file, &facts, 0, 0), list);
  char *names = allocate(facts.st_size + 1);
  for (long size = 0, next = 1; next; size += next) {
    next = must(CALL(read, file, names + size, facts.st_size - size, 0), list);
  }
  for (const char *name = names; *name; name += length(name) + 1) {
    must(CALL(lstat, name, &facts, 0, 0), name);
    pack_with_attributes(name, &facts);
  }
}

// The stack begins with the count of the arguments, the program's name and the arguments.
void start(char **stack) {
  char **arguments = stack + 2;
  if (equal(arguments[0], "scan")) {
    walk(describe, arguments + 1);
  } else if (equal(arguments[0], "pack")) {
    pack_listed(arguments[1]);
    end_tar();
  } else {
    walk(pack, arguments + 1);
    end_tar();
  }
  flush();
  CALL(exit, 0, 0, 0, 0);
}

__asm__(".globl _start\n_start: mov %rsp, %rdi\ncall start");
