package dev.varve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Facts about the program itself, and the files that it carries. */
public final class Varve {
  /** Every time in an image. It lies after 1980, since zip files cannot hold earlier ones. */
  public static final Instant EPOCH = Instant.parse("2000-01-01T00:00:00Z");

  private Varve() {}

  public static String version() {
    return Objects.requireNonNullElse(Varve.class.getPackage().getImplementationVersion(), "dev");
  }

  /** Reads a text file that the jar holds beside {@code owner}. */
  public static String resource(Class<?> owner, String name) {
    try (InputStream in = owner.getResourceAsStream(name)) {
      return new String(requireNonNull(in, name).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The lines of such a file that are neither empty nor comments, each split at its spaces. */
  public static List<List<String>> table(Class<?> owner, String name) {
    Stream<String> lines = resource(owner, name).lines().filter(line -> line.matches("[^#\\s].*"));
    return lines.map(line -> List.of(line.split(" +"))).toList();
  }
}
