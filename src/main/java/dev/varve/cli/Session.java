package dev.varve.cli;

import com.google.common.io.Closer;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.cli.report.Progress;
import dev.varve.image.DockerArchive;
import dev.varve.image.OciLayout;
import dev.varve.net.Downloader;
import dev.varve.net.Network;
import dev.varve.oci.Image;
import dev.varve.pipeline.Services;
import dev.varve.progress.Event;
import dev.varve.recipe.Base;
import dev.varve.recipe.yaml.BaseReader;
import dev.varve.registry.Reference;
import dev.varve.registry.Registries;
import dev.varve.sandbox.docker.Engines;
import dev.varve.sandbox.docker.Owner;
import dev.varve.store.Downloads;
import dev.varve.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** What one command has open. Ctrl-C closes it too, so that no container outlives Varve. */
final class Session implements Closeable {
  private final Host host;
  private final Services services;
  private final Progress progress;
  private final Thread onSignal = new Thread(this::stop, "stop");

  Session(Host host, Store store, Network network, Set<String> insecure, Progress progress) {
    this.host = host;
    this.progress = progress;
    this.services =
        new Services(
            store,
            network,
            new Downloads(store, new Downloader(network)),
            new Registries(
                network,
                insecure,
                host.environment(),
                warning -> progress.accept(new Event.Warning(warning))),
            new Engines(
                host.environment(),
                store.engineFolder(),
                new Owner(store.id(), store.session(), store::isAlive),
                notice -> progress.accept(new Event.Notice(notice))),
            progress);
    Runtime.getRuntime().addShutdownHook(onSignal);
  }

  /** Whether a signal is ending the process, so that failures are only its echo. */
  static boolean isStopping() {
    try {
      Runtime.getRuntime().removeShutdownHook(new Thread());
      return false;
    } catch (IllegalStateException shuttingDown) {
      return true;
    }
  }

  Services services() {
    return services;
  }

  Store store() {
    return services.store();
  }

  Engines engines() {
    return services.engines();
  }

  Registries registries() {
    return services.registries();
  }

  /** Ends the display of progress, so that results can be printed. */
  void endProgress() {
    progress.close();
  }

  /**
   * An image, named as a base is or by the path of a layout, with {@code :TAG} if it has several.
   */
  Image image(String text) throws IOException {
    try {
      return open(text);
    } catch (IOException | VarveException e) {
      Optional<String> hint = layout(text).isPresent() ? Optional.empty() : PathHint.of(text);
      if (hint.isEmpty()) {
        throw e;
      }
      String message = e.getMessage() + "\n" + hint.get();
      throw e instanceof InputException
          ? new InputException(message, e)
          : new VarveException(message, e);
    }
  }

  private Image open(String text) throws IOException {
    Base base =
        layout(text)
            .<Base>map(Function.identity())
            .orElseGet(() -> BaseReader.parse(text, Path.of("").toAbsolutePath()));
    if (base instanceof Base.Layout layout) {
      return OciLayout.read(layout.folder(), layout.tag());
    }
    if (base instanceof Base.Registry named) {
      Reference reference = Reference.parse(named.reference());
      return registries().open(reference).image(reference.qualifier());
    }
    if (base instanceof Base.Daemon || base instanceof Base.Archive) {
      try (InputStream in =
          base instanceof Base.Daemon named
              ? engines().get().save(named.reference())
              : Files.newInputStream(((Base.Archive) base).file())) {
        return DockerArchive.read(in, store(), store());
      }
    }
    throw new InputException(
        "'"
            + text
            + "' is not an image; name a layout folder, a registry reference, docker-daemon:NAME:TAG or docker-archive:FILE");
  }

  /** The layout that {@code [oci:]DIR[:TAG]} names, if that folder exists. */
  static Optional<Base.Layout> layout(String text) {
    String path = text.startsWith("oci:") ? text.substring("oci:".length()) : text;
    if (Files.isDirectory(Path.of(path))) {
      return Optional.of(new Base.Layout(Path.of(path), Optional.empty()));
    }
    int colon = path.lastIndexOf(':');
    if (colon > 0 && Files.exists(Path.of(path.substring(0, colon), "oci-layout"))) {
      return Optional.of(
          new Base.Layout(
              Path.of(path.substring(0, colon)), Optional.of(path.substring(colon + 1))));
    }
    return Optional.empty();
  }

  private void stop() {
    progress.close();
    host.err().println("Stopping. Finished layers are kept.");

    try {
      engines().abort();
    } catch (IOException | VarveException e) {
      host.err().println("warning: " + e.getMessage());
    }
  }

  @Override
  public void close() throws IOException {
    try (Closer all = Closer.create()) {
      // Last in, first out: the engine is cleaned while the store still says whose containers are
      // whose.
      all.register(progress::close);
      all.register(store());
      all.register(registries());
      all.register(engines());
    } finally {
      if (!isStopping()) {
        Runtime.getRuntime().removeShutdownHook(onSignal);
      }
    }
  }
}
