package dev.varve.source;

import com.google.common.collect.ImmutableSortedMap;
import dev.varve.InputException;
import dev.varve.net.Network;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.Manifest;
import dev.varve.recipe.Source;
import dev.varve.store.Downloads;
import dev.varve.store.FileHashes;
import dev.varve.store.Store;
import dev.varve.tar.Entries;
import dev.varve.tar.EntrySink;
import dev.varve.tar.Name;
import dev.varve.tar.TarReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.SortedMap;

/** Fetches a recipe's sources: local paths, downloads and git commits. */
public final class Sources {
  private final Store store;
  private final Downloads downloads;
  private final FileHashes hashes;
  private final Commits commits;
  private final OwnFiles own;

  public Sources(Store store, Downloads downloads, Network network, OwnFiles own) {
    this.own = own;
    this.store = store;
    this.downloads = downloads;
    this.hashes = new FileHashes(store);
    this.commits = new Commits(store, network, System.getenv());
  }

  /**
   * Lists and hashes a local source now; fetches any other only when its entries are asked for. A
   * Debian source is resolved by the package manager, and then opened with {@link #archive}.
   */
  public SourceTree open(Source source) throws IOException {
    Name into = Name.of(source.into());
    if (source instanceof Source.Local local) {
      List<LocalFile> files = LocalScan.files(local, hashes, own);
      hashes.save();
      return new LocalTree(files, into);
    }
    if (source instanceof Source.Url url) {
      return url.unpack() ? unpacked(url, into) : kept(url, into);
    }
    if (source instanceof Source.Git git) {
      return commit(git, into);
    }
    throw new IllegalArgumentException(describe(source) + " must be resolved first");
  }

  /** An archive that the store holds, less its top folder if it has just one. */
  public SourceTree archive(Descriptor stored, String into) {
    Name folder = Name.of(into);
    Archive archive = new Archive("the archive " + stored.digest(), OptionalInt.empty());
    return new Pinned(
        folder.resolve(Name.of("archive")),
        "unpacked " + stored.digest(),
        sink -> archive.unpack(store.file(stored), store, folder, sink));
  }

  /**
   * The blobs that hold a source, if it has been fetched. For a commit they are those of the record
   * under {@link #recordKey}; a local or a Debian source has none.
   */
  public List<Descriptor> stored(Source source) throws IOException {
    if (source instanceof Source.Url url) {
      return store.find(url.sha256()).stream().toList();
    }
    if (source instanceof Source.Git git) {
      return commits.find(git).map(Manifest::blobs).orElse(List.of());
    }
    return List.of();
  }

  /** The key of the store's record of a commit. It does not depend on where the commit is from. */
  public static Digest recordKey(Source.Git git) {
    return Commits.key(git);
  }

  /** One line about a source, with no password and no path of the host. */
  public static String describe(Source source) {
    String what;
    if (source instanceof Source.Local) {
      what = "local files";
    } else if (source instanceof Source.Url url) {
      what = SourceUrls.printable(url.url()) + " " + url.sha256();
    } else if (source instanceof Source.Git git) {
      boolean local = SourceUrls.isLocal(git.url());
      what =
          (local ? "a local repository" : SourceUrls.printable(git.url())) + " at " + git.commit();
    } else {
      Source.Debian debian = (Source.Debian) source;
      what = "Debian source " + debian.name() + " of " + debian.suite();
    }
    return source.into().isEmpty() ? what : what + " into " + source.into();
  }

  private SourceTree unpacked(Source.Url url, Name into) {
    Archive archive = new Archive(SourceUrls.printable(url.url()), url.strip());
    String strip = url.strip().isPresent() ? ", strip " + url.strip().getAsInt() : "";
    return new Pinned(
        into.resolve(SourceUrls.fileName(url.url())),
        "unpacked " + url.sha256() + strip,
        sink -> archive.unpack(downloads.file(url.url(), url.sha256()), store, into, sink));
  }

  private SourceTree kept(Source.Url url, Name into) {
    Name name = SourceUrls.fileName(url.url());
    if (name.isRoot()) {
      throw new InputException(
          SourceUrls.printable(url.url()) + " does not end in a file name to keep it under");
    }
    return new Pinned(
        into.resolve(name),
        "file " + url.sha256(),
        sink -> {
          Path file = downloads.file(url.url(), url.sha256());
          Placement.begin(describe(url), into, sink).addFile(name, 0644, file);
        });
  }

  private SourceTree commit(Source.Git git, Name into) {
    return new Pinned(
        // A checkout's folder has another name on each machine.
        into.resolve(
            SourceUrls.isLocal(git.url()) ? Name.of("repository") : SourceUrls.fileName(git.url())),
        "commit " + git.commit() + (git.submodules() ? " with submodules" : ""),
        sink -> {
          try (InputStream tar = Files.newInputStream(commits.file(git))) {
            TarReader.readPlain(tar, Placement.begin(describe(git), into, sink));
          }
        });
  }

  /** A source whose identity the recipe states. */
  private record Pinned(Name name, String pin, Entries entries) implements SourceTree {
    @Override
    public SortedMap<String, String> identity() {
      return ImmutableSortedMap.of(name.text(), pin);
    }

    @Override
    public void into(EntrySink sink) throws IOException {
      entries.into(sink);
    }
  }
}
