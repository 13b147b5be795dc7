package dev.varve.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lists and removes folders that other processes may be changing. */
final class Folders {
  private static final Path MOUNTS = Path.of("/proc/self/mountinfo");
  private static final int MOUNT_POINT_FIELD = 4;
  private static final Pattern OCTAL_ESCAPE = Pattern.compile("\\\\([0-7]{3})");

  private Folders() {}

  /** A folder's entries in order; none if it does not exist. */
  static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  /**
   * Removes what it can below a real path, and returns the bytes freed. It follows no link and
   * enters no mount: a killed installer may have left the host's {@code /dev} bound in there.
   */
  static long remove(Path path) throws IOException {
    return remove(path, mountPoints());
  }

  private static long remove(Path path, Set<String> mountPoints) {
    if (mountPoints.contains(path.toString())) {
      return 0;
    }
    long freed = 0;
    try {
      BasicFileAttributes file =
          Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
      if (file.isDirectory()) {
        if (!Files.isWritable(path) || !Files.isReadable(path) || !Files.isExecutable(path)) {
          Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
        }
        for (Path child : list(path)) {
          freed += remove(child, mountPoints);
        }
      }
      Files.delete(path);
      return file.isRegularFile() ? file.size() : freed;
    } catch (IOException leftForTheNextSweep) {
      return freed;
    }
  }

  // A bind mount shares its device number with its neighbours, so only the kernel's table shows it.
  private static Set<String> mountPoints() throws IOException {
    if (!Files.exists(MOUNTS)) {
      return Set.of();
    }
    // Decoded as the JVM decodes file names, so that the two compare.
    Charset names = Charset.forName(System.getProperty("native.encoding", UTF_8.name()));
    return new String(Files.readAllBytes(MOUNTS), names)
        .lines()
        .map(line -> unescape(line.split(" ", -1)[MOUNT_POINT_FIELD]))
        .collect(Collectors.toSet());
  }

  private static String unescape(String field) {
    return OCTAL_ESCAPE
        .matcher(field)
        .replaceAll(
            code ->
                Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
  }
}
