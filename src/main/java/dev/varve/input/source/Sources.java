package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSortedMap;
import dev.varve.InputException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Manifest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.input.git.Commits;
import dev.varve.input.git.IncompleteCheckout;
import dev.varve.input.git.LfsPointer;
import dev.varve.input.git.LocalHistory;
import dev.varve.input.image.ImageSources;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.source.DebianSource;
import dev.varve.recipe.source.GitSource;
import dev.varve.recipe.source.ImageFilesSource;
import dev.varve.recipe.source.LayerSource;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
import dev.varve.recipe.source.SourcePin;
import dev.varve.recipe.source.SourceUrls;
import dev.varve.recipe.source.UrlSource;
import dev.varve.recipe.stage.FileOrigin;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.Downloads;
import dev.varve.storage.store.FileHashes;
import dev.varve.storage.store.Store;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Fetches a recipe's sources: local paths, downloads, git commits and files of images. */
public final class Sources {
  private final Store store;
  private final Downloads downloads;
  private final FileHashes hashes;
  private final Commits commits;
  private final OwnFiles own;
  private final Dependencies seen;
  private final StoredTrees trees;
  private final ImageExtractor images;
  private final Consumer<String> warnings;
  private final Map<FileOrigin.Folder, ContextFolder> contexts = new HashMap<>();
  private final Set<String> warned = ConcurrentHashMap.newKeySet();

  public Sources(
      Store store,
      Downloads downloads,
      Network network,
      ImageSources images,
      OwnFiles own,
      Dependencies seen,
      Consumer<String> warnings) {
    this.seen = seen;
    this.trees = new StoredTrees(store);
    this.images = new ImageExtractor(images, store);
    this.warnings = warnings;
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
    return source.accept(
        new Source.Visitor<SourceTree, IOException>() {
          @Override
          public SourceTree local(LocalSource local) throws IOException {
            return scanned(local, into);
          }

          @Override
          public SourceTree url(UrlSource url) {
            return url.unpack() ? unpacked(url, into) : kept(url, into);
          }

          @Override
          public SourceTree git(GitSource git) {
            return commit(git, into);
          }

          @Override
          public SourceTree image(ImageFilesSource image) {
            return extracted(image, into);
          }

          @Override
          public SourceTree debian(DebianSource debian) {
            throw new IllegalArgumentException(debian.identity() + " must be resolved first");
          }

          @Override
          public SourceTree layer(LayerSource layer) {
            throw new IllegalArgumentException(layer.name() + " must be built first");
          }
        });
  }

  /** The same one each time, so that all its readers see the files of one moment. */
  public synchronized ContextFolder context(FileOrigin.Folder folder) throws IOException {
    if (!contexts.containsKey(folder)) {
      contexts.put(folder, new ContextFolder(folder, hashes, own, seen));
    }
    return requireNonNull(contexts.get(folder));
  }

  /** Keeps the digests of the contexts' files for later builds. */
  public void saveHashes() throws IOException {
    hashes.save();
  }

  /** What a source's name means now. */
  public SourcePin pin(Source.Moving source) throws IOException {
    seen.unknown();
    return source instanceof GitSource git
        ? commits.pin(git)
        : images.pin((ImageFilesSource) source);
  }

  /** The files that layers have exported. A key has their digests among its needs. */
  public SourceTree exported(LayerSource source, Entries files) {
    Name into = Name.of(source.into());
    return new Pinned(
        into.resolve(Name.of("exports")),
        "exports",
        sink ->
            files.into(Placement.keepingModes("what " + source.name() + " exports", into, sink)));
  }

  /** The commit that a local source's checkout is at, if it lies in one. */
  public Optional<String> commitOf(LocalSource source) throws IOException {
    return commits.checkedOut(source.path().toRealPath());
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
   * The blobs that hold a source, if it has been fetched. For a commit or an image they are those
   * of the record under {@link Source#recordKey}; a local or a Debian source has none.
   */
  public List<Descriptor> stored(Source source) throws IOException {
    if (source.download().isPresent()) {
      return store.find(source.download().get()).stream().toList();
    }
    Optional<Digest> key = source.recordKey();
    return key.isPresent()
        ? trees.find(key.get()).map(Manifest::blobs).orElse(List.of())
        : List.of();
  }

  private SourceTree extracted(ImageFilesSource image, Name into) {
    Digest key = image.recordKey().orElseThrow();
    Entries files = sink -> images.export(image, sink);
    Entries placed = sink -> trees.read(key, files, Placement.begin(image.identity(), into, sink));
    return new Pinned(into.resolve(Name.of("image")), "files " + image.files() + " " + key, placed);
  }

  private SourceTree scanned(LocalSource source, Name into) throws IOException {
    LocalScan scan = LocalScan.of(source, hashes, own, seen);
    if (Files.isDirectory(source.path())) {
      IncompleteCheckout.of(commits, source.path().toRealPath(), scan::takes).forEach(this::warn);
    }
    hashes.save();
    Optional<LocalHistory> history = Optional.empty();
    if (source.keepGit()) {
      seen.unknown();
      history = Optional.of(LocalHistory.read(commits, source.path().toRealPath(), scan::takes));
      if (history.get().isShallow()) {
        warn(
            source.path()
                + " is a shallow clone, so a version that comes from git may be wrong; fetch all of it (fetch-depth: 0 on GitHub, GIT_DEPTH: 0 on GitLab)");
      }
    }
    return new LocalTree(
        scan.files(),
        history,
        into,
        sink -> noticingLfs(source.path().toString(), "run 'git lfs pull' there", sink));
  }

  private EntrySink noticingLfs(String source, String remedy, EntrySink sink) {
    AtomicBoolean first = new AtomicBoolean(true);
    return LfsPointer.intercepting(
        sink,
        (entry, pointer) -> {
          if (first.getAndSet(false)) {
            warn(
                "%s has Git LFS pointers in place of files, such as /src%s; %s"
                    .formatted(source, entry.name(), remedy));
          }
          sink.add(entry, new ByteArrayInputStream(pointer.text().getBytes(ISO_8859_1)));
        });
  }

  private void warn(String warning) {
    if (warned.add(warning)) {
      warnings.accept(warning);
    }
  }

  private SourceTree unpacked(UrlSource url, Name into) {
    Archive archive = new Archive(SourceUrls.printable(url.url()), url.strip());
    String strip = url.strip().isPresent() ? ", strip " + url.strip().getAsInt() : "";
    String remedy = "take it from git, with 'lfs: true'";
    Entries files =
        sink ->
            archive.unpack(
                downloads.file(url.url(), url.sha256()),
                store,
                into,
                noticingLfs(archive.what(), remedy, sink));
    return new Pinned(
        into.resolve(SourceUrls.fileName(url.url())), "unpacked " + url.sha256() + strip, files);
  }

  private SourceTree kept(UrlSource url, Name into) {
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
          Placement.begin(url.identity(), into, sink).addFile(name, 0644, file);
        });
  }

  private SourceTree commit(GitSource git, Name into) {
    // A checkout's folder has another name on each machine.
    Name name = git.isRemote() ? SourceUrls.fileName(git.url()) : Name.of("repository");
    String pointers = git.lfs().equals(Optional.of(false)) ? " with LFS pointers" : "";
    String how = (git.submodules().all() ? " with submodules" : "") + git.extras() + pointers;
    Entries tree =
        sink -> {
          EntrySink placed = Placement.begin(git.identity(), into, sink);
          trees.read(
              git.recordKey().orElseThrow(),
              files -> commits.export(git, files),
              git.lfs().isPresent() ? placed : refusingLfs(git, placed));
        };
    return new Pinned(into.resolve(name), "commit " + git.commit() + how, tree);
  }

  private static EntrySink refusingLfs(GitSource git, EntrySink sink) {
    return LfsPointer.intercepting(
        sink,
        (entry, pointer) -> {
          throw new InputException(
              "%s keeps %s in Git LFS; set 'lfs: true' to fetch such files, or 'lfs: false' to take their pointers"
                  .formatted(SourceUrls.printable(git.url()), entry.name().text()));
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
