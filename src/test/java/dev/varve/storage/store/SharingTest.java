package dev.varve.storage.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SharingTest {
  private static final Digest A = Digest.of("a");
  private static final Digest B = Digest.of("b");

  @TempDir Path root;

  @Test
  void aKilledProcessLosesItsLocksAndItsScratch() throws Exception {
    try (Store store = Store.open(root);
        OtherProcess other = new OtherProcess("hold", root)) {
      String session = other.nextLine();
      Waiter waiter = new Waiter(store, A);
      Store.open(root).close();
      assertThat(store.isAlive(session)).isTrue();
      assertThat(root.resolve("tmp").resolve(session)).exists();
      assertThat(waiter.result).isNotDone();

      other.kill();

      waiter.result.get().close();
      assertThat(store.isAlive(session)).isFalse();
      Store.open(root).close();
      assertThat(root.resolve("tmp").resolve(session)).doesNotExist();
    }
  }

  @Test
  void whatAKilledWriterLeftIsWhole() throws IOException {
    int finished = 20;
    try (OtherProcess writer = new OtherProcess("write", root)) {
      for (int i = 0; i < finished; i++) {
        assertThat(writer.nextLine()).isEqualTo(Integer.toString(i));
      }
    }
    try (Store store = Store.open(root)) {
      for (int i = 0; i < finished; i++) {
        Descriptor blob = store.record(Digest.of("key " + i)).orElseThrow().config();
        assertThat(store.read(blob)).isEqualTo(OtherProcess.sample(i));
      }
    }
    for (Path blob : Folders.list(root.resolve("blobs/sha256"))) {
      assertThat(blob).hasFileName(Digest.of(Files.readAllBytes(blob)).hex());
    }
    assertThat(root.resolve("tmp")).isEmptyDirectory();
  }

  @Test
  void processesThatWaitForEachOtherInDifferentThreadsAreNoDeadlock() throws Exception {
    try (Store store = Store.open(root)) {
      Closeable a = store.lock(A);
      try (OtherProcess other = new OtherProcess("cross", root)) {
        assertThat(other.nextLine()).isEqualTo("holding b");
        Waiter waiter = new Waiter(store, B);

        a.close();

        assertThat(other.nextLine()).isEqualTo("done");
        waiter.result.get().close();
      }
    }
  }

  @Test
  void aSecondStoreInThisProcessDoesNotDropTheLocksOfTheFirst() throws IOException {
    try (Store first = Store.open(root)) {
      String ended;
      try (Store second = Store.open(root)) {
        ended = second.session();
        assertThat(second.isAlive(first.session())).isTrue();
      }
      assertThat(first.isAlive(ended)).isFalse();
      try (OtherProcess collector = new OtherProcess("collect", root)) {
        assertThat(collector.nextLine()).contains("is in use");
      }
    }
  }

  @Test
  void aWaitForALockCanBeInterrupted() throws Exception {
    try (Store first = Store.open(root);
        Store second = Store.open(root)) {
      Closeable held = first.lock(A);
      Waiter waiter = new Waiter(second, A);

      waiter.thread.interrupt();

      assertThatThrownBy(waiter.result::get).hasCauseInstanceOf(InterruptedIOException.class);
      held.close();
      second.lock(A).close();
    }
  }

  @Test
  void manyOpenersOfANewFolderAgreeOnOneStore() throws Exception {
    Callable<String> open =
        () -> {
          try (Store store = Store.open(root.resolve("new"))) {
            return store.id();
          }
        };
    ExecutorService pool = Executors.newFixedThreadPool(8);
    Set<String> ids = new HashSet<>();
    for (Future<String> id : pool.invokeAll(Collections.nCopies(8, open))) {
      ids.add(id.get());
    }
    pool.shutdown();

    assertThat(ids).hasSize(1);
  }

  /** A thread that has asked for a lock and been refused at least once, or has got it. */
  private static final class Waiter {
    final FutureTask<Closeable> result;
    final Thread thread;

    Waiter(Store store, Digest key) {
      result = new FutureTask<>(() -> store.lock(key));
      thread = new Thread(result);
      thread.start();
      while (thread.getState() != Thread.State.TIMED_WAITING && !result.isDone()) {
        Thread.yield();
      }
    }
  }
}
