package dev.varve.storage.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The store in a mount namespace of its own, which takes root or user namespaces. */
class MountsIT {
  @TempDir Path temp;

  @Test
  void aFullDiskIsNamedAndCollectingMendsIt() throws IOException {
    String onSmallDisk = "mount -t tmpfs -o size=4m small \"$0\" && exec \"$@\"";
    List<String> launcher = unshared("sh", "-c", onSmallDisk, temp.toString());

    try (OtherProcess other = new OtherProcess(launcher, "fill", temp.resolve("store"))) {
      assertThat(other.nextLine()).contains("is full", "varve gc");
      assertThat(other.nextLine()).isEqualTo("works again: true");
    }
  }

  @Test
  void removingScratchStopsAtABindMount() throws IOException {
    Path outside = Files.createDirectory(temp.resolve("outside"));
    Path precious = Files.writeString(outside.resolve("precious"), "");

    try (OtherProcess other = new OtherProcess(unshared(), "mount", temp.resolve("store"))) {
      assertThat(other.nextLine()).isEqualTo("mount ended with 0");
      assertThat(other.nextLine()).isEqualTo("closed");
    }
    assertThat(precious).exists();
  }

  private static List<String> unshared(String... command) {
    List<String> launcher = new ArrayList<>(List.of("unshare", "--mount"));
    if (!System.getProperty("user.name").equals("root")) {
      launcher.add("--map-root-user");
    }
    launcher.addAll(List.of(command));
    return launcher;
  }
}
