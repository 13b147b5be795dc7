package dev.varve;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IORunnable;

/** Work on other threads, whose failures come back as they were thrown. */
public final class Background implements AutoCloseable {

  private final ExecutorService threads;

  public Background(String name, int limit) {
    threads = Executors.newFixedThreadPool(limit, task -> daemon(name, task));
  }

  /** A thread, not yet started, that does not keep Java from exiting. */
  public static Thread daemon(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    return thread;
  }

  /** Starts one piece of work, on a thread that ends with it. */
  public static <T> Future<T> once(String name, Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    daemon(name, task).start();
    return task;
  }

  /**
   * Works on up to {@code limit} items at once, in their order. The first failure stops the rest.
   */
  public static <T> void forEach(String name, int limit, List<T> items, IOConsumer<T> action)
      throws IOException {
    try (Background background = new Background(name, limit)) {
      CompletionService<T> completions = background.completions();
      for (T item : items) {
        completions.submit(
            () -> {
              action.accept(item);
              return item;
            });
      }
      for (int left = items.size(); left > 0; left--) {
        await(next(completions));
      }
    }
  }

  public <T> Future<T> start(Callable<T> work) {
    return threads.submit(work);
  }

  public <T> CompletionService<T> completions() {
    return new ExecutorCompletionService<>(threads);
  }

  /** Whichever piece of work ends next. */
  public static <T> Future<T> next(CompletionService<T> completions) throws InterruptedIOException {
    try {
      return completions.take();
    } catch (InterruptedException e) {
      throw interrupted("interrupted");
    }
  }

  public static <T> T await(Future<T> future) throws IOException {
    try {
      return future.get();
    } catch (InterruptedException e) {
      throw interrupted("interrupted");
    } catch (ExecutionException e) {
      throw cause(e);
    }
  }

  /** What the work threw, for the caller to throw. If that is unchecked, it is thrown from here. */
  public static IOException cause(ExecutionException failure) {
    Throwable cause = requireNonNull(failure.getCause());
    Throwables.throwIfUnchecked(cause);
    return cause instanceof IOException thrown ? thrown : new IOException(cause);
  }

  /** The failure of a wait that was interrupted. The thread stays marked as interrupted. */
  public static InterruptedIOException interrupted(String message) {
    Thread.currentThread().interrupt();
    return new InterruptedIOException(message);
  }

  /** Stops the work and waits for it, since the caller may next close what it uses. */
  @Override
  public void close() {
    threads.shutdownNow();
    Uninterruptibles.awaitTerminationUninterruptibly(threads);
  }

  /** As {@link #once}, for work that has no result. */
  public static Future<?> run(String name, IORunnable work) {
    return once(
        name,
        () -> {
          work.run();
          return work;
        });
  }
}
