// What Varve does inside a sandbox. The program uses no library, so it runs in any image.
#ifndef VARVE_TOOLBOX_H
#define VARVE_TOOLBOX_H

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
unsigned long parse(const char *digits);

// What follows a prefix; NULL if the text lacks it.
char *after(const char *prefix, char *text);

// A file's bytes, and a NUL.
char *read_whole(const char *path);

// Data that arguments would show to the host comes in variables: ITEM0, ITEM1 and so on.
extern char **environment;
char *item(unsigned index);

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

// processes.c

void idle(void);
int run(const char *marker, const char *folder, char **command);
int run_as(char **ids, const char *folder, char **command);

// edits.c

int is_empty(const char *folder);
void empty(const char *folder);
void remove_path(long folder, const char *path);
void write_items(const char *path, char **owner_and_mode);
void date_files(const char *list);
void date_bytecode(const char *list);
void date_ninja_logs(const char *list);

// tar.c

void pack(const char *path, const struct stat *facts);
void pack_with_attributes(const char *path, const struct stat *facts);
void end_tar(void);

#endif
