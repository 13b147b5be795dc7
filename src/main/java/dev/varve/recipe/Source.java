package dev.varve.recipe;

import dev.varve.oci.Digest;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Files that a step finds in {@code /src}. */
public sealed interface Source {
  /** The folder below {@code /src} that receives the files; empty for {@code /src} itself. */
  String into();

  /** A file, or a folder's contents less what the {@code .dockerignore}-style rules leave out. */
  record Local(Path path, List<String> ignore, String into) implements Source {}

  /**
   * A download.
   *
   * @param unpack whether it is an archive to unpack, rather than a file to keep
   * @param strip leading folders to drop; if absent, an archive's single top folder is dropped
   */
  record Url(String url, Digest sha256, boolean unpack, OptionalInt strip, String into)
      implements Source {}

  /** A commit, by its full hash. */
  record Git(String url, String commit, boolean submodules, String into) implements Source {}

  /** The upstream tarball of a Debian source package, from the mirror that the base uses. */
  record Debian(String name, String suite, Optional<Digest> sha256, String into)
      implements Source {}
}
