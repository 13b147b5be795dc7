// Preloaded into CMake, which identifies a compiler without any launcher. This puts the compile
// cache in front of just that command. It gets there from a script's shell, in which it is
// preloaded too: a shell function called cmake would hide the program's path from "command -v".
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload.h"

#define LAUNCHER "/varve/ccache.d/link"
#define CMAKE "/varve/ccache.d/cmake"

// Neither a script or project nor any program that they start is to see this library.
__attribute__((constructor)) static void hide(void) {
  char **kept = environ;
  for (char **next = environ; *next; next++) {
    if (strncmp(*next, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0) {
      *kept++ = *next;
    }
  }
  *kept = NULL;
}

static size_t count_of(char *const words[]) {
  size_t count = 0;
  while (words[count]) {
    count++;
  }
  return count;
}

// If this command identifies a compiler, copies it behind the launcher, which takes two more words.
static int redirect(const char *file, char *const words[], char **to) {
  size_t count = count_of(words);
  if (count < 2 || strcmp(file, words[0]) != 0 || strncmp(words[count - 1], "CMake", 5) != 0 ||
      !strstr(words[count - 1], "CompilerId.")) {
    return 0;
  }
  to[0] = LAUNCHER;
  memcpy(to + 1, words, (count + 1) * sizeof *words);
  return 1;
}

// This is how bash starts programs.
EXPORT int execve(const char *path, char *const words[], char *const variables[]) {
  size_t count = count_of(words);
  if (count == 0 || strcmp(words[0], "cmake") != 0) {
    return syscall(SYS_execve, path, words, variables);
  }
  const char *launched[count + 2];
  launched[0] = CMAKE;
  launched[1] = path;
  memcpy(launched + 2, words + 1, count * sizeof *words);
  return syscall(SYS_execve, CMAKE, launched, variables);
}

EXPORT int execvp(const char *file, char *const words[]) {
  char *launched[count_of(words) + 2];
  return redirect(file, words, launched) ? execv(LAUNCHER, launched)
                                         : execvpe(file, words, environ);
}

// Newer versions of libuv start programs this way.
EXPORT int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const words[],
                       char *const variables[]) {
  char *launched[count_of(words) + 2];
  int identifies = redirect(path, words, launched);
  return NEXT(posix_spawn)(child, identifies ? LAUNCHER : path, actions, attributes,
                           identifies ? launched : words, variables);
}
