package dev.varve.input.seen;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.storage.registry.Reference;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Collects, from any thread, the facts on which a command's result rests. */
public final class Dependencies {
  private final Instant started = Instant.now();
  private final Set<Fact> facts = new LinkedHashSet<>();
  private boolean complete = true;

  /** A file or a folder's list of names that the command reads, or would if it were there. */
  public void input(Path path) throws IOException {
    FileState state = FileState.of(path);
    add(path, state, state.wasSettledAt(started));
  }

  /** A file that the command has finished writing. */
  public void output(Path path) throws IOException {
    FileState state = FileState.of(path);
    add(path, state, !state.isCoarse() || state.wasSettledAt(Instant.now()));
  }

  private synchronized void add(Path path, FileState state, boolean reliable) {
    complete &= reliable;
    facts.add(new Fact(Fact.Kind.FILE, path.toAbsolutePath().toString(), state.text()));
  }

  public synchronized void tag(Reference reference, Digest manifest) {
    facts.add(new Fact(Fact.Kind.TAG, reference.toString(), manifest.toString()));
  }

  public synchronized void blob(Reference repository, Descriptor blob) {
    facts.add(new Fact(Fact.Kind.BLOB, repository.toString(), blob.digest().toString()));
  }

  public synchronized void loaded(String name, Digest id) {
    facts.add(new Fact(Fact.Kind.LOADED, name, id.toString()));
  }

  public synchronized void notLoaded(String name) {
    facts.add(new Fact(Fact.Kind.LOADED, name, ""));
  }

  /** The result rests on something that no fact describes, so there will be no stamp. */
  public synchronized void unknown() {
    complete = false;
  }

  /** Absent if they are not all known. */
  public synchronized Optional<List<Fact>> facts() {
    return complete ? Optional.of(List.copyOf(facts)) : Optional.empty();
  }
}
