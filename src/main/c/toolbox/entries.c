// The compile cache's entries. Each is a file: a digest of the rest, and then sections that begin
// with their size. Those are its name, a command's facts, and each of the command's outputs.
#include "toolbox.h"

// So many entries may have one key, for as many states of the headers.
#define VERSIONS 8

static char *version_of(const char *entry, int version) {
  char *path = allocate(length(entry) + 24);
  __builtin_memcpy(path, entry, length(entry));
  path[length(entry)] = '.';
  format(path + length(entry) + 1, version, 10, 1);
  return path;
}

static int write_all(long file, struct bytes all) {
  for (long done = 0, next; done < (long)all.count; done += next) {
    if ((next = CALL(write, file, all.start + done, all.count - done, 0)) <= 0) {
      return 0;
    }
  }
  return file >= 0;
}

static int write_file(const char *path, int flags, struct bytes all) {
  long file = CALL(open, path, O_WRONLY | O_CREAT | flags, 0666, 0);
  return write_all(file, all) && CALL(close, file, 0, 0, 0) == 0;
}

// Takes the first section off the rest. It has no start if the entry is damaged.
static struct bytes take(struct bytes *rest) {
  size_t size = rest->count < sizeof size ? ~0UL : *(size_t *)rest->start;
  if (size >= rest->count || size + sizeof size > rest->count) {
    return (struct bytes){NULL, 0};
  }
  struct bytes section = {rest->start + sizeof size, size};
  rest->start += sizeof size + size, rest->count -= sizeof size + size;
  return section;
}

static char *add_section(char *end, struct bytes section) {
  *(size_t *)end = section.count;
  __builtin_memcpy(end + sizeof(size_t), section.start, section.count);
  return end + sizeof(size_t) + section.count;
}

static int all_hold(struct bytes facts) {
  if (!facts.count || facts.start[facts.count - 1]) {
    return 0;
  }
  for (size_t at = 0; at < facts.count; at += size_of_fact((struct fact *)(facts.start + at))) {
    if (at + sizeof(struct fact) >= facts.count || !fact_holds((struct fact *)(facts.start + at))) {
      return 0;
    }
  }
  return 1;
}

int facts_hold(const char *facts) { return all_hold(map_file(facts)); }

// An output is a file, or '&' and a descriptor.
static int write_output(const char *name, struct bytes output) {
  if (*name == '&') {
    return write_all(parse(name + 1), output);
  }
  CALL(unlink, name, 0, 0, 0);
  return write_file(name, O_EXCL, output);
}

int recall(const char *entry, const char *facts_file, char **outputs) {
  for (int version = 0; version < VERSIONS; version++) {
    char *path = version_of(entry, version);
    struct bytes file = map_file(path);
    if (file.count < sizeof(struct digest)) {
      continue;
    }
    struct bytes all = {file.start + sizeof(struct digest), file.count - sizeof(struct digest)};
    struct bytes rest = all, name = take(&rest), facts = take(&rest);
    if (name.count == length(entry) + 1 && equal(name.start, entry) && all_hold(facts) &&
        same_digest(*(struct digest *)file.start, digest_of(all.start, all.count))) {
      for (; *outputs; outputs++) {
        struct bytes output = take(&rest);
        if (!output.start || !write_output(*outputs, output)) {
          return 0;
        }
      }
      CALL(utimensat, AT_FDCWD, path, 0, 0);
      return write_file(facts_file, O_APPEND, facts);
    }
  }
  return 0;
}

// A linker asks for its files' real paths. So it looks at an output under another name, and at the
// folders above it, without which a hit cannot write that output either.
static int is_about(const struct fact *fact, char *output) {
  char *rest = after(PATH_OF(fact), shorten(output));
  if (rest && (!*rest || (*rest == '/' && *output != '/' && fact->interest == CONTENT))) {
    return 1;
  }
  struct stat one, other;
  return equal(last_name(PATH_OF(fact)), last_name(output)) &&
         CALL(lstat, PATH_OF(fact), &one, 0, 0) == 0 && CALL(lstat, output, &other, 0, 0) == 0 &&
         one.st_ino == other.st_ino && one.st_dev == other.st_dev && one.st_nlink == 1;
}

// Each fact once, and none about the outputs.
static struct bytes about_inputs(struct bytes facts, char **outputs) {
  struct bytes kept = {allocate(facts.count + 1), 0};
  for (size_t at = 0, size; at + sizeof(struct fact) < facts.count; at += size) {
    struct fact *fact = (struct fact *)(facts.start + at);
    int wanted = is_new(fact, size = size_of_fact(fact));
    for (char **output = outputs; *output; output++) {
      wanted &= !is_about(fact, *output);
    }
    if (wanted) {
      __builtin_memcpy(kept.start + kept.count, fact, size);
      kept.count += size;
    }
  }
  return kept;
}

// A free version, or else the one that was used longest ago.
static char *spare_version(const char *entry) {
  char *spare = NULL;
  long oldest = 0;
  for (int version = 0; version < VERSIONS; version++) {
    struct stat found;
    char *path = version_of(entry, version);
    long used = CALL(stat, path, &found, 0, 0) < 0 ? 0 : found.st_mtime;
    if (!spare || used < oldest) {
      spare = path, oldest = used;
    }
  }
  return spare;
}

// A fact that no longer holds shows an input that changed meanwhile, or an output that is not
// named.
int remember(const char *entry, const char *facts_file, char **outputs) {
  size_t count = 2, size = sizeof(struct digest);
  while (outputs[count - 2]) {
    count++;
  }
  struct bytes *sections = allocate(count * sizeof *sections);
  sections[0] = (struct bytes){(char *)entry, length(entry) + 1};
  sections[1] = about_inputs(map_file(facts_file), outputs);
  if (!all_hold(sections[1])) {
    return 0;
  }
  for (size_t i = 0; i < count; i++) {
    if (i >= 2 && !(sections[i] = map_file(outputs[i - 2])).start) {
      return 0;
    }
    size += sizeof(size_t) + sections[i].count;
  }
  char *whole = allocate(size), *start = whole + sizeof(struct digest), *end = start;
  for (size_t i = 0; i < count; i++) {
    end = add_section(end, sections[i]);
  }
  *(struct digest *)whole = digest_of(start, end - start);
  // A reader may have the old file mapped, so it is never written over.
  char *path = spare_version(entry);
  CALL(unlink, path, 0, 0, 0);
  return write_file(path, O_EXCL, (struct bytes){whole, size});
}
