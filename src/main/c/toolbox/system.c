// The little of a C library that this program needs.
#include <errno.h>
#include <linux/falloc.h>
#include <sys/mman.h>

#include "toolbox.h"

// As much as a pipe holds.
static char buffer[64 << 10];
static size_t buffered;

long call(long number, long a, long b, long c, long d, long e, long f) {
  register long fourth __asm__("r10") = d, fifth __asm__("r8") = e, sixth __asm__("r9") = f;
  long result;
  __asm__ volatile("syscall"
                   : "=a"(result)
                   : "a"(number), "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                   : "rcx", "r11", "memory");
  return result;
}

// The compiler calls these two on its own.
void *memcpy(void *to, const void *from, size_t count) {
  void *start = to;
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  return start;
}

void *memset(void *to, int value, size_t count) {
  void *start = to;
  __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(value) : "memory");
  return start;
}

long must(long result, const char *path) {
  if (result < 0) {
    char code[32] = ": errno ";
    *format(code + length(code), -result, 10, 1) = '\n';
    CALL(write, 2, path, length(path), 0);
    CALL(write, 2, code, length(code), 0);
    CALL(exit, 1, 0, 0, 0);
  }
  return result;
}

void *allocate(size_t size) {
  static char *next;
  static size_t left;
  size = (size + 15) & ~15UL;
  if (size > left) {
    left = size + (1 << 20);
    next = (char *)must(CALL(mmap, 0, left, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS),
                        "memory");
  }
  left -= size;
  next += size;
  return next - size;
}

size_t length(const char *text) {
  size_t count = 0;
  while (text[count]) {
    count++;
  }
  return count;
}

int equal(const char *one, const char *other) {
  while (*one && *one == *other) {
    one++, other++;
  }
  return *one == *other;
}

unsigned long parse(const char *digits) {
  unsigned long value = 0;
  for (; *digits >= '0' && *digits <= '9'; digits++) {
    value = value * 10 + *digits - '0';
  }
  return value;
}

char *after(const char *prefix, char *text) {
  while (*prefix && *prefix == *text) {
    prefix++, text++;
  }
  return *prefix ? NULL : text;
}

char *read_whole(const char *path) {
  struct stat facts;
  long file = must(CALL(open, path, O_RDONLY, 0, 0), path);
  must(CALL(fstat, file, &facts, 0, 0), path);
  char *bytes = allocate(facts.st_size + 1);
  for (long size = 0, next = 1; next; size += next) {
    next = must(CALL(read, file, bytes + size, facts.st_size - size, 0), path);
  }
  return bytes;
}

char **environment;

char *variable(const char *start) {
  char *value = NULL;
  for (char **next = environment; *next && !value; next++) {
    value = after(start, *next);
  }
  return value;
}

char *item(unsigned index) {
  char name[24] = "ITEM";
  *format(name + length(name), index, 10, 1) = '=';
  return variable(name);
}

char *format(char *to, unsigned long value, unsigned radix, int digits) {
  if (value >= radix || digits > 1) {
    to = format(to, value / radix, radix, digits - 1);
  }
  *to++ = '0' + value % radix;
  *to = 0;
  return to;
}

void flush(void) {
  for (size_t sent = 0; sent < buffered;) {
    sent += must(CALL(write, 1, buffer + sent, buffered - sent, 0), "standard output");
  }
  buffered = 0;
}

// How much of so many bytes the buffer takes now, which is at least one.
static size_t room_for(size_t count) {
  if (buffered == sizeof buffer) {
    flush();
  }
  return count < sizeof buffer - buffered ? count : sizeof buffer - buffered;
}

void put(const void *bytes, size_t count) {
  for (size_t done = 0, next; done < count; done += next, buffered += next) {
    next = room_for(count - done);
    memcpy(buffer + buffered, (const char *)bytes + done, next);
  }
}

void put_text(const char *text) { put(text, length(text)); }

int frees_files;

void put_file(const char *path, size_t size) {
  enum { WORTH_FREEING = 256 << 10, FREED_AT_ONCE = 32 << 20 };
  long spent =
      frees_files && size >= WORTH_FREEING ? CALL(open, path, O_WRONLY | O_NOFOLLOW, 0, 0) : -1;
  long file = must(CALL(open, path, O_RDONLY | O_NOFOLLOW, 0, 0), path);
  for (size_t done = 0, freed = 0; done < size;) {
    size_t next = room_for(size - done);
    // A file that ends early is still being changed.
    next = must(CALL(read, file, buffer + buffered, next, 0) ?: -ESTALE, path);
    done += next, buffered += next;
    if (spent >= 0 && (done == size || done - freed >= FREED_AT_ONCE)) {
      CALL(fallocate, spent, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, freed = done);
    }
  }
  CALL(close, file, 0, 0, 0);
  if (spent >= 0) {
    CALL(close, spent, 0, 0, 0);
  }
}
