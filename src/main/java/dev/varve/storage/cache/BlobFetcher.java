package dev.varve.storage.cache;

import com.google.common.io.ByteStreams;
import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.VerifyingInputStream;
import dev.varve.storage.net.TransientException;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.MeteredStream;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Registries;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** The store's blobs, and those that are known to be elsewhere and are fetched on first use. */
public final class BlobFetcher implements BlobSource, AutoCloseable {
  private static final int DOWNLOADS_AT_ONCE = 4;

  private final Store store;
  private final Registries registries;
  private final Consumer<Event> events;
  private final BadBlobs bad;
  private final Map<Digest, Descriptor> paddedCopies = new ConcurrentHashMap<>();
  private final Map<Digest, Reference> inRegistry = new ConcurrentHashMap<>();
  private final Map<Digest, BlobSource> onDisk = new ConcurrentHashMap<>();
  private final Map<Digest, Future<?>> downloads = new ConcurrentHashMap<>();
  private final Background background = new Background("download", DOWNLOADS_AT_ONCE);
  private volatile boolean closed;

  public BlobFetcher(Store store, Registries registries, BadBlobs bad, Consumer<Event> events) {
    this.bad = bad;
    this.store = store;
    this.registries = registries;
    this.events = events;
  }

  public void locate(List<Descriptor> blobs, Reference repository) {
    for (Descriptor entry : blobs) {
      Descriptor blob = PaddedCopy.original(entry);
      inRegistry.put(blob.digest(), repository);
      if (!blob.equals(entry)) {
        paddedCopies.put(blob.digest(), entry);
      }
    }
  }

  /** Notes blobs that are read where they lie, so that the store need not hold a copy. */
  public void locate(List<Descriptor> blobs, BlobSource source) {
    blobs.forEach(blob -> onDisk.put(blob.digest(), source));
  }

  /** A repository that a push can mount the blob from. */
  public Optional<Reference> repositoryOf(Descriptor blob) {
    return isDamagedInRegistry(blob)
        ? Optional.empty()
        : Optional.ofNullable(inRegistry.get(blob.digest()));
  }

  public boolean isDamagedInRegistry(Descriptor blob) {
    return bad.isDamaged(blob) || paddedCopies.containsKey(blob.digest());
  }

  /** Whether an entry of a registry's record is known to be of no use, and is not here either. */
  boolean isUnobtainable(Descriptor entry) throws IOException {
    return bad.contains(entry) && !isLocal(PaddedCopy.original(entry));
  }

  public boolean isLocal(Descriptor blob) throws IOException {
    return onDisk.containsKey(blob.digest()) || store.has(blob);
  }

  @Override
  public InputStream open(Descriptor blob) throws IOException {
    BlobSource source = onDisk.get(blob.digest());
    if (source != null) {
      return source.open(blob);
    }
    fetch(List.of(blob));
    return store.open(blob);
  }

  @Override
  public InputStream openAsItArrives(Descriptor blob) throws IOException {
    Reference repository = inRegistry.get(blob.digest());
    if (repository == null || isLocal(blob)) {
      return open(blob);
    }
    Relay relay = new Relay(tap -> download(blob, repository, tap));
    if (closed || downloads.putIfAbsent(blob.digest(), relay.download()) != null) {
      return open(blob);
    }
    return new VerifyingInputStream(relay.start(), blob, "the download of " + blob.digest());
  }

  /** Brings into the store, side by side, those of the blobs that a registry is known to have. */
  public void fetch(List<Descriptor> blobs) throws IOException {
    for (Future<?> download : startFetching(blobs)) {
      Background.await(download);
    }
  }

  /**
   * A source for a reader that goes through {@code blobs} in order but may skip the first ones, as
   * an engine does. Its first request starts the download of all that follow.
   */
  public BlobSource readingAhead(List<Descriptor> blobs) {
    List<Digest> order = blobs.stream().map(Descriptor::digest).toList();
    return new BlobSource() {
      @Override
      public InputStream open(Descriptor blob) throws IOException {
        int index = order.indexOf(blob.digest());
        if (index >= 0) {
          startFetching(blobs.subList(index, blobs.size()));
        }
        return BlobFetcher.this.open(blob);
      }

      @Override
      public InputStream openAsItArrives(Descriptor blob) throws IOException {
        return BlobFetcher.this.openAsItArrives(blob);
      }
    };
  }

  private List<Future<?>> startFetching(List<Descriptor> blobs) throws IOException {
    List<Future<?>> started = new ArrayList<>();
    for (Descriptor blob : blobs) {
      Reference repository = inRegistry.get(blob.digest());
      if (repository == null || isLocal(blob)) {
        continue;
      }
      if (closed) {
        download(blob, repository, in -> in);
      } else {
        started.add(
            downloads.computeIfAbsent(
                blob.digest(),
                digest -> background.start(() -> download(blob, repository, in -> in))));
      }
    }
    return started;
  }

  /** The first attempt's bytes pass through {@code tap}. */
  private Descriptor download(Descriptor blob, Reference repository, UnaryOperator<InputStream> tap)
      throws IOException {
    Descriptor entry = paddedCopies.getOrDefault(blob.digest(), blob);
    try {
      try {
        copy(blob, entry, repository, tap);
      } catch (DigestMismatchException perhapsOnTheWay) {
        events.accept(new Event.Warning(perhapsOnTheWay.getMessage() + "; getting it again"));
        copy(blob, entry, repository, UnaryOperator.identity());
      }
      return blob;
    } catch (DigestMismatchException e) {
      bad.addDamaged(entry);
      throw new VarveException(repository.name() + " has damaged the blob " + entry.digest(), e);
    } catch (IOException | VarveException e) {
      if (Thread.currentThread().isInterrupted() || !isLost(entry, repository, e)) {
        throw e;
      }
      bad.addLost(entry);
      throw new VarveException(repository.name() + " has lost the blob " + entry.digest(), e);
    }
  }

  private boolean isLost(Descriptor entry, Reference repository, Exception failure) {
    try {
      return !(failure instanceof TransientException) && !registries.open(repository).has(entry);
    } catch (IOException | VarveException e) {
      return false;
    }
  }

  private void copy(
      Descriptor blob, Descriptor entry, Reference repository, UnaryOperator<InputStream> tap)
      throws IOException {
    String what = "pull " + blob.digest().brief();
    try (InputStream whole = registries.open(repository).open(entry)) {
      InputStream in = entry.equals(blob) ? whole : ByteStreams.limit(whole, blob.size());
      store.put(blob, tap.apply(new MeteredStream(in, what, blob.size(), events)));
    }
  }

  /** An image that outlives its build still fetches blobs, on its reader's thread. */
  @Override
  public void close() {
    closed = true;
    downloads.values().forEach(download -> download.cancel(true));
    background.close();
  }
}
