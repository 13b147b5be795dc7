package dev.varve.storage.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileHashesTest {
  private static final Clock LATER = Clock.offset(Clock.systemUTC(), Duration.ofHours(1));

  @TempDir Path temp;

  @Test
  void remembersAFileUntilAnEditThatKeepsItsSizeAndTime() throws IOException {
    byte[] bytes = new byte[1 << 20];
    Path file = Files.write(temp.resolve("large"), bytes);
    try (Store store = Store.open(temp.resolve("store"))) {
      FileHashes hashes = new FileHashes(store, LATER);
      assertThat(hashes.of(file)).isEqualTo(Digest.of(bytes));
      hashes.save();
      assertThat(Folders.list(store.root().resolve("notes"))).hasSize(1);
      assertThat(new FileHashes(store, LATER).of(file)).isEqualTo(Digest.of(bytes));

      bytes[0] = 1;
      FileTime modified = Files.getLastModifiedTime(file);
      Object changed = Files.getAttribute(file, "unix:ctime");
      while (Files.getAttribute(file, "unix:ctime").equals(changed)) {
        Files.setLastModifiedTime(Files.write(file, bytes), modified);
      }

      assertThat(new FileHashes(store, LATER).of(file)).isEqualTo(Digest.of(bytes));
    }
  }

  @Test
  void doesNotRememberAFileThatHasJustChanged() throws IOException {
    Clock before = Clock.fixed(Instant.now(), ZoneOffset.UTC);
    try (Store store = Store.open(temp.resolve("store"))) {
      FileHashes hashes = new FileHashes(store, before);
      hashes.of(Files.write(temp.resolve("large"), new byte[1 << 20]));
      hashes.save();

      assertThat(store.root().resolve("notes")).isEmptyDirectory();
    }
  }
}
