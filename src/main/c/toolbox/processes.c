// Runs a sandbox's commands, so that its image needs no shell.
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "toolbox.h"

// As a shell has them.
#define CANNOT_EXECUTE 126
#define NOT_FOUND 127

#define MOST_ITEMS (64 << 10)

// The first process of an engine's container. It waits on a standard input that stays open.
void idle(void) {
  // With this signal ignored, the kernel reaps the orphans.
  struct {
    void *handler;
    unsigned long rest[3];
  } action = {SIG_IGN, {0}};
  CALL(rt_sigaction, SIGCHLD, &action, 0, 8);
  for (char byte; CALL(read, 0, &byte, 1, 0) > 0;) {
  }
}

static void give_up(const char *name, const char *why, int status) {
  CALL(write, 2, name, length(name), 0);
  CALL(write, 2, why, length(why), 0);
  CALL(exit, status, 0, 0, 0);
}

// Becomes a command, which is looked for on the PATH that it is given.
void become(const char *folder, char **command, char **variables) {
  if (CALL(chdir, folder, 0, 0, 0) < 0) {
    give_up(folder, ": cannot enter this folder\n", CANNOT_EXECUTE);
  }
  const char *name = command[0], *search = "";
  for (char **next = variables; *next; next++) {
    search = after("PATH=", *next) ?: search;
  }
  for (const char *next = name; *next; next++) {
    search = *next == '/' ? "" : search;
  }
  char *path = allocate(length(search) + length(name) + 2);
  int status = NOT_FOUND;
  do {
    char *end = path;
    while (*search && *search != ':') {
      *end++ = *search++;
    }
    if (end > path) {
      *end++ = '/';
    }
    __builtin_memcpy(end, name, length(name) + 1);
    long error = -CALL(execve, path, command, variables, 0);
    status = error == ENOENT || error == ENOTDIR ? status : CANNOT_EXECUTE;
  } while (*search++);
  give_up(name, status == NOT_FOUND ? ": not found\n" : ": cannot be executed\n", status);
}

int exit_code(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

// Reaps orphans while it waits.
static int exit_code_of(long child) {
  int status = 0;
  while (must(CALL(wait4, -1, &status, 0, 0), "wait") != child) {
  }
  return exit_code(status);
}

// Two seconds after a command exits, Docker silently drops what is still in the pipes between the
// container and the daemon, so a slow reader loses the end of the output. Hence the output may be
// followed by a marker and by more padding than those pipes hold: only padding can be lost.
int run(const char *marker, const char *folder, char **command) {
  CALL(umask, 022, 0, 0, 0);
  long child = must(CALL(fork, 0, 0, 0, 0), "fork");
  if (!child) {
    become(folder, command, environment);
  }
  int status = exit_code_of(child);
  put_text(marker);
  for (int left = *marker ? 512 << 10 : 0; left; left -= 16) {
    put("                ", 16);
  }
  return status;
}

// Kills all processes but the first, this one and its parent, and says whether there were any.
static int kill_others(void) {
  long self = CALL(getpid, 0, 0, 0, 0), parent = CALL(getppid, 0, 0, 0, 0);
  long folder = must(CALL(open, "/proc", O_DIRECTORY, 0, 0), "/proc");
  char entries[2048] __attribute__((aligned(8)));
  int found = 0;
  for (long size; (size = CALL(getdents64, folder, entries, sizeof entries, 0)) > 0;) {
    for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
      long process = parse(((struct dirent64 *)(entries + at))->d_name);
      if (process > 1 && process != self && process != parent) {
        found |= CALL(kill, process, SIGKILL, 0, 0) == 0;
      }
    }
  }
  CALL(close, folder, 0, 0, 0);
  return found;
}

// The ids are a user's, its group's, and a list of more groups. The items are all its variables.
// What it leaves running is ended, so that the files hold still.
int run_as(char **ids, const char *folder, char **command) {
  long child = must(CALL(fork, 0, 0, 0, 0), "fork");
  if (!child) {
    gid_t *groups = allocate(length(ids[2]) * sizeof *groups);
    size_t count = 0;
    for (const char *next = ids[2]; *next; next++) {
      if (next == ids[2] || next[-1] == ',') {
        groups[count++] = parse(next);
      }
    }
    char **variables = allocate((MOST_ITEMS + 1) * sizeof *variables);
    for (unsigned index = 0; index < MOST_ITEMS && (variables[index] = item(index)); index++) {
    }
    // The user may open /dev/stdin and its like. What is no pipe may be a file of the host's.
    for (int file = 0; file < 3; file++) {
      struct stat facts;
      if (CALL(fstat, file, &facts, 0, 0) == 0 && S_ISFIFO(facts.st_mode)) {
        CALL(fchown, file, parse(ids[0]), -1, 0);
      }
    }
    must(CALL(setgroups, count, groups, 0, 0), "the user's groups");
    must(CALL(setgid, parse(ids[1]), 0, 0, 0), "the user's group");
    must(CALL(setuid, parse(ids[0]), 0, 0, 0), "the user");
    become(folder, command, variables);
  }
  int status = exit_code_of(child);
  struct timespec pause = {.tv_nsec = 1000000};
  for (int round = 0; round < 5000 && kill_others(); round++) {
    CALL(nanosleep, &pause, 0, 0, 0);
  }
  return status;
}
