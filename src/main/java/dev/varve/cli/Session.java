package dev.varve.cli;

import com.google.common.io.Closer;
import dev.varve.Host;
import dev.varve.VarveException;
import dev.varve.builder.pipeline.Options;
import dev.varve.builder.pipeline.Pipeline;
import dev.varve.builder.pipeline.Runners;
import dev.varve.builder.pipeline.Services;
import dev.varve.cli.report.Formats;
import dev.varve.cli.report.Progress;
import dev.varve.format.oci.Image;
import dev.varve.input.seen.Dependencies;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.docker.Engines;
import dev.varve.sandbox.docker.Owner;
import dev.varve.sandbox.runc.NativeRunner;
import dev.varve.storage.net.Network;
import dev.varve.storage.progress.Event;
import dev.varve.storage.registry.Registries;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/** What one command has open. Ctrl-C closes it too, so that no container outlives Varve. */
final class Session implements Closeable {
  private final Host host;
  private final Services services;
  private final NativeRunner nativeRunner;
  private final Optional<Runners.Choice> choice;
  private final Progress progress;
  private final Queue<String> warnings = new ConcurrentLinkedQueue<>();
  private final Thread onSignal = new Thread(this::stop, "stop");

  Session(
      Host host,
      Store store,
      Network network,
      Set<String> insecure,
      Optional<Runners.Choice> choice,
      Progress progress) {
    this.choice = choice;
    this.nativeRunner = new NativeRunner(store, host.environment());
    this.host = host;
    this.progress = progress;
    Registries registries = new Registries(network, insecure, host.environment(), this::warn);
    Owner owner = new Owner(store.id(), store.session(), store::isAlive);
    Engines engines = new Engines(host.environment(), store.engineFolder(), owner, this::notice);
    Runner runner = new Runners(choice, engines, nativeRunner, store, this::notice);
    this.services = new Services(store, network, registries, engines, runner, this::show);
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

  Pipeline pipeline(Options options) {
    return new Pipeline(services, options, new Dependencies());
  }

  Path scratch() throws IOException {
    return services.store().scratch();
  }

  void notice(String text) {
    progress.accept(new Event.Notice(text));
  }

  void warn(String text) {
    show(new Event.Warning(text));
  }

  private void show(Event event) {
    if (event instanceof Event.Warning) {
      warnings.add(Formats.printable(Formats.message(event)));
    }
    progress.accept(event);
  }

  /** The warnings so far, as they were shown. */
  List<String> warnings() {
    return List.copyOf(warnings);
  }

  NativeRunner nativeRunner() {
    return nativeRunner;
  }

  boolean wantsNativeRunner() {
    return choice.equals(Optional.of(Runners.Choice.NATIVE));
  }

  /** Ends the display of progress, so that results can be printed. */
  void endProgress() {
    progress.close();
  }

  Image image(String name) throws IOException {
    return services.images().open(name);
  }

  private void stop() {
    progress.close();
    host.err().println("Stopping. Finished layers are kept.");
    nativeRunner.abort();

    try {
      services.engines().abort();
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
      all.register(services.store());
      all.register(services.registries());
      all.register(services.engines());
      all.register(nativeRunner);
    } finally {
      if (!isStopping()) {
        Runtime.getRuntime().removeShutdownHook(onSignal);
      }
    }
  }
}
