// Writes a PAX archive, in which attributes have the names that GNU tar gives them.
#include <errno.h>

#include "toolbox.h"

#define BLOCK 512
#define LONGEST_ATTRIBUTE (64 << 10)

struct header {
  char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type, link[100];
  char magic[8], owners[64], major[8], minor[8], rest[167];
};

// A file with several names, and the first of them.
struct inode {
  struct inode *next;
  dev_t device;
  ino_t number;
  char path[];
};

static const char zeros[2 * BLOCK];
static struct inode *inodes[1 << 16];
static char records[1 << 20];
static size_t recorded;

static void record(const char *key, const char *value, size_t size) {
  // A record's length counts its own digits.
  char digits[24];
  size_t rest = length(key) + size + sizeof " =\n" - 1;
  size_t guess = rest + (format(digits, rest, 10, 1) - digits);
  size_t total = rest + (format(digits, guess, 10, 1) - digits);
  must(recorded + total < sizeof records ? 0 : -E2BIG, key);
  char *to = format(records + recorded, total, 10, 1);
  *to++ = ' ';
  __builtin_memcpy(to, key, length(key));
  to += length(key);
  *to++ = '=';
  __builtin_memcpy(to, value, size);
  to[size] = '\n';
  recorded += total;
}

static void record_number(const char *key, unsigned long value) {
  char text[24];
  record(key, text, format(text, value, 10, 1) - text);
}

static void record_attributes(const char *path) {
  static char names[LONGEST_ATTRIBUTE], value[LONGEST_ATTRIBUTE];
  long size = CALL(llistxattr, path, names, sizeof names, 0);
  size = size == -ENOTSUP ? 0 : must(size, path);
  for (const char *name = names; name < names + size; name += length(name) + 1) {
    char key[1024] = "SCHILY.xattr.", *to = key + length(key);
    for (const char *next = name; *next; next++) {
      const char *escape = *next == '%' ? "%25" : *next == '=' ? "%3D" : NULL;
      __builtin_memcpy(to, escape ?: next, escape ? 3 : 1);
      to += escape ? 3 : 1;
    }
    record(key, value, must(CALL(lgetxattr, path, name, value, sizeof value), path));
  }
}

// The records hold the name and every number that could be too large for a header.
static void put_header(char type, const struct stat *facts, size_t size) {
  struct header header = {.name = "file",
                          .type = type,
                          .checksum = "        ",
                          .magic =
                              "ustar\0"
                              "00"};
  format(header.mode, facts->st_mode & 07777, 8, 7);
  format(header.size, size, 8, 11);
  format(header.major, facts->st_rdev >> 8 & 0xfff, 8, 7);
  format(header.minor, (facts->st_rdev & 0xff) | (facts->st_rdev >> 12 & 0xfff00), 8, 7);
  unsigned sum = 0;
  for (size_t at = 0; at < BLOCK; at++) {
    sum += ((unsigned char *)&header)[at];
  }
  format(header.checksum, sum, 8, 6);
  put(&header, BLOCK);
}

// The name under which a file has been packed already; NULL if this is its first.
static const char *earlier_name(const char *path, const struct stat *facts) {
  struct inode **chain = &inodes[facts->st_ino % (sizeof inodes / sizeof *inodes)];
  for (struct inode *known = *chain; known; known = known->next) {
    if (known->device == facts->st_dev && known->number == facts->st_ino) {
      return known->path;
    }
  }
  struct inode *added = allocate(sizeof *added + length(path) + 1);
  added->next = *chain, added->device = facts->st_dev, added->number = facts->st_ino;
  __builtin_memcpy(added->path, path, length(path));
  *chain = added;
  return NULL;
}

void pack(const char *path, const struct stat *facts) {
  mode_t mode = facts->st_mode;
  if (S_ISSOCK(mode)) {
    return;
  }
  char type = S_ISDIR(mode)    ? '5'
              : S_ISLNK(mode)  ? '2'
              : S_ISCHR(mode)  ? '3'
              : S_ISBLK(mode)  ? '4'
              : S_ISFIFO(mode) ? '6'
                               : '0';
  const char *first =
      facts->st_nlink > 1 && (type == '0' || type == '2') ? earlier_name(path, facts) : NULL;
  char text[LONGEST_PATH];
  if (first) {
    type = '1';
    record("linkpath", first, length(first));
  } else if (type == '2') {
    record("linkpath", text, must(CALL(readlink, path, text, sizeof text, 0), path));
  }
  size_t size = type == '0' ? facts->st_size : 0;
  char *point = format(text, facts->st_mtime < 0 ? 0 : facts->st_mtime, 10, 1);
  *point = '.';
  record("mtime", text, format(point + 1, facts->st_mtim.tv_nsec, 10, 9) - text);
  record("path", path, length(path));
  record_number("size", size);
  record_number("uid", facts->st_uid);
  record_number("gid", facts->st_gid);
  put_header('x', facts, recorded);
  put(records, recorded);
  put(zeros, -recorded % BLOCK);
  recorded = 0;
  put_header(type, facts, size >> 33 ? 0 : size);
  if (size) {
    put_file(path, size);
    put(zeros, -size % BLOCK);
  }
}

void pack_with_attributes(const char *path, const struct stat *facts) {
  record_attributes(path);
  pack(path, facts);
}

void end_tar(void) { put(zeros, sizeof zeros); }
