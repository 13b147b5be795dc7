package dev.varve.input.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.format.oci.Digest;
import dev.varve.input.lock.LockFile.BaseLock;
import dev.varve.input.lock.LockFile.LayerLock;
import dev.varve.recipe.Os;
import dev.varve.recipe.Pin;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LockFileTest {
  private static final Pin PIN =
      new Pin(Pin.Kind.DEB, "a", "3.10", "", "a.deb", "http://x/a.deb", Digest.of("a"), 5L << 30);
  private static final LockFile LOCK =
      new LockFile(
          new BaseLock("bootstrap:trixie", null, Os.named("debian 13"), List.of(), List.of(PIN)),
          null,
          new TreeMap<>(
              Map.of(
                  "miopen/gfx9",
                  new LayerLock(
                      Digest.of("request"),
                      Map.of(
                          "a", "0755", "b", "null", "c", "x\ny", "d", "", "e", "1e5", "f", "${X}"),
                      List.of("git: x"),
                      Map.of(),
                      List.of(PIN)))));

  @TempDir Path folder;

  @Test
  void readsWhatItWrote() throws IOException {
    Path file = folder.resolve("x.lock");
    assertThat(LockFile.read(file)).isEmpty();

    LOCK.write(file);

    assertThat(LockFile.read(file)).contains(LOCK);
    assertThat(folder.toFile().list()).containsExactly("x.lock");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "<<<<<<< HEAD\na: b\n",
        "format: 1\n",
        "format: 2\n",
        "format: 1\nbase: {}\nlayers: {}"
      })
  void refusesWhatIsNoLock(String text) throws IOException {
    Path file = Files.writeString(folder.resolve("x.lock"), text);

    assertThatThrownBy(() -> LockFile.read(file))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("x.lock");
  }
}
