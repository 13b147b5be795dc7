package dev.varve.storage.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.common.io.MoreFiles;
import dev.varve.MountInfo;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;

/** Lists and removes folders that other processes may be changing. */
final class Folders {
  private Folders() {}

  /** A folder's entries in order; none if it does not exist. */
  static List<Path> list(Path folder) throws IOException {
    try {
      return MoreFiles.listFiles(folder).stream().sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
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
    if (!Files.exists(MountInfo.FILE)) {
      return Set.of();
    }
    // Decoded as the JVM decodes file names, so that the two compare.
    Charset names = Charset.forName(System.getProperty("native.encoding", UTF_8.name()));
    return Set.copyOf(MountInfo.mountPoints(new String(Files.readAllBytes(MountInfo.FILE), names)));
  }
}
