// Reports each path that a program or its descendants open, start or ask about. Preloaded, it forks
// before the program starts, and the parent stays behind as the child's tracer. System calls are
// watched and not libc's functions, which the loader and static programs go around.
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload.h"

// Where a system call has its path: first, or after the folder that it is relative to.
enum { PATH_FIRST, FOLDER_FIRST };

// These two are newer than some machines' headers.
enum { OPENAT2 = 437, FACCESSAT2 = 439 };

static const struct {
  unsigned number, form;
} WATCHED[] = {
    {SYS_open, PATH_FIRST},        {SYS_execve, PATH_FIRST},       {SYS_stat, PATH_FIRST},
    {SYS_lstat, PATH_FIRST},       {SYS_access, PATH_FIRST},       {SYS_readlink, PATH_FIRST},
    {SYS_chdir, PATH_FIRST},       {SYS_openat, FOLDER_FIRST},     {OPENAT2, FOLDER_FIRST},
    {SYS_execveat, FOLDER_FIRST},  {SYS_newfstatat, FOLDER_FIRST}, {SYS_statx, FOLDER_FIRST},
    {SYS_faccessat, FOLDER_FIRST}, {FACCESSAT2, FOLDER_FIRST},     {SYS_readlinkat, FOLDER_FIRST},
};

enum { WATCHED_COUNT = sizeof WATCHED / sizeof *WATCHED };

static void require(int succeeded) {
  if (!succeeded) {
    perror("varve: tracing");
    _exit(125);
  }
}

// Has the kernel stop this process, and its descendants, at the watched calls and at no others.
static void stop_at_watched_calls(void) {
  struct sock_filter filter[5 + 2 * WATCHED_COUNT] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
  };
  struct sock_filter *next = filter + 4;
  for (int i = 0; i < WATCHED_COUNT; i++) {
    *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, WATCHED[i].number, 0, 1);
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | WATCHED[i].form);
  }
  *next = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void read_path(pid_t process, unsigned long address, char path[static PATH_MAX]) {
  // From the start of its word, so that no read runs past the end of a page.
  size_t length = 0;
  for (size_t skip = address % sizeof(long); length < PATH_MAX - sizeof(long); skip = 0) {
    long word;
    if (syscall(SYS_ptrace, PTRACE_PEEKDATA, process, address + length - skip, &word) != 0) {
      break;
    }
    memcpy(path + length, (char *)&word + skip, sizeof word - skip);
    if (memchr(path + length, '\0', sizeof word - skip)) {
      return;
    }
    length += sizeof word - skip;
  }
  path[0] = '\0';
}

static void report_path(pid_t process) {
  unsigned long form;
  struct user_regs_struct registers;
  if (ptrace(PTRACE_GETEVENTMSG, process, NULL, &form) != 0 ||
      ptrace(PTRACE_GETREGS, process, NULL, &registers) != 0) {
    return;  // It has been killed.
  }
  char path[PATH_MAX], folder[PATH_MAX] = "";
  read_path(process, form == PATH_FIRST ? registers.rdi : registers.rsi, path);
  if (path[0] == '\0') {
    return;
  }
  if (path[0] != '/') {
    int at = form == PATH_FIRST ? AT_FDCWD : (int)registers.rdi;
    char link[64];
    snprintf(link, sizeof link, at == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", process, at);
    if (readlink(link, folder, sizeof folder - 1) < 0) {
      return;
    }
  }
  report("open %s/%s", folder, path);
}

// Returns the child's exit code, as a shell would give it.
static int trace(pid_t child) {
  for (;;) {
    int status;
    pid_t process = waitpid(-1, &status, __WALL);
    require(process > 0);
    if (!WIFSTOPPED(status)) {
      if (process == child) {
        return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      }
      continue;
    }
    int event = status >> 16;
    if (event == PTRACE_EVENT_SECCOMP) {
      report_path(process);
    }
    ptrace(PTRACE_CONT, process, NULL, (long)(event ? 0 : WSTOPSIG(status)));
  }
}

__attribute__((constructor)) static void start(void) {
  int ready[2];
  require(pipe(ready) == 0);
  pid_t child = fork();
  require(child >= 0);
  if (child > 0) {
    long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;
    require(ptrace(PTRACE_SEIZE, child, NULL, options) == 0 && write(ready[1], "", 1) == 1);
    _exit(trace(child));
  }
  char go;
  close(ready[1]);
  require(read(ready[0], &go, 1) == 1);
  close(ready[0]);
  stop_at_watched_calls();
}
