// A program that lists and packs a container's files. It uses no library, so it runs in any image.
#ifndef VARVE_FILES_H
#define VARVE_FILES_H

#include <fcntl.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define LONGEST_PATH 4096

// system.c

// A system call, which gives a negated errno if it fails.
long call(long number, long a, long b, long c, long d);
#define CALL(name, a, b, c, d) call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d))

// The result, unless it is an error: then this names the path, and ends the program.
long must(long result, const char *path);

// Zeroed memory that is never given back.
void *allocate(size_t size);

size_t length(const char *text);
int equal(const char *one, const char *other);

// Writes a number of at least so many digits and a NUL, and returns where the NUL is.
char *format(char *to, unsigned long value, unsigned radix, int digits);

// Standard output is buffered.
void put(const void *bytes, size_t count);
void put_text(const char *text);
void put_file(const char *path, size_t size);
void flush(void);

// walk.c

typedef void visitor(const char *path, const struct stat *facts);

// Visits all below the working folder, on its file system, but for the absolute paths in a list.
void walk(visitor *visit, char **pruned);

// tar.c

void pack(const char *path, const struct stat *facts);
void pack_with_attributes(const char *path, const struct stat *facts);
void end_tar(void);

#endif
