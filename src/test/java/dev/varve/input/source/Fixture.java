package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.Varve;
import dev.varve.format.tar.Entries;
import dev.varve.input.image.ImageSources;
import dev.varve.input.seen.Dependencies;
import dev.varve.storage.net.Downloader;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.Downloads;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A store, and a folder to work in, for the tests of this package. */
abstract class Fixture {
  static final Network ONLINE = new Network(Mirrors.NONE, Map.of(), List.of(), false, false);
  static final Network OFFLINE = new Network(Mirrors.NONE, Map.of(), List.of(), true, false);

  @TempDir Path temp;
  Store store;
  final List<String> warnings = new ArrayList<>();

  @BeforeEach
  void openStore() throws IOException {
    store = Store.open(temp.resolve("store"));
  }

  @AfterEach
  void closeStore() throws IOException {
    store.close();
  }

  Downloads downloads(Network network) {
    return new Downloads(store, new Downloader(network));
  }

  Sources sources(Network network) {
    return new Sources(
        store,
        downloads(network),
        network,
        new ImageSources(store, null, null, false),
        new OwnFiles(temp.resolve("image.yaml"), Optional.empty()),
        new Dependencies(),
        warnings::add);
  }

  static Network mirrored(String... rules) {
    return new Network(Mirrors.parse(List.of(rules)), Map.of(), List.of(), false, false);
  }

  /** Runs a script in the working folder, as a git user with no settings, and gives its output. */
  String sh(String script) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder("bash", "-euc", script)
            .directory(temp.toFile())
            .redirectErrorStream(true);
    builder.environment().keySet().retainAll(Set.of("PATH"));
    for (String role : List.of("AUTHOR", "COMMITTER")) {
      builder.environment().put("GIT_" + role + "_NAME", "Test");
      builder.environment().put("GIT_" + role + "_EMAIL", "test@example.org");
    }
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.onExit().join().exitValue()).as(output).isZero();
    return output.strip();
  }

  /** One line for each entry, after a check of what all entries of a source share. */
  static List<String> lines(Entries tree) throws IOException {
    List<String> lines = new ArrayList<>();
    tree.into(
        (entry, body) -> {
          assertThat(List.of(entry.uid(), entry.gid(), entry.mtime()))
              .containsExactly(0L, 0L, Varve.EPOCH.getEpochSecond());
          String mode = Integer.toOctalString(entry.mode());
          lines.add(
              entry.name()
                  + switch (entry.type()) {
                    case FILE -> " " + mode + " " + new String(body.readAllBytes(), UTF_8);
                    case SYMLINK -> " -> " + entry.link();
                    case HARDLINK -> " = " + entry.hardlinkTarget();
                    default -> "/ " + mode;
                  });
        });
    return lines;
  }
}
