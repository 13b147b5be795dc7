package dev.varve.storage.registry;

import com.google.common.util.concurrent.Futures;
import dev.varve.Background;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.Manifest;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Function;

/** Pushes blobs in parallel, each at most once for a repository, then the manifest. */
public final class Pusher implements Closeable {

  /** Called from the transfers' threads. */
  public interface Listener {
    void progress(Descriptor blob, long bytesSoFar);

    void done(Descriptor blob, Transfer how);
  }

  private record Job(Reference to, Future<Transfer> result) {
    /** A damaged blob is another matter: the caller must hear of it, to make it again. */
    boolean failedOnTheWay() {
      try {
        if (result.isDone()) {
          Futures.getDone(result);
        }
        return false;
      } catch (ExecutionException e) {
        return e.getCause() instanceof IOException
            && !(e.getCause() instanceof DigestMismatchException);
      }
    }
  }

  private final Registries registries;
  private final Listener listener;
  private final Map<Digest, List<Job>> jobs = new HashMap<>();
  private final ExecutorService threads =
      Executors.newFixedThreadPool(UploadSlots.MOST, work -> Background.daemon("varve-push", work));

  public Pusher(Registries registries, Listener listener) {
    this.registries = registries;
    this.listener = listener;
  }

  /** Begins a blob in the background. After a failure, the push that needs it tries again. */
  public void start(Reference to, Descriptor blob, BlobSource from, Optional<Reference> mountFrom) {
    job(to, blob, from, mountFrom);
  }

  /** Pushes a manifest's blobs, and then the manifest under each reference. */
  public void push(
      Manifest manifest,
      List<Reference> to,
      BlobSource from,
      Function<Descriptor, Optional<Reference>> mountFrom)
      throws IOException {
    pushBlobs(manifest.blobs(), to, from, mountFrom);
    for (Reference reference : to) {
      registries.open(reference).push(manifest, reference.qualifier());
    }
  }

  /** Pushes manifests that have one subject to each repository. They take no tag. */
  public void attach(List<Manifest> referrers, List<Reference> to, BlobSource from)
      throws IOException {
    for (Manifest referrer : referrers) {
      pushBlobs(referrer.blobs(), to, from, blob -> Optional.empty());
    }
    for (Reference reference : to) {
      registries.open(reference).attach(referrers);
    }
  }

  private void pushBlobs(
      List<Descriptor> blobs,
      List<Reference> to,
      BlobSource from,
      Function<Descriptor, Optional<Reference>> mountFrom)
      throws IOException {
    forgetEarlyFailures();
    List<Job> needed = new ArrayList<>();
    for (Reference reference : to) {
      for (Descriptor blob : blobs) {
        needed.add(job(reference, blob, from, mountFrom.apply(blob)));
      }
    }
    for (Job job : needed) {
      await(job);
    }
  }

  private synchronized Job job(
      Reference to, Descriptor blob, BlobSource from, Optional<Reference> mountFrom) {
    List<Job> earlier = jobs.computeIfAbsent(blob.digest(), digest -> new ArrayList<>());
    Optional<Job> same =
        earlier.stream().filter(job -> job.to.name().equals(to.name())).findFirst();
    if (same.isPresent()) {
      return same.get();
    }
    Optional<Job> neighbour =
        earlier.stream().filter(job -> job.to.registry().equals(to.registry())).findFirst();
    FutureTask<Transfer> task =
        new FutureTask<>(
            () -> transfer(to, blob, from, afterSuccess(neighbour).or(() -> mountFrom)));
    threads.execute(task);
    Job job = new Job(to, task);
    earlier.add(job);
    return job;
  }

  /**
   * Waits for a blob that is on its way to another repository of the registry, to mount it from
   * there. That job was queued first, so it never waits for this one's thread.
   */
  private static Optional<Reference> afterSuccess(Optional<Job> neighbour)
      throws InterruptedException {
    try {
      if (neighbour.isPresent()) {
        neighbour.get().result.get();
      }
      return neighbour.map(Job::to);
    } catch (ExecutionException e) {
      return Optional.empty();
    }
  }

  private Transfer transfer(
      Reference to, Descriptor blob, BlobSource from, Optional<Reference> mountFrom)
      throws IOException {
    Transfer how =
        registries.open(to).push(blob, from, mountFrom, bytes -> listener.progress(blob, bytes));
    listener.done(blob, how);
    return how;
  }

  private void await(Job job) throws IOException {
    try {
      job.result.get();
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted while pushing to " + job.to.name());
    } catch (CancellationException e) {
      throw new InterruptedIOException("the push to " + job.to.name() + " was stopped");
    } catch (ExecutionException e) {
      forget(job);
      throw Background.cause(e);
    }
  }

  /** A reported failure is not held against a later push, which may bring a mended blob. */
  private synchronized void forget(Job failed) {
    jobs.values().forEach(list -> list.remove(failed));
  }

  /** An outage early in a long build must not fail its push hours later. */
  private synchronized void forgetEarlyFailures() {
    jobs.values().forEach(list -> list.removeIf(Job::failedOnTheWay));
  }

  /** Stops the transfers that nobody waited for. */
  @Override
  public synchronized void close() {
    threads.shutdownNow();
    jobs.values().forEach(list -> list.forEach(job -> job.result.cancel(true)));
  }
}
