#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload.h"

static const char FILE_NAME[] = "/varve/test/report";

// The file is opened for each line, since a program may close any descriptor. One write to a file
// in append mode keeps the lines of several processes apart.
void report(const char *format, ...) {
  int callers_errno = errno;
  char line[2 * PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  length = length < (int)sizeof line ? length : (int)sizeof line - 1;
  for (int i = 0; i < length; i++) {
    line[i] = line[i] == '\n' ? ' ' : line[i];
  }
  line[length] = '\n';

  int descriptor = syscall(SYS_openat, AT_FDCWD, FILE_NAME, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor >= 0) {
    syscall(SYS_write, descriptor, line, length + 1);
    close(descriptor);
  }
  errno = callers_errno;
}
