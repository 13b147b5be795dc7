package dev.varve.recipe.stage;

import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Name;
import dev.varve.format.url.Url;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.SourceUrls;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Where an instruction takes files from. */
public sealed interface FileOrigin {
  /** For messages. It has no password, and no path of the host. */
  String describe();

  /**
   * A root file system: an image, or nothing, and layers on top of that.
   *
   * @param name of the stage or the image
   */
  record Rootfs(String name, Optional<Base> image, List<String> layers) implements FileOrigin {
    public static final Rootfs SCRATCH = new Rootfs("scratch", Optional.empty(), List.of());

    @Override
    public String describe() {
      return name;
    }
  }

  /** A build context. {@code ignoreFiles} are tried in order, and the first that exists counts. */
  record Folder(String name, Path path, List<Path> ignoreFiles) implements FileOrigin {
    @Override
    public String describe() {
      return name;
    }
  }

  /** A heredoc. */
  record Inline(String name, String text, int mode) implements FileOrigin {
    @Override
    public String describe() {
      return "the heredoc " + name;
    }
  }

  /** What an address leads to, which may change unless it is pinned. */
  sealed interface Remote extends FileOrigin {
    /** What the Dockerfile itself pins it to, if anything. */
    Optional<String> checksum();

    /** Its name in a lock file. */
    String identity();
  }

  /** One file. */
  record Download(String url, Optional<String> checksum) implements Remote {
    public String fileName() {
      Name name = SourceUrls.fileName(url);
      return name.isRoot() ? "__unnamed__" : name.text();
    }

    @Override
    public String describe() {
      return SourceUrls.printable(url);
    }

    /** A query may be what tells two files apart, and may be a secret too. */
    @Override
    public String identity() {
      return describe() + (url.contains("?") ? " " + Digest.of(Url.redact(url)).brief() : "");
    }
  }

  /** A commit, or a folder of it. Its checksum may be the beginning of its hash. */
  record Checkout(GitSource git, String folder, Optional<String> checksum) implements Remote {
    @Override
    public String describe() {
      return git.origin();
    }

    @Override
    public String identity() {
      return git.identity();
    }
  }
}
