package dev.varve.builder.stamp;

import com.google.common.base.Splitter;
import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.input.seen.Dependencies;
import dev.varve.input.seen.Fact;
import dev.varve.input.seen.FileState;
import dev.varve.sandbox.docker.Engine;
import dev.varve.sandbox.docker.Engines;
import dev.varve.sandbox.docker.Owner;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Registries;
import dev.varve.storage.registry.Repository;
import dev.varve.storage.store.Store;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.io.function.IOConsumer;

/** Keeps the stamp of an invocation in its store, and finds it again while it holds. */
public final class Stamps {
  /** A hit marks no record as used, so now and then a whole build must, or gc would take them. */
  private static final Duration LIFETIME = Duration.ofHours(1);

  private static final int REQUESTS_AT_ONCE = 4;

  private final Invocation invocation;

  public Stamps(Invocation invocation) {
    this.invocation = invocation;
  }

  /** Keeps what to print, unless the dependencies are not all known. */
  public void save(Store store, Dependencies dependencies, String out, String err)
      throws IOException {
    for (String entry :
        Splitter.on(File.pathSeparator)
            .omitEmptyStrings()
            .split(System.getProperty("java.class.path"))) {
      dependencies.input(Path.of(entry));
    }
    // A record that another build replaces or gc removes would change what this one gives.
    dependencies.output(store.recordsFolder());
    Optional<List<Fact>> facts = dependencies.facts();
    if (facts.isPresent()) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      new Stamp(facts.get(), out, err).write(bytes);
      store.putStamp(invocation.key(), bytes.toByteArray());
    }
  }

  /** The stamp, if all its facts hold. Any trouble is a miss, and left to the build to report. */
  public Optional<Stamp> find() {
    try {
      Path file = Store.stampFile(invocation.store(), invocation.key());
      Duration age = Duration.between(Files.getLastModifiedTime(file).toInstant(), Instant.now());
      if (age.compareTo(LIFETIME) > 0 || Store.hasSessions(invocation.store())) {
        return Optional.empty();
      }
      try (InputStream in = Files.newInputStream(file)) {
        Stamp stamp = Stamp.read(in);
        return holds(stamp.facts()) ? Optional.of(stamp) : Optional.empty();
      }
    } catch (IOException | VarveException | InvalidPathException e) {
      return Optional.empty();
    }
  }

  private boolean holds(List<Fact> facts) throws IOException {
    List<Fact> inRegistries = new ArrayList<>();
    List<Fact> inEngine = new ArrayList<>();
    for (Fact fact : facts) {
      if (fact.kind() != Fact.Kind.FILE) {
        (fact.kind() == Fact.Kind.LOADED ? inEngine : inRegistries).add(fact);
      } else if (!FileState.of(Path.of(fact.subject())).text().equals(fact.state())) {
        return false;
      }
    }
    return (inRegistries.isEmpty() || holdInRegistries(inRegistries))
        && (inEngine.isEmpty() || holdInEngine(inEngine));
  }

  private boolean holdInRegistries(List<Fact> facts) throws IOException {
    Mirrors mirrors = Mirrors.parse(invocation.values("--mirror"));
    List<Path> trusted = invocation.values("--ca-cert").stream().map(Path::of).toList();
    Network network = new Network(mirrors, invocation.environment(), trusted, false, false);
    AtomicBoolean all = new AtomicBoolean(true);
    Set<String> insecure = Set.copyOf(invocation.values("--insecure-registry"));
    try (Registries registries =
        new Registries(network, insecure, invocation.environment(), warning -> all.set(false))) {
      IOConsumer<Fact> ask =
          fact -> {
            Reference reference = Reference.parse(fact.subject());
            all.compareAndSet(true, holds(fact, registries.open(reference), reference));
          };
      Background.forEach("stamp", REQUESTS_AT_ONCE, facts, ask);
    }
    return all.get();
  }

  private static boolean holds(Fact fact, Repository repository, Reference reference)
      throws IOException {
    if (fact.kind() == Fact.Kind.BLOB) {
      return repository.has(Descriptor.of(MediaTypes.BYTES, Digest.parse(fact.state()), 0));
    }
    return is(repository.digest(reference.qualifier()), fact);
  }

  /** Compares text, since a record's first {@code equals} would take a tenth of the whole run. */
  private static boolean is(Optional<Digest> found, Fact fact) {
    return found.isPresent() && found.get().toString().equals(fact.state());
  }

  private boolean holdInEngine(List<Fact> facts) throws IOException {
    try (Store store = Store.open(invocation.store());
        Engines engines =
            new Engines(
                invocation.environment(),
                store.engineFolder(),
                new Owner(store.id(), store.session(), store::isAlive),
                notice -> {})) {
      Optional<Engine> engine = engines.running();
      for (Fact fact : facts) {
        Optional<Digest> id =
            engine.isPresent() ? engine.get().imageId(fact.subject()) : Optional.empty();
        if (fact.state().isEmpty() ? id.isPresent() : !is(id, fact)) {
          return false;
        }
      }
      return true;
    }
  }
}
