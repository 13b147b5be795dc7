// Runs a command, and notes a fact for every path that it or its children name to the kernel.
// A seccomp filter stops them at just those calls, before the call is made.
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "toolbox.h"

// Older headers lack these.
enum { STATX = 332, IO_URING_SETUP = 425, OPENAT2 = 437, FACCESSAT2 = 439, SPECULATE = 4 };

// Which arguments of a call name paths. One that follows a folder's descriptor is AT it.
enum { FIRST = 1, SECOND = 2, AT_FIRST = 4, AT_SECOND = 8, AT_THIRD = 16 };
enum { LISTS = 32, CONNECTS = 64, UNKNOWN = 128 };

static const struct {
  short number, paths;
} CALLS[] = {{SYS_openat, AT_FIRST},
             {SYS_newfstatat, AT_FIRST},
             {SYS_readlink, FIRST},
             {SYS_access, FIRST},
             {SYS_open, FIRST},
             {SYS_stat, FIRST},
             {SYS_lstat, FIRST},
             {STATX, AT_FIRST},
             {OPENAT2, AT_FIRST},
             {SYS_creat, FIRST},
             {SYS_faccessat, AT_FIRST},
             {FACCESSAT2, AT_FIRST},
             {SYS_readlinkat, AT_FIRST},
             {SYS_chdir, FIRST},
             {SYS_execve, FIRST},
             {SYS_execveat, AT_FIRST},
             {SYS_truncate, FIRST},
             {SYS_unlink, FIRST},
             {SYS_unlinkat, AT_FIRST},
             {SYS_mkdir, FIRST},
             {SYS_mkdirat, AT_FIRST},
             {SYS_rmdir, FIRST},
             {SYS_chmod, FIRST},
             {SYS_fchmodat, AT_FIRST},
             {SYS_rename, FIRST | SECOND},
             {SYS_renameat, AT_FIRST | AT_THIRD},
             {SYS_link, FIRST | SECOND},
             {SYS_renameat2, AT_FIRST | AT_THIRD},
             {SYS_symlink, SECOND},
             {SYS_linkat, AT_FIRST | AT_THIRD},
             {SYS_symlinkat, AT_SECOND},
             {SYS_getdents, LISTS},
             {SYS_getdents64, LISTS},
             {SYS_connect, CONNECTS},
             {SYS_chroot, UNKNOWN},
             {SYS_mount, UNKNOWN},
             {IO_URING_SETUP, UNKNOWN}};
#define COUNT (sizeof CALLS / sizeof *CALLS)

static void put_fact(struct fact fact, const char *path) {
  put(&fact, sizeof fact);
  put(path, length(path) + 1);
}

static void doubt(void) { put_fact((struct fact){.interest = DOUBT}, ""); }

// Only the first look at a path counts: later ones may find what the command itself wrote.
static void note(enum interest interest, char *path) {
  if (!is_irrelevant(path)) {
    path = shorten(path);
    // The NUL tells a listing from a look at the folder.
    if (is_new(path, length(path) + (interest == NAMES))) {
      put_fact(fact_of(interest, path), path);
    }
  }
}

// Reads one of a process's links in /proc, and returns its length, or 0.
static size_t read_link(long process, const char *name, int number, char *to) {
  char link[64] = "/proc/", *end = format(link + length(link), process, 10, 1);
  __builtin_memcpy(end, name, length(name) + 1);
  if (number >= 0) {
    format(end + length(name), number, 10, 1);
  }
  long size = CALL(readlink, link, to, LONGEST_PATH - 1, 0);
  if (size <= 0 || *to != '/') {
    doubt();
    return 0;
  }
  to[size] = 0;
  return size;
}

static void note_link(enum interest interest, long process, const char *name, int number) {
  char path[LONGEST_PATH];
  if (read_link(process, name, number, path)) {
    note(interest, path);
  }
}

// Docker forbids process_vm_readv. The words are aligned, since the next page may not be there.
static int read_text(long process, unsigned long address, char *to) {
  char word[8];
  for (size_t done = 0, size; done + sizeof word <= LONGEST_PATH; done += size) {
    size_t skipped = (address + done) % sizeof word;
    if (CALL(ptrace, PTRACE_PEEKDATA, process, address + done - skipped, word) < 0) {
      break;
    }
    __builtin_memcpy(to + done, word + skipped, size = sizeof word - skipped);
    to[done + size] = 0;
    if (length(to + done) < size) {
      return 1;
    }
  }
  doubt();
  return 0;
}

static void note_path(long process, int folder, unsigned long address) {
  char name[LONGEST_PATH + 1], path[2 * LONGEST_PATH + 2];
  // With no name, the call is about a file that is open already.
  if (!address || !read_text(process, address, name) || !*name) {
    return;
  }
  size_t end = 0;
  if (*name != '/') {
    end = read_link(process, folder == AT_FDCWD ? "/cwd" : "/fd/", folder, path);
    if (end > 1) {
      path[end++] = '/';
    }
  }
  __builtin_memcpy(path + end, name, length(name) + 1);
  note(CONTENT, path);
}

// libc tries the socket of a daemon that is seldom there. Any server that answers is in doubt.
static void note_socket(long process, unsigned long address) {
  char start[8] = {0};
  CALL(ptrace, PTRACE_PEEKDATA, process, address, start);
  if (start[0] == AF_UNIX && start[2] == '/') {
    note_path(process, AT_FDCWD, address + sizeof(sa_family_t));
  } else {
    doubt();
  }
}

static void note_call(long process) {
  struct user_regs_struct registers;
  unsigned long paths;
  if (CALL(ptrace, PTRACE_GETEVENTMSG, process, 0, &paths) < 0 ||
      CALL(ptrace, PTRACE_GETREGS, process, 0, &registers) < 0 || !paths || paths & UNKNOWN) {
    doubt();
    return;
  }
  unsigned long arguments[] = {registers.rdi, registers.rsi, registers.rdx, registers.r10};
  for (int i = 0; i < 3; i++) {
    if (i < 2 && paths & FIRST << i) {
      note_path(process, AT_FDCWD, arguments[i]);
    }
    if (paths & AT_FIRST << i) {
      note_path(process, arguments[i], arguments[i + 1]);
    }
  }
  if (paths & LISTS) {
    note_link(NAMES, process, "/fd/", arguments[0]);
  } else if (paths & CONNECTS) {
    note_socket(process, arguments[1]);
  }
}

static long install_filter(void) {
  struct sock_filter rules[2 * COUNT + 5] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | UNKNOWN),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
  struct sock_filter *next = rules + 4;
  for (size_t i = 0; i < COUNT; i++) {
    *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALLS[i].number, 0, 1);
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | CALLS[i].paths);
  }
  *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  struct sock_fprog filter = {next - rules, rules};
  return call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0, 0)
             ?: CALL(seccomp, SECCOMP_SET_MODE_FILTER, SPECULATE, &filter, 0);
}

// Lets a stopped process go on, and says whether the filter had stopped it.
static int resume(long process, int status) {
  int event = status >> 16, signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_SECCOMP) {
    note_call(process);
  } else if (event == PTRACE_EVENT_EXEC) {
    // The kernel opens a script's interpreter by itself.
    note_link(CONTENT, process, "/exe", -1);
  }
  CALL(ptrace, PTRACE_CONT, process, 0, event ? 0 : signal);
  return event == PTRACE_EVENT_SECCOMP;
}

// Starts the command, traced if that is allowed here.
static long start_traced(char **command) {
  int ready[2];
  char traced = 0;
  must(CALL(pipe2, ready, O_CLOEXEC, 0, 0), "pipe");
  long child = must(CALL(fork, 0, 0, 0, 0), "fork");
  if (!child) {
    CALL(close, ready[1], 0, 0, 0);
    CALL(read, ready[0], &traced, 1, 0);
    if (traced) {
      install_filter();
    }
    become(".", command, environment);
  }
  traced = !CALL(ptrace, PTRACE_SEIZE, child, 0,
                 PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK |
                     PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
  CALL(write, ready[1], &traced, 1, 0);
  return child;
}

// Returns the command's exit code. If some of its processes outlive it, a pipe gets that early.
static int trace(const char *facts, char **command, int verdict) {
  long file = must(CALL(open, facts, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666, 0), facts);
  long child = start_traced(command), process;
  CALL(dup2, file, 1, 0, 0);
  int status, filtered = 0;
  while ((process = must(CALL(wait4, -1, &status, __WALL, 0), "wait")) != child ||
         WIFSTOPPED(status)) {
    filtered |= WIFSTOPPED(status) && resume(process, status);
  }
  unsigned char code = exit_code(status);
  while ((process = CALL(wait4, -1, &status, __WALL | WNOHANG, 0)) > 0 && !WIFSTOPPED(status)) {
  }
  if (!filtered || process >= 0) {
    doubt();
  }
  flush();
  if (process >= 0) {
    CALL(write, verdict, &code, 1, 0);
  }
  // A server that the command left running keeps the filter, and cannot work without a tracer.
  for (int open = 0; open < 3; open++) {
    CALL(close, open, 0, 0, 0);
  }
  for (; process >= 0; process = CALL(wait4, -1, &status, __WALL, 0)) {
    CALL(ptrace, PTRACE_CONT, process, 0, status >> 16 ? 0 : WSTOPSIG(status));
  }
  return code;
}

int observe(const char *facts, char **command) {
  int verdict[2];
  unsigned char code;
  must(CALL(pipe2, verdict, O_CLOEXEC, 0, 0), "pipe");
  long tracer = must(CALL(fork, 0, 0, 0, 0), "fork");
  if (!tracer) {
    CALL(exit, trace(facts, command, verdict[1]), 0, 0, 0);
  }
  CALL(close, verdict[1], 0, 0, 0);
  if (CALL(read, verdict[0], &code, 1, 0) == 1) {
    return code;
  }
  int status;
  must(CALL(wait4, tracer, &status, 0, 0), "wait");
  return exit_code(status);
}
