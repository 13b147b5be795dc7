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
long call(long number, long a, long b, long c, long d, long e, long f);
// Of these, only mmap has a fifth and a sixth argument: no file, and no offset.
#define CALL(name, a, b, c, d) call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), -1, 0)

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

// The value of the variable that starts with this name and "="; NULL if there is none.
char *variable(const char *start);

// Writes a number of at least so many digits and a NUL, and returns where the NUL is.
char *format(char *to, unsigned long value, unsigned radix, int digits);

// Standard output is buffered.
void put(const void *bytes, size_t count);
void put_text(const char *text);
void put_file(const char *path, size_t size);
void flush(void);

// Whether put_file gives a large file's place on the disk back as it reads.
extern int frees_files;

// walk.c

typedef void visitor(const char *path, const struct stat *facts);

// Visits all below the working folder, on its file system, but for the absolute paths in a list.
void walk(visitor *visit, char **pruned);

// processes.c

void become(const char *folder, char **command, char **variables);
int exit_code(int status);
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

// blake2.c

struct digest {
  unsigned long words[4];
} __attribute__((packed));

struct digest digest_of(const void *bytes, size_t count);
int same_digest(struct digest one, struct digest other);

// contents.c

// The compile cache, and the start of the names of its temporary files.
#define CACHE "/varve/ccache/"
#define SCRATCH "/varve/ccache.d/tmp"

struct bytes {
  char *start;
  size_t count;
};

struct content {
  struct digest digest;
  // Whether it has __DATE__ or __TIME__, and whether __TIMESTAMP__.
  int names_clock, names_file_time;
};

// They have no start if the file cannot be read.
struct bytes map_file(const char *path);
void unmap_file(struct bytes file);

// Fails if the file cannot be read, or is changing.
int content_of(const char *path, const struct stat *facts, struct content *content);

// facts.c

// What a command wanted of a path. A fact that is in DOUBT never holds.
enum interest { DOUBT, CONTENT, NAMES };

// In a file of facts, each is followed by its path and a NUL.
struct fact {
  unsigned char interest;
  struct digest state;
};
#define PATH_OF(fact) ((const char *)((fact) + 1))

struct fact fact_of(enum interest interest, const char *path);
size_t size_of_fact(const struct fact *fact);
int fact_holds(const struct fact *fact);

// Whether what is at an absolute path decides no object.
int is_irrelevant(char *path);

// Makes a path in the working folder relative, since CMake's trials each have another.
char *shorten(char *path);

// The end of a path, from its last slash on.
const char *last_name(const char *path);

// False for bytes that it was given before.
int is_new(const void *bytes, size_t size);

// observe.c

// Runs a command, adds its facts to a file, and returns its exit code.
int observe(const char *facts, char **command);

// entries.c. Each says whether it succeeded.

int facts_hold(const char *facts);

// Keeps a command's outputs under a name, with its facts.
int remember(const char *entry, const char *facts, char **outputs);

// Writes the outputs of an entry whose facts hold, and adds those to a file.
int recall(const char *entry, const char *facts, char **outputs);

#endif
