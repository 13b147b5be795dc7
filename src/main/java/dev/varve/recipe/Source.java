package dev.varve.recipe;

import dev.varve.format.oci.Digest;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SortedMap;
import java.util.regex.Pattern;

/** Files that a step finds in {@code /src}. */
public sealed interface Source {
  /** The folder below {@code /src} that receives the files; empty for {@code /src} itself. */
  String into();

  /** A source by a name that can come to mean other files. It is pinned before its key is made. */
  sealed interface Moving extends Source {
    /** Whether it has anything to pin. */
    boolean moves();

    Optional<SourcePin> pin();

    Moving withPin(Optional<SourcePin> pin);
  }

  /**
   * A file, or a folder's contents less what the {@code .dockerignore}-style rules leave out.
   *
   * @param ignoreFile a file of more rules
   * @param keepGit whether the folder's git history goes with it
   */
  record Local(
      Path path, Optional<Path> ignoreFile, List<String> ignore, boolean keepGit, String into)
      implements Source {
    /** In the source's folder, it lists what to leave out. */
    public static final String IGNORE_FILE = ".varveignore";
  }

  /**
   * A download.
   *
   * @param unpack whether it is an archive to unpack, rather than a file to keep
   * @param strip leading folders to drop; if absent, an archive's single top folder is dropped
   */
  record Url(String url, Digest sha256, boolean unpack, OptionalInt strip, String into)
      implements Source {}

  /**
   * A commit of a git repository.
   *
   * @param ref a tag, a branch or a commit's full hash
   * @param keepGit whether its history and tags go with it
   * @param lfs whether to fetch Git LFS files or to keep their pointers; if absent, one is an error
   */
  record Git(
      String url,
      String ref,
      Submodules submodules,
      boolean keepGit,
      Optional<Boolean> lfs,
      String into,
      Optional<SourcePin> pin)
      implements Moving {
    public static final Pattern FULL_HASH = Pattern.compile("(?i)[0-9a-f]{40}|[0-9a-f]{64}");

    public static Git of(String url, String ref, boolean submodules, String into) {
      Submodules which = new Submodules(submodules, List.of());
      return new Git(url, ref, which, false, Optional.empty(), into, Optional.empty());
    }

    /** The commit's hash; or the ref, as long as that is not pinned. */
    public String commit() {
      return pin.map(SourcePin::id).orElse(ref);
    }

    public SortedMap<String, String> tags() {
      return pin.map(SourcePin::tags).orElse(Collections.emptySortedMap());
    }

    public boolean namesCommit() {
      return FULL_HASH.matcher(ref).matches();
    }

    @Override
    public boolean moves() {
      return keepGit || !namesCommit();
    }

    @Override
    public Git withPin(Optional<SourcePin> other) {
      return new Git(url, ref, submodules, keepGit, lfs, into, other);
    }

    public Git withUrl(String other) {
      return new Git(other, ref, submodules, keepGit, lfs, into, pin);
    }
  }

  /** All submodules, or those at some paths, each with all its own. */
  record Submodules(boolean all, List<String> paths) {}

  /**
   * Files of another image, as {@code COPY --from} takes them.
   *
   * @param files absolute paths or patterns; of a folder, the contents are taken
   */
  record ImageFiles(Base image, List<String> files, String into, Optional<SourcePin> pin)
      implements Moving {
    @Override
    public boolean moves() {
      return true;
    }

    @Override
    public ImageFiles withPin(Optional<SourcePin> other) {
      return new ImageFiles(image, files, into, other);
    }
  }

  /** The upstream tarball of a Debian source package, from the mirror that the base uses. */
  record Debian(String name, String suite, Optional<Digest> sha256, String into)
      implements Source {}
}
