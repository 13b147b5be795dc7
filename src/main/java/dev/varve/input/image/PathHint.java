package dev.varve.input.image;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** Advice for a path that was taken for a registry reference, since it names no layout. */
final class PathHint {
  private static final Pattern TRANSPORT =
      Pattern.compile("^(?:oci|docker-daemon|docker-archive|rootfs|bootstrap):|://|@sha256:");
  private static final Pattern HOST = Pattern.compile("localhost|[\\w\\[].*[.:].+");

  private PathHint() {}

  /** Empty if the name was clearly not meant as a path. */
  static Optional<String> of(String name) {
    if (TRANSPORT.matcher(name).find() || startsWithRegistry(name)) {
      return Optional.empty();
    }
    if (Files.isRegularFile(Path.of(name))) {
      return Optional.of(
          "%s is a file, not a folder; if docker save wrote it, name it as docker-archive:%s"
              .formatted(name, name));
    }
    String folder = name.replaceFirst(":[^/:]*$", "");
    String why =
        Files.isDirectory(Path.of(folder))
            ? "it has no oci-layout file"
            : "there is no such folder";
    return Optional.of("If you meant the OCI layout " + folder + ": " + why);
  }

  private static boolean startsWithRegistry(String name) {
    String first = name.substring(0, Math.max(0, name.indexOf('/')));
    return HOST.matcher(first).matches() && !Files.isDirectory(Path.of(first));
  }
}
