// Toolbox.java describes the commands, and toolbox.h those of the compile cache. Those that list
// and pack work in the working folder, and print what their namesakes in files.sh do.
#include <errno.h>

#include "toolbox.h"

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
  put_field(facts->st_size, 10, 1, " ");
  put_field(facts->st_ctime, 10, 1, ".");
  put_field(facts->st_ctim.tv_nsec, 10, 9, " ");
  put_field(facts->st_mtime < 0 ? 0 : facts->st_mtime, 10, 1, ".");
  put_field(facts->st_mtim.tv_nsec, 10, 9, " ");
  put(path, length(path) + 1);
}

// Packs the files that a list names, each ended by a NUL.
static void pack_listed(const char *list) {
  struct stat facts;
  for (const char *name = read_whole(list); *name; name += length(name) + 1) {
    must(CALL(lstat, name, &facts, 0, 0), name);
    pack_with_attributes(name, &facts);
  }
}

// Prints "p" and goes on into a pipe if a line waits there, which shows that the pipe leads to
// Varve. Otherwise the output follows an "s".
static void choose_output(const char *pipe) {
  char line;
  long file = CALL(open, pipe, O_RDWR | O_NONBLOCK, 0, 0);
  int leads = CALL(read, file, &line, 1, 0) == 1;
  put_text(leads ? "p" : "s");
  flush();
  if (leads) {
    must(CALL(fcntl, file, F_SETFL, 0, 0), pipe);
    must(CALL(dup2, file, 1, 0, 0), pipe);
  }
}

// The library from cmake/hook.c.
extern const char hook[], end_of_hook[];
__asm__(".pushsection .rodata\nhook: .incbin \"hook.so\"\nend_of_hook:\n.popsection");

static int dispatch(const char *name, char **words) {
  if (equal(name, "run")) {
    return run(words[0], words[1], words + 2);
  } else if (equal(name, "run_as")) {
    return run_as(words, words[3], words + 4);
  } else if (equal(name, "piped")) {
    choose_output(words[0]);
    return dispatch(words[1], words + 2);
  } else if (equal(name, "observe")) {
    return observe(words[0], words + 1);
  } else if (equal(name, "facts_hold")) {
    return !facts_hold(words[0]);
  } else if (equal(name, "remember")) {
    return !remember(words[0], words[1], words + 2);
  } else if (equal(name, "recall")) {
    return !recall(words[0], words[1], words + 2);
  } else if (equal(name, "cmake_hook")) {
    put(hook, end_of_hook - hook);
  } else if (equal(name, "idle")) {
    idle();
  } else if (equal(name, "scan")) {
    walk(describe, words);
  } else if (equal(name, "pack") || equal(name, "pack_while_freed")) {
    frees_files = !equal(name, "pack");
    pack_listed(words[0]);
    end_tar();
  } else if (equal(name, "pack_folder")) {
    walk(pack, words);
    end_tar();
  } else if (equal(name, "is_empty")) {
    put_text(is_empty(words[0]) ? "yes" : "");
  } else if (equal(name, "empty")) {
    for (; *words; words++) {
      empty(*words);
    }
  } else if (equal(name, "remove")) {
    for (; *words; words++) {
      remove_path(AT_FDCWD, *words);
    }
  } else if (equal(name, "show")) {
    struct stat facts;
    if (CALL(lstat, words[0], &facts, 0, 0) == 0 && S_ISREG(facts.st_mode)) {
      put_file(words[0], facts.st_size);
    }
  } else if (equal(name, "write")) {
    write_items(words[0], words + 1);
  } else if (equal(name, "date_files")) {
    date_files(words[0]);
  } else if (equal(name, "date_bytecode")) {
    date_bytecode(words[0]);
  } else if (equal(name, "date_ninja_logs")) {
    date_ninja_logs(words[0]);
  } else {
    must(-ENOSYS, name);
  }
  return 0;
}

// The stack begins with the count of the arguments, the arguments, a NULL and the variables.
void start(char **stack) {
  environment = stack + (size_t)stack[0] + 2;
  int status = dispatch(stack[2], stack + 3);
  flush();
  CALL(exit, status, 0, 0, 0);
}

__asm__(".globl _start\n_start: mov %rsp, %rdi\ncall start");
