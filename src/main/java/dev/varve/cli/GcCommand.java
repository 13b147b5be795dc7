package dev.varve.cli;

import dev.varve.Durations;
import dev.varve.Sizes;
import dev.varve.sandbox.docker.Engine;
import dev.varve.storage.store.Collector;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@CommandLine.Command(
    name = "gc",
    description =
        "Shrink the store, least recently used first, and clear unpacked layers and Varve's leftovers from the engine.",
    footer = {"  varve gc --max-size 20GB", "  varve gc --max-age 30d --dry-run"})
final class GcCommand extends Subcommand {

  @Option(names = "--max-size", paramLabel = "SIZE", description = "Keep at most this much.")
  private @Nullable String maxSize;

  @Option(
      names = "--max-age",
      paramLabel = "AGE",
      description = "Drop what has not been used for this long: 12h, 30d, 8w.")
  private @Nullable String maxAge;

  @Option(names = "--cache-mounts", description = "Also empty ccache and the other cache mounts.")
  private boolean cacheMounts;

  @Option(names = "--dry-run", description = "Only say what would go.")
  private boolean dryRun;

  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    OptionalLong size =
        maxSize == null ? OptionalLong.empty() : OptionalLong.of(Sizes.parse(maxSize));
    Optional<Duration> age =
        Optional.ofNullable(maxAge)
            .map(text -> Durations.parse(text.replace(" ", "").toLowerCase(Locale.ROOT)));
    Collector.Collected gone = Collector.collect(common.store(host()), size, age, dryRun);
    String verb = dryRun ? "Would remove" : "Removed";
    String freed = Sizes.format(gone.freed());
    out()
        .printf(
            "%s %d records and %d blobs (%s); the store keeps %s.%n",
            verb, gone.records(), gone.blobs(), freed, Sizes.format(gone.kept()));
    try (Session session = common.open(host())) {
      try (Closeable unused = session.services().store().exclusively()) {
        for (var cleared :
            session.nativeRunner().clear(cacheMounts, dryRun, session::warn).stream().toList()) {
          out()
              .printf(
                  "%s %d unpacked layers and %d cache mounts (%s) of the native runner.%n",
                  verb, cleared.layers(), cleared.caches(), Sizes.format(cleared.bytes()));
        }
      }
      if (session.wantsNativeRunner()) {
        return 0;
      }
      Optional<Engine> engine = session.services().engines().running();
      if (engine.isEmpty() && hasPrivateEngine(session.services().store())) {
        engine = Optional.of(session.services().engines().get());
      }
      if (engine.isPresent()) {
        Engine.Cleared cleared = engine.get().clear(cacheMounts, dryRun);
        out()
            .printf(
                "%s %d builder images, %d containers and %d cache mounts from the engine.%n",
                verb, cleared.images(), cleared.containers(), cleared.volumes());
      }
    }
    return 0;
  }

  private static boolean hasPrivateEngine(Store store) {
    return Files.isDirectory(store.engineFolder().resolve("data"));
  }
}
