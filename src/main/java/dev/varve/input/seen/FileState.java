package dev.varve.input.seen;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;

/**
 * What a path leads to. Whatever changes a file or a folder's list of names moves its ctime, which
 * nobody can set back.
 *
 * @param text differs once the path has changed
 * @param changed the latest ctime, of the link or of what it leads to
 */
public record FileState(String text, Instant changed) {
  private static final Duration TICK = Duration.ofMillis(20);
  private static final Duration COARSE_TICK = Duration.ofSeconds(2);

  public static FileState of(Path path) throws IOException {
    FileState own = read(path, LinkOption.NOFOLLOW_LINKS);
    if (!own.text.startsWith("true")) {
      return own;
    }
    FileState target = read(path);
    return new FileState(
        own.text + " " + target.text,
        own.changed.isAfter(target.changed) ? own.changed : target.changed);
  }

  private static FileState read(Path path, LinkOption... options) throws IOException {
    Map<String, Object> stat;
    try {
      stat = Files.readAttributes(path, "unix:isSymbolicLink,dev,ino,size,ctime", options);
    } catch (FileSystemException e) {
      return new FileState("absent", Instant.EPOCH);
    }
    Instant changed = ((FileTime) requireNonNull(stat.get("ctime"))).toInstant();
    StringBuilder text = new StringBuilder();
    for (String name : List.of("isSymbolicLink", "dev", "ino", "size")) {
      text.append(stat.get(name)).append(' ');
    }
    return new FileState(
        text.append(changed.getEpochSecond()).append('.').append(changed.getNano()).toString(),
        changed);
  }

  /** File clocks tick coarsely, so a file that changed about then could change again unnoticed. */
  boolean wasSettledAt(Instant time) {
    return changed.plus(isCoarse() ? COARSE_TICK : TICK).isBefore(time);
  }

  /** Whether its file system seems to count whole seconds. */
  boolean isCoarse() {
    return changed.equals(changed.truncatedTo(ChronoUnit.SECONDS));
  }
}
